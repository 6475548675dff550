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
#: Tried in turn until they fit: how many cases of the first group, of each later one, and the length of their texts.
_SHRINKING = ((3, 3, 160), (1, 1, 160), (1, 0, 160), (1, 0, 80), (1, 0, 50), (1, 0, 30), (0, 0, 30))
_ACCEPTING = "**To accept** (add `--run REPORT.json` unless you ran it locally):"
_TAGS = {listings.BEFORE: "del", listings.NOW: "ins"}
_MARKS: dict[Status, str] = {"passed": "\u2705", "failed": "\u274c", "inconclusive": "\u26a0\ufe0f"}
# Words that mean nothing to Markdown or GitHub: no mention, link, reference, commit hash, emoji or formula.
_PLAIN_WORD = re.compile(
    r"(?!.*(?:[0-9a-f]{7}|gh-\d))(?:(?:[-+$]?\d+(?:[.,]\d+)*%?|-?[a-z][a-z0-9]*)(?:[-_'/][a-z0-9]+)*|[=<]"
    r"|`[a-z]+`)",  # A code span already, as the name of a bank's field is in our advice.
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
    reason = prose(told.verdict[:1].upper() + told.verdict[1:])
    verdict = [f"## {_MARKS[run.status]} pytest-cricket: {run.status}", f"**{reason}.**"]
    verdict += [f"> {_MARKS['inconclusive']} {prose(caveat.fact)}" for caveat in told.caveats[:rows]]
    verdict += _gates(told.gates[: rows * 3])
    causes = [f"**Why:** {' '.join(map(prose, told.causes[:rows]))}"] if told.causes else []
    for first, later, length in _SHRINKING:
        blocks = [*verdict, *causes]
        for position, group in enumerate(told.groups[:rows]):
            if position and not later:  # Its advice and commands are left to its fold too.
                blocks.append(f"**{group.heading}** ({prose(wording.first_names(listings.ids(group)))}; see below)")
            else:
                most = later if position else first
                blocks += [f"### {group.heading}", *_group(run, group, most, None if told.in_full else length)]
        blocks += _errors(run)[:3]
        if told.in_full:
            return blocks
        if _words(blocks) <= _OPEN_WORDS:
            break
    fit = max(2, sum(_words(blocks[: end + 1]) <= _OPEN_WORDS for end in range(len(blocks))))
    table = _figures(tables.scores(run), rows, labels=2) if told.benchmark else ()
    return [*blocks[:fit], *table, *([_fold("More about this verdict", blocks[fit:])] if blocks[fit:] else [])]


def _words(blocks: Iterable[str]) -> int:
    return sum(len(block.split()) for block in blocks)


def _group(run: Run, group: Group, most: int, length: int | None) -> Iterator[str]:
    if group.whose:
        yield f"For {prose(group.whose)}:"
    for item in listings.items(run, group, most, length):
        said = (f"{label.capitalize()}: {_tagged(parts, _TAGS.get(label))}" for label, parts in item.lines)
        yield _list([f"**{prose(item.id)}**: {prose(item.finding)}", *said])
    if rest := listings.ids(group)[most:]:
        yield f"{'Also' if most else 'See below for'} {prose(wording.first_names(rest))}."
    if group.advice:
        yield f"**To do:** {prose(group.advice)}"
    if commands := listings.commands(run, group, most, pin=True):
        yield _list([_ACCEPTING, *(f"{when}: {code(command, 10_000)}" for when, command in commands)])


def _list(lines: Iterable[str]) -> str:
    """A line with a list under it. Outside a table, the backslash before a pipe would show."""
    return "\n- ".join(lines).replace("\\|", "|")


def _folds(run: Run, told: Outline, rows: int) -> Iterator[str]:
    """Most important first, so that the last ones can be dropped to fit."""
    if not told.in_full:
        listed = [group for group in (*told.groups, *told.others) if group.title != MISSED_RAW]
        yield from (_fold(group.heading, _group(run, group, rows, 160)) for group in listed[:rows])
    if errors := _errors(run)[3 : 3 + rows]:
        yield _fold("Other errors", errors)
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


def _errors(run: Run) -> list[str]:
    said = []
    for cause, count, example in wording.error_groups(run):
        detail = (example.reason or "").strip()
        # A traceback says what happened in its last line.
        detail = detail.splitlines()[-1] if "Traceback (most recent call last)" in detail else detail
        said.append(f"**{plural(count, 'error')}:** {code(cause)}. In {code(example.id)}: {code(detail, 300)}")
    return said


def _tagged(parts: Marked, tag: str | None) -> str:
    spans = ((position % 2, code(part, 4000)) for position, part in enumerate(parts))
    return " ".join(f"<{tag}>{span}</{tag}>" if marked else span for marked, span in spans if span)


def _figures(table: tables.Table, rows: int, labels: int) -> Iterator[str]:
    """Columns after the first `labels` hold figures, and are aligned right."""
    if table:
        heading, *cells = ([prose(cell) for cell in row] for row in table[: rows * 3 + 1])
        rule = ["---" if column < labels else "--:" for column in range(len(heading))]
        yield "\n".join(f"| {' | '.join(row)} |" for row in [heading, rule, *cells])
        if rest := len(table) - 1 - len(cells):
            yield f"... and {rest:,} more."


def _fold(title: str, blocks: Iterable[str]) -> str:
    """The title is HTML, where code spans do not work, so it must be our own words."""
    return "\n\n".join([f"<details><summary>{title}</summary>", *blocks, "</details>"])
