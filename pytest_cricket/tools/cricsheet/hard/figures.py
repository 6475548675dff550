"""Questions that ask for a figure.

T3 needs two pages, and T4 follows a rate over several seasons or two stages of a career. T5 asks for a rate in one
state of the match, at one ground or against one kind of opponent.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import combinations, pairwise, product

from pytest_cricket.core.records.question import Fact
from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft, Page
from pytest_cricket.tools.cricsheet.hard.pages import RAIN, CountPages, HardType
from pytest_cricket.tools.cricsheet.omissions import LeftOut
from pytest_cricket.tools.cricsheet.rates import (
    BATTING,
    BOWLING,
    DEATH,
    PHASES,
    POWERPLAY,
    RESULTS,
    Count,
    Phase,
    Rate,
    added,
    rounded,
)
from pytest_cricket.tools.cricsheet.records import EVERYONE, Records, total
from pytest_cricket.tools.cricsheet.wording import shuffled, slug

#: A player may have missed one season inside a trend.
_TREND_YEARS = 4
_STAGE_SEASONS = 3
#: Each range spans two or more rows of a page, so the rows have to be added.
_TOTALS = {"below 160": range(160), "of 160 or more": range(160, 1000), "of 180 or more": range(180, 1000)}
_PLAYERS = (BATTING, BOWLING)


def sentences(*parts: str) -> str:
    return " ".join(part[0].upper() + part[1:] for part in parts if part)


def _one_rate(
    rate: Rate,
    count: Count,
    question: str,
    used: Sequence[Page],
    subjects: Sequence[str],
    years: Sequence[int] = (),
    note: str = "",
) -> Draft:
    """A question that one rate answers. A win rate is wrong without its wins and its matches."""
    if rate is RESULTS:
        wanted = "Give the wins, the matches and the percentage."
        answer = f"They won {count.part} of {count.whole} matches, a win rate of {rate.text(count)}."
    else:
        wanted = "Give the rate, with the runs and balls behind it."
        answer = f"The {rate.name} was {rate.text(count)}: {count.part} runs from {count.whole} balls."
    behind = [Fact(unit, value, core=rate is RESULTS) for unit, value in zip(rate.units, count[:2], strict=True)]
    asked = sentences(question, wanted, rate.question_note, note)
    return Draft(asked, answer, [rate.fact(count), *behind], count.whole, used, subjects, years)


def _rate_of(records: Records, rate: Rate, subject: str, years: Sequence[int] = ()) -> str:
    """A team's name may end in a bracket, so it takes "of" and not an apostrophe."""
    name = records.known_as(subject, years)
    return f"the {rate.name} of {name}" if records.is_team(subject) else f"{name}'s {rate.name}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def most_faced(records: Records) -> dict[str, list[str]]:
    """For each regular batter, the three regular bowlers whom they faced most."""
    bowlers, faced = set(records.regulars(BOWLING)), {}
    for batter in records.regulars(BATTING):
        duels = records.split(BATTING, batter, "bowler")
        ranked = sorted((-total(entries).whole, bowler) for bowler, entries in duels.items() if bowler in bowlers)
        faced[batter] = sorted(bowler for _, bowler in ranked[:3])
    return faced


def _team_of(records: Records, rate: Rate, player: str, year: int) -> str:
    team, *others = {entry.team for entry in records.split(rate, player, "year")[year]}
    if others:
        raise LeftOut("the player had two teams in one year")
    return team


def _batter_v_two_bowlers(records: Records, pages: CountPages) -> Candidates:
    def draft(batter: str, bowlers: tuple[str, ...]) -> Draft:
        used = [pages.against(batter, bowler) for bowler in bowlers]
        one, other = map(records.known_as, bowlers)
        question = (
            f"{records.during(None)}, what was {_rate_of(records, BATTING, batter)} "
            f"against {one} and {other} taken together?"
        )
        return _one_rate(BATTING, added(page.total() for page in used), question, used, [batter])

    for batter, faced in most_faced(records).items():
        for bowlers in combinations(faced, 2):
            yield "-".join(map(slug, (batter, *bowlers))), partial(draft, batter, bowlers)


