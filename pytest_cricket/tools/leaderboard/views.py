"""The standings as a page and as Markdown."""

from collections.abc import Iterator, Sequence

from pytest_cricket.core.percentages import percent, points, span
from pytest_cricket.core.text import plural
from pytest_cricket.reports.html.page import render_page
from pytest_cricket.reports.markdown import prose
from pytest_cricket.reports.wording import money
from pytest_cricket.tools.leaderboard.entries import MAX_ERROR_RATE
from pytest_cricket.tools.leaderboard.standings import SIGNIFICANCE, Row, Table
from pytest_cricket.tools.leaderboard.timeline import Timeline, first_day

_UNCERTAIN = (
    "≈ marks a rank that the data cannot tell from another, with the range that it could lie in. Models are "
    f"told apart by an exact paired test at {SIGNIFICANCE:.0%}, or on different questions by their intervals."
)
_REPLAYED = "These replies were recorded earlier, on dates that the runs do not know, so they belong to no week."
_SEARCHED = "A model that searched the web could look answers up, and may rightly disagree with the bank."
_TIERED_BANKS = ("ipl", "ipl-hard")
_TIERS = {
    "T3": "joins players, teams or grounds",
    "T4": "follows a figure across seasons",
    "T5": "asks for a rate under a condition",
    "T6": "settles a debate from the record",
}


def leaderboard_html(tables: Sequence[Table]) -> str:
    return render_page(
        "leaderboard.html",
        style="leaderboard.css",
        fold_below="60rem",
        tables=tables,
        title=_title,
        conditions=_conditions,
        notes=_notes,
        remarks=_remarks,
        lead=_lead,
        lift=_lift,
        tier_meanings=_tier_meanings,
        timeline=Timeline,
        first_day=first_day,
        most_errors=MAX_ERROR_RATE,
    )


def leaderboard_markdown(tables: Sequence[Table]) -> str:
    return "\n\n".join(block for table in tables for block in _blocks(table)) + "\n"


def _title(table: Table) -> str:
    banks = ", ".join(bank.name for bank in table.conditions.banks) or "No results"
    return f"{banks}, {_dated(table.weeks[-1]) if table.weeks else 'replayed'}"


def _dated(week: str) -> str:
    return f"{week} (from {first_day(week)})"


def _conditions(table: Table) -> str:
    shared = table.conditions
    parts = [f"Bank {bank.name} ({bank.hash[:6]}) of {plural(bank.questions, 'question')}" for bank in shared.banks]
    named = {"Judge": shared.judge, "Prompt": shared.prompt}
    parts += [f"{label} {identity.name} ({identity.hash[:6]})" for label, identity in named.items() if identity]
    return " ".join(f"{part}." for part in parts + ["Redacted"] * shared.redacted)


def _notes(table: Table) -> list[str]:
    notes = {
        _REPLAYED: table.conditions.replayed,
        _UNCERTAIN: any(row.uncertain for row in table.rows),
        _SEARCHED: any(row.searched for row in table.rows),
    }
    return [note for note, applies in notes.items() if applies]


def _remarks(row: Row, table: Table) -> list[str]:
    """What sets a row apart from the others of its table."""
    remarks = []
    if row.mode and len({each.mode for each in table.rows if each.mode}) > 1:
        remarks.append(f"mode {row.mode}")
    if row.searched:
        remarks.append("web search")
    if table.weeks and row.entry.week != table.weeks[-1]:
        remarks.append(f"last run {row.entry.week}")
    if row.entry.repeated:
        remarks.append(f"{len(row.entry.repeated) + 1} trials")
    if errors := sum(score.errors for score in (row.grounded, row.raw) if score):
        remarks.append(plural(errors, "error"))
    return remarks


def _lead(table: Table) -> str | None:
    """Who leads, and whether the test that ranks the models finds that lead real."""
    if len(rows := [row for row in table.rows if row.grounded]) < 2:
        return None
    several_modes = len({row.mode for row in rows}) > 1
    names = [row.entry.model.name + f" ({row.mode})" * several_modes for row in rows]
    first, second = (row.grounded.accuracy for row in rows[:2] if row.grounded)
    if first == second:
        return f"{' and '.join(names[: sum(row.rank == 1 for row in rows)])} share the lead, at {percent(first)}."
    verdict = "That lead could be chance." if rows[0].uncertain else "That lead is real: it is too large for chance."
    return f"{names[0]} leads with {percent(first)}, ahead of {names[1]} with {percent(second)}. {verdict}"


def _lift(table: Table) -> str | None:
    if not (rows := table.biggest_lift) or not (score := rows[0].grounded):
        return None
    names = " and ".join(dict.fromkeys(row.entry.model.name for row in rows))
    interval = f" ({span(score.delta_interval, signed=True)})" if len(rows) == 1 else ""
    return f"{names}, {points(score.delta)} points{interval} from raw to grounded"


def _tier_meanings(table: Table) -> dict[str, str]:
    """A tier can be any label, so only the tiers of the shipped banks can be explained."""
    shipped = all(bank.name in _TIERED_BANKS for bank in table.conditions.banks)
    return {tier: _TIERS[tier] for tier in table.tiers if shipped and tier in _TIERS}


def _blocks(table: Table) -> Iterator[str]:
    yield f"## Leaderboard: {prose(_title(table))}"
    if lead := _lead(table):
        yield prose(lead)
    heading = ["Rank", "Model", "Grounded", "95% interval", "Raw", "Delta", *map(prose, table.tiers)]
    heading += ["Answered", "Hallucination", "Cost", "Full bank", *(["Last runs"] if len(table.weeks) > 1 else [])]
    rule = ["---"] * 2 + ["--:"] * (len(heading) - 2)
    rows = [cells + [""] * (len(heading) - len(cells)) for cells in (_cells(row, table) for row in table.rows)]
    yield "\n".join(f"| {' | '.join(cells)} |" for cells in [heading, rule, *rows])
    failed = [row.entry for row in table.rows if row.entry.failure]
    if failed:
        yield "\n".join(f"- Failed: {prose(entry.model.name)}, {prose(entry.failure or '')}." for entry in failed)
    if lift := _lift(table):
        yield f"**Biggest lift:** {prose(lift)}."
    tiers = [f"{tier} {meaning}." for tier, meaning in _tier_meanings(table).items()]
    yield " ".join([*tiers, *_notes(table), prose(_conditions(table))]).strip()


def _cells(row: Row, table: Table) -> list[str]:
    remarks = _remarks(row, table)
    name = prose(row.entry.model.name) + (f" ({prose(', '.join(remarks))})" if remarks else "")
    score, full = row.grounded, row.full_bank
    if score is None or row.rank_range is None:
        return ["", name, "failed"]
    trend = ", ".join(percent(week.accuracy, 0) if week else "failed" for week in list(row.trend.values())[-4:])
    return [
        "≈{} ({} to {})".format(row.rank, *row.rank_range) if row.uncertain else str(row.rank),
        name,
        f"**{percent(score.accuracy)}** of {score.n:,}{' trials' if score.trials else ''}",
        span(score.accuracy_interval),
        percent(row.raw.accuracy if row.raw else None),
        points(score.delta),
        *(percent(score.by_tier[tier].accuracy, 0) if tier in score.by_tier else "n/a" for tier in table.tiers),
        percent(score.answer_rate),
        percent(score.hallucination_rate),
        money(row.entry.cost),
        percent(full.score.accuracy) if full.score else f"{full.covered:,} of {table.conditions.questions:,} asked",
        *([trend] if len(table.weeks) > 1 else []),
    ]
