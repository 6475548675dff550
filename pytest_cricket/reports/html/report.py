"""The HTML report. What it says is in templates/report.html; this prepares what the template cannot work out."""

from pytest_cricket.core.gates import demand, title
from pytest_cricket.core.records.run import Run
from pytest_cricket.reports import listings, tables, wording
from pytest_cricket.reports.cases import changes_of
from pytest_cricket.reports.html.page import render_page
from pytest_cricket.reports.html.question_list import QuestionList
from pytest_cricket.reports.outline import outline


def render_html(run: Run) -> str:
    """One file that works offline."""
    return render_page(
        "report.html",
        style="report.css",
        fold_below="40rem",
        scripts=["search.js", "cases.js", "questions.js"] if run.results else [],
        run=run,
        wording=wording,
        outline=outline(run),
        items=listings.items,
        ids=listings.ids,
        gates=wording.gate_rows(run),
        demand=demand,
        gate_title=title,
        comparisons=tables.comparisons(run),
        models=list(dict.fromkeys(summary.model for summary in run.summaries)),
        scored=[summary for summary in run.summaries if summary.errors < summary.n],
        measure=run.measure,
        changes_of=changes_of,
        questions=QuestionList(run),
    )
