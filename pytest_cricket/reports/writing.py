"""Writing a run's reports to files."""

from collections.abc import Mapping
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.run import Run
from pytest_cricket.files import write_atomically
from pytest_cricket.reports.json_report import write_run

#: JSON is first because the others can be made again from it.
FORMATS = ("json", "html", "markdown", "csv")


def write_reports(run: Run, paths: Mapping[str, Path]) -> None:
    """Write each format to its path. If one cannot be written, the others still are."""
    problems = []
    for kind in sorted(paths, key=FORMATS.index):
        try:
            if kind == "json":
                write_run(run, paths[kind])
            else:
                write_atomically(paths[kind], _render(run, kind))
        except UsageError as error:
            problems.append(str(error))
    if problems:
        raise UsageError("\n".join(problems))


def _render(run: Run, kind: str) -> str:
    # Imported here so that a run pays only for the formats it asks for.
    if kind == "html":
        from pytest_cricket.reports.html.report import render_html

        return render_html(run)
    if kind == "csv":
        from pytest_cricket.reports.csv_report import render_csv

        return render_csv(run)
    from pytest_cricket.reports.markdown import render_markdown

    return render_markdown(run)
