"""The summary for a pull request: a short outline, and everything else in folds."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pytest_cricket.core.records.run import Run, Status
from pytest_cricket.core.text import plural
from pytest_cricket.reports import listings, tables, wording
from pytest_cricket.reports.outline import MISSED_RAW, GateLine, Group, Outline, gate_lines, outline
from pytest_cricket.reports.word_diff import Marked
from pytest_cricket.reports.wording import log_safe

#: GitHub allows a comment 65,536 characters. Bytes are never fewer, and the rest is left to whoever posts it.
MAX_BYTES = 60_000
#: The words before the first fold. Of 200 in all, the rest is left for the link that the GitHub step adds.
_OPEN_WORDS = 190
_ACCEPTING = "**To accept** (add `--run REPORT.json` unless you ran it locally):"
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
    told = outline(run)
    for rows in (50, 20, 8, 3):
        blocks = [*_opening(run, told, rows), *_folds(run, told, rows)]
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


def _opening(run: Run, told: Outline, rows: int) -> list[str]:
    """The outline, with as much of the broken questions as fits before the folds."""
    verdict = [f"## {_MARKS[run.status]} pytest-cricket: {run.status}", f"**{_sentence(told.verdict)}.**"]
    verdict += [f"> {_MARKS['inconclusive']} {prose(caveat.fact)}" for caveat in told.caveats[:rows]]
    verdict += _gates(told.gates[: rows * 3])
    errors = [
        f"**{plural(count, 'error')}:** {code(cause)}. {code(_error_summary(example.reason or ''), 200)}"
        for cause, count, example in wording.error_groups(run)[:3]
    ]
    causes = [f"**Why:** {' '.join(map(prose, told.causes[:rows]))}"] if told.causes else []
    for first, later, length in ((3, 3, 160), (1, 1, 160), (1, 0, 160), (1, 0, 80), (1, 0, 50), (1, 0, 30), (0, 0, 30)):
        groups = (
            block
            for group in told.groups[:rows]
            for block in _group(
                run, group, first if group is told.groups[0] else later, None if told.in_full else length
            )
        )
        blocks = [*verdict, *causes, *groups, *errors]
        if told.in_full:
            return blocks
        if _words(blocks) <= _OPEN_WORDS:
            break
    fit = max(2, sum(_words(blocks[: end + 1]) <= _OPEN_WORDS for end in range(len(blocks))))
    table = _figures(tables.scores(run), rows, labels=2) if told.benchmark else ()
    return [*blocks[:fit], *table, *([_fold("More about this verdict", blocks[fit:])] if blocks[fit:] else [])]


def _words(blocks: Iterable[str]) -> int:
    return sum(len(block.split()) for block in blocks)


def _sentence(text: str) -> str:
    return prose(text[:1].upper() + text[1:])


def _group(run: Run, group: Group, most: int, length: int | None) -> Iterator[str]:
    yield f"### {group.heading}" + (f" ({prose(group.whose)})" if group.whose else "")
    for item in listings.items(run, group, most, length):
        yield _list([f"**{prose(item.id)}**: {prose(item.finding)}", *_labelled(item.lines)])
    if rest := listings.ids(group)[most:]:
        yield f"{'Also' if most else 'See'} {prose(wording.first_names(rest))}, below."
    if group.advice:
        yield f"**To do:** {prose(group.advice)}"
    if commands := _commands(listings.commands(run, group, most, pin=True)):
        yield _list([_ACCEPTING, *commands])


def _list(lines: Iterable[str]) -> str:
    """A line with a list under it. Outside a table, the backslash before a pipe would show."""
    return "\n- ".join(lines).replace("\\|", "|")


def _commands(commands: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{when}: {code(command, 10_000)}" for when, command in commands]


def _labelled(lines: Iterable[tuple[str, Marked]]) -> list[str]:
    return [f"{label.capitalize()}: {_tagged(parts, _TAGS.get(label))}" for label, parts in lines]


def _folds(run: Run, told: Outline, rows: int) -> Iterator[str]:
    """Most important first, so that the last ones can be dropped to fit."""
    if not told.in_full:
        listed = [group for group in (*told.groups, *told.others) if group.title != MISSED_RAW]
        yield from (_listing(run, group, rows) for group in listed[:rows])
    if groups := wording.error_groups(run):
        cells = [
            [f"{count:,}", code(cause), code(example.id), code(_error_summary(example.reason or ""), 300)]
            for cause, count, example in groups[:rows]
        ]
        yield _fold("Errors", [_table(["Cases", "Error", "For example", "Detail"], cells, len(groups))])
    if advised := [f"- **Note:** {prose(str(caveat))}" for caveat in told.caveats if caveat.advice]:
        yield _fold("What this run does not show", ["\n".join(advised)])
    if not told.in_full:
        yield _fold("Gates and scores", _details(run, told, rows))


def _gates(lines: Sequence[GateLine]) -> Iterator[str]:
    if lines:
        yield "\n".join(f"- {_MARKS[status]} {prose(names)}: {prose(finding)}" for status, names, finding in lines)


def _details(run: Run, told: Outline, rows: int) -> Iterator[str]:
    if not told.benchmark:
        yield from _gates(gate_lines(run, every=True)[: rows * 3])
        yield from _figures(tables.scores(run), rows, labels=2)
    if run.baseline:
        yield f"**Against the baseline:** {prose(wording.baseline_name(run, run.baseline))}."
        yield from _figures(tables.against_baseline(run), rows, labels=3)
    yield from _figures(tables.means(run), rows, labels=3)
    yield from _figures(tables.breakdown(run, run.summaries), rows, labels=1)
    notes = [*(("Guessing", floor) for floor in filter(None, [wording.guessing(run)])), *tables.notes(run)]
    yield "\n".join(f"- **{label}**: {prose(text)}" for label, text in notes[:rows])


def _error_summary(detail: str) -> str:
    """A traceback says what happened in its last line."""
    return detail.strip().splitlines()[-1] if "Traceback (most recent call last)" in detail else detail


def _listing(run: Run, group: Group, rows: int) -> str:
    cells = [
        [
            code(item.id, 80),
            "<br>".join([f"**{prose(item.finding)}**", *_labelled(item.lines), *_commands(item.commands.items())]),
        ]
        for item in listings.items(run, group, rows, 160, pin=True)
    ]
    whose = [f"For {prose(group.whose)}:"] if group.whose else []
    return _fold(group.heading, [*whose, _table(["Question", "What happened"], cells, group.size)])


def _tagged(parts: Marked, tag: str | None) -> str:
    spans = ((position % 2, code(part, 4000)) for position, part in enumerate(parts))
    return " ".join(f"<{tag}>{span}</{tag}>" if marked else span for marked, span in spans if span)


def _figures(table: tables.Table, rows: int, labels: int) -> Iterator[str]:
    if table:
        heading, *cells = ([prose(cell) for cell in row] for row in table[: rows * 3 + 1])
        yield _table(heading, cells, len(table) - 1, labels)


def _table(heading: list[str], cells: list[list[str]], total: int, labels: int | None = None) -> str:
    """Columns after the first `labels` hold figures, and are aligned right."""
    rule = ["---" if labels is None or column < labels else "--:" for column in range(len(heading))]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *cells])
    return table + (f"\n\n... and {total - len(cells):,} more." if total > len(cells) else "")


def _fold(title: str, blocks: Iterable[str]) -> str:
    """The title is HTML, where code spans do not work, so it must be our own words."""
    return "\n\n".join([f"<details><summary>{title}</summary>", *blocks, "</details>"])
