"""The report for the terminal. The outline comes last, after any tables, so that it is always on screen."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pytest_cricket.core.records.run import Run, Status
from pytest_cricket.core.text import plural
from pytest_cricket.reports import listings, tables, wording
from pytest_cricket.reports.outline import UNNAMED, Group, Outline, gate_lines, outline
from pytest_cricket.reports.word_diff import Marked
from pytest_cricket.reports.wording import log_safe

Colour = Literal["red", "green", "yellow", "bold"]
Line = tuple[str, Colour | None]

_COLOURS: dict[Status, Colour] = {"passed": "green", "failed": "red", "inconclusive": "yellow"}
# Without -v, these limits keep the report to one screen.
_ERROR_CAUSES, _CASES, _DETAIL_LINES = 3, 3, 12
#: The lines to aim for, with pytest's own. Several broken questions may take twice as many as one.
_LINES_IF_PASSED, _LINES, _PYTEST_LINES = 12, 30, 6
_COLUMN_WIDTH = 25
_MIN_LABEL_WIDTH = len("retrieval")
#: As `git diff --word-diff` marks words.
_BRACKETS = {listings.BEFORE: "[-{}-]", listings.NOW: "{{+{}+}}"}


def render_terminal(run: Run, *, verbose: bool = False, width: int = 80, files: Sequence[str] = ()) -> list[Line]:
    """The lines to print, each with its colour. `files` are the reports that were written."""
    width, told = max(width, 40), outline(run)
    if not (verbose or told.in_full):
        figures = [_scores(run, width), _baseline(run, width)] if told.benchmark else []
        return _joined([*figures, _summary(run, told, files, width)])
    length = None if told.in_full else 400
    listed = [_group(run, group, group.size, width, length) for group in (*told.others, *told.groups)]
    body = [*listed, _errors(run, True, width), _causes(told, width), _footer(run, files, width)]
    verdict = _verdict(told._replace(gates=gate_lines(run, every=verbose)), width, verbose)
    return _joined([verdict, *body] if told.in_full else [*_details(run, width), *body, verdict])


def _joined(sections: Iterable[Iterable[Line]]) -> list[Line]:
    """The sections that have any lines, with an empty line between each and the next."""
    lines: list[Line] = []
    for section in filter(None, map(list, sections)):
        lines += [("", None), *section]
    return lines[1:]


def _summary(run: Run, told: Outline, files: Sequence[str], width: int) -> list[Line]:
    """The outline, with its texts cut and its harmless cases left out as far as is needed to keep it short."""
    verdict, footer = _verdict(told, width, verbose=False), _footer(run, files, width, "-v")
    others = _named([] if told.benchmark else [each for each in told.others if each.title not in UNNAMED], width)
    pytest_lines = _PYTEST_LINES + run.planned * run.provenance.repeats // (width - 20)  # A character for each test.
    if run.status == "passed":
        verdict += _named(told.groups, width)
        fits = len(verdict + others + footer) + pytest_lines <= _LINES_IF_PASSED or pytest_lines >= _LINES_IF_PASSED
        return [*verdict, *(others if fits else []), *footer]
    one_row = width - len(_label("")) - 4
    two_rows, most = 2 * one_row - 4, max(1, _CASES // max(1, len(told.groups)))
    for step, lengths in enumerate([(two_rows,), (two_rows,), (one_row, two_rows), (one_row,), (listings.NARROW,)]):
        rest = [] if step else others
        groups = (_group(run, group, most, width, *lengths) for group in told.groups)
        body = _joined([_causes(told, width), *groups, _errors(run, False, width)])
        lines = _joined([verdict, body, rest + footer]) if body else verdict + rest + footer
        if len(lines) + pytest_lines <= _LINES * min(2, sum(group.size for group in told.groups) or 1):
            break
    return lines


def _named(groups: Iterable[Group], width: int) -> list[Line]:
    return _wrapped(" ".join(f"{each.title}: {wording.first_names(listings.ids(each), 3)}." for each in groups), width)


def _verdict(told: Outline, width: int, verbose: bool) -> list[Line]:
    lines = _wrapped(f"{told.status.upper()}: {told.verdict}.", width, colour=_COLOURS[told.status], indent="  ")
    for status, names, finding in told.gates:
        lines += _wrapped(f"{names} {status}: {finding}", width, "  ", _COLOURS[status], indent="    ")
    for caveat in told.caveats:
        lines += _wrapped(str(caveat) if verbose else caveat.fact, width, colour="yellow", indent="  ")
    return lines


def _causes(told: Outline, width: int) -> list[Line]:
    return [line for cause in told.causes for line in _wrapped(cause, width, colour="bold")]


def _footer(run: Run, files: Sequence[str], width: int, *options: str) -> list[Line]:
    calls = f"Calls: {wording.calls(run.usage, in_full=False)}. " if run.usage.live + run.usage.replayed else ""
    more = ", ".join([*options, *files])
    return _wrapped(calls + (more and f"Details: {more}"), width)


def _group(run: Run, group: Group, most: int, width: int, *lengths: int | None) -> Iterator[Line]:
    yield from _wrapped(f"{group.heading} ({group.whose})" if group.whose else group.heading, width, colour="bold")
    for item in listings.items(run, group, most, *lengths):
        yield from _wrapped(f"{item.id}: {item.finding}", width, "  ", "yellow", indent="    ")
        for label, parts in item.lines:
            yield from _wrapped(_bracketed(parts, _BRACKETS.get(label, "{}")), width, _label(label))
    if rest := listings.ids(group)[most:]:
        yield from _wrapped(f"Also {wording.first_names(rest)}", width, "  ")
    yield from _wrapped(group.advice, width, "  To do: ", "bold")
    for when, command in listings.commands(run, group, most):  # Not wrapped, so that a command can be copied.
        yield f"  {when}: {log_safe(command, 10_000)}", None


def _label(label: str) -> str:
    return f"    {label:<9} "


def _details(run: Run, width: int) -> Iterator[Iterable[Line]]:
    yield from (_scores(run, width), _by_model(tables.means(run), width, labels=2))
    # As many tables as it takes to give each model and mode a column.
    columns = width // _COLUMN_WIDTH - 1 or 1
    for first in range(0, len(run.summaries), columns):
        yield _table(tables.breakdown(run, run.summaries[first : first + columns]), width)
    yield _baseline(run, width)
    yield [line for label, text in tables.notes(run) for line in _wrapped(text, width, f"{label:<11}")]


def _wrapped(text: str, width: int, lead: str = "", colour: Colour | None = None, indent: str = "") -> list[Line]:
    """Text after `lead`, which is printed as it is. Words stay whole, so that a path or command can be copied."""
    indent = indent or " " * len(lead)
    wrapper = textwrap.TextWrapper(width, lead, indent, break_long_words=False, break_on_hyphens=False)
    return [(line, colour) for line in wrapper.wrap(log_safe(text, 5000))]


def _table(table: tables.Table, width: int, labels: int = 1) -> list[Line]:
    """Aligned columns under a bold heading. The first `labels` columns hold names, which are cut to fit."""
    if not table:
        return []
    sizes = [max(len(cell) for cell in column) for column in zip(*table, strict=True)]
    least = min(sizes[0], _MIN_LABEL_WIDTH)
    gap = "  " if least + sum(sizes[1:]) + 2 * (len(sizes) - 1) <= width else " "
    sizes[0] = min(sizes[0], max(least, width - sum(sizes[1:]) - len(gap) * (len(sizes) - 1)))
    lines: list[Line] = []
    for row in table:
        cells = [
            log_safe(cell, size).ljust(size) if column < labels else log_safe(cell, size).rjust(size)
            for column, (cell, size) in enumerate(zip(row, sizes, strict=True))
        ]
        lines.append((gap.join(cells).rstrip(), None if lines else "bold"))
    return lines


def _by_model(table: tables.Table, width: int, labels: int = 1) -> list[Line]:
    """A table that starts with model and mode. Each model's name has a line to itself, however long it is."""
    if not table:
        return []
    heading, *rows = table
    first, *lines = _table([["", *heading[2:]], *(row[1:] for row in rows)], width - 2, labels)
    shown: list[Line] = [(f"  {first[0]}", "bold")]
    for position, (row, (line, _)) in enumerate(zip(rows, lines, strict=True)):
        if not position or row[0] != rows[position - 1][0]:
            shown.append((log_safe(row[0], width), "bold"))
        shown.append((f"  {line}", None))
    return shown


