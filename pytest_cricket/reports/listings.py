"""The cases that the terminal and Markdown reports single out, most urgent first, and what they say of each."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from pytest_cricket.core import gates
from pytest_cricket.core.gates.critical import critical_results, missed
from pytest_cricket.core.measuring.groups import gated
from pytest_cricket.core.measuring.metrics import usage
from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import plural
from pytest_cricket.reports import passages, wording
from pytest_cricket.reports.cases import (
    BROKE,
    FIXED,
    FOUND,
    INVENTED,
    LOST,
    Case,
    cases_of,
    outcome_word,
    tool_calls,
    trials_by_reply,
)
from pytest_cricket.reports.word_diff import Marked, excerpt, mark_differences

#: The labels of the two lines whose marked parts were taken out and put in.
BEFORE, NOW = "before", "now"
_NOTES = _REPLIES = 3


class Listing(NamedTuple):
    #: It is not escaped, so it must hold no text from a user or a model.
    title: str
    whose: str
    cases: list[Case]
    #: These cases may be why the run failed, so they are shown in full rather than folded.
    urgent: bool


def _broke(standing: str | None) -> Callable[[Case], bool]:
    return lambda case: BROKE in case.changes and case.standing == standing


_URGENT: dict[str, Callable[[Case], bool]] = {
    "Broke, confirmed": _broke("confirmed"),
    "Broke": _broke(None),
    "Broke, but asked too seldom to confirm": _broke("unconfirmed"),
    "Declined before, and wrong now": lambda case: INVENTED in case.changes,
    "Source lost": lambda case: LOST in case.changes and case.result.measure != "accuracy",
}
_OTHERS: dict[str, Callable[[Case], bool]] = {
    "Flaky": lambda case: case.flaky_in_either_run,
    "Fixed": lambda case: FIXED in case.changes,
    "Source found": lambda case: FOUND in case.changes and case.result.measure != "accuracy",
}


def listings(run: Run) -> list[Listing]:
    """Each case of a gated model and mode is in the first listing that fits it, if any does."""
    cases = cases_of(run)
    judged = set(gated({key[2:] for key in cases}))
    left = {key: case for key, case in cases.items() if key[2:] in judged}
    found = []

    def take(title: str, chosen: list[Case], gate: str = "", *, urgent: bool) -> None:
        by_subject = defaultdict(list)
        for case in chosen:
            by_subject[wording.subject(left.pop(case.result.key).result)].append(case)
        for subject, own in by_subject.items():
            whose = ", ".join(filter(None, [gate, subject if len(judged) > 1 else ""]))
            found.append(Listing(f"{title}: {plural(len(own), 'question')}", whose, own, urgent))

    # A critical question counts even where it is outside the sample, or could only be asked raw.
    critical = [cases.get(result.key) or Case(result) for result in missed(critical_results(run))]
    left |= {case.result.key: case for case in critical}
    take("Critical, and missed", critical, urgent=True)
    for title, fits in _URGENT.items():
        take(title, list(filter(fits, left.values())), urgent=True)
    for gate in run.gates:
        named = (left.get((*question, gate.model, gate.context)) for question in gate.questions)
        # Flaky questions have their own listing, and errors are grouped by their cause.
        against = [
            case for case in named if case and not case.flaky_in_either_run and case.trial.outcome is not Outcome.ERROR
        ]
        if gate.status == "failed":
            take("Against a failed gate", against, gates.title(gate), urgent=not found)
    for title, fits in _OTHERS.items():
        take(title, list(filter(fits, left.values())), urgent=False)
    return found


def finding(case: Case) -> str:
    """Its outcome, and the evidence: `correct to wrong, 5 of 5 before, 0 of 12 now`."""
    trial, change = case.trial, case.change
    outcome = f"{change.before} to {change.after}" if change and case.changes.keys() - {LOST, FOUND} else None
    lost = "source not retrieved" if trial.rank == 0 and trial.measure == "accuracy" else None
    evidence = case.evidence and f" ({case.evidence})"
    unsure = "on an unsure verdict" if case.unsure else None
    return ", ".join(filter(None, [outcome or outcome_word(trial), lost, unsure])) + (evidence or "")


def lines(case: Case, width: int) -> list[tuple[str, Marked]]:
    """What a reviewer needs of a case, as labelled texts of about `width` characters at most."""
    said = ((label, [text] if isinstance(text, str) else text) for label, text in _lines(case) if text)
    return [(label, excerpt(parts, width)) for label, parts in said if any(parts)]


def _lines(case: Case) -> Iterator[tuple[str, Marked | str | None]]:
    trial, earlier = case.trial, case.earlier
    expected, given = wording.expected_and_given(trial)
    yield "expected", expected
    if case.flaky:
        kinds = sorted(trials_by_reply(case.result), key=len, reverse=True)
        # One reply of each outcome comes before a second of any.
        firsts = {alike[0].outcome: alike for alike in reversed(kinds)}.values()
        for alike in [*firsts, *(alike for alike in kinds if alike not in firsts)][:_REPLIES]:
            yield outcome_word(alike[0]), alike[0].error or alike[0].reply
    elif earlier and earlier.reply is not None and trial.reply is not None:
        yield from zip((BEFORE, NOW), mark_differences(earlier.reply, trial.reply), strict=True)
    else:
        yield BEFORE, earlier.reply if earlier else None
        yield "error" if trial.error else "given", given
    if not (trial.correct or trial.error or case.flaky):
        yield "why", trial.reason
    yield "unsure", wording.UNSURE if case.unsure and case.missed else None
    yield "recheck", next((each.error for each in case.result.trials if each.recheck and each.error), None)
    if earlier and trial.reply is not None and earlier.tool_calls != trial.tool_calls:
        yield "tools", f"{tool_calls(earlier.tool_calls or ())} before, {tool_calls(trial.tool_calls or ())} now"
    elif "tools" in trial.checks and trial.tool_calls is not None:
        yield "tools", tool_calls(trial.tool_calls)
    if moved := passages.moves(earlier, trial):
        yield "passages", passages.describe_moves(moved)
    if not case.changes and not case.flaky:
        yield from _right_answer_details(trial)
    for name, notes in trial.score_notes.items():
        more = [f"and {len(notes) - _NOTES:,} more"] if len(notes) > _NOTES else []
        yield from (("score", f"{name}: {note}") for note in [*notes[:_NOTES], *more])


def _right_answer_details(trial: Result) -> Iterator[tuple[str, str]]:
    """A right answer can count against a gate too: by a score, its time or its cost."""
    if not trial.missed:
        short = (f"{name} {score:.2f}" for name, score in trial.scores.items() if score is not None and score < 1)
        yield "short in", ", ".join(short)
        used = usage([replace(trial, trials=())])
        time = None if used.latency_median is None else wording.seconds(used.latency_median)
        yield "took", "; ".join(filter(None, [time, wording.tokens(used)]))
