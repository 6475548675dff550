"""A baseline that another judge graded."""

from dataclasses import replace

import pytest

from pytest_cricket.core.comparison.pairing import needs_regrading
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.gates.validation import check_judgeable
from pytest_cricket.core.records.redaction import redact
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.records.run import OWN_JUDGE, Identity
from pytest_cricket.core.text import digest
from tests.support.runs import gate, planned, provenance, results, run, tried, unassessed

RULES, NEW_RULES, HAIKU = (Identity(name=name, hash=f"j{n}") for n, name in enumerate(("rules", "rules", "haiku")))
RELEASED_FIXTURE = Identity(name="cricket_judge fixture", hash="of its source")
#: It accepts "150", which the baseline's judge called wrong.
LENIENT = {digest("144"): Outcome.CORRECT, digest("150"): Outcome.CORRECT}


def graded(judge, cases, *, redacted=False, repeats=1, **fields):
    cases = list(map(redact, cases)) if redacted else cases
    return run(cases, provenance=provenance(judge=judge, redacted=redacted, repeats=repeats), **fields)


@pytest.mark.parametrize(
    ("ours", "theirs", "needed"),
    [
        (RULES, RULES, False),
        (None, RULES, False),
        (HAIKU, None, False),
        (NEW_RULES, RULES, True),
        (OWN_JUDGE, OWN_JUDGE, True),
    ],
)
def test_when_a_baseline_is_regraded(ours, theirs, needed):
    assert needs_regrading(ours, graded(theirs, results("c"))) is needed


def test_a_lenient_judge_cannot_hide_a_drop_behind_its_own_fixes():
    baseline = graded(RULES, results("c" * 10 + "w" * 10, partial=False))
    judged = graded(HAIKU, results("a" * 10 + "c" * 10, regraded=LENIENT), baseline=baseline)
    assert (judged.status, judged.comparisons[0].before, judged.comparisons[0].fixed) == ("failed", 1, ())
    assert judged.notes[0].endswith("10 of 20 verdicts changed.")


def test_every_trial_is_regraded_but_not_the_breach_of_a_check():
    baseline = graded(RULES, tried("cwc", partial=False) + tried("www", start=1), repeats=3)
    judged = graded(HAIKU, results("aa", regraded=LENIENT), baseline=baseline, max_broken=0)
    assert [(each.id, each.right_before) for each in judged.comparisons[0].broke] == [("q0000", (3, 3))]
    assert gate(judged, "max-broken").status == "failed"


def test_a_fixture_that_grades_as_it_did_needs_no_note():
    cases = results("cc", partial=False, regraded=LENIENT)
    assert graded(OWN_JUDGE, cases, baseline=graded(RELEASED_FIXTURE, cases)).notes == ()


@pytest.mark.parametrize(("theirs", "ours"), [(RULES, NEW_RULES), (RELEASED_FIXTURE, OWN_JUDGE)])
@pytest.mark.parametrize(("redacted", "why"), [(True, "it is redacted"), (False, "only a run under pytest")])
def test_where_it_cannot_be_done_another_version_of_the_same_judge_is_accepted_with_a_note(theirs, ours, redacted, why):
    cases = results("cw", partial=False)
    judged = graded(ours, cases, redacted=redacted, baseline=graded(theirs, cases, redacted=redacted))
    assert (judged.status, why in judged.notes[0]) == ("passed", True)


@pytest.mark.parametrize("theirs", [RULES, replace(HAIKU, hash="another rubric")])
def test_and_any_other_judge_is_refused(theirs):
    cases = results("cw", partial=False)
    with pytest.raises(UsageError, match=r"different judge or rubric.*Give it to pytest"):
        graded(HAIKU, cases, baseline=graded(theirs, cases))
    before_any_call = unassessed([], provenance=provenance(judge=HAIKU, redacted=True))
    with pytest.raises(UsageError, match="It is redacted"):
        check_judgeable(
            before_any_call, dict.fromkeys(planned(map(redact, cases))), graded(theirs, cases, redacted=True)
        )
