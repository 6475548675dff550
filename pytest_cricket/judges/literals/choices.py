"""Reading which of some candidates a reply in prose gives as its answer."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.literals.letters import named_labels, opening_labels
from pytest_cricket.judges.reading.mentions import Mention, Names, find_mentions, names_side_by_side
from pytest_cricket.judges.reading.prose import Prose, as_lists
from pytest_cricket.judges.reading.quantities import Quantity
from pytest_cricket.judges.reading.sentences import conclusion
from pytest_cricket.judges.reading.tokens import FILLERS, wordset

_VERDICTS = wordset(
    "better best harder hardest tougher faster fastest quicker tighter stronger economical answer verdict advantage "
    "conclusion correct edge"
)
_WINNING = wordset(
    "won win winner victory victorious prevailed triumphed chased top highest leading led most pick edge edged ahead "
    "chose elected opted decided beat defeated outpaced outscored outperformed"
)
_TOPMOST = wordset("top highest most won win winner")
_LOSING = wordset("lost lose fell loser worse worst behind trailed beaten weaker easier slower expensive costlier")
_OPPOSING = wordset(
    "beat defeated against over than vs ahead outscored outperformed outpaced outbowled compared followed edged"
)
_LINKS = wordset("is was were are has had been did scored the of to with teams sides those that who more much far out")
_ALTERNATIVES = wordset("or and also maybe perhaps possibly")
#: A team that puts the other in to bat has chosen to field.
_SENT_IN = re.compile(r"\b(?:(?:put|sent|asked|invited) [\w ]{1,40}? to bat|inserted)\b", re.IGNORECASE)

Candidate = TypeVar("Candidate", Mention, Quantity)


def stated_options(question: Question, text: str) -> set[str]:
    """The options that a reply puts forward. More than one is a list or a contradiction."""
    names = {option: [option] for option in question.options}
    for fact in question.facts:
        if isinstance(fact.value, str) and fact.value in names:
            for option, spellings in names.items():
                spellings += fact.aliases if option == fact.value else fact.rivals if len(names) == 2 else ()
    if set(names) == {"bat", "field"}:
        text = _SENT_IN.sub("chose to field", text)
    for part in filter(None, (conclusion(text), text)):
        if exact := {option for option in question.options if option.strip() in (part.strip(), part.strip(" ."))}:
            return exact
        labelled, rest = opening_labels(question, part)
        if labelled:
            named = _top_names(Prose(rest, question.question), names)
            return labelled | (named if len(rest.split()) <= max(len(name.split()) for name in names) else set())
        if named := _top_names(Prose(part, question.question), names):
            return named
    return named_labels(question, text)


def stated_names(prose: Prose, names: Names) -> set[str]:
    """Which of some candidates the reply puts forward."""
    final = conclusion(prose.text)
    return (final and _top_names(Prose(final, prose.question_text), names)) or _top_names(prose, names)


def _top_names(prose: Prose, names: Names) -> set[str]:
    asserted = [mention for mention in find_mentions(prose, names) if not _is_excluded(prose, mention)]
    groups = as_lists(asserted, partial(names_side_by_side, prose))
    return {mention.candidate for mention in top_ranked(prose, groups, partial(_relevance, prose))}


def _is_excluded(prose: Prose, mention: Mention) -> bool:
    """Whether a name is denied, quoted, given as the loser, or given for the toss in a question on something else."""
    if prose.denied(mention.start, mention.end) or prose.quotes(mention.start, mention.end):
        return True
    if "despit" in prose.before(mention.start, 8):
        return True
    if "toss" in prose.after(mention.end, 3) and "toss" not in prose.asked:
        return True
    before = [word for word in prose.before(mention.start, 4) if word not in _LINKS] or [""]
    after = [word for word in _predicate(prose, mention) if word not in _LINKS] or [""]
    lost = after[0] in _LOSING or (after[0] in _OPPOSING and after[1:2] == ["by"])
    opposed = before[0] in _OPPOSING and _LOSING.isdisjoint(prose.before(mention.start, 6))
    if _LOSING.isdisjoint(prose.question[:4]):
        return lost or opposed
    return not (lost or opposed) and (after[0] in _OPPOSING or after[0] in ("won", "win"))


def _predicate(prose: Prose, mention: Mention) -> Sequence[str]:
    """The words after a name, past any score or bracket."""
    end = mention.end
    while end < mention.end + 8 and prose.continues(end) and prose.tokens[end].marks in ("", "/", "-", "(", ")"):
        token = prose.tokens[end]
        if token.number is None and token.bracketed == prose.tokens[mention.start].bracketed:
            return token.text, *prose.after(end + 1, 3)
        end += 1
    return ()


def _relevance(prose: Prose, group: list[Mention]) -> tuple[int, ...]:
    """A sort key for how directly the words around a name answer the question."""
    near = prose.around(group[0].start, group[-1].end) | set(prose.after(group[-1].end, 1)) - {"and"}
    alone = near <= FILLERS and group[0].start <= 2 and len(group) == 1
    shared = (near & prose.asked) - FILLERS
    topmost = alone or bool(near & _TOPMOST)
    return bool(near & _VERDICTS), alone or "toss" in shared, alone or bool(near & _WINNING), topmost, len(shared)


def top_ranked(
    prose: Prose, groups: list[list[Candidate]], rank: Callable[[list[Candidate]], tuple[int, ...]]
) -> list[Candidate]:
    """The candidates of the first group of the best rank, and of any other that is put in the same words."""
    top = max(ranks := list(map(rank, groups)), default=None)
    tied = [group for group, each in zip(groups, ranks, strict=True) if each == top]
    wordings = [set(filter(str.isalpha, prose.around(each[0].start, each[-1].end))) - _ALTERNATIVES for each in tied]
    alike = [group for group, wording in zip(tied, wordings, strict=True) if wording and wording == wordings[0]]
    return [candidate for group in alike or tied[:1] for candidate in group]
