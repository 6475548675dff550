"""Questions that one scorecard answers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_cricket.core.records.question import Fact, Question
from pytest_cricket.tools.cricsheet.match import Match, Player, Toss, leaders
from pytest_cricket.tools.cricsheet.omissions import LeftOut, Omissions
from pytest_cricket.tools.cricsheet.scorecard import scorecard
from pytest_cricket.tools.cricsheet.wording import describe, shuffled, slug

_DECISIONS = {"bat": ("batting", "batted"), "field": ("fielding", "fielded", "bowl", "bowling", "bowled")}


@dataclass(frozen=True, slots=True)
class _Draft:
    """A question's own part. The match's description goes between `opening` and the question mark."""

    opening: str
    answer: int | tuple[str, ...]
    options: Collection[str] = ()
    note: str = ""
    #: Tells apart two questions of one type about one match.
    suffix: str = ""
    facts: tuple[Fact, ...] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)


def _toss(match: Match) -> Toss:
    if match.toss is None or not match.toss.contested:
        raise LeftOut("there was no toss, or the file has none")
    if match.toss_is_contradicted:
        raise LeftOut("the toss contradicts the order of the innings")
    return match.toss


def _toss_winner(match: Match) -> Iterator[_Draft]:
    yield _Draft("Which team won the toss in", (_toss(match).winner,), match.teams)


def _toss_decision(match: Match) -> Iterator[_Draft]:
    decision = _toss(match).decision
    rivals = tuple(form for other, forms in _DECISIONS.items() if other != decision for form in (other, *forms))
    fact = Fact("decision", decision, aliases=_DECISIONS[decision], rivals=rivals)
    yield _Draft("What did the toss winner choose to do first in", (decision,), _DECISIONS, facts=(fact,))


def _match_winner(match: Match) -> Iterator[_Draft]:
    if match.outcome.winner is None:
        raise LeftOut("the match was tied, drawn or had no result")
    if match.winner_is_contradicted:
        raise LeftOut("the stated winner contradicts the deliveries")
    yield _Draft("Which team won", (match.outcome.winner,), match.teams)


def _margin(match: Match, unit: str) -> Iterator[_Draft]:
    if unit not in match.outcome.margin:
        return
    _require_one_innings(match)
    if match.margin_is_contradicted:
        raise LeftOut("the stated margin or target contradicts the deliveries")
    note = f" The match was decided by the {match.outcome.method} method." if match.outcome.method else ""
    yield _Draft(f"What was the winning margin, in {unit}, in", match.outcome.margin[unit], note=note)


def _require_one_innings(match: Match) -> None:
    if match.two_innings_a_side:
        raise LeftOut("with two innings a side, a score or margin has several meanings")


def _require_totals(match: Match) -> None:
    _require_one_innings(match)
    if match.totals_are_contradicted:
        raise LeftOut("the stated margin or target contradicts the deliveries")


def _super_over_note(match: Match) -> str:
    return " Do not count super overs." if match.super_overs else ""


def _team_total(match: Match) -> Iterator[_Draft]:
    _require_totals(match)
    for innings in match.innings:
        team = innings.team
        opening = f"How many runs did {team} score in"
        yield _Draft(opening, innings.runs, note=_super_over_note(match), suffix=f"-{slug(team)}", meta={"team": team})
    if len(match.innings) < 2:
        raise LeftOut("a team did not bat")


def _total_match_runs(match: Match) -> Iterator[_Draft]:
    _require_totals(match)
    if len(match.innings) < 2:
        raise LeftOut("a team did not bat")
    opening = "How many runs, including extras, did the two teams score altogether in"
    yield _Draft(opening, match.total_runs, note=_super_over_note(match))


def _best(match: Match, figures: Mapping[Player, int]) -> tuple[int, list[Player]]:
    _require_one_innings(match)
    best, players = leaders(figures)
    if not players:
        raise LeftOut("no batter scored, or no bowler took a wicket")
    return best, players


def _who(match: Match, figures: Mapping[Player, int], opening: str) -> Iterator[_Draft]:
    best, players = _best(match, figures)
    names = tuple(dict.fromkeys(player.name for player in players))
    teammates = {name for player in players for name in match.squads[player.team]}
    runners_up = {player.name for player in leaders(figures, below=best)[1]}
    yield _Draft(
        opening,
        names,
        options=[name for squad in match.squads.values() for name in squad],
        note=_super_over_note(match) + (" If players are level, name any one of them." if len(names) > 1 else ""),
        meta={"teammates": sorted(teammates.difference(names)), "runner_up": sorted(runners_up.difference(names))},
    )


def _how_many(match: Match, figures: Mapping[Player, int], noun: str, verb: str) -> Iterator[_Draft]:
    best, (player, *_) = _best(match, figures)
    opening = f"How many {noun} did {player.name} {verb} for {player.team} in"
    yield _Draft(opening, best, note=_super_over_note(match), meta={"player": player.name})


TYPES: dict[str, Callable[[Match], Iterator[_Draft]]] = {
    "toss_winner": _toss_winner,
    "toss_decision": _toss_decision,
    "match_winner": _match_winner,
    "victory_margin_runs": lambda match: _margin(match, "runs"),
    "victory_margin_wkts": lambda match: _margin(match, "wickets"),
    "team_total": _team_total,
    "top_scorer_name": lambda match: _who(match, match.runs_by_player(), "Who scored the most runs in"),
    "top_scorer_runs": lambda match: _how_many(match, match.runs_by_player(), "runs", "score"),
    "top_wicket_taker_name": lambda match: _who(match, match.wickets_by_player(), "Who took the most wickets in"),
    "top_wicket_taker_wickets": lambda match: _how_many(match, match.wickets_by_player(), "wickets", "take"),
    "total_match_runs": _total_match_runs,
}


def single_match_questions(matches: Iterable[Match], types: Collection[str], omitted: Omissions) -> Iterator[Question]:
    """`matches` must have passed through `distinguishable`."""
    for match in matches:
        key, description, page = slug(match.id), describe(match), scorecard(match)
        for name in filter(types.__contains__, TYPES):
            with omitted.noting(f"{key}-{name}"):
                for draft in TYPES[name](match):
                    question_id = f"{key}-{name}{draft.suffix}"
                    yield Question(
                        id=question_id,
                        question=f"{draft.opening} {description}?{draft.note}",
                        answer=draft.answer,
                        kind="choice" if draft.options else "number",
                        options=shuffled(draft.options, question_id),
                        type=name,
                        context=page,
                        source=f"matches/{key}",
                        facts=draft.facts,
                        meta={"match": match.id, "file": match.file, **draft.meta, "sample_size": 1},
                    )


def distinguishable(matches: Iterable[Match], omitted: Omissions) -> Iterator[Match]:
    """Two meetings on one day need different stages: ground names are spelt too loosely to tell them apart."""
    meetings = defaultdict(list)
    for match in matches:
        meetings[match.dates[0], frozenset(match.teams), match.gender].append(match)
    for same_day in meetings.values():
        stages = [match.stage for match in same_day]
        for match in same_day:
            if len(same_day) == 1 or (match.stage and stages.count(match.stage) == 1):
                yield match
            else:
                omitted.add("a double-header with no match number to tell it apart (the JSON files have one)", match.id)
