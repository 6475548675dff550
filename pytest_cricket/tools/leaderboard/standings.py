"""Ranking a history's entries in tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from pytest_cricket.core.measuring.groups import grouped
from pytest_cricket.core.measuring.metrics import summarize
from pytest_cricket.core.records.result import RAW, Result, repeats
from pytest_cricket.core.records.run import Summary
from pytest_cricket.core.statistics import drop_p_value
from pytest_cricket.tools.leaderboard.entries import Conditions, Entry

#: The level of the two-sided test that tells two models apart.
SIGNIFICANCE = 0.05
#: How many of the newest weeks the trend shows.
TREND_WEEKS = 13


@dataclass(frozen=True, slots=True, kw_only=True)
class FullBank:
    """The newest outcome of each question, over as many runs as it takes to cover the bank."""

    covered: int
    #: Null until every question is covered.
    score: Summary | None
    since: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """One model in one grounded mode, as of its newest entry."""

    entry: Entry
    #: Empty for a model that has only ever failed.
    mode: str
    #: Null when the entry failed.
    grounded: Summary | None
    raw: Summary | None
    full_bank: FullBank
    #: The score of each week in which the model ran; null where it failed.
    trend: dict[str, Summary | None]
    #: The order in which the model entered the history. It picks the colour, so a model always keeps its colour.
    series: int
    rank: int | None = None
    #: The best and the worst rank that are consistent with the data.
    rank_range: tuple[int, int] | None = None

    @property
    def searched(self) -> bool:
        return self.mode == "search" or self.mode in self.entry.model.searched

    @property
    def uncertain(self) -> bool:
        return self.rank_range is not None and self.rank_range[0] != self.rank_range[1]


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    """The models that ran under one set of conditions, best first and failed last."""

    conditions: Conditions
    #: The weeks of the trend, oldest first. Replayed runs have none.
    weeks: list[str]
    rows: list[Row]

    @property
    def tiers(self) -> list[str]:
        return sorted({tier for row in self.rows if row.grounded for tier in row.grounded.by_tier})

    @property
    def biggest_lift(self) -> list[Row]:
        """The rows that gained most from their context, where there are several to choose from."""
        lifts = [(row.grounded.delta, row) for row in self.rows if row.grounded and row.grounded.delta is not None]
        most = max((lift for lift, _ in lifts), default=0)
        return [row for lift, row in lifts if lift == most] if len(lifts) > 1 and most > 0 else []


def standings(entries: Iterable[Entry]) -> list[Table]:
    """A table for each set of conditions: live ones first, and the newest of those first."""
    alike = defaultdict(list)
    series: dict[str, int] = {}
    for entry in sorted(entries, key=lambda entry: (entry.date, entry.model.name, entry.key)):
        alike[entry.conditions.key].append(entry)
        series.setdefault(entry.model.name, len(series))
    groups = sorted(alike.values(), key=lambda group: (not group[0].conditions.replayed, group[-1].date), reverse=True)
    return [_table(group, series) for group in groups]


def _table(entries: Sequence[Entry], series: Mapping[str, int]) -> Table:
    conditions = entries[-1].conditions
    weeks = [] if conditions.replayed else sorted({entry.week for entry in entries})[-TREND_WEEKS:]
    by_model = defaultdict(list)
    for entry in entries:
        by_model[entry.model.name].append(entry)
    rows = []
    for name, own in sorted(by_model.items()):
        for mode in sorted({mode for entry in own for mode in entry.outcomes} - {RAW}) or [""]:
            in_mode = [entry for entry in own if entry.failure or mode in entry.outcomes]
            rows.append(_row(in_mode, mode, weeks, series[name]))
    return Table(conditions=conditions, weeks=weeks, rows=_ranked(rows))


def _row(entries: Sequence[Entry], mode: str, weeks: Sequence[str], series: int) -> Row:
    # A week's result is its last run that worked, so a failed retry does not hide it.
    weekly = {entry.week: entry for entry in sorted(entries, key=lambda entry: not entry.failure)}
    newest = weekly[max(weekly)]
    scores = _scores(newest.results())
    return Row(
        entry=newest,
        mode=mode,
        grounded=scores.get(mode),
        raw=scores.get(RAW),
        full_bank=_full_bank([entry for entry in entries if not entry.failure], mode),
        trend={week: _scores(weekly[week].results(mode)).get(mode) for week in weeks if week in weekly},
        series=series,
    )


def _scores(results: Iterable[Result]) -> dict[str, Summary]:
    return {summary.context: summary for summary in summarize(grouped(results))}


def _full_bank(entries: Sequence[Entry], mode: str) -> FullBank:
    newest: dict[str, Result] = {}
    since = ""
    for entry in reversed(entries):
        # With other parameters, or another version behind the same name, it was not the same model.
        if (entry.model.hash, entry.versions) != (entries[-1].model.hash, entries[-1].versions):
            break
        newest = {result.id: result for result in entry.results(mode)} | newest
        since = entry.week
        if len(newest) >= entry.conditions.questions:
            return FullBank(covered=len(newest), score=_scores(newest.values())[mode], since=since)
    return FullBank(covered=len(newest), score=None, since=since)


def _ranked(rows: Sequence[Row]) -> list[Row]:
    scored = [(row, row.grounded.accuracy or 0.0) for row in rows if row.grounded]
    scored.sort(key=lambda pair: -pair[1])
    ranked = []
    for row, score in scored:
        above = [other for other, theirs in scored if theirs > score]
        below = [other for other, theirs in scored if theirs < score]
        best = 1 + sum(_significantly_better(other, row) for other in above)
        worst = len(scored) - sum(_significantly_better(row, other) for other in below)
        ranked.append(replace(row, rank=1 + len(above), rank_range=(best, worst)))
    return ranked + [row for row in rows if not row.grounded]


def _accuracy(result: Result) -> float:
    return fmean(trial.correct for trial in repeats(result))


def _significantly_better(leader: Row, other: Row) -> bool:
    """Use an exact paired test on the same questions. On different ones, the intervals must not overlap."""
    assert leader.grounded
    assert other.grounded
    ahead, behind = ({result.id: result for result in row.entry.results(row.mode)} for row in (leader, other))
    if ahead.keys() != behind.keys():
        higher, lower = leader.grounded.accuracy_interval, other.grounded.accuracy_interval
        return bool(higher and lower and higher[0] > lower[1])
    changes = [(result.cluster, _accuracy(behind[key]) - _accuracy(result)) for key, result in ahead.items()]
    return drop_p_value(changes) <= SIGNIFICANCE / 2
