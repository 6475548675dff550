"""The report for the terminal: one screen, with the verdict last, where the eye ends up."""

import textwrap
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from pytest_cricket.core.groups import gated
from pytest_cricket.core.result import Result
from pytest_cricket.core.run import Run, Status, Summary
from pytest_cricket.core.text import plural
from pytest_cricket.reports import tables, wording
from pytest_cricket.reports.causes import remarks
from pytest_cricket.reports.wording import log_safe

Colour = Literal["red", "green", "yellow", "bold"]
Line = tuple[str, Colour | None]

_COLOURS: dict[Status, Colour] = {"passed": "green", "failed": "red", "inconclusive": "yellow"}
_MARKS: dict[Status, str] = {"passed": "passed", "failed": "FAILED", "inconclusive": "inconclusive"}
# What fits one screen. With -v nothing is left out.
_BREAKDOWN_ROWS, _ERROR_CAUSES, _CHANGES, _DETAIL_LINES = 16, 3, 5, 12
#: The columns kept for the names of tiers and types.
_NAMES = 20
_LEAST_LABEL = len("retrieval")


def render_terminal(run: Run, *, verbose: bool = False, width: int = 80) -> list[Line]:
    """The lines to print, each with its colour. With `verbose`, every miss and every change comes first."""
    width = max(width, 40)
    sections = [
        _misses(run, width) if verbose else (),
        _scores(run, width),
        _table(tables.retrieval(run), width, labels=0),
        _breakdown(run, verbose, width),
        _facts(run, verbose, width),
        _baseline(run, verbose, width),
        _errors(run, verbose, width),
        _gates(run, width),
        _verdict(run, width),
    ]
    lines: list[Line] = []
    for section in filter(None, map(list, sections)):
        lines += [("", None), *section]
    return lines[1:]


def _wrapped(text: str, width: int, lead: str = "", colour: Colour | None = None) -> list[Line]:
    """Text after `lead`, which is printed as it is. Words stay whole, so that a path or command can be copied."""
    wrapper = textwrap.TextWrapper(width, lead, " " * len(lead), break_long_words=False, break_on_hyphens=False)
    return [(line, colour) for line in wrapper.wrap(log_safe(text, 1000))]


