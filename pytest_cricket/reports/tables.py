"""The tables that the terminal and Markdown reports share, as rows of plain text with the heading first."""

from collections.abc import Sequence

from pytest_cricket.core.percentages import percent, points, span
from pytest_cricket.core.records.run import Comparison, Run, Score, Summary
from pytest_cricket.reports import wording

Table = list[list[str]]


def scores(run: Run) -> Table:
    """A row for each model and mode whose replies were graded."""
    summaries = [summary for summary in run.summaries if summary.measure == "accuracy"]
    rows = [
        [
            summary.model,
            summary.context,
            f"{summary.correct:,}/{summary.n:,}",
            percent(summary.accuracy),
            span(summary.accuracy_interval),
            "" if summary.delta is None else points(summary.delta),
            percent(summary.answer_rate),
            percent(summary.hallucination_rate),
            f"{summary.invalid:,}" if summary.invalid else "",
            f"{summary.errors:,}" if summary.errors else "",
        ]
        for summary in summaries
    ]
    heading = ["Model", "Mode", "Correct", "Accuracy", "95% interval", "Delta", "Answered", "Halluc."]
    return _without_empty_columns([*heading, "Invalid", "Errors"], rows)


def means(run: Run) -> Table:
    """A row for each score of each model and mode, whatever measured it."""
    rows = [
        [
            summary.model,
            summary.context,
            name,
            percent(score.mean),
            span(score.interval),
            f"{score.n:,}",
            f"{score.errors:,}" if score.errors else "",
        ]
        for summary in run.summaries
        for name, score in summary.scores.items()
    ]
    return _without_empty_columns(["Model", "Mode", "Score", "Mean", "95% interval", "Of", "Errors"], rows)


def comparisons(run: Run) -> list[Comparison]:
    """The comparisons by model and mode: accuracy first, then recall, then the other scores."""
    each_once = {(each.model, each.context, each.measure): each for each in (*run.comparisons, *run.score_comparisons)}
    order = {(summary.model, summary.context): position for position, summary in enumerate(run.summaries)}
    return sorted(each_once.values(), key=lambda each: order.get((each.model, each.context), 0))


def against_baseline(run: Run) -> Table:
    """A row for each score that moved."""
    rows = [
        [
            each.model,
            each.context,
            each.measure,
            percent(each.before),
            percent(each.after),
            points(round(each.after - each.before, 12)),
            span(each.interval, signed=True),
            f"{len(each.broke):,}",
            f"{len(each.fixed):,}",
        ]
        for each in comparisons(run)
        if each.broke or each.fixed
    ]
    heading = ["Model", "Mode", "Measure", "Before", "After", "Change", "95% interval", "Worse", "Better"]
    return _without_empty_columns(heading, rows)


def breakdown(run: Run, summaries: Sequence[Summary]) -> Table:
    """Accuracy or recall by tier and type, a column a summary."""
    tiers = sorted({tier for summary in summaries for tier in summary.by_tier})
    types = sorted({name for summary in summaries for name in summary.by_type})
    rows = [[tier, *(_cell(summary.by_tier.get(tier)) for summary in summaries)] for tier in tiers]
    rows += [[name, *(_cell(summary.by_type.get(name)) for summary in summaries)] for name in types]
    if len(rows) < 2:
        return []
    by = " and ".join(label for label, names in (("tier", tiers), ("type", types)) if names)
    corner = f"{run.measure.capitalize()} by {by}"
    one_model = len({summary.model for summary in run.summaries}) == 1
    return [[corner, *(summary.context if one_model else wording.subject(summary) for summary in summaries)], *rows]


def notes(run: Run) -> list[tuple[str, str]]:
    """A label and a sentence for each measurement that is in no table."""
    found: list[tuple[Summary | Comparison, str, str | None]]
    found = [(summary, *each) for summary in run.summaries for each in wording.observations(summary)]
    compared = wording.headline_comparisons(run)
    found += [(each, "Cost", wording.cost_change(each.cost)) for each in compared if each.cost]
    found += [
        (each, "Left out", f"{len(ids):,} {reason}: {wording.first_names(ids, 20)}")
        for each in compared
        for reason, ids in wording.unpaired(each).items()
    ]
    said = [(label, text and f"{wording.subject(of)}: " * (len(run.summaries) > 1) + text) for of, label, text in found]
    said += [("Models", sentence) for _, _, sentence in wording.disagreements(run)]
    said += [("Calls", wording.calls(run.usage)), ("Latency", wording.latency(run.usage))]
    return [(label, text) for label, text in [*said, ("Run of", wording.date_and_commit(run.provenance))] if text]


def _cell(score: Score | None) -> str:
    return f"{score.correct:,}/{score.n:,} {percent(score.accuracy, 0):>4}" if score else ""


def _without_empty_columns(heading: list[str], rows: Table) -> Table:
    kept = [column for column in range(len(heading)) if any(row[column] for row in rows)]
    return [[row[column] for column in kept] for row in [heading, *rows]] if rows else []
