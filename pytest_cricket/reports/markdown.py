"""The summary for a pull request: the verdict, the questions behind it, and the tables."""

import re
from collections.abc import Iterable, Iterator

from pytest_cricket.core import gates
from pytest_cricket.core.records.run import Comparison, Run, Status, Summary
from pytest_cricket.core.text import plural
from pytest_cricket.reports import listings, tables, wording
from pytest_cricket.reports.cases import Case
from pytest_cricket.reports.remarks import caveats, findings
from pytest_cricket.reports.word_diff import Marked
from pytest_cricket.reports.wording import log_safe

#: GitHub allows a comment 65,536 characters. Bytes are never fewer, and the rest is left to whoever posts it.
MAX_BYTES = 60_000
#: A longer list of questions starts folded.
_OPEN_ROWS = 10
_TAGS = {listings.BEFORE: "del", listings.NOW: "ins"}
_MARKS: dict[Status, str] = {"passed": "\u2705", "failed": "\u274c", "inconclusive": "\u26a0\ufe0f"}
# Words that mean nothing to Markdown or GitHub: no mention, link, reference, commit hash, emoji or formula.
_PLAIN_WORD = re.compile(
    r"(?!.*(?:[0-9a-f]{7}|gh-\d))(?:(?:[-+$]?\d+(?:[.,]\d+)*%?|-?[a-z][a-z0-9]*)(?:[-_'/][a-z0-9]+)*|[=<])",
    re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(r"(?<!\S)(\(?)(\S+?)(\)?[.,;:]?)(?!\S)")


def render_markdown(run: Run) -> str:
    """The summary, with its lists cut until it fits a GitHub comment."""
    for rows in (50, 20, 8, 3):
        blocks = list(_blocks(run, rows))
        if len(text := "\n\n".join(blocks).encode()) < MAX_BYTES:
            return text.decode() + "\n"
    while len("\n\n".join(blocks).encode()) > MAX_BYTES - 100:
        blocks.pop()
    return "\n\n".join([*blocks, "The rest does not fit. The JSON and HTML reports hold everything.\n"])


def code(text: str, width: int = 120) -> str:
    """Untrusted text as a code span, the one place where GitHub acts on nothing. It is safe in a table cell."""
    line = log_safe(text, width)
    if not line:
        return ""
    # Parsers disagree on whether a backslash can cancel the one that keeps a pipe from ending the cell.
    line = line.replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def prose(text: str) -> str:
    """A sentence that may quote untrusted names, for anywhere but the start of a line."""
    return _WORD.sub(
        lambda word: word[0] if _PLAIN_WORD.fullmatch(word[2]) else word[1] + code(word[2]) + word[3],
        log_safe(text, 600),
    )


def _blocks(run: Run, rows: int) -> Iterator[str]:
    """Paragraphs, tables and folds, most important first, so that the last ones can be dropped to fit."""
    yield f"## {_MARKS[run.status]} pytest-cricket: {run.status}"
    yield f"**Why:** {prose(wording.verdict(run))}."
    for point, _, evidence in (finding.partition(": ") for finding in findings(run)[:rows]):
        yield f"> **{prose(point)}:** {prose(evidence)}"
    yield from (f"> {_MARKS['inconclusive']} {prose(caveat)}" for caveat in caveats(run)[:rows])
    if run.gates:
        judged = sorted(
            wording.gate_rows(run), key=lambda row: ("failed", "inconclusive", "passed").index(row[0].status)
        )
        cells = [
            [f"{_MARKS[gate.status]} {gate.status}", prose(gates.title(gate)), prose(whose), prose(detail)]
            for gate, whose, detail in judged[: rows * 3]
        ]
        table = [["Result", "Gate", "For", "Finding"], *cells]
        heading, *cells = table if len(run.summaries) > 1 else ([*row[:2], row[3]] for row in table)
        yield _table(heading, cells, len(judged))
    for listing in listings.listings(run)[:rows]:
        yield _listing(listing, rows)
    if groups := wording.error_groups(run):
        cells = [
            [f"{count:,}", code(cause), code(example.id), code(_error_summary(example.reason or ""), 300)]
            for cause, count, example in groups[:rows]
        ]
        yield "### Errors\n\n" + _table(["Cases", "Cause", "For example", "Detail"], cells, len(groups))
    if run.baseline:
        yield f"### Against the baseline\n\nBaseline: {prose(wording.baseline_name(run, run.baseline))}."
        compared = tables.comparisons(run)
        yield from _per_model_table(run, tables.against_baseline(list(filter(tables.is_worth_listing, compared))), rows)
        if still := [each for each in compared if not tables.is_worth_listing(each)]:
            yield _fold(
                plural(len(still), "unchanged score"), _per_model_table(run, tables.against_baseline(still), rows)
            )
        for comparison in wording.headline_comparisons(run):
            yield from _cost_and_unpaired(run, comparison, rows)
    if run.results:
        yield from _scores(run, rows)
    notes = {"Calls": wording.calls(run.usage), "Latency": wording.latency(run.usage)}
    said = "".join(f" {label}: {prose(note)}." for label, note in notes.items() if note)
    yield f"<sub>Run of {prose(wording.date_and_commit(run.provenance))}.{said}</sub>"


def _scores(run: Run, rows: int) -> Iterator[str]:
    yield "### Scores"
    yield from _figures(tables.scores(run), rows, labels=2)
    yield from _per_model_table(run, tables.means(run), rows)
    found = [f"- **Guessing**: {prose(floor)}" for floor in filter(None, [wording.guessing(run)])]
    found += [f"- **Models**: {prose(sentence)}" for _, _, sentence in wording.disagreements(run)]
    found += [
        f"- **{label}**{_subject_suffix(run, summary)}: {prose(text)}"
        for summary in run.summaries
        for label, text in wording.observations(summary)
    ]
    if found:
        yield "\n".join(found[:rows])
    if breakdown := tables.breakdown(run, run.summaries, every_type=True):
        yield _fold(breakdown[0][0], _figures(breakdown, rows, labels=1))


def _error_summary(detail: str) -> str:
    """A traceback says what happened in its last line."""
    return detail.strip().splitlines()[-1] if "Traceback (most recent call last)" in detail else detail


def _listing(listing: listings.Listing, rows: int) -> str:
    cells = [_case(case) for case in listing.cases[:rows]]
    whose = [f"For {prose(listing.whose)}:"] if listing.whose else []
    table = _table(["Question", "What happened"], cells, len(listing.cases))
    return _fold(listing.title, [*whose, table], opened=listing.urgent and len(cells) <= _OPEN_ROWS)


def _case(case: Case) -> list[str]:
    question = [code(case.result.id, 80), code(case.result.question or "", 160)]
    said = [f"{label.capitalize()}: {_tagged(parts, _TAGS.get(label))}" for label, parts in listings.lines(case, 160)]
    return ["<br>".join(filter(None, question)), "<br>".join([f"**{prose(listings.finding(case))}**", *said])]


def _tagged(parts: Marked, tag: str | None) -> str:
    spans = ((position % 2, code(part, 200)) for position, part in enumerate(parts))
    return " ".join(f"<{tag}>{span}</{tag}>" if marked else span for marked, span in spans if span)


def _cost_and_unpaired(run: Run, comparison: Comparison, rows: int) -> Iterator[str]:
    whose = _subject_suffix(run, comparison)
    if cost := comparison.cost and wording.cost_change(comparison.cost):
        yield f"- **Cost**{whose}: {prose(cost)}"
    if reasons := wording.unpaired(comparison):
        lists = [
            f"- {len(names):,} {reason}{whose}: {', '.join(map(code, names[:rows]))}{', ...' * (len(names) > rows)}"
            for reason, names in reasons.items()
        ]
        counts = ", ".join(f"{len(names):,} {reason}" for reason, names in reasons.items())
        yield _fold(f"Not paired: {counts}", ["\n".join(lists)])


def _subject_suffix(run: Run, of: Summary | Comparison) -> str:
    return f", {prose(wording.subject(of))}" if len(run.summaries) > 1 else ""


def _per_model_table(run: Run, table: tables.Table, rows: int) -> Iterator[str]:
    """A table that starts with model, mode and a name. The first two are left out where every row has the same."""
    skipped = 2 if len(run.summaries) == 1 else 0
    return _figures([row[skipped:] for row in table], rows, labels=3 - skipped)


def _figures(table: tables.Table, rows: int, labels: int) -> Iterator[str]:
    if table:
        heading, *cells = ([prose(cell) for cell in row] for row in table[: rows * 3 + 1])
        yield _table(heading, cells, len(table) - 1, labels)


def _table(heading: list[str], cells: list[list[str]], total: int, labels: int | None = None) -> str:
    """Columns after the first `labels` hold figures, and are aligned right."""
    rule = ["---" if labels is None or column < labels else "--:" for column in range(len(heading))]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *cells])
    return table + (f"\n\n... and {total - len(cells):,} more." if total > len(cells) else "")


def _fold(title: str, blocks: Iterable[str], *, opened: bool = False) -> str:
    """The title is HTML, where code spans do not work, so it must be our own words."""
    return "\n\n".join([f"<details{' open' * opened}><summary>{title}</summary>", *blocks, "</details>"])