def _bowling_partners(records: Records, pages: CountPages) -> Candidates:
    def draft(team: str, year: int, phase: Phase, pair: tuple[str, ...]) -> Draft:
        used = [pages.by_year(BOWLING, bowler, phase) for bowler in pair]
        counts = [page.during(year) for page in used]
        for bowler, count in zip(pair, counts, strict=True):
            BOWLING.require_enough(count)
            _team_of(records, BOWLING, bowler, year)
        question = (
            f"{records.during(year)}, what was the combined economy rate of "
            f"{' and '.join(map(records.known_as, pair))} for {records.known_as(team, [year])} in {phase}?"
        )
        return _one_rate(BOWLING, added(counts), question, used, pair, [year])

    attacks = defaultdict(list)
    for bowler in records.regulars(BOWLING):
        for year, entries in records.split(BOWLING, bowler, "year").items():
            attacks[entries[0].team, year].append(bowler)
    for (team, year), bowlers in attacks.items():
        for phase in PHASES:
            balls = {key: records.count(BOWLING, key, year, phase).whole for key in bowlers}
            pair = shuffled(sorted(bowlers, key=balls.__getitem__)[-2:], team)
            if len(pair) == 2:
                yield f"{slug(team)}-{slug(phase.name)}-{year}", partial(draft, team, year, phase, pair)


def _share_of_team_runs(records: Records, pages: CountPages) -> Candidates:
    def draft(batter: str, year: int, phase: Phase) -> Draft:
        team = _team_of(records, BATTING, batter, year)
        used = [pages.by_year(BATTING, subject, phase) for subject in (batter, team)]
        own, whole = (page.during(year) for page in used)
        BATTING.require_enough(own)
        if not own.part:
            raise LeftOut("the batter made no runs")
        name, share = records.known_as(batter), rounded(100 * own.part, whole.part, 1)
        question = (
            f"{records.during(year)}, what share of the runs that {records.known_as(team, [year])} scored off the "
            f"bat in {phase} came from {name}? Give the percentage, with the batter's runs and the team's."
        )
        answer = f"{name} made {own.part} of the team's {whole.part} runs, a share of {share:.1f}%."
        facts = [Fact("share", share), Fact("runs", own.part), Fact("team runs", whole.part)]
        return Draft(sentences(question), answer, facts, own.whole, used, [batter, team], [year])

    for batter in records.regulars(BATTING):
        for phase in (POWERPLAY, DEATH):
            for year in records.years_played(BATTING, batter, phase):
                yield f"{slug(batter)}-{slug(phase.name)}-{year}", partial(draft, batter, year, phase)


def _bowler_v_league(records: Records, pages: CountPages) -> Candidates:
    def draft(bowler: str, year: int, phase: Phase) -> Draft:
        used = [pages.by_year(BOWLING, subject, phase) for subject in (bowler, EVERYONE)]
        own, name = used[0].during(year), records.known_as(bowler)
        rest = used[1].during(year).without(own)
        BOWLING.is_higher(own, rest)  # Leaves the question out if the two are too close.
        question = (
            f"{records.during(year)}, how did {_rate_of(records, BOWLING, bowler)} in {phase} compare with "
            "that of all other bowlers together? Give both figures."
        )
        answer = f"The economy rate was {BOWLING.text(own)} for {name} and {BOWLING.text(rest)} for other bowlers."
        facts = [BOWLING.fact(own, name), BOWLING.fact(rest, "other bowlers")]
        return Draft(sentences(question), answer, facts, min(own.whole, rest.whole), used, [EVERYONE], [year])

    for bowler in records.regulars(BOWLING):
        for phase in (POWERPLAY, DEATH):
            for year in records.years_played(BOWLING, bowler, phase):
                yield f"{slug(bowler)}-{slug(phase.name)}-{year}", partial(draft, bowler, year, phase)


