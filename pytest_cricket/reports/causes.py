"""Saying what lies behind a failure, where the evidence is clear."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_cricket.core.comparison.changes import NOT_RETRIEVED
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.percentages import percent
from pytest_cricket.core.records.result import RETRIEVAL_SCORES, Outcome, Result
from pytest_cricket.core.records.run import Comparison, CostChange, Gate, Run, Summary
from pytest_cricket.core.scores import checks
from pytest_cricket.core.text import one_line, plural
from pytest_cricket.reports import passages
from pytest_cricket.reports.cases import BROKE, INVENTED, Case, cases_of
from pytest_cricket.reports.wording import subject

#: Tokens that grew by less than this are not named as a cause.
_GROWTH = 0.1
#: Roughly how many input tokens an output token costs as much as. It only decides which of the two is named.
_OUTPUT_WEIGHT = 4
_RANKS_HELD = "the sources rank as well as before, but the passages have changed"
#: For each cause, its name in a sentence and what to do about it.
_CAUSES = {
    "retrieval": (
        "retrieval",
        "Look at the search, the chunking and the index, and check that the page is still there.",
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
    """Why a question broke, or None if it has no cause. `result` is the whole case, and not one of its trials."""
    if result.cause is None:
        return None
    name, advice = _CAUSES[result.cause]
    heading = f"probably {name}" if result.cause_doubt and result.cause != "unknown" else name
    doubt = f" This was not tested, because {result.cause_doubt}." if result.cause_doubt else ""
    return Explanation(heading.capitalize(), f"{result.cause_evidence or ''}{doubt}".strip(), advice)


def causes(run: Run) -> list[str]:
    """Sentences for each model and mode that failed a gate."""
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
        compared = (*run.score_comparisons, *run.comparisons)
        self._compared = {each.measure: each for each in compared if _is_of(each, summary)}
        broke = [case for case in cases if case.changes.keys() & {BROKE, INVENTED}]
        self._broke = [case for case in broke if case.standing != "flaky"] or broke
        named = {question for gate in gates for question in gate.questions}
        #: What the failure rests on: what broke or, where nothing did, what counts against the gates.
        self._suspects = self._broke or [case for case in cases if case.result.key[:2] in named and case.missed]

    def causes(self) -> Iterator[str | None]:
        retrieval = self._nothing_retrieved() or self._retrieval_changed()
        yield retrieval
        if self._answers_failed:
            yield self._breaches()
            yield self._inventions()
        if not retrieval:
            yield self._answers_changed() if self._broke else self._misses()
        if (answers := self._compared.get("accuracy")) and answers.cost and self._measures & {"cost", "latency"}:
            yield self._growth(answers.cost)

    def _nothing_retrieved(self) -> str | None:
        empty = sum(case.trial.retrieved == () for case in self._cases)
        if not self._measures - {"cost", "latency"} or not self._summary.retrieval or not _most(empty, self._cases):
            return None
        return (
            f"Retrieval is the cause{self._for}: nothing is retrieved for {empty:,} of "
            f"{plural(len(self._cases), 'question')}. Look at the index, which may be empty."
        )

    def _retrieval_changed(self) -> str | None:
        """A case that got other passages and then errored still counts against retrieval."""
        recall, mrr = self._compared.get("recall"), self._compared.get("mrr")
        if recall is None:
            return None
        lost = {(change.bank, change.id) for change in recall.broke if change.after == NOT_RETRIEVED}
        altered = [case for case in self._broke if case.result.key[:2] in lost or _same_passages(case) is False]
        errored = sum(case.trial.outcome is Outcome.ERROR for case in altered)
        fell = any(each.after < each.before for name, each in self._compared.items() if name in RETRIEVAL_SCORES[1:])
        retrieval_failed = "recall" in self._measures or self._summary.measure != "accuracy"
        if not (
            (retrieval_failed and (len(lost) > len(recall.fixed) or (fell and not self._summary.errors)))
            or (self._answers_failed and _most(len(altered), self._broke))
            or ("errors" in self._measures and errored * 2 > self._summary.errors)
        ):
            return None
        effects = _effects(lost, recall, mrr)
        advice = _advice(recall, worse=bool(effects))
        among = f" {_of(len(altered), self._broke).capitalize()} that broke got other passages." if altered else ""
        return f"Retrieval is the cause{self._for}: {effects or _RANKS_HELD}.{among} {advice}"

    def _answers_changed(self) -> str | None:
        same = [case for case in self._broke if _same_passages(case) and case.trial.outcome is not Outcome.ERROR]
        if not self._answers_failed or not _most(len(same), self._broke):
            return None
        known = all(case.trial.passage_hashes and case.earlier and case.earlier.passage_hashes for case in same)
        count = f"{_of(len(same), self._broke)} that broke"
        if known:
            return (
                f"Retrieval is not the cause{self._for}: {count} got the same passages as before. "
                "Look at the prompt and the model."
            )
        return (
            f"Recall and rank are not the cause{self._for}: {count} got the same pages in the same order. "
            "Look at the prompt, the model and the text of the passages."
        )

    def _misses(self) -> str | None:
        missed = [case.trial for case in self._cases if case.missed]
        ranks = [trial.rank for trial in missed if trial.rank == 0 or trial.outcome is not Outcome.ERROR]
        absent, first, had = ranks.count(0), ranks.count(1), sum(map(bool, ranks))
        if self._measures & {"accuracy", "recall"} and _most(absent, missed):
            return f"Retrieval is the cause{self._for}: {_of(absent, missed)} that missed did not get the source."
        if "accuracy" not in self._measures or not _most(had, missed):
            return None
        if _most(first, missed):
            return (
                f"Recall and rank are not the cause{self._for}: {_of(first, missed)} that missed had the source first."
            )
        ranked = f"{_of(had, missed)} that missed had the source, but only {first:,} had it first"
        return f"Rank may be the cause{self._for}: {ranked}."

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
        parts += [f"{plural(declined, 'question')} declined in the baseline got a wrong one"] if declined else []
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


def _effects(lost: set[tuple[str, str]], recall: Comparison, mrr: Comparison | None) -> str:
    lower = [change for change in (mrr.broke if mrr else ()) if (change.bank, change.id) not in lost]
    effects = [f"is no longer retrieved for {plural(len(lost), 'question')}"] if lost else []
    effects += [f"ranks lower for {plural(len(lower), 'question')}"] if lower else []
    if not effects:
        return ""
    ranks = f", MRR {mrr.before:.2f} to {mrr.after:.2f}" if mrr else ""
    return f"the source {' and '.join(effects)} (recall {percent(recall.before)} to {percent(recall.after)}{ranks})"


def _advice(recall: Comparison, *, worse: bool) -> str:
    if recall.new_text is not None and recall.new_text > 0.5:
        return f"{percent(recall.new_text, 0)} of the passages have new text: look at the chunking and the documents."
    if not worse:
        return "Look at the passages that came or have other text."
    if recall.new_text is None:
        return "Look at the index, the chunking and the embedding."
    return "The passages mostly have the same text, so the ranking changed: look at the embedding and the search."


def _same_passages(case: Case) -> bool | None:
    moved = passages.moves(case.earlier, case.trial)
    return not any(move.changed for move in moved) if moved else None


def _is_of(part: Gate | Comparison, summary: Summary) -> bool:
    return (part.model, part.context) == (summary.model, summary.context)


def _of(count: int, of: Sequence[object]) -> str:
    return f"{count:,} of the {len(of):,}" if count < len(of) else f"all {count:,}" if count > 1 else "the one"


def _most(count: int, of: Sequence[object]) -> bool:
    return count * 2 > len(of)
