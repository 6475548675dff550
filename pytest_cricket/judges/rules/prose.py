"""Reading the one choice or number that a reply in prose gives as its answer."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from pytest_cricket.core.question import Question
from pytest_cricket.judges.rules.claims import Prose
from pytest_cricket.judges.rules.mentions import Mention, Names, find_mentions, side_by_side
from pytest_cricket.judges.rules.tokens import FILLERS, is_year, words, wordset

_VERDICTS = wordset("better best harder hardest faster fastest quicker tighter stronger answer verdict advantage")
_WINNING = wordset("won win winner top highest most edge ahead chose elected opted decided")
_LOSING = wordset("lost lose loser worse worst behind trailed beaten weaker easier slower")
_OPPOSING = wordset("beat defeated against over than vs ahead outscored outperformed compared followed edged")
_LINKS = wordset("is was were are has had been did scored the of to with teams sides those that who")
_NO_UNIT = FILLERS | wordset("all not off against vs during after before overall altogether total combined batting")
_ALTERNATIVES = wordset("or and also maybe perhaps possibly")
_BOUNDS = wordset("than over under above below least")
_TOTALS = wordset("total combined altogether aggregate together")

Group = Sequence[Mention]


def stated(question: Question, text: str) -> set[str]:
    """The options or numbers that a reply puts forward. More than one is a list or a contradiction."""
    if exact := {option for option in question.options if option.strip() == text.strip()}:
        return exact
    prose = Prose(text, question.question)
    if question.kind == "number":
        return _stated_numbers(prose, question)
    names = {option: [option] for option in question.options}
    for fact in question.facts:
        if isinstance(fact.value, str) and fact.value in names:
            for option, spellings in names.items():
                spellings += fact.aliases if option == fact.value else fact.rivals if len(names) == 2 else ()
    return stated_names(prose, names)


def stated_names(prose: Prose, names: Names) -> set[str]:
    """Which of some candidates the reply puts forward."""
    mentions = find_mentions(prose, names)
    fixture = {mention for pair in pairwise(mentions) if _names_the_match(prose, *pair) for mention in pair}
    asserted = [mention for mention in mentions if mention not in fixture and not _set_aside(prose, mention)]
    return _foremost(prose, list(side_by_side(prose, asserted)), lambda group: _bearing(prose, group))


def _names_the_match(prose: Prose, one: Mention, other: Mention) -> bool:
    between = prose.words[one.end : other.start]
    return between == ("vs",) or (between in (("and",), ("and", "the")) and "between" in prose.before(one.start, 2))


def _set_aside(prose: Prose, mention: Mention) -> bool:
    """Denied, quoted, named as the loser, or named for the toss when the question is about something else."""
    if prose.denied(mention.start, mention.end) or prose.quotes(mention.start, mention.end):
        return True
    if "toss" in prose.after(mention.end, 3) and "toss" not in prose.asked:
        return True
    before = [word for word in prose.before(mention.start, 4) if word not in _LINKS] or [""]
    after = [word for word in prose.after(mention.end, 4) if word not in _LINKS] or [""]
    lost = after[0] in _LOSING or (after[0] in _OPPOSING and after[1:2] == ["by"])
    opposed = before[0] in _OPPOSING and _LOSING.isdisjoint(prose.before(mention.start, 6))
    if _LOSING.isdisjoint(prose.question[:4]):
        return lost or opposed or before[:2] == ["by", "follow"]
    return not (lost or opposed) and (after[0] in _OPPOSING or after[0] in ("won", "win"))


def _bearing(prose: Prose, group: Group) -> tuple[int, ...]:
    """How squarely the words around a name answer the question."""
    near = prose.around(group[0].start, group[-1].end)
    alone = near <= FILLERS and group[0].start <= 2 and len(group) == 1
    shared = (near & prose.asked) - FILLERS
    return bool(near & _VERDICTS), alone or bool(near & _WINNING), "toss" in shared, len(shared)


def _foremost(prose: Prose, groups: Sequence[Group], rank: Callable[[Group], tuple[int, ...]]) -> set[str]:
    """The candidates of the first group of the best rank, and of any other that is put in the same words."""
    if not groups:
        return set()
    ranks = [rank(group) for group in groups]
    top = max(ranks)
    best, *tied = (group for group, each in zip(groups, ranks, strict=True) if each == top)
    wording = _wording(prose, best)
    alike = [best, *(group for group in tied if wording and _wording(prose, group) == wording)]
    return {mention.candidate for group in alike for mention in group}


def _wording(prose: Prose, group: Group) -> set[str]:
    near = prose.around(group[0].start, group[-1].end) - _ALTERNATIVES
    return {word for word in near if word.isalpha()}


def _stated_numbers(prose: Prose, question: Question) -> set[str]:
    unit = _asked_unit(prose.question)
    subject = set(words(str(question.meta.get("player") or question.meta.get("team") or ""))) - FILLERS
    numbers = filter(prose.asserts_number, range(len(prose.words)))
    units = {index: _unit(prose, index) for index in numbers if _BOUNDS.isdisjoint(prose.before(index, 1))}
    margin = prose.question[:2] == ("by", "how") or "margin" in prose.asked
    fitting = [index for index in units if units[index] in (None, unit)]
    if not fitting and (unit is None or _is_only_a_paraphrase(set(units.values()), unit)):
        fitting = list(units)

    def rank(group: Group) -> tuple[int, ...]:
        start = group[0].start
        near = prose.around(start, start + 1)
        total = bool(prose.asked & _TOTALS) and bool(near & _TOTALS)
        in_kind = (prose.before(start, 1) == ("by",)) == margin and not (unit and is_year(prose.words[start]))
        return in_kind, bool(near & subject), total, units[group[-1].start] == unit, len((near & prose.asked) - FILLERS)

    if sums := [index for index in fitting if index > 1 and prose.tokens[index].glue == "="]:
        fitting = sums[-1:]
    mentions = [Mention(prose.words[index], index, index + 1) for index in fitting]
    return _foremost(prose, _alternatives(prose, mentions, unit), rank)


def _alternatives(prose: Prose, numbers: Sequence[Mention], unit: str | None) -> list[list[Mention]]:
    """Group `144 runs or 150 runs`, but not a total and the figures in brackets after it."""
    groups: list[list[Mention]] = []
    for number in numbers:
        last = groups[-1][-1] if groups else None
        gap = set(prose.words[last.end : number.start]) - {unit} if last else {""}
        if gap <= _ALTERNATIVES | {"to"} and (gap or not prose.tokens[number.start].aside):
            groups[-1].append(number)
        else:
            groups.append([number])
    return groups


def _is_only_a_paraphrase(units: set[str | None], unit: str) -> bool:
    """`12 people` answers `how many employees`, but `5 wickets` does not answer `how many runs`."""
    return len(units) == 1 and not {unit, *units} <= {"run", "wicket", "over", "ball"}


def _asked_unit(question: Sequence[str]) -> str | None:
    counted = [word for before, word in pairwise(question) if before == "many"]
    if counted and counted[0] not in _TOTALS:
        return counted[0]
    return next((word for word in question if word in ("run", "wicket")), None)


def _unit(prose: Prose, index: int) -> str | None:
    """What a number counts. In a cricket score, 144/8 or 3 for 20, the wickets are the smaller part."""
    number = prose.tokens[index].number or 0
    following = "".join(prose.after(index + 1, 1))
    for other in (index + 1, index - 1, index + 2, index - 2) if prose.asked & {"run", "wicket"} else ():
        if 0 <= other < len(prose.tokens) and (partner := prose.tokens[other].number) is not None:
            first, last = sorted((index, other))
            joined = prose.tokens[last].glue in ("/", "-") if last - first == 1 else prose.words[first + 1] == "for"
            if joined and min(number, partner) <= 10 and number != partner and following not in ("run", "wicket"):
                return "wicket" if number < partner else "run"
    return following if following.isalpha() and following not in _NO_UNIT else None
