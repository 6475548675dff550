"""A scorecard's deliveries added up into a Match."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from pytest_cricket.core.text import one_line
from pytest_cricket.tools.cricsheet import schema
from pytest_cricket.tools.cricsheet.match import Ball, Innings, Match, Toss
from pytest_cricket.tools.cricsheet.schema import BadScorecard

_BOWLERS_WICKETS = frozenset({"bowled", "caught", "caught and bowled", "lbw", "stumped", "hit wicket"})
_NOT_OUT = frozenset({"retired hurt", "retired not out"})


def parse_match(card: schema.Scorecard, file: str, keep_balls: bool) -> Match:
    info, event = card.info, card.info.event
    _check_teams(card)
    played = [(raw.super_over, _innings(raw, info.teams, keep_balls)) for raw in card.innings]
    innings = tuple(each for super_over, each in played if not super_over)
    version = tuple(int(part) for part in re.findall(r"\d{1,9}", str(card.meta.data_version)))
    return Match(
        id=PurePosixPath(file).stem,
        file=file,
        edition=(file.lower().endswith(".json"), version, card.meta.revision),
        dates=info.dates,
        teams=info.teams,
        venue=_text(info.venue),
        city=_text(info.city),
        gender=info.gender,
        format=one_line(info.match_type),
        international=info.team_type == "international",
        balls_per_over=info.balls_per_over,
        event=_text(event.name),
        stage=_text(event.stage or (f"match {event.match_number}" if event.match_number else None)),
        toss=_toss(info.toss),
        outcome=replace(info.outcome, result=_text(info.outcome.result), method=_text(info.outcome.method)),
        squads={team: _squad(team, (info.players or {}).get(team, ()), innings) for team in info.teams},
        registry=info.registry.people if info.registry else {},
        innings=innings,
        super_overs=tuple(each for super_over, each in played if super_over),
    )


def _text(value: str | None) -> str | None:
    return one_line(value) if value else None


def _name(name: str) -> str:
    if not name.strip() or not name.replace("\N{NO-BREAK SPACE}", " ").isprintable():
        raise BadScorecard(f"{name!r} is not a name")
    return name


def _check_teams(card: schema.Scorecard) -> None:
    teams, outcome = card.info.teams, card.info.outcome
    if _name(teams[0]) == _name(teams[1]):
        raise BadScorecard("its two teams have the same name")
    named = [card.info.toss.winner, outcome.winner, outcome.eliminator, outcome.bowl_out]
    for team in (*named, *(innings.team for innings in card.innings)):
        if team is not None and team not in teams:
            raise BadScorecard(f"{team!r} is not one of its two teams")


def _toss(toss: schema.Toss) -> Toss | None:
    if toss.winner is None or toss.decision not in ("bat", "field"):
        return None
    return Toss(toss.winner, toss.decision, contested=not toss.uncontested)


def _squad(team: str, listed: Iterable[str], innings: Iterable[Innings]) -> tuple[str, ...]:
    seen = [name for each in innings for name in (each.batting if each.team == team else each.conceded)]
    return tuple(map(_name, dict.fromkeys([*listed, *seen])))


def _innings(raw: schema.Innings, teams: tuple[str, str], keep_balls: bool) -> Innings:
    innings = Innings(
        team=raw.team,
        opponent=teams[1] if raw.team == teams[0] else teams[0],
        runs=raw.penalty_runs.pre + raw.penalty_runs.post,
        target=raw.target.runs,
    )
    for over in raw.overs:
        _add_over(innings, over.over + 1, over.deliveries, keep_balls)
    return innings


def _add_over(innings: Innings, over: int, deliveries: Iterable[schema.Delivery], keep_balls: bool) -> None:
    """This runs for every ball read, so it uses local names."""
    batting, conceded, taken = innings.batting, innings.conceded, innings.taken
    for delivery in deliveries:
        batter, bowler, runs, total = delivery.batter, delivery.bowler, delivery.runs.batter, delivery.runs.total
        wides = no_balls = wickets = credited = 0
        if delivery.extras:
            wides, no_balls = delivery.extras.wides, delivery.extras.noballs
        if delivery.wickets:
            wickets = sum(wicket.kind not in _NOT_OUT for wicket in delivery.wickets)
            credited = sum(wicket.kind in _BOWLERS_WICKETS for wicket in delivery.wickets)
            innings.wickets += wickets
            taken[bowler] = taken.get(bowler, 0) + credited
        legal, charged = not (wides or no_balls), runs + wides + no_balls
        innings.runs += total
        innings.legal_balls += legal
        batting[batter] = batting.get(batter, 0) + runs
        batting.setdefault(delivery.non_striker, 0)
        conceded[bowler] = conceded.get(bowler, 0) + charged
        if keep_balls:
            innings.balls.append(Ball(over, batter, bowler, runs, charged, total, not wides, legal, wickets, credited))
