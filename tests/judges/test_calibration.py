import pytest
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

from pytest_cricket.core.errors import CaseError, RunStopped
from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.judges.agreement.calibration import judge_all, measure
from pytest_cricket.judges.agreement.labels import Labelled, sampled
from pytest_cricket.judges.agreement.probes import probes
from tests.support.judging import TREND


def obedient(question, reply):
    if reply == "error":
        raise CaseError("unreadable verdict")
    return Verdict(Outcome(reply))


def labelled(*counts):
    pairs = [(label, says) for label, says, count in counts for _ in range(count)]
    return [Labelled(Question("q", f"{n}?", "a"), says, label, "") for n, (label, says) in enumerate(pairs)]


def calibrate(rows):
    return measure(list(judge_all(obedient, rows, threads=4)))


TABLE = (
    (True, "correct", 90),
    (True, "wrong", 15),
    (True, "abstained", 5),
    (False, "correct", 10),
    (False, "wrong", 80),
)


def test_the_figures_agree_with_statsmodels():
    found, reference = calibrate(labelled(*TABLE)), cohens_kappa([[90, 20], [10, 80]])
    assert found.kappa == pytest.approx(reference.kappa)
    assert found.kappa_interval == pytest.approx((reference.kappa_low, reference.kappa_upp), abs=0.005)
    for share, cases, of in (
        (found.agreement, 170, 200),
        (found.false_accepts, 10, 90),
        (found.false_rejects, 20, 110),
    ):
        assert (share.cases, share.of) == (cases, of)
        assert share.interval == pytest.approx(proportion_confint(cases, of, method="wilson"))


def test_more_replies_to_the_same_questions_narrow_no_interval():
    once, repeated = calibrate(labelled(*TABLE)), calibrate(labelled(*TABLE) * 5)
    assert repeated.agreement.interval == pytest.approx(once.agreement.interval, abs=0.002)
    assert repeated.kappa_interval == pytest.approx(once.kappa_interval)


def test_a_judges_error_is_neither_agreement_nor_a_rejection():
    found = calibrate(labelled((True, "correct", 6), (False, "error", 3), (True, "error", 1)))
    assert (found.errors, found.agreement.rate) == (4, 0.6)
    assert (found.false_rejects.rate, found.false_accepts.rate, found.kappa) == (0, None, None)


def test_a_refused_first_call_is_the_only_call():
    calls = []

    def refused(question, reply):
        calls.append(reply)
        raise RunStopped("the key was refused")

    with pytest.raises(RunStopped):
        list(judge_all(refused, labelled(*TABLE), threads=8))
    assert len(calls) == 1


def test_a_larger_sample_holds_a_smaller():
    small, large, other = (sampled(range(100), size, seed, str) for size, seed in ((10, 0), (30, 0), (10, 1)))
    assert (len(small), len(large)) == (10, 30)
    assert set(small) < set(large)
    assert small != other


def test_replies_built_from_key_facts_differ_in_one_way_each():
    built = {(probe.reply.removeprefix("The economy rate rose from "), probe.correct) for probe in probes(TREND)}
    assert built >= {
        ("7.85 in 2020 to 9.24 in 2021.", True),
        ("7.9 in 2020 to 9.24 in 2021.", True),
        ("8.85 in 2020 to 9.24 in 2021.", False),
        ("9.24 in 2020 to 7.85 in 2021.", False),
        ("7.85, 8.85 or 9.85 in 2020 to 9.24 in 2021.", False),
    }
