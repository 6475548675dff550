"""Saying what lies behind a failure, where the evidence is clear."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import PureWindowsPath
from typing import NamedTuple

from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.records.result import RETRIEVAL_SCORES, Outcome, Result
from pytest_cricket.core.records.run import Comparison, CostChange, Gate, Run, Summary
from pytest_cricket.core.scores import checks
from pytest_cricket.core.scores.retrieval import same_page
from pytest_cricket.core.text import one_line, plural
from pytest_cricket.reports.cases import BROKE, INVENTED, Case, cases_of
from pytest_cricket.reports.wording import first_names, subject

#: Tokens that grew by less than this are not named as a cause.
_GROWTH = 0.1
#: Roughly how many input tokens an output token costs as much as. It only decides which of the two is named.
_OUTPUT_WEIGHT = 4
#: For each cause, its name in a sentence and what to do about it.
_CAUSES = {
    "retrieval": (
        "retrieval",
        "Look at the search, the chunking and the index, and at the page itself.",
    ),
    "document": ("a changed document", "If the new text is right, update the `answer` and `quote` in the bank."),
    "prompt": ("the prompt", "Undo or reword that change to the request."),
    "provider": ("the provider's model", "Pin the earlier model version, or adapt the prompt to the new one."),
    "app": ("the app's own code", "Look at what the app does before and after it calls the model."),
    "unknown": ("cause unknown", "Compare the old and new replies, and look at what this change touched."),
}


class Explanation(NamedTuple):
    #: Cases are grouped by it, such as "Retrieval" or "Probably the prompt".
    heading: str
    #: What the cause rests on and, if it is not certain, why it was not tested. It may quote the user's text.
    evidence: str
    #: What to do. It is the same for every case under one heading.
    advice: str


def explain(result: Result) -> Explanation | None:
    """Why a question broke, or None if it has no cause."""
    if result.cause is None:
        return None
    name, advice = _CAUSES[result.cause]
    heading = f"probably {name}" if result.cause_doubt and result.cause != "unknown" else name
    return Explanation(
        heading.capitalize(), " ".join(filter(None, [result.cause_evidence, result.cause_doubt])), advice
    )


def page_notes(run: Run) -> list[str]:
    """Where the bank's `source` and the app's ids name the same page differently."""
    renamed = [f"{source} is now {page}" for result in run.results for page, source in result.renamed.items()]
    moved = [
        f"{source} and {page}"
        for result in run.results
        for source, page in product(result.sources, result.retrieved or ())
        if result.rank == 0 and same_page(_without_folder(source), _without_folder(page))
    ]
    notes = {
        "Update `source` for renamed pages, which count as retrieved: {}.": renamed,
        "These ids differ only by a folder, so they count as different pages: {}.": moved,
    }
    return [note.format(first_names(list(dict.fromkeys(names)))) for note, names in notes.items() if names]


def _without_folder(page: str) -> str:
    return PureWindowsPath(page).name  # It splits at either kind of slash.


def causes(run: Run) -> list[str]:
    """What can be said of a failed run as a whole, for each model and mode. `explain` covers each broken question."""
    failed = [gate for gate in run.gates if gate.status == "failed"]
    if run.narrowed or run.cut_short or not failed:
        return []
    cases = cases_of(run).values()
    found: list[str] = []
    for summary in run.summaries:
        if gates := [gate for gate in failed if _is_of(gate, summary)]:
            own = [case for case in cases if case.result.key[2:] == (summary.model, summary.context)]
            found += filter(None, _Failure(run, summary, gates, own).causes())
    return found


class _Failure:
    """One model and mode."""

    def __init__(self, run: Run, summary: Summary, gates: Sequence[Gate], cases: Sequence[Case]) -> None:
        self._summary, self._cases = summary, cases
        self._for = "" if len(run.summaries) == 1 else f" for {subject(summary)}"
        self._measures = {"recall" if gate.score in RETRIEVAL_SCORES else KINDS[gate.name].measure for gate in gates}
        self._answers_failed = summary.measure == "accuracy" and bool(self._measures & {"accuracy", "score"})
        self._floor_failed = any(gate.name in ("min-accuracy", "min-recall") for gate in gates)
        self._cost = next((each.cost for each in run.comparisons if each.cost and _is_of(each, summary)), None)
        broke = [case for case in cases if case.changes.keys() & {BROKE, INVENTED}]
        self._broke = [case for case in broke if case.standing != "flaky"] or broke
        named = {question for gate in gates for question in gate.questions}
        #: What the failure rests on: what broke or, where nothing did, what counts against the gates.
        self._suspects = self._broke or [case for case in cases if case.result.key[:2] in named and case.missed]

    def causes(self) -> Iterator[str | None]:
        yield self._nothing_retrieved() or self._misses()
        if self._answers_failed:
            yield self._breaches()
            yield self._inventions()
        if self._cost and self._measures & {"cost", "latency"}:
            yield self._growth(self._cost)

    def _nothing_retrieved(self) -> str | None:
        empty = sum(case.trial.retrieved == () for case in self._cases)
        if not self._measures - {"cost", "latency"} or not self._summary.retrieval or not _most(empty, self._cases):
            return None
        return (
            f"Nothing is retrieved for {empty:,} of {plural(len(self._cases), 'question')}{self._for}. "
            "Look at the index, which may be empty."
        )

    def _misses(self) -> str | None:
        """With no cause to show, say what the misses were given. That is a fact, and not yet a cause."""
        missed = [
            case.trial for case in self._cases if case.missed and case.trial.rank is not None and not case.trial.errored
        ]
        if any(case.result.cause for case in self._cases) or not self._floor_failed:
            return None
        answered = [trial for trial in missed if trial.rank]
        other_chunk = sum(trial.evidence_retrieved is False for trial in answered)
        counts = {
            "did not get the source": sum(not trial.rank for trial in missed),
            "got the right page without the quote": other_chunk,
            "got the right page": len(answered) - other_chunk,
        }
        parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        said = f"Of {plural(len(missed), 'question')} that missed{self._for}, {parts}."
        return said if len(missed) > self._summary.errors else None

    def _breaches(self) -> str | None:
        breached = [case.trial for case in self._suspects if case.trial.scores.get(checks.NAME) == 0]
        if not _most(len(breached), self._suspects):
            return None
        example = f" In {breached[0].id}, {one_line(breached[0].reason).rstrip('.')}." if breached[0].reason else ""
        return f"A check of the bank is breached{self._for}: {plural(len(breached), 'question')} failed one.{example}"

    def _inventions(self) -> str | None:
        wrong = [case for case in self._suspects if case.trial.outcome is Outcome.WRONG]
        unanswerable = sum(case.result.unanswerable and case.trial.scores.get(checks.NAME) != 0 for case in wrong)
        declined = sum(INVENTED in case.changes and not case.result.unanswerable for case in wrong)
        parts = [f"{plural(unanswerable, 'unanswerable question')} got an answer"] if unanswerable else []
        parts += [f"{plural(declined, 'question')} that it abstained on before got a wrong one"] if declined else []
        return f"Answers are invented{self._for}: {', and '.join(parts)}." if parts else None

    def _growth(self, cost: CostChange) -> str | None:
        (read, read_now), (wrote, wrote_now) = cost.input_tokens, cost.output_tokens
        if read is None or read_now is None or wrote is None or wrote_now is None:
            return None
        longer_replies, longer_prompts = (wrote_now - wrote) * _OUTPUT_WEIGHT, read_now - read
        if longer_replies + longer_prompts <= (read + wrote * _OUTPUT_WEIGHT) * _GROWTH:
            cause, kind, then, now = "Tokens have hardly grown", "total", read + wrote, read_now + wrote_now
        elif longer_replies > longer_prompts:
            cause, kind, then, now = "Longer replies are the cause", "output", wrote, wrote_now
        else:
            cause, kind, then, now = "Longer or more prompts are the cause", "input", read, read_now
        advice = " Look at the model and the other services." if kind == "total" else ""
        return f"{cause}{self._for}: {kind} tokens went from {then:,.0f} to {now:,.0f} a case.{advice}"


def _is_of(part: Gate | Comparison, summary: Summary) -> bool:
    return (part.model, part.context) == (summary.model, summary.context)


def _most(count: int, of: Sequence[object]) -> bool:
    return count * 2 > len(of)
