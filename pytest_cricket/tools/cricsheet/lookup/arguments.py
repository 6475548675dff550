"""T6: a judgement that must name its metric, its period and its evidence."""

from functools import partial
from itertools import combinations
from typing import NamedTuple

from pytest_cricket.core.records.question import Fact
from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft, each_year_and_all, years_of
from pytest_cricket.tools.cricsheet.lookup.pages import LookupType, Pages
from pytest_cricket.tools.cricsheet.omissions import LeftOut
from pytest_cricket.tools.cricsheet.rates import DEATH, ECONOMY, POWERPLAY, RESULTS, STRIKE_RATE, Phase, Rate
from pytest_cricket.tools.cricsheet.records import Records
from pytest_cricket.tools.cricsheet.sides import BATTED_SECOND, WON_TOSS, Condition, wins
from pytest_cricket.tools.cricsheet.wording import shuffled, slug

#: Only this many of the busiest players in a period are compared, since nobody argues about the rest.
_CONTENDERS = 8


def _period_fact(records: Records, year: int | None) -> Fact:
    period = records.period(year)
    first, _, last = period.partition(" to ")
    joints = ("-", "\N{EN DASH}", " and ", " through ")
    aliases = (*(first + joint + last for joint in joints), f"{first}-{last[2:]}") if last else ()
    return Fact("window", period, aliases=aliases)


def _players(rate: Rate, phase: Phase, claim: str, records: Records, pages: Pages) -> Candidates:
    def draft(pair: tuple[str, str], year: int | None) -> Draft:
        counts = {key: records.count(rate, key, year, phase) for key in pair}
        best, other = pair if rate.is_better(*counts.values()) else reversed(pair)
        names = {key: records.name(key) for key in pair}
        first, second = shuffled(names.values(), f"{pair} {year}")
        question = (
            f"Who {claim} in {phase} {records.during(year)}: {first} or {second}? "
            "Name the metric and the period, and give the figure for each player."
        )
        answer = (
            f"{names[best]} {claim} {records.during(year)}: the {rate.name} was {rate.text(counts[best])} "
            f"for {names[best]} and {rate.text(counts[other])} for {names[other]}."
        )
        aliases, rivals = tuple(records.people.used(best)[1:]), tuple(records.people.used(other))
        facts = [Fact("winner", names[best], aliases=aliases, rivals=rivals), rate.metric_fact()]
        facts += [_period_fact(records, year), *(rate.fact(counts[key], names[key]) for key in (best, other))]
        balls = min(count.whole for count in counts.values())
        return Draft(question, answer, facts, balls, [pages.comparison(rate, phase, *pair)], pair, years_of(year))

    players = records.subjects(rate)
    for year in each_year_and_all(records.years):
        balls = {key: count for key in players if (count := records.count(rate, key, year, phase).whole)}
        busiest = sorted(balls, key=lambda key: (-balls[key], key))[:_CONTENDERS]
        for pair in combinations(sorted(busiest), 2):
            yield f"{slug(pair[0])}-{slug(pair[1])}-{year or 'all'}", partial(draft, pair, year)


class _Argument(NamedTuple):
    opening: str
    condition: Condition
    #: What the sides that meet the condition are called, and then the others.
    meeting: tuple[str, ...]
    others: tuple[str, ...]


_TOSS = _Argument(
    "Did the toss matter",
    WON_TOSS,
    ("toss winners", "toss winner", "toss-winning", "won the toss", "winning the toss"),
    ("toss losers", "toss loser", "toss-losing", "lost the toss", "losing the toss"),
)
_ORDER = _Argument(
    "Did the order of batting matter",
    BATTED_SECOND,
    ("teams batting second", "batting second", "batted second", "bat second", "chasing", "chasers", "fielding first"),
    ("teams batting first", "batting first", "batted first", "bat first", "defending", "setting a target"),
)


def _grounds(argument: _Argument, records: Records, pages: Pages) -> Candidates:
    def draft(ground: str) -> Draft:
        meeting = wins(filter(argument.condition.holds, records.sides_at[ground]))
        others = meeting.for_opponents
        RESULTS.require_enough(meeting)
        if (meeting.part - others.part) ** 2 < meeting.whole:
            raise LeftOut("too close to call (a lead within one standard deviation of chance)")
        (won, best), (_, rest) = sorted([(meeting, argument.meeting), (others, argument.others)], reverse=True)
        first, second = shuffled([best[0], rest[0]], ground)
        question = (
            f"{argument.opening} at {records.ground(ground)} {records.during(None)}? Say who did better, {first} or "
            f"{second}. Name the metric and the period, and give the better side's percentage. "
            f"{argument.condition.note}"
        )
        answer = (
            f"{best[0].capitalize()} did better {records.during(None)}, with a win rate of {RESULTS.text(won)} "
            f"({won.part} of {won.whole} matches)."
        )
        winner = Fact("winner", best[0], aliases=best[1:], rivals=rest)
        facts = [winner, RESULTS.metric_fact(), _period_fact(records, None), RESULTS.fact(won)]
        return Draft(question, answer, facts, won.whole, [pages.ground(ground)], [ground])

    for ground in records.sides_at:
        yield slug(ground), partial(draft, ground)


T6: dict[str, LookupType] = {
    "better_death_bowler": partial(_players, ECONOMY, DEATH, "was harder to score off"),
    "faster_powerplay_batter": partial(_players, STRIKE_RATE, POWERPLAY, "scored faster"),
    "faster_death_batter": partial(_players, STRIKE_RATE, DEATH, "scored faster"),
    "toss_advantage": partial(_grounds, _TOSS),
    "chasing_advantage": partial(_grounds, _ORDER),
}
