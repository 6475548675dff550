"""T3: a figure that takes two records."""

from collections import defaultdict
from functools import partial
from itertools import combinations

from pytest_cricket.core.question import Fact
from pytest_cricket.cricsheet.hard.asking import Family, finding, one_rate, rate_of
from pytest_cricket.cricsheet.hard.measures import BATTING, BOWLING, Measure, added
from pytest_cricket.cricsheet.hard.records import EVERYONE, Records
from pytest_cricket.cricsheet.hard.sheets import Sheets
from pytest_cricket.cricsheet.omissions import Withheld
from pytest_cricket.cricsheet.tiers.figures import DEATH, PHASES, POWERPLAY, Phase, percentage
from pytest_cricket.cricsheet.tiers.finding import Candidates, Finding
from pytest_cricket.cricsheet.wording import shuffled, slug


def most_faced(records: Records, batter: str, count: int) -> list[str]:
    regulars = set(records.regulars(BOWLING))
    duels = records.split(BATTING, batter, "bowler")
    balls = {bowler: sum(entry.whole for entry in duels[bowler]) for bowler in duels if bowler in regulars}
    return sorted(sorted(balls, key=lambda bowler: (-balls[bowler], bowler))[:count])


def _team_of(records: Records, measure: Measure, player: str, year: int) -> str:
    team, *others = {entry.team for entry in records.split(measure, player, "year")[year]}
    if others:
        raise Withheld("the player had two teams in one year")
    return team


def _batter_v_two_bowlers(records: Records, sheets: Sheets) -> Candidates:
    def ask(batter: str, bowlers: tuple[str, ...]) -> Finding:
        pages = [sheets.against(BATTING, batter, bowler) for bowler in bowlers]
        one, other = map(records.name, bowlers)
        question = (
            f"{records.ledger.during(None)}, what was {rate_of(records, BATTING, batter)} "
            f"against {one} and {other} taken together?"
        )
        return one_rate(BATTING, added(page.total() for page in pages), [question], pages, [batter])

    for batter in records.regulars(BATTING):
        for bowlers in combinations(most_faced(records, batter, 3), 2):
            yield "-".join(map(slug, (batter, *bowlers))), partial(ask, batter, bowlers)


def _bowling_partners(records: Records, sheets: Sheets) -> Candidates:
    def ask(team: str, year: int, phase: Phase, pair: tuple[str, ...]) -> Finding:
        pages = [sheets.by_year(BOWLING, bowler, phase) for bowler in pair]
        counts = [page.during(year) for page in pages]
        for bowler, count in zip(pair, counts, strict=True):
            BOWLING.require(count)
            _team_of(records, BOWLING, bowler, year)
        question = (
            f"{records.ledger.during(year)}, what was the combined economy rate of "
            f"{' and '.join(map(records.name, pair))} for {records.name(team, [year])} in {phase}?"
        )
        return one_rate(BOWLING, added(counts), [question], pages, pair, [year])

    attacks = defaultdict(list)
    for bowler in records.regulars(BOWLING):
        for year, entries in records.split(BOWLING, bowler, "year").items():
            attacks[entries[0].team, year].append(bowler)
    for (team, year), bowlers in attacks.items():
        for phase in PHASES:
            balls = {key: records.ledger.bowling[key].of(year, phase).balls for key in bowlers}
            pair = shuffled(sorted(bowlers, key=balls.__getitem__)[-2:], team)
            if len(pair) == 2:
                yield f"{slug(team)}-{slug(phase.name)}-{year}", partial(ask, team, year, phase, pair)


def _share_of_team_runs(records: Records, sheets: Sheets) -> Candidates:
    def ask(batter: str, year: int, phase: Phase) -> Finding:
        team = _team_of(records, BATTING, batter, year)
        pages = [sheets.by_year(BATTING, subject, phase) for subject in (batter, team)]
        own, whole = (page.during(year) for page in pages)
        BATTING.require(own)
        if not own.part:
            raise Withheld("the batter made no runs")
        name, share = records.name(batter), percentage(own.part, whole.part)
        question = (
            f"{records.ledger.during(year)}, what share of the runs that {records.name(team, [year])} scored off the "
            f"bat in {phase} came from {name}? Give the percentage, with the batter's runs and the team's."
        )
        answer = f"{name} made {own.part} of the team's {whole.part} runs, a share of {share:.1f}%."
        facts = [Fact("share", share), Fact("runs", own.part), Fact("team runs", whole.part)]
        return finding([question], answer, facts, [own], pages, [batter, team], [year])

    for batter in records.regulars(BATTING):
        for phase in (POWERPLAY, DEATH):
            for year in records.ledger.batting[batter].years(phase):
                yield f"{slug(batter)}-{slug(phase.name)}-{year}", partial(ask, batter, year, phase)


def _bowler_v_league(records: Records, sheets: Sheets) -> Candidates:
    def ask(bowler: str, year: int, phase: Phase) -> Finding:
        pages = [sheets.by_year(BOWLING, subject, phase) for subject in (bowler, EVERYONE)]
        own, name = pages[0].during(year), records.name(bowler)
        rest = pages[1].during(year).without(own)
        BOWLING.is_higher(own, rest)
        question = (
            f"{records.ledger.during(year)}, how did {rate_of(records, BOWLING, bowler)} in {phase} compare with "
            "that of all other bowlers together? Give both figures."
        )
        answer = f"The economy rate was {BOWLING.text(own)} for {name} and {BOWLING.text(rest)} for other bowlers."
        facts = [BOWLING.fact(own, name), BOWLING.fact(rest, "other bowlers")]
        return finding([question], answer, facts, [own, rest], pages, [bowler, *records.involved(EVERYONE)], [year])

    for bowler in records.regulars(BOWLING):
        for phase in (POWERPLAY, DEATH):
            for year in records.ledger.bowling[bowler].years(phase):
                yield f"{slug(bowler)}-{slug(phase.name)}-{year}", partial(ask, bowler, year, phase)


FAMILIES: dict[str, Family] = {
    "batter_v_two_bowlers": _batter_v_two_bowlers,
    "bowling_partners": _bowling_partners,
    "share_of_team_runs": _share_of_team_runs,
    "bowler_v_league": _bowler_v_league,
}