def _table(table: tables.Table, width: int, labels: int = 1) -> list[Line]:
    """Aligned columns under a bold heading. The first `labels` hold names, and give way when room is short."""
    if not table:
        return []
    sizes = [max(len(cell) for cell in column) for column in zip(*table, strict=True)]
    least = min(sizes[0], _LEAST_LABEL)
    gap = "  " if least + sum(sizes[1:]) + 2 * (len(sizes) - 1) <= width else " "
    if labels:
        sizes[0] = min(sizes[0], max(least, width - sum(sizes[1:]) - len(gap) * (len(sizes) - 1)))
    lines: list[Line] = []
    for row in table:
        cells = [
            log_safe(cell, size).ljust(size) if column < labels else cell.rjust(size)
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
        # The count of correct answers is the column that the others can best stand in for.
        return _by_model([row[:2] + row[3:] for row in table], width)
    return lines


def _headlines(run: Run) -> list[Summary]:
    summaries = {(summary.model, summary.context): summary for summary in run.summaries}
    return [summaries[key] for key in gated(summaries)]


def _breakdown(run: Run, verbose: bool, width: int) -> Iterator[Line]:
    one_model = len({summary.model for summary in run.summaries}) == 1
    summaries = list(run.summaries) if verbose or one_model else _headlines(run)
    names = [summary.context if one_model else wording.subject(summary) for summary in summaries]
    room = width - _NAMES
    sizes = [min(room, max(len(name), len("1,000/1,000 99%")) + 2) for name in names]
    while summaries:
        fit = sum(total <= room for total in accumulate(sizes))
        if not (table := tables.breakdown(run, summaries[:fit], every_type=verbose)):
            return
        heading, *rows = table
        shown = rows if verbose else rows[:_BREAKDOWN_ROWS]
        yield from _table([[heading[0], *(log_safe(name, room - 2) for name in heading[1:])], *shown], width)
        yield from _more(len(rows) - len(shown), "row")
        summaries, sizes = summaries[fit:], sizes[fit:]
        if not verbose:
            yield from _more(len(summaries), "column")
            return


def _facts(run: Run, verbose: bool, width: int) -> Iterator[Line]:
    summaries = run.summaries if verbose else _headlines(run)
    for summary in summaries:
        found = wording.observations(summary)
        if found and len(summaries) > 1:
            yield from _wrapped(wording.subject(summary), width, colour="bold")
        for label, sentence in found:
            yield from _wrapped(sentence, width, f"{'  ' if len(summaries) > 1 else ''}{label:<11}")
    if run.usage.live + run.usage.replayed:
        yield from _wrapped(wording.calls(run.usage), width, f"{'Calls':<11}")


def _baseline(run: Run, verbose: bool, width: int) -> Iterator[Line]:
    if not run.baseline:
        return
    yield from _wrapped(f"Against the baseline: {wording.baseline_name(run, run.baseline)}", width, colour="bold")
    yield from _by_model(tables.against_baseline(run), width, labels=2)
    comparisons = wording.headline_comparisons(run)
    for comparison in comparisons:
        whose = f"{wording.subject(comparison)}: " if len(comparisons) > 1 else ""
        on_recall = comparison.measure == "recall"
        broke = [change.id if on_recall else f"{change.id} ({change.after})" for change in comparison.broke]
        yield from _listed(f"{'Lost' if on_recall else 'Broke':<11}", whose, broke, verbose, width)
        fixed = [change.id for change in comparison.fixed]
        yield from _listed(f"{'Found' if on_recall else 'Fixed':<11}", whose, fixed, verbose, width)
        for reason, left in wording.left_out(comparison).items():
            yield from _listed(f"{'Not paired':<11}", f"{whose}{len(left):,} {reason}: ", list(left), verbose, width)
    for note in run.notes:
        yield from _wrapped(note, width, f"{'Note':<11}", "yellow")


def _listed(lead: str, opening: str, names: list[str], verbose: bool, width: int) -> Iterator[Line]:
    if verbose:
        for position, name in enumerate(names):
            yield from _wrapped(opening + name, width, " " * len(lead) if position else lead)
    elif names:
        rest = f" and {len(names) - _CHANGES:,} more" if len(names) > _CHANGES else ""
        yield from _wrapped(opening + ", ".join(name[:80] for name in names[:_CHANGES]) + rest, width, lead)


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
            # A message starts with its point, and a traceback ends with it.
            detail = [*detail[:half], "...", *detail[-half:]]
        # Not wrapped: the detail may hold a command to copy.
        yield from ((f"  {' ' * min(8, len(line) - len(line.lstrip()))}{log_safe(line, 600)}", None) for line in detail)
    yield from _more(len(groups) - len(shown), "cause")


def _gates(run: Run, width: int) -> Iterator[Line]:
    rows = wording.gate_rows(run)
    subjects = sorted({whose for _, whose, _ in rows} - {wording.WHOLE_RUN})
    blocks = {f"Gates for {whose}": [row for row in rows if row[1] == whose] for whose in subjects}
    shared = [row for row in rows if row[1] == wording.WHOLE_RUN]
    blocks.setdefault(next(iter(blocks)) if len(blocks) == 1 else f"Gates for {wording.WHOLE_RUN}", []).extend(shared)
    marks = max((len(_MARKS[gate.status]) for gate, _, _ in rows), default=0)
    titles = [len(wording.gate_title(gate)) for gate, _, _ in rows]
    column = marks + 6 + max((size for size in titles if marks + 6 + size <= width // 2), default=0)
    for heading, block in blocks.items():
        yield from _wrapped(heading, width, colour="bold") if block else ()
        for gate, _, detail in block:
            lead = f"  {_MARKS[gate.status]:<{marks}}  {log_safe(wording.gate_title(gate), max(40, width - 16))}  "
            lines = _wrapped(detail, width, lead.ljust(column), _COLOURS[gate.status])
            if len(lead) > column or len(lines) > 2:
                yield lead.rstrip(), _COLOURS[gate.status]
                lines = _wrapped(detail, width, " " * (marks + 6), _COLOURS[gate.status])
            yield from lines


def _verdict(run: Run, width: int) -> Iterator[Line]:
    yield from _wrapped(f"{run.status.upper()}: {wording.verdict(run)}.", width, colour=_COLOURS[run.status])
    for cause in remarks(run):
        yield from _wrapped(cause, width, colour="bold")


def _misses(run: Run, width: int) -> Iterator[Line]:
    for result in run.results:
        if not result.correct:
            yield from _miss(result, width)


def _miss(result: Result, width: int) -> Iterator[Line]:
    retrieval = result.retrieval_only
    outcome = "not retrieved" if retrieval and result.rank == 0 else result.outcome
    aside = ", source not retrieved" if result.rank == 0 and not retrieval else ""
    yield from _wrapped(f"{outcome.upper()} {result.id}, {wording.subject(result)}{aside}", width, colour="yellow")
    expected, given = wording.expected_and_given(result, retrieval=retrieval)
    why = None if result.error else result.reason
    for label, text in (("question", result.question), ("expected", expected), ("given", given), ("why", why)):
        yield from _wrapped(log_safe(text or "", 400), width, f"  {label:<10}")


def _more(count: int, noun: str) -> list[Line]:
    return [(f"... and {plural(count, f'more {noun}')} with -v", None)] if count else []