def _trend(rate: Rate, phases: Sequence[Phase | None], records: Records, pages: CountPages) -> Candidates:
    def draft(player: str, phase: Phase | None, years: list[int]) -> Draft:
        if len(years) < _TREND_YEARS - 1:
            raise LeftOut("too few seasons (under 3)")
        page = pages.by_year(rate, player, phase)
        counts = {str(year): page.during(year) for year in years}
        title = _rate_of(records, rate, player) + (f" in {phase}" if phase else "")
        question = (
            f"in {records.competition}, how did {title} evolve from {years[0]} to {years[-1]}? "
            "Give the figure for each season played."
        )
        answer = f"The {rate.name} was {_listed([f'{rate.text(counts[year])} in {year}' for year in counts])}."
        facts = [rate.fact(count, year) for year, count in counts.items()]
        balls = min(count.whole for count in counts.values())
        return Draft(sentences(question), answer, facts, balls, [page], [player], years)

    for player in records.regulars(rate):
        played = records.split(rate, player, "year")
        for first in (year for year in played if year + _TREND_YEARS - 1 in played):
            years = [year for year in range(first, first + _TREND_YEARS) if year in played]
            for phase in phases:
                where = f"-{slug(phase.name)}" if phase else ""
                yield f"{slug(player)}{where}-{first}-{years[-1]}", partial(draft, player, phase, years)


def _two_stages(records: Records, pages: CountPages, rate: Rate, subject: str, years: Sequence[int]) -> Draft:
    """The first seasons of `years` against the last."""
    page = pages.by_year(rate, subject)
    stages = {
        f"{stage[0]} to {stage[-1]}": page.during(*stage) for stage in (years[:_STAGE_SEASONS], years[-_STAGE_SEASONS:])
    }
    (early, before), (late, after) = stages.items()
    rose, title = rate.is_higher(after, before), _rate_of(records, rate, subject, years)
    if records.is_team(subject):
        periods = f"the three seasons from {early} and the three from {late}"
    else:
        who = "she" if records.matches[-1].gender == "female" else "he"
        did = "batted" if rate is BATTING else "bowled"
        periods = f"the first three seasons in which {who} {did} ({early}) and the latest three ({late})"
    question = f"in {records.competition}, how did {title} change between {periods}?"
    answer = (
        f"The {rate.name} {'rose' if rose else 'fell'} from {rate.text(before)} ({early}) "
        f"to {rate.text(after)} ({late})."
    )
    facts = [rate.fact(count, stage) for stage, count in stages.items()]
    asked = sentences(question, "Give one figure for each period.", rate.question_note)
    return Draft(asked, answer, facts, min(before.whole, after.whole), [page], [subject], years)


def _career_stages(records: Records, pages: CountPages) -> Candidates:
    for rate in (BATTING, BOWLING):
        for player in records.regulars(rate):
            if len(years := list(records.split(rate, player, "year"))) >= 2 * _STAGE_SEASONS:
                yield f"{slug(player)}-{rate.activity}", partial(_two_stages, records, pages, rate, player, years)


def _team_eras(records: Records, pages: CountPages) -> Candidates:
    for team in records.regulars(RESULTS):
        played = records.split(RESULTS, team, "year")
        for first in played:
            years = range(first, first + 2 * _STAGE_SEASONS)
            if all(year in played for year in years):
                yield f"{slug(team)}-{first}-{years[-1]}", partial(_two_stages, records, pages, RESULTS, team, years)


def main_grounds(records: Records, rate: Rate, subject: str) -> list[str]:
    """The grounds at which the subject has played enough for the record to be split in two."""
    grounds = records.split(rate, subject, "ground")
    return [key for key, entries in grounds.items() if total(entries).whole >= 2 * rate.minimum]


def _by_total(
    records: Records, pages: CountPages, rate: Rate, subject: str, ground: str | None, innings: int, totals: str
) -> Draft:
    page = pages.by_total(rate, subject, ground)
    count = page.total(lambda row: row[0] == innings and row[1] in _TOTALS[totals])
    doing = rate.roles[1] if innings else "defending"
    where = f" {records.at(ground)}" if ground else ""
    question = (
        f"{records.during(None)}, what was {_rate_of(records, rate, subject)}{where} "
        f"when {doing} a first-innings total {totals}?"
    )
    return _one_rate(rate, count, question, [page], [subject], note=RAIN)


