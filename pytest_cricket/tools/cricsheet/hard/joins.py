"""T3: a figure that needs two pages."""

from collections import defaultdict
from functools import partial
from itertools import combinations

from pytest_cricket.core.records.question import Fact
from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft
from pytest_cricket.tools.cricsheet.hard.pages import CountPages, HardType
from pytest_cricket.tools.cricsheet.hard.phrasing import one_rate, rate_of, sentences
from pytest_cricket.tools.cricsheet.omissions import LeftOut
from pytest_cricket.tools.cricsheet.rates import BATTING, BOWLING, DEATH, PHASES, POWERPLAY, Phase, Rate, added, rounded
from pytest_cricket.tools.cricsheet.records import EVERYONE, Records, total
from pytest_cricket.tools.cricsheet.wording import shuffled, slug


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
            f"{records.during(None)}, what was {rate_of(records, BATTING, batter)} "
            f"against {one} and {other} taken together?"
        )
        return one_rate(BATTING, added(page.total() for page in used), question, used, [batter])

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
        return one_rate(BOWLING, added(counts), question, used, pair, [year])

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
            f"{records.during(year)}, how did {rate_of(records, BOWLING, bowler)} in {phase} compare with "
            "that of all other bowlers together? Give both figures."
        )
        answer = f"The economy rate was {BOWLING.text(own)} for {name} and {BOWLING.text(rest)} for other bowlers."
        facts = [BOWLING.fact(own, name), BOWLING.fact(rest, "other bowlers")]
        return Draft(sentences(question), answer, facts, min(own.whole, rest.whole), used, [EVERYONE], [year])

    for bowler in records.regulars(BOWLING):
        for phase in (POWERPLAY, DEATH):
            for year in records.years_played(BOWLING, bowler, phase):
                yield f"{slug(bowler)}-{slug(phase.name)}-{year}", partial(draft, bowler, year, phase)


TYPES: dict[str, HardType] = {
    "batter_v_two_bowlers": _batter_v_two_bowlers,
    "bowling_partners": _bowling_partners,
    "share_of_team_runs": _share_of_team_runs,
    "bowler_v_league": _bowler_v_league,
}
