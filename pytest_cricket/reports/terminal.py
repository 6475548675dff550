"""The report for the terminal. The verdict is its last line, so that it is always on screen."""

import textwrap
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from pytest_cricket.core import gates
from pytest_cricket.core.measuring.groups import gated
from pytest_cricket.core.records.run import Run, Status, Summary
from pytest_cricket.core.text import plural
from pytest_cricket.reports import listings, tables, wording
from pytest_cricket.reports.cases import Case
from pytest_cricket.reports.remarks import caveats, findings
from pytest_cricket.reports.word_diff import Marked
from pytest_cricket.reports.wording import log_safe

Colour = Literal["red", "green", "yellow", "bold"]
Line = tuple[str, Colour | None]

_COLOURS: dict[Status, Colour] = {"passed": "green", "failed": "red", "inconclusive": "yellow"}
_MARKS: dict[Status, str] = {"passed": "passed", "failed": "FAILED", "inconclusive": "inconclusive"}
# These limits keep the report to one screen. With -v nothing is left out.
_BREAKDOWN_ROWS, _ERROR_CAUSES, _CASES, _DETAIL_LINES = 16, 3, 3, 12
#: The columns kept for the names of tiers and types.
_NAME_WIDTH = 20
_MIN_LABEL_WIDTH = len("retrieval")
#: As `git diff --word-diff` marks words.
_BRACKETS = {listings.BEFORE: "[-{}-]", listings.NOW: "{{+{}+}}"}