def _player_by_total(records: Records, pages: CountPages) -> Candidates:
    for rate in _PLAYERS:
        for player, totals in product(records.regulars(rate), _TOTALS):
            draft = partial(_by_total, records, pages, rate, player, None, 1, totals)
            yield f"{slug(player)}-{rate.activity}-{slug(totals)}", draft


def _team_by_total(records: Records, pages: CountPages) -> Candidates:
    for team in records.regulars(RESULTS):
        for ground, innings, totals in product([None, *main_grounds(records, RESULTS, team)], (0, 1), _TOTALS):
            draft = partial(_by_total, records, pages, RESULTS, team, ground, innings, totals)
            yield "-".join(map(slug, (team, ground or "anywhere", RESULTS.roles[innings], totals))), draft


def _player_at_ground(records: Records, pages: CountPages) -> Candidates:
    def draft(rate: Rate, player: str, ground: str, innings: int) -> Draft:
        page = pages.by_innings(rate, player, ground)
        count = page.total(lambda row: row[0] == innings and row[1] != POWERPLAY)
        question = (
            f"{records.during(None)}, what was {_rate_of(records, rate, player)} after the powerplay "
            f"(overs 7 to 20) when {rate.roles[innings]} {records.at(ground)}?"
        )
        return _one_rate(rate, count, question, [page], [player])

    for rate in _PLAYERS:
        for player in records.regulars(rate):
            for ground, innings in product(main_grounds(records, rate, player), (0, 1)):
                key = "-".join(map(slug, (player, rate.activity, ground, rate.roles[innings])))
                yield key, partial(draft, rate, player, ground, innings)


def _against_play_off_teams(rates: Sequence[Rate], records: Records, pages: CountPages) -> Candidates:
    """A team is asked about two seasons, since in one it does not meet the play-off teams often enough."""
    play_offs = records.play_offs()

    def draft(rate: Rate, subject: str, years: Sequence[int]) -> Draft:
        used = {year: pages.by_opponent(rate, subject, year) for year in years}
        count = added(page.total(play_offs[year].__contains__) for year, page in used.items())
        question = (
            f"in {records.competition} in {_listed(list(map(str, years)))}, what was "
            f"{_rate_of(records, rate, subject, years)} "
            "against the teams that reached the play-offs in the same season?"
        )
        lists = [pages.play_offs(year, play_offs[year]) for year in years]
        note = "League and play-off matches both count."
        return _one_rate(rate, count, question, [*used.values(), *lists], [subject], years, note)

    for rate in rates:
        for subject in records.regulars(rate):
            played = [year for year in records.split(rate, subject, "year") if year in play_offs]
            for years in pairwise(played) if rate is RESULTS else zip(played):
                key = "-".join([slug(subject), rate.activity, *map(str, years)])
                yield key, partial(draft, rate, subject, years)


T3: dict[str, HardType] = {
    "batter_v_two_bowlers": _batter_v_two_bowlers,
    "bowling_partners": _bowling_partners,
    "share_of_team_runs": _share_of_team_runs,
    "bowler_v_league": _bowler_v_league,
}
T4: dict[str, HardType] = {
    "economy_trend": partial(_trend, BOWLING, [POWERPLAY, DEATH]),
    "strike_rate_trend": partial(_trend, BATTING, [None]),
    "career_stages": _career_stages,
    "team_eras": _team_eras,
}
T5: dict[str, HardType] = {
    "player_by_total": _player_by_total,
    "player_at_ground": _player_at_ground,
    "player_v_play_off_teams": partial(_against_play_off_teams, _PLAYERS),
    "team_by_total": _team_by_total,
    "team_v_play_off_teams": partial(_against_play_off_teams, [RESULTS]),
}
