"""The HTML report. What it says is in templates/report.html; this prepares what the template cannot work out."""

from pytest_cricket.core.gates import demand
from pytest_cricket.core.groups import retrieval_only
from pytest_cricket.core.run import Run
from pytest_cricket.reports import wording
from pytest_cricket.reports.causes import omissions, remarks
from pytest_cricket.reports.html_questions import CHANGES, QuestionList
from pytest_cricket.reports.pages import render_page

_WORST_FIRST = ("failed", "inconclusive", "passed")


def render_html(run: Run) -> str:
    """One file that works offline."""
    gates = sorted(wording.gate_rows(run), key=lambda row: _WORST_FIRST.index(row[0].status))
    return render_page(
        "report.html",
        style="report.css",
        script="questions.js" if run.results else None,
        run=run,
        wording=wording,
        remarks=remarks(run),
        omissions=omissions(run),
        gates=[(gate.status, demand(gate), subject, detail) for gate, subject, detail in gates],
        models=list(dict.fromkeys(summary.model for summary in run.summaries)),
        scored=[summary for summary in run.summaries if summary.errors < summary.n],
        retrieval_only=retrieval_only(run),
        change_names=CHANGES,
        questions=QuestionList(run),
    )
