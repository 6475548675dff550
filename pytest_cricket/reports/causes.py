"""Saying whose fault a failure is: the retriever's, or that of whatever reads what it returns."""

from pytest_cricket.core.rates import percent
from pytest_cricket.core.regression import NOT_RETRIEVED
from pytest_cricket.core.result import Outcome
from pytest_cricket.core.run import Comparison, RetrievalScore, Run, Summary
from pytest_cricket.core.text import plural
from pytest_cricket.reports.wording import subject

_FLOORS_ON_ANSWERS = {"min-accuracy", "min-delta", "min-answer-rate", "max-hallucination"}


def causes(run: Run) -> list[str]:
    """A sentence for each failing model and mode whose retrieval was measured, where the evidence is clear."""
    if run.narrowed or run.cut_short:
        return []
    return [cause for summary in run.summaries if (cause := _cause(run, summary))]


def remarks(run: Run) -> list[str]:
    """What every report says beneath its verdict."""
    return [*causes(run), *omissions(run)]


def omissions(run: Run) -> list[str]:
    skipped = f"The project's tests skipped {plural(len(run.skipped), 'case')}, which the gates pass over."
    return [*run.omissions, skipped] if run.skipped else list(run.omissions)


def _cause(run: Run, summary: Summary) -> str | None:
    key = (summary.model, summary.context)
    failed: set[str] = {
        gate.name for gate in run.gates if (gate.model, gate.context) == key and gate.status == "failed"
    }
    if not failed or not summary.retrieval:
        return None
    compared = {each.measure: each for each in run.comparisons if (each.model, each.context) == key}
    of_change = "recall" in compared and _of_change(summary, compared["recall"], compared.get("accuracy"), failed)
    return of_change or _of_misses(summary, summary.retrieval, failed)


def _of_change(summary: Summary, recall: Comparison, answers: Comparison | None, failed: set[str]) -> str | None:
    """What changed since the baseline. A case that lost its source and then errored still counts against retrieval."""
    lost = {(change.bank, change.id) for change in recall.broke if change.after == NOT_RETRIEVED}
    broke = {(change.bank, change.id): change.after for change in (answers.broke if answers else ())}
    errored = {question for question, outcome in broke.items() if outcome == Outcome.ERROR}
    both, worse = len(lost & broke.keys()), bool(failed & {"regression", "max-drop"})
    recall_failed = bool(failed & {"recall-regression", "min-recall"}) or (worse and not answers)
    if (
        (recall_failed and len(lost) > len(recall.fixed))
        or (worse and _most(both, len(broke)))
        or ("max-errors" in failed and _most(len(lost & errored), summary.errors))
    ):
        among = f" That accounts for {both:,} of the {len(broke):,} that broke." if broke else ""
        return (
            f"Retrieval is the cause{_for(summary)}: the source is no longer retrieved for "
            f"{plural(len(lost), 'question')} (recall {percent(recall.before)} to {percent(recall.after)}).{among}"
        )
    kept = len(broke.keys() - errored - {(change.bank, change.id) for change in recall.broke})
    if worse and _most(kept, len(broke)):
        return (
            f"Recall is not the cause{_for(summary)}: {kept:,} of the {len(broke):,} that broke lost no source. "
            "Look at the prompt, the model and the text of the passages."
        )
    return None


def _of_misses(summary: Summary, score: RetrievalScore, failed: set[str]) -> str | None:
    misses, answers_failed = summary.n - summary.correct, bool(failed & _FLOORS_ON_ANSWERS)
    of_misses = f"of the {misses:,} missed"
    if (answers_failed or "min-recall" in failed) and _most(score.not_retrieved, misses):
        return f"Retrieval is the cause{_for(summary)}: {score.not_retrieved:,} {of_misses} did not get their source."
    if answers_failed and _most(score.misread, misses):
        return f"Recall is not the cause{_for(summary)}: {score.misread:,} {of_misses} had their source."
    return None


def _most(count: int, of: int) -> bool:
    return count * 2 > of


def _for(summary: Summary) -> str:
    return "" if summary.retrieval_only else f" for {subject(summary)}"
