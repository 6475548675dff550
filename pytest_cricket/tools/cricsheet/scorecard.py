"""A match's page, which is a compact scorecard."""

from pytest_cricket.core.text import plural
from pytest_cricket.tools.cricsheet.match import Innings, Match
from pytest_cricket.tools.cricsheet.wording import at_ground, escape, kind_of_match, long_date, occasion, shuffled


def scorecard(match: Match) -> str:
    kind = kind_of_match(match)
    title = f"{' v '.join(shuffled(match.teams, match.id))}, {long_date(match.dates[0])}"
    summary = [f"{kind[0].upper()}{kind[1:]}{at_ground(match)}{occasion(match)}.", *_toss(match), _result(match)]
    blocks = [f"# {escape(title)}", escape("\n".join(summary))]
    for innings in match.innings:
        blocks += _innings(innings, match.balls_per_over)
    return "\n\n".join(blocks) + "\n"


def _toss(match: Match) -> list[str]:
    if match.toss is None:
        return []
    how = "won the toss and chose" if match.toss.contested else "chose, without a toss,"
    return [f"{match.toss.winner} {how} to {match.toss.decision} first."]


def _result(match: Match) -> str:
    outcome = match.outcome
    method = f" ({outcome.method})" if outcome.method else ""
    if outcome.winner is None:
        tiebreak = f" {outcome.tiebreak_winner} won the tie-breaker." if outcome.tiebreak_winner else ""
        return f"Result: {outcome.result or 'unknown'}{method}.{tiebreak}"
    parts = [
        "an innings" if unit == "innings" else plural(count, unit.removesuffix("s"))
        for unit, count in outcome.margin.items()
    ]
    margin = f" by {' and '.join(parts)}" if parts and not match.margin_is_contradicted else ""
    return f"Result: {outcome.winner} won{margin}{method}."


def _innings(innings: Innings, balls_per_over: int) -> list[str]:
    overs, balls = divmod(innings.legal_balls, balls_per_over)
    length = f"{overs}.{balls} overs" if balls else plural(overs, "over")
    if balls_per_over == 5:
        length = plural(innings.legal_balls, "ball")
    total = f"{innings.team} innings: {plural(innings.runs, 'run')} for {plural(innings.wickets, 'wicket')} in {length}"
    batting = [f"{name} {runs}" for name, runs in innings.batting.items()]
    bowling = [f"{name} {innings.taken.get(name, 0)}/{runs}" for name, runs in innings.conceded.items()]
    lines = [
        f"Batting (runs): {', '.join([*batting, f'extras {innings.runs - sum(innings.batting.values())}'])}.",
        f"{innings.opponent} bowling (wickets/runs): {', '.join(bowling) or 'none'}.",
    ]
    return [f"## {escape(total)}", escape("\n".join(lines))]
