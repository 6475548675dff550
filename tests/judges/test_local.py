"""The local judge, with a stand-in for its model."""

import shutil
from pathlib import Path

import pytest

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.sentences import entailment
from pytest_cricket.judges.sentences.entailment import Entailment, Probabilities
from pytest_cricket.judges.sentences.local import LocalJudge
from pytest_cricket.replay.calls.ledger import Ledger, using
from pytest_cricket.replay.calls.scopes import current_scope
from pytest_cricket.replay.storage.cassettes import Cassettes
from tests.support.judging import DUEL, TOTAL

PAYS = Question("pays", "Who pays for returns?", "The customer pays unless the item is faulty.")
KEPT = Question("kept", "What happens to my data?", "It is kept for 90 days and then deleted for good.")
OFFLINE = Question("offline", "Does it work offline?", "You can read notes, but editing needs a connection.")
ENTAILS, CONTRADICTS, NEUTRAL = Probabilities(0.95, 0.01), Probabilities(0.01, 0.95), Probabilities(0.3, 0.3)


def local(folder, found=None, mode="missing"):
    return LocalJudge(Entailment(Cassettes(folder, mode), found and (lambda pairs: [found] * len(pairs))))


@pytest.fixture
def _without_the_extra(monkeypatch):
    monkeypatch.setattr(entailment, "find_spec", lambda name: None)


@pytest.mark.parametrize(
    ("whole", "first", "second", "outcome", "partial"),
    [
        (ENTAILS, ENTAILS, ENTAILS, "correct", False),
        (NEUTRAL, ENTAILS, NEUTRAL, "correct", True),
        (ENTAILS, ENTAILS, CONTRADICTS, "wrong", False),
        (CONTRADICTS, ENTAILS, NEUTRAL, "wrong", False),
        (NEUTRAL, NEUTRAL, ENTAILS, "wrong", False),
    ],
)
def test_the_first_clause_must_follow_and_none_may_be_contradicted(whole, first, second, outcome, partial, tmp_path):
    judge = LocalJudge(Entailment(Cassettes(tmp_path, "off"), lambda pairs: [whole, first, second]))
    verdict = judge(OFFLINE, "Viewing works anywhere.")
    assert (verdict.outcome, verdict.partial, verdict.unsure) == (outcome, partial, False)


def test_a_reason_quotes_the_contradicted_clause_and_the_reply(tmp_path):
    judge = LocalJudge(Entailment(Cassettes(tmp_path, "off"), lambda pairs: [CONTRADICTS, ENTAILS, CONTRADICTS]))
    assert judge(OFFLINE, "**Everything** works anywhere.").reason == (
        'Expected "but editing needs a connection". The reply says "Everything works anywhere", '
        "which contradicts it (local model, 95%)."
    )


@pytest.mark.parametrize(("contradiction", "outcome", "unsure"), [(0.0, "correct", True), (0.2, "wrong", False)])
def test_shared_words_decide_only_where_the_model_sees_no_conflict(contradiction, outcome, unsure, tmp_path):
    verdict = local(tmp_path, Probabilities(0, contradiction))(PAYS, "The customer pays unless it is faulty.")
    assert (verdict.outcome, verdict.unsure) == (outcome, unsure)


@pytest.mark.parametrize(("reply", "outcome"), [("No, you can't.", "correct"), ("No, never park there.", "wrong")])
def test_a_matching_no_about_something_else_is_not_agreement(reply, outcome, tmp_path):
    question = Question("q", "Can I bring a cat?", "No, cats are banned from the studio.")
    assert local(tmp_path, Probabilities(0, 0))(question, reply).outcome == outcome


def test_a_greeting_in_common_is_not_agreement(tmp_path):
    def classify(pairs):
        return [ENTAILS if hypothesis in premise else Probabilities(0, 0) for premise, hypothesis in pairs]

    question = Question("q", "It leaks. What now?", "Thanks for reaching out! We will send you a new kettle.")
    judge = LocalJudge(Entailment(Cassettes(tmp_path, "off"), classify))
    assert judge(question, "Thanks for reaching out! Try descaling it.").outcome == "wrong"


@pytest.mark.usefixtures("_without_the_extra")
def test_recordings_of_the_earlier_model_never_pass_a_reply_that_they_do_not_hold(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released/frozen-1d86eb3/hotel/cassettes", tmp_path / "old")
    dogs = Question("dogs", "Can I bring dogs?", "Dogs are welcome in every room.")
    with using(Ledger()) as ledger:
        assert local(tmp_path / "old")(dogs, "Yes, you may bring your dog to any of our rooms.").outcome == "correct"
    assert [call.version for call in ledger.calls] == [entailment.OLD_MODEL]
    with pytest.raises(CaseError, match="cassette miss"):
        local(tmp_path / "old")(dogs, "Dogs are welcome in every room, as cats are.")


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
    assert recording.cost_unknown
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


@pytest.mark.usefixtures("_without_the_extra")
def test_a_replay_with_neither_the_extra_nor_a_recording_stops_the_run(tmp_path):
    with pytest.raises(UsageError, match="needs its extra"):
        local(tmp_path, mode="none")(PAYS, "We do.")


@pytest.mark.usefixtures("_without_the_extra")
@pytest.mark.parametrize(("answer", "is_refused"), [(PAYS.answer, True), ("30", False)])
def test_a_bank_of_sentences_is_refused_before_any_question_is_asked(answer, is_refused, pytester):
    pytester.makepyfile(bot="def ask(prompt):\n    open('asked', 'w').close()\n    return '30'")
    pytester.makefile(".csv", bank=f"question,answer\nWho pays?,{answer}\nWho else?,{answer}")
    result = pytester.runpytest("--cricket-model=app:bot:ask", "--cricket-bank=bank.csv", "--cricket-judge=local")
    assert result.ret == (pytest.ExitCode.USAGE_ERROR if is_refused else pytest.ExitCode.OK)
    assert "\n".join([*result.outlines, *result.errlines]).count("needs its extra") == is_refused
    assert (pytester.path / "asked").exists() != is_refused


def test_downloading_the_model_is_not_taken_for_a_call_of_the_app(tmp_path, monkeypatch):
    tapes = []
    monkeypatch.setattr(entailment, "find_spec", bool)
    monkeypatch.setattr(
        entailment, "load_classifier", lambda: tapes.append(current_scope.get()) or (lambda pairs: [ENTAILS] * 2)
    )
    assert local(tmp_path)(PAYS, "We do.").outcome == "correct"
    assert tapes == [None]


def test_a_damaged_verdict_is_an_error(tmp_path):
    local(tmp_path, ENTAILS)(PAYS, "We do.")
    (path,) = tmp_path.rglob("*.json")
    path.write_text(path.read_text().replace("contradiction", "other"))
    with pytest.raises(CaseError, match="damaged cassette"):
        local(tmp_path)(PAYS, "We do.")
