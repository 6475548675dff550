from dataclasses import dataclass, fields, replace
from pathlib import PurePath

from pytest_cricket.core.records.redaction import redact, scrubbed
from pytest_cricket.core.records.result import Call, Citations, Planned, Result, as_planned, fold
from tests.support.runs import provenance, result, run

TEXT = "SECRET"


def private(number, outcome):
    one = result(
        f"{TEXT}{number}",
        outcome,
        **dict.fromkeys(("question", "source", "reply", "given", "reason", "reasoning", "context_text"), TEXT),
        **dict.fromkeys(("expected", "options", "sources", "retrieved"), (TEXT,)),
        **dict.fromkeys(("inputs", "checks", "regraded", "question_details"), {TEXT: "wrong"}),  # noqa: RUF024
        **dict.fromkeys(("history", "tool_calls"), ({"name": TEXT},)),
        citations=Citations(cited=(TEXT,)),
        calls=(Call(role="app", live=True, cassette=TEXT),),
        score_notes={"tone": (TEXT,)},
        scores={"tone": 0.5},
        critical=True,
        rank=1,
    )
    return fold([one, replace(one, trial=2)])


def test_no_text_gets_through_a_result_its_trials_or_a_planned_case():
    case = private(0, "wrong")
    assert TEXT not in repr([redact(case), redact(as_planned(case))])
    assert (redact(case).trials[1].scores["tone"], type(redact(as_planned(case)))) == (0.5, Planned)


def hide(text):
    return text.replace(TEXT, "hidden")


def test_only_labels_ids_and_hashes_are_exempt_from_scrubbing():
    def exempt(kind, **required):
        made = {each.name: kind(**required | {each.name: (TEXT,)}) for each in fields(kind)}
        return {name for name, record in made.items() if TEXT in repr(scrubbed(record, hide))}

    assert exempt(Result, id="q", model="m", context="raw", outcome="wrong") == {
        *("id", "model", "context", "bank", "kind", "type", "tier", "source", "sources", "outcome", "scores"),
        *("fingerprint", "answer_hash", "grading_hash", "passage_hashes", "graded_as", "cause"),
    }
    assert exempt(Call, role="app", live=True) == {"role", "cassette"}


def test_a_secret_is_scrubbed_wherever_it_is_nested():
    call = {"name": "send", "arguments": {TEXT: [{"file": PurePath(TEXT)}], "count": 2}}
    one = result(tool_calls=(call,), calls=(Call(role="app", live=True, version=TEXT),), score_notes={"a": (TEXT,)})
    clean = scrubbed(fold([one, replace(one, trial=2, reasoning=TEXT, citations=Citations(cited=(TEXT,)))]), hide)
    assert TEXT not in repr(clean)
    assert clean.tool_calls[0]["arguments"] == {"hidden": [{"file": "hidden"}], "count": 2}


def test_a_new_field_is_scrubbed_and_redacted_and_a_new_figure_is_kept():
    @dataclass(frozen=True, kw_only=True)
    class Later(Result):
        note: str | None = None
        notes: tuple[str, ...] = ()
        attempts: int = 0

    case = Later(id="q", model="m", context="raw", outcome="wrong", note=TEXT, notes=(TEXT,), attempts=3)
    seen = [(each.note, each.notes, each.attempts) for each in (scrubbed(case, hide), redact(case))]
    assert seen == [("hidden", ("hidden",), 3), (None, (), 3)]


def test_redacted_runs_compare_as_plain_ones_do():
    before, after = [private(n, "correct") for n in range(3)], [private(0, "wrong"), private(1, "correct")]
    origin = provenance(redacted=True, repeats=2)
    plain = run(after, baseline=run(before), max_broken=0)
    hidden = run(
        [*map(redact, after)], baseline=run([*map(redact, before)], provenance=origin), provenance=origin, max_broken=0
    )
    assert [(each.status, each.observed) for each in hidden.gates] == [
        (each.status, each.observed) for each in plain.gates
    ]
    assert (hidden.bank_changes, TEXT in repr(hidden)) == ("1 removed", False)


def test_a_plain_baseline_lends_no_text_to_a_redacted_run():
    before = [private(0, "correct"), replace(private(1, "correct"), id=redact(private(1, "wrong")).id)]
    assert TEXT not in repr(
        run([redact(private(1, "wrong"))], baseline=run(before), provenance=provenance(redacted=True))
    )
