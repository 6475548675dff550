"""The local judge, with a stand-in for its model."""

import pytest

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.question import Question
from pytest_cricket.judges import entailment
from pytest_cricket.judges.entailment import Entailment, Odds
from pytest_cricket.judges.local import LocalJudge
from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.replay.ledger import Ledger, using
from pytest_cricket.replay.tapes import current_tape
from tests.support.judging import DUEL, TOTAL

PAYS = Question("pays", "Who pays for returns?", "The customer pays unless the item is faulty.")
KEPT = Question("kept", "What happens to my data?", "It is kept for 90 days and then deleted for good.")
ENTAILS, CONTRADICTS, UNSURE = Odds(0.95, 0.01), Odds(0.01, 0.95), Odds(0.3, 0.3)


def local(folder, odds=None, mode="missing"):
    return LocalJudge(Entailment(Cassettes(folder, mode), odds and (lambda pair: odds)))


@pytest.fixture
def _without_the_extra(monkeypatch):
    monkeypatch.setattr(entailment, "find_spec", lambda name: None)


@pytest.mark.parametrize(
    ("question", "reply", "odds", "outcome"),
    [
        (PAYS, "You do, if it works.", ENTAILS, "correct"),
        (PAYS, "You do, if it works.", UNSURE, "wrong"),
        (KEPT, "We keep it 90 days, then sell it on.", CONTRADICTS, "wrong"),
        (KEPT, "We keep it for 90 days.", UNSURE, "correct"),
    ],
)
def test_the_model_overrules_the_rules_on_words_when_it_is_sure(question, reply, odds, outcome, tmp_path):
    assert local(tmp_path, odds)(question, reply).outcome == outcome


@pytest.mark.parametrize(
    ("question", "reply", "outcome"),
    [
        (KEPT, "It is kept for 60 days and then deleted for good.", "wrong"),
        (KEPT, "It is kept for 90 weeks and then deleted for good.", "wrong"),
        (KEPT, "I don't know.", "abstained"),
        (TOTAL, "Bangladesh made 145.", "wrong"),
        (DUEL, "150 runs and 2 dismissals.", "correct"),
    ],
)
def test_code_alone_decides_figures_and_refusals(question, reply, outcome, tmp_path):
    step = local(tmp_path, ENTAILS).prepare(question, reply)
    assert step.instant
    assert step.run().outcome == outcome
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("_without_the_extra")
def test_a_replay_needs_no_model_and_a_new_reply_says_how_to_get_one(tmp_path):
    recording = local(tmp_path, ENTAILS).prepare(PAYS, "You do, if it works.")
    assert recording.opaque
    verdict = recording.run()
    with using(Ledger()) as ledger:
        replay = local(tmp_path, mode="none").prepare(PAYS, "You do, if it works.")
        assert (replay.instant, replay.run()) == (True, verdict)
    (call,) = ledger.calls
    assert (call.role, call.live, call.cost, (tmp_path / call.cassette).is_file()) == ("judge", False, 0, True)
    with pytest.raises(CaseError, match=r"cassette miss.*pytest-cricket\[local\]"):
        local(tmp_path)(PAYS, "We do.")
    with pytest.raises(CaseError, match="cassette miss"):
        local(tmp_path, ENTAILS, mode="none")(PAYS, "We do.")


@pytest.mark.usefixtures("_without_the_extra")
def test_without_the_extra_or_a_recording_it_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match=r'pip install "pytest-cricket\[local\]"'):
        local(tmp_path)(PAYS, "We do.")


def test_downloading_the_model_is_not_taken_for_a_call_of_the_app(tmp_path, monkeypatch):
    tapes = []
    monkeypatch.setattr(entailment, "find_spec", bool)
    monkeypatch.setattr(entailment, "load_classifier", lambda: tapes.append(current_tape.get()) or (lambda _: ENTAILS))
    assert local(tmp_path)(PAYS, "We do.").outcome == "correct"
    assert tapes == [None]


def test_a_damaged_verdict_is_an_error(tmp_path):
    local(tmp_path, ENTAILS)(PAYS, "We do.")
    (path,) = tmp_path.rglob("*.json")
    path.write_text(path.read_text().replace("contradiction", "other"))
    with pytest.raises(CaseError, match="damaged cassette"):
        local(tmp_path)(PAYS, "We do.")