def _scores(run: Run, width: int) -> list[Line]:
    table = tables.scores(run)
    lines = _by_model(table, width)
    if any(len(line) > width for line, _ in lines):
        # The table is too wide. Drop the count of correct answers, since the accuracy says the same.
        lines = _by_model([row[:2] + row[3:] for row in table], width)
    return lines + _wrapped(wording.guessing(run) or "", width, f"{'Guessing':<11}")


def _baseline(run: Run, width: int) -> Iterator[Line]:
    if run.baseline:
        yield from _wrapped(f"Against the baseline: {wording.baseline_name(run, run.baseline)}", width, colour="bold")
        yield from _by_model(tables.against_baseline(run), width, labels=2)


def _bracketed(parts: Marked, brackets: str) -> str:
    """Put the changed words in brackets, unless the two texts have no word in common."""
    shared = any(map(str.isalnum, "".join(parts[::2])))
    return "".join(brackets.format(part) if shared and position % 2 else part for position, part in enumerate(parts))


def _errors(run: Run, verbose: bool, width: int) -> Iterator[Line]:
    groups = wording.error_groups(run)
    shown = groups if verbose else groups[:_ERROR_CAUSES]
    for position, (cause, count, example) in enumerate(shown):
        yield from _wrapped(f"{plural(count, 'error')}: {cause}", width, colour="red")
        yield from _wrapped(
            f"{'For example ' if count > 1 else ''}{example.id}, {wording.subject(example)}:", width, "  "
        )
        detail = [line for line in (example.reason or "").splitlines() if line.strip()]
        half = (_DETAIL_LINES if position == 0 else _DETAIL_LINES // 3) // 2
        if len(detail) > 2 * half + 1 and not verbose:
            # Keep both ends: a message gives the cause first, and a traceback gives it last.
            detail = [*detail[:half], "...", *detail[-half:]]
        # Not wrapped: the detail may hold a command to copy.
        yield from ((f"  {' ' * min(8, len(line) - len(line.lstrip()))}{log_safe(line, 600)}", None) for line in detail)
    if rest := len(groups) - len(shown):
        yield f"... and {plural(rest, 'more kind')} of error with -v", None
