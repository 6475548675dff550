"""T6: which of two careers is better, and whether the record supports a claim."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

from pytest_cricket.core.records.question import Fact
from pytest_cricket.tools.cricsheet.candidates import Candidates, Draft
from pytest_cricket.tools.cricsheet.hard.figures import main_grounds, most_faced, sentences
from pytest_cricket.tools.cricsheet.hard.pages import CountPage, CountPages, HardType
from pytest_cricket.tools.cricsheet.rates import BATTING, BOWLING, DEATH, POWERPLAY, RESULTS, Count, Phase, Rate
from pytest_cricket.tools.cricsheet.records import Records
from pytest_cricket.tools.cricsheet.wording import shuffled, slug

#: Careers in a phase are compared only if each has this many balls in it.
_CAREER_BALLS = 300
#: The seasons that two careers must share. Scoring has risen so much that the era alone would give the answer away.
_SHARED_SEASONS = 3


def _careers(rate: Rate, better: str, records: Records, pages: CountPages) -> Candidates:
    def draft(pair: tuple[str, ...], phase: Phase) -> Draft:
        used = [pages.by_year(rate, player, phase) for player in pair]
        counts = {records.known_as(player): page.total() for player, page in zip(pair, used, strict=True)}
        first, second = counts
        best, other = (first, second) if rate.is_better(*counts.values()) else (second, first)
        question = (
            f"{first} or {second}: who {better} in {phase}, over their careers {records.during(None)}? "
            "Name the metric, and give the figure for each player."
        )
        answer = (
            f"{best} {better}: the {rate.name} is {rate.text(counts[best])} for {best} "
            f"and {rate.text(counts[other])} for {other}."
        )
        figures = [rate.fact(counts[name], name) for name in (best, other)]
        facts = [Fact("winner", best, rivals=(other,)), rate.metric_fact(), *figures]
        return Draft(question, answer, facts, min(count.whole for count in counts.values()), used, pair)

    regulars = records.regulars(rate)
    for phase in (POWERPLAY, DEATH):
        players = [key for key in regulars if records.count(rate, key, phase=phase).whole >= _CAREER_BALLS]
        years = {key: set(records.years_played(rate, key, phase)) for key in players}
        for one, other in combinations(players, 2):
            if len(years[one] & years[other]) >= _SHARED_SEASONS:
                key = f"{slug(one)}-{slug(other)}-{slug(phase.name)}"
                yield key, partial(draft, shuffled((one, other), key), phase)


def _claim(records: Records, rate: Rate, subject: str, sides: Mapping[str, Count], used: Sequence[CountPage]) -> Draft:
    """`sides` are phrases, such as "at Mohali". A hash picks which way the claim goes, so it is true half the time."""
    (here, one), (there, other) = sides.items()
    verb = shuffled(rate.verbs, f"{subject} {rate.activity} {here}")[0]
    holds = verb == rate.verbs[rate.is_higher(one, other)]
    question = (
        f"A commentator claims that {records.known_as(subject)} {verb} {here} than {there}. Does the record "
        f"{records.during(None)} support that? Say yes or no, name the metric, and give both figures."
    )
    answer = (
        f"{'Yes, it does' if holds else 'No, it does not'}. "
        f"The {rate.name} is {rate.text(one)} {here} and {rate.text(other)} {there}."
    )
    figures = [rate.fact(count, side.partition(" ")[2].removeprefix("the ")) for side, count in sides.items()]
    facts = [Fact("verdict", "yes" if holds else "no"), rate.metric_fact(), *figures]
    return Draft(sentences(question, rate.question_note), answer, facts, min(one.whole, other.whole), used, [subject])


def _claim_on_innings(records: Records, pages: CountPages) -> Candidates:
    def draft(rate: Rate, player: str) -> Draft:
        page = pages.by_innings(rate, player, None)
        second = page.total(lambda row: row[0] == 1)
        sides = {f"when {rate.roles[1]}": second, f"when {rate.roles[0]}": page.total().without(second)}
        return _claim(records, rate, player, sides, [page])

    for rate in (BATTING, BOWLING):
        for player in records.regulars(rate):
            yield f"{slug(player)}-{rate.activity}", partial(draft, rate, player)


def _claim_on_ground(records: Records, pages: CountPages) -> Candidates:
    def draft(rate: Rate, subject: str, ground: str) -> Draft:
        used = [pages.by_innings(rate, subject, ground), pages.by_year(rate, subject)]
        there, everywhere = (page.total() for page in used)
        sides = {records.at(ground): there, "at other grounds": everywhere.without(there)}
        return _claim(records, rate, subject, sides, used)

    for rate in (BATTING, BOWLING, RESULTS):
        for subject in records.regulars(rate):
            for ground in main_grounds(records, rate, subject):
                yield f"{slug(subject)}-{rate.activity}-{slug(ground)}", partial(draft, rate, subject, ground)


def _claim_on_match_up(records: Records, pages: CountPages) -> Candidates:
    def draft(batter: str, bowler: str) -> Draft:
        used = [pages.against(batter, bowler), pages.by_year(BATTING, batter)]
        duel, career = (page.total() for page in used)
        sides = {f"against {records.known_as(bowler)}": duel, "against other bowlers": career.without(duel)}
        return _claim(records, BATTING, batter, sides, used)

    for batter, bowlers in most_faced(records).items():
        for bowler in bowlers:
            yield f"{slug(batter)}-{slug(bowler)}", partial(draft, batter, bowler)


T6: dict[str, HardType] = {
    "bowling_careers": partial(_careers, BOWLING, "has been harder to score off"),
    "batting_careers": partial(_careers, BATTING, "has scored faster"),
    "claim_on_innings": _claim_on_innings,
    "claim_on_ground": _claim_on_ground,
    "claim_on_match_up": _claim_on_match_up,
}
