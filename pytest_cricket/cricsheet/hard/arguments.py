"""T6: which of two careers is better, and whether the record supports a claim."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

from pytest_cricket.core.question import Fact
from pytest_cricket.cricsheet.hard.asking import Family, finding
from pytest_cricket.cricsheet.hard.conditions import main_grounds
from pytest_cricket.cricsheet.hard.joins import most_faced
from pytest_cricket.cricsheet.hard.measures import BATTING, BOWLING, RESULTS, Count, Measure
from pytest_cricket.cricsheet.hard.records import Records
from pytest_cricket.cricsheet.hard.sheets import Sheet, Sheets
from pytest_cricket.cricsheet.tiers.figures import DEATH, POWERPLAY, Phase
from pytest_cricket.cricsheet.tiers.finding import Candidates, Finding
from pytest_cricket.cricsheet.wording import shuffled, slug

#: The balls in a phase that make a career in it worth comparing.
_CAREER = 300
#: The seasons that two careers must share. Scoring has risen so much that the era alone would give the answer away.
_OVERLAP = 3


def _metric(measure: Measure) -> Fact:
    return Fact("metric", measure.name, aliases=measure.aliases)


def _careers(measure: Measure, better: str, records: Records, sheets: Sheets) -> Candidates:
    def ask(pair: tuple[str, ...], phase: Phase) -> Finding:
        pages = [sheets.by_year(measure, player, phase) for player in pair]
        counts = {records.name(player): page.total() for player, page in zip(pair, pages, strict=True)}
        first, second = counts
        first_is_better = measure.is_higher(*counts.values()) == (measure is BATTING)
        best, other = (first, second) if first_is_better else (second, first)
        question = (
            f"{first} or {second}: who {better} in {phase}, over their careers {records.ledger.during(None)}? "
            "Name the metric, and give the figure for each player."
        )
        answer = (
            f"{best} {better}: the {measure.name} is {measure.text(counts[best])} for {best} "
            f"and {measure.text(counts[other])} for {other}."
        )
        figures = [measure.fact(counts[name], name) for name in (best, other)]
        facts = [Fact("winner", best, rivals=(other,)), _metric(measure), *figures]
        return finding([question], answer, facts, list(counts.values()), pages, pair)

    people = records.ledger.batting if measure is BATTING else records.ledger.bowling
    for phase in (POWERPLAY, DEATH):
        players = [key for key in records.regulars(measure) if people[key].of(None, phase).balls >= _CAREER]
        years = {key: set(people[key].years(phase)) for key in players}
        for one, other in combinations(players, 2):
            if len(years[one] & years[other]) >= _OVERLAP:
                key = f"{slug(one)}-{slug(other)}-{slug(phase.name)}"
                yield key, partial(ask, shuffled((one, other), key), phase)


def _claim(
    records: Records, measure: Measure, subject: str, sides: Mapping[str, Count], pages: Sequence[Sheet]
) -> Finding:
    """`sides` are phrases, such as "at Mohali". A hash picks which way the claim goes, so it is true half the time."""
    (here, one), (there, other) = sides.items()
    verb = shuffled(measure.verbs, f"{subject} {measure.activity} {here}")[0]
    holds = verb == measure.verbs[measure.is_higher(one, other)]
    question = (
        f"A commentator claims that {records.name(subject)} {verb} {here} than {there}. Does the record "
        f"{records.ledger.during(None)} support that? Say yes or no, name the metric, and give both figures."
    )
    answer = (
        f"{'Yes, it does' if holds else 'No, it does not'}. "
        f"The {measure.name} is {measure.text(one)} {here} and {measure.text(other)} {there}."
    )
    figures = [measure.fact(count, side.partition(" ")[2].removeprefix("the ")) for side, count in sides.items()]
    facts = [Fact("verdict", "yes" if holds else "no"), _metric(measure), *figures]
    return finding([question, measure.proviso], answer, facts, [one, other], pages, [subject])


def _claim_on_innings(records: Records, sheets: Sheets) -> Candidates:
    def ask(measure: Measure, player: str) -> Finding:
        page = sheets.by_innings(measure, player, None)
        second = page.total(lambda row: row[0] == 1)
        sides = {f"when {measure.roles[1]}": second, f"when {measure.roles[0]}": page.total().without(second)}
        return _claim(records, measure, player, sides, [page])

    for measure in (BATTING, BOWLING):
        for player in records.regulars(measure):
            yield f"{slug(player)}-{measure.activity}", partial(ask, measure, player)


def _claim_on_ground(records: Records, sheets: Sheets) -> Candidates:
    def ask(measure: Measure, subject: str, ground: str) -> Finding:
        pages = [sheets.by_innings(measure, subject, ground), sheets.by_year(measure, subject)]
        there, everywhere = (page.total() for page in pages)
        sides = {records.at(ground): there, "at other grounds": everywhere.without(there)}
        return _claim(records, measure, subject, sides, pages)

    for measure in (BATTING, BOWLING, RESULTS):
        for subject in records.regulars(measure):
            for ground in main_grounds(records, measure, subject):
                yield f"{slug(subject)}-{measure.activity}-{slug(ground)}", partial(ask, measure, subject, ground)


def _claim_on_match_up(records: Records, sheets: Sheets) -> Candidates:
    def ask(batter: str, bowler: str) -> Finding:
        pages = [sheets.against(BATTING, batter, bowler), sheets.by_year(BATTING, batter)]
        duel, career = (page.total() for page in pages)
        sides = {f"against {records.name(bowler)}": duel, "against other bowlers": career.without(duel)}
        return _claim(records, BATTING, batter, sides, pages)

    for batter in records.regulars(BATTING):
        for bowler in most_faced(records, batter, 3):
            yield f"{slug(batter)}-{slug(bowler)}", partial(ask, batter, bowler)


FAMILIES: dict[str, Family] = {
    "bowling_careers": partial(_careers, BOWLING, "has been harder to score off"),
    "batting_careers": partial(_careers, BATTING, "has scored faster"),
    "claim_on_innings": _claim_on_innings,
    "claim_on_ground": _claim_on_ground,
    "claim_on_match_up": _claim_on_match_up,
}