def render_terminal(run: Run, *, verbose: bool = False, width: int = 80) -> list[Line]:
    """The lines to print, each with its colour. With `verbose`, every miss comes first and no list is cut."""
    width = max(width, 40)
    sections = [
        _misses(run, width) if verbose else (),
        _scores(run, width),
        _by_model(tables.means(run), width, labels=2),
        _breakdown(run, verbose, width),
        _observations(run, verbose, width),
        _baseline(run, verbose, width),
        *(_listing(listing, verbose, width) for listing in listings.listings(run)),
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
    """Aligned columns under a bold heading. The first `labels` columns hold names, which are cut to fit."""
    if not table:
        return []
    sizes = [max(len(cell) for cell in column) for column in zip(*table, strict=True)]
    least = min(sizes[0], _MIN_LABEL_WIDTH)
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
        # The table is too wide. Drop the count of correct answers, since the accuracy says the same.
        return _by_model([row[:2] + row[3:] for row in table], width)
    return lines


def _gated_summaries(run: Run) -> list[Summary]:
    summaries = {(summary.model, summary.context): summary for summary in run.summaries}
    return [summaries[key] for key in gated(summaries)]


def _breakdown(run: Run, verbose: bool, width: int) -> Iterator[Line]:
    one_model = len({summary.model for summary in run.summaries}) == 1
    summaries = list(run.summaries) if verbose or one_model else _gated_summaries(run)
    names = [summary.context if one_model else wording.subject(summary) for summary in summaries]
    room = width - _NAME_WIDTH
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


def _observations(run: Run, verbose: bool, width: int) -> Iterator[Line]:
    summaries = run.summaries if verbose else _gated_summaries(run)
    yield from _wrapped(wording.guessing(run) or "", width, f"{'Guessing':<11}")
    for summary in summaries:
        found = wording.observations(summary)
        if found and len(summaries) > 1:
            yield from _wrapped(wording.subject(summary), width, colour="bold")
        for label, sentence in found:
            yield from _wrapped(sentence, width, f"{'  ' if len(summaries) > 1 else ''}{label:<11}")
    for _, _, sentence in wording.disagreements(run):
        yield from _wrapped(sentence, width, f"{'Models':<11}")
    if run.usage.live + run.usage.replayed:
        yield from _wrapped(wording.calls(run.usage), width, f"{'Calls':<11}")
    yield from _wrapped(wording.latency(run.usage) or "", width, f"{'Latency':<11}")


def _baseline(run: Run, verbose: bool, width: int) -> Iterator[Line]:
    if not run.baseline:
        return
    yield from _wrapped(f"Against the baseline: {wording.baseline_name(run, run.baseline)}", width, colour="bold")
    every = tables.comparisons(run)
    shown = [each for each in every if verbose or tables.is_worth_listing(each)]
    yield from _by_model(tables.against_baseline(shown), width, labels=2)
    yield from _more(len(every) - len(shown), "unchanged score")
    comparisons = wording.headline_comparisons(run)
    for comparison in comparisons:
        whose = f"{wording.subject(comparison)}: " if len(comparisons) > 1 else ""
        if cost := comparison.cost and wording.cost_change(comparison.cost):
            yield from _wrapped(whose + cost, width, f"{'Cost':<11}")
        for reason, left in wording.unpaired(comparison).items():
            for names in left if verbose else [wording.first_names(left)]:
                yield from _wrapped(f"{whose}{len(left):,} {reason}: {names}", width, f"{'Not paired':<11}")


def _listing(listing: listings.Listing, verbose: bool, width: int) -> Iterator[Line]:
    title = f"{listing.title} ({listing.whose})" if listing.whose else listing.title
    yield from _wrapped(title, width, colour="red" if listing.urgent else "bold")
    most = len(listing.cases) if verbose else _CASES if listing.urgent else int(listing.cases[0].flaky_in_either_run)
    for case in listing.cases[:most]:
        yield from _case(case, f"{case.result.id}: {listings.finding(case)}", width, 400 if verbose else 2 * width - 40)
    if rest := [case.result.id + " (unsure)" * case.unsure for case in listing.cases[most:]]:
        yield from _wrapped(f"{'Also ' if most else ''}{wording.first_names(rest)}", width, "  ")


def _case(case: Case, heading: str, width: int, length: int) -> Iterator[Line]:
    yield from _wrapped(heading, width, "  ", "yellow")
    yield from _wrapped(log_safe(case.result.question or "", length), width, f"    {'question':<10}")
    for label, parts in listings.lines(case, length):
        yield from _wrapped(_bracketed(parts, _BRACKETS.get(label, "{}")), width, f"    {label:<9} ")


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
    yield from _more(len(groups) - len(shown), "cause")


def _gates(run: Run, width: int) -> Iterator[Line]:
    rows = wording.gate_rows(run)
    subjects = sorted({whose for _, whose, _ in rows} - {wording.WHOLE_RUN})
    blocks = {f"Gates for {whose}": [row for row in rows if row[1] == whose] for whose in subjects}
    shared = [row for row in rows if row[1] == wording.WHOLE_RUN]
    blocks.setdefault(next(iter(blocks)) if len(blocks) == 1 else f"Gates for {wording.WHOLE_RUN}", []).extend(shared)
    marks = max((len(_MARKS[gate.status]) for gate, _, _ in rows), default=0)
    titles = [len(gates.title(gate)) for gate, _, _ in rows]
    column = marks + 6 + max((size for size in titles if marks + 6 + size <= width // 2), default=0)
    for heading, block in blocks.items():
        yield from _wrapped(heading, width, colour="bold") if block else ()
        for gate, _, detail in block:
            lead = f"  {_MARKS[gate.status]:<{marks}}  {log_safe(gates.title(gate), max(40, width - 16))}  "
            lines = _wrapped(detail, width, lead.ljust(column), _COLOURS[gate.status])
            if len(lead) > column or len(lines) > 2:
                yield lead.rstrip(), _COLOURS[gate.status]
                lines = _wrapped(detail, width, " " * (marks + 6), _COLOURS[gate.status])
            yield from lines


def _verdict(run: Run, width: int) -> Iterator[Line]:
    for finding in findings(run):
        yield from _wrapped(finding, width, colour="bold")
    for caveat in caveats(run):
        yield from _wrapped(caveat, width, colour="yellow")
    # Not wrapped, so that the last line is the whole verdict.
    yield log_safe(f"{run.status.upper()}: {wording.verdict(run)}.", 1000), _COLOURS[run.status]


def _misses(run: Run, width: int) -> Iterator[Line]:
    missed = [case for case in map(Case, run.results) if case.missed]
    yield from _wrapped(f"Every miss: {plural(len(missed), 'case')}", width, colour="bold") if missed else ()
    for case in missed:
        heading = f"{case.result.id}, {wording.subject(case.result)}: {listings.finding(case)}"
        yield from _case(case, heading, width, 400)


def _more(count: int, noun: str) -> list[Line]:
    return [(f"... and {plural(count, f'more {noun}')} with -v", None)] if count else []
