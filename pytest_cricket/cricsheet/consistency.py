"""Where a file disagrees with itself. Nobody can say which side is right, so neither is asked about."""

from pytest_cricket.cricsheet.match import Match


def toss_is_contradicted(match: Match) -> bool:
    if match.toss is None or not match.innings:
        return False
    return (match.innings[0].team == match.toss.winner) != (match.toss.decision == "bat")


def _settled_by_totals(match: Match) -> bool:
    outcome = match.outcome
    finished = outcome.winner is not None or outcome.result == "tie"
    return finished and outcome.method is None and len(match.innings) == 2 and not match.two_innings_a_side


def winner_is_contradicted(match: Match) -> bool:
    if not _settled_by_totals(match):
        return False
    first, second = match.innings
    ahead = None if first.runs == second.runs else max(first, second, key=lambda innings: innings.runs).team
    return ahead != match.outcome.winner


def totals_are_contradicted(match: Match) -> bool:
    """Whether the totals disagree with the winner, a margin in runs, or the target that the chasing side was set."""
    if not _settled_by_totals(match):
        return False
    first, second = match.innings
    lead = first.runs - second.runs
    return (
        winner_is_contradicted(match)
        or match.outcome.margin.get("runs", lead) != lead
        or second.target not in (None, first.runs + 1)
    )


def margin_is_contradicted(match: Match) -> bool:
    wickets = match.outcome.margin.get("wickets")
    if wickets is None or len(match.innings) != 2 or match.two_innings_a_side:
        return totals_are_contradicted(match)
    chase = match.innings[1]
    return winner_is_contradicted(match) or chase.team != match.outcome.winner or wickets != 10 - chase.wickets
