"""The ways in which a reply can hold the expected answer's words and still say something else."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise, takewhile

from pytest_cricket.judges.reading.polarity import NEGATIVE, opening_polarity
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import agrees, read_quantities
from pytest_cricket.judges.reading.tokens import FILLERS, MONTHS, is_unspaced, wordset
from pytest_cricket.judges.rules.lexicon import OPPOSITES
from pytest_cricket.judges.rules.substitutions import Found, at_length, changes_scope, substitutes

_OPPOSITE_PREFIXES = ("un", "non", "in", "dis")
_CONTRASTING = wordset("while whereas")
_DOUBT = wordset("or either maybe perhaps possibly")
_PADDING = FILLERS | _DOUBT | wordset("might answer think probably")
#: Mentions past this many are not examined, so that a long reply costs no more than reading it.
_MENTIONS = 20
_FEW_WORDS = 6
#: What a long answer says after this many words is commentary.
_CORE_WORDS = 20
_MONTHS = wordset(" ".join(MONTHS))


def plain_contradiction(
    answer: Prose, reply: Prose, keys: Sequence[int], found: Found, accepted: frozenset[str]
) -> str:
    """Why the reply is wrong whatever its words mean; empty if nothing shows that."""
    found = {key: at[:_MENTIONS] for key, at in found.items()}
    if _changes_unit(answer, reply, found):
        return "It gives the expected figure in another unit, currency or period, or as the opposite limit."
    if _replaces_figure(answer, reply, keys, found):
        return "It gives another figure or code in place of the expected one."
    if _reorders(answer, reply, found):
        return "It has the expected answer's parts, but not in their places."
    if not at_length(answer, reply) and _swaps(answer, reply, found):
        return "It swaps two parts of the expected answer."
    if _lists(answer, reply, found, accepted):
        return "It lists candidates without choosing."
    return ""


def seeming_contradiction(answer: Prose, reply: Prose, keys: Sequence[int], found: Found) -> str:
    """Why the reply is wrong, unless it is a paraphrase; empty if nothing shows that."""
    found = {key: at[:_MENTIONS] for key, at in found.items()}
    if opening_polarity(answer) is None and _negates(answer, reply, found):
        return "It and the expected answer differ by a negation."
    if _replaces_word(answer, reply, keys, found) or substitutes(answer, reply, keys, found):
        return "It gives something else in place of part of the expected answer."
    if _names_another(answer, reply, found):
        return "It names the expected answer, but gives another for what was asked."
    if changes_scope(answer, reply, keys, found):
        return "It widens or narrows the expected answer."
    return ""


def _is_negative(prose: Prose, index: int) -> bool:
    clause = prose.clauses[prose.tokens[index].clause]
    return not clause.isdisjoint(NEGATIVE)


def _negates(answer: Prose, reply: Prose, found: Found) -> bool:
    by_clause: dict[int, list[int]] = {}
    for key in found:
        by_clause.setdefault(answer.tokens[key].clause, []).append(key)
    for keys in list(by_clause.values())[: 1 if at_length(answer, reply) else None]:
        places = [index for key in keys for index in found[key]]
        if _is_negative(answer, keys[0]):
            if not any(_is_negative(reply, index) for index in places):
                return True
        elif 2 * sum(all(reply.denied(i, _end(reply, i, places)) for i in found[key]) for key in keys) >= len(keys):
            return True
    return False


def _end(reply: Prose, index: int, places: Sequence[int]) -> int:
    """Where the run of expected words that holds this one ends."""
    while index + 1 in places:
        index += 1
    return index + 1


def _changes_unit(answer: Prose, reply: Prose, found: Found) -> bool:
    expected = [each for each in read_quantities(answer) if each.start in found]
    given = {each.start: each for each in read_quantities(reply)} if expected else {}
    for figure in expected[: 1 if at_length(answer, reply) else None]:
        same = [given[at] for at in found[figure.start] if at in given]
        same = [replace(each, value=each.value.copy_sign(figure.value)) for each in same]  # Its sign was seen already.
        if same and not any(agrees(each, figure) and each.side * figure.side >= 0 for each in same):
            return True
    return False


def _reorders(answer: Prose, reply: Prose, found: Found) -> bool:
    """`4/3` against `3/4`, `Season 5, Episode 2` against `Season 2, Episode 2`, and half a word of Chinese."""
    if len(answer.words) > _FEW_WORDS:
        return False
    pairs = set(pairwise(reply.words))
    numbered = {word for word, following in pairs if following[-1].isdigit()}
    for at, pair in enumerate(pairwise(answer.words)):
        one, other = answer.tokens[at : at + 2]
        if pair in pairs or one.clause != other.clause:
            continue
        if one.number is not None and other.number is not None:
            if other.marks in ("/", ":") and pair[::-1] in pairs:
                return True
        elif other.number is not None and one.text in numbered - FILLERS - reply.asked - _MONTHS and at + 1 in found:
            if answer.words.count(other.text) > reply.words.count(other.text):
                return True
        elif len(answer.words) <= 3 and is_unspaced(one.text) and is_unspaced(other.text):
            return True
    return False


def _names_another(answer: Prose, reply: Prose, found: Found) -> bool:
    """`DHL delivers to Norway, while PostNord covers Sweden`: the question's names stand with another in contrast."""
    places = [at for each in found.values() for at in each]
    asked = {word for word in reply.proper & reply.asked - FILLERS if word.isalpha()}
    if len(answer.words) > 3 or not asked or not places or at_length(answer, reply):
        return False
    ours = set().union(*(reply.clauses[reply.tokens[at].clause] for at in places))
    others = reply.proper & _new_words(answer, reply)
    contrasted = not _CONTRASTING.isdisjoint(reply.words) and bool(ours & others) and not ours & asked
    return contrasted and any(said & asked and said & others for said in reply.clauses.values())


def _new_words(answer: Prose, reply: Prose) -> set[str]:
    return set(reply.words) - set(answer.words) - reply.asked - FILLERS


def _replaces_figure(answer: Prose, reply: Prose, keys: Sequence[int], found: Found) -> bool:
    """`30 days` against `60 days`. A long answer's lesser figure may be left out, unless another takes its place."""
    lacking = [key for key in keys if key not in found and answer.tokens[key].literal]
    new = _new_words(answer, reply) if lacking else set()
    literals = [at for at, token in enumerate(reply.tokens) if token.text in new and token.literal][:_MENTIONS]
    return any(_stands_for(answer, key, reply, at, alone=len(literals) == 1) for key in lacking for at in literals)


def _replaces_word(answer: Prose, reply: Prose, keys: Sequence[int], found: Found) -> bool:
    """`New York` against `New Jersey`, `Monday` against `Tuesday`."""
    new, brief = _new_words(answer, reply), not at_length(answer, reply)
    for key in (key for key in keys if key < _CORE_WORDS and key not in found and not answer.tokens[key].literal):
        if brief and _has_opposite(answer.words[key], new):
            return True
        telling = brief or len(answer.words) <= _FEW_WORDS
        if telling and any(_renames(answer, reply, key, side, found, new) for side in (-1, 1)):
            return True
    return _replaces_item(answer, reply, keys, found, new)


def _has_opposite(word: str, said: set[str]) -> bool:
    prefixed = any(prefix + word in said or word.removeprefix(prefix) in said for prefix in _OPPOSITE_PREFIXES)
    return prefixed or not said.isdisjoint(OPPOSITES.get(word, ()))


def _stands_for(answer: Prose, key: int, reply: Prose, at: int, *, alone: bool) -> bool:
    """Whether a figure or a code of the reply is in the place of one of the answer's."""
    expected, given = answer.tokens[key], reply.tokens[at]
    if answer.before(key, 1) == ("by",) and reply.before(at, 1) in (("from",), ("to",)):
        return False  # One gives a change, and the other its ends.
    if alone and (len(answer.words) <= 8 or (expected.currency and given.currency and expected.scale == given.scale)):
        return True
    if opening_polarity(answer) is None and (len(answer.words) <= 8 or not at_length(answer, reply)):
        return len(answer.words) <= 8 or bool(_company(answer, key) & _company(reply, at))
    # A reply may back its yes or no, or its long account, with other figures than the answer does.
    shared = _company(answer, key) & _company(reply, at)
    alike = answer.before(key, 1) == reply.before(at, 1) and bool(expected.currency) == bool(given.currency)
    return bool(shared) and (alone or alike or (len(shared) > 1 and not at_length(answer, reply)))


def _renames(answer: Prose, reply: Prose, key: int, side: int, found: Found, new: set[str]) -> bool:
    """Whether, beside a word that both have, the reply always has a word of its own where the answer has this one."""
    word, short = answer.words[key], len(answer.words) <= 4
    if word in answer.proper and (key or short):  # The capital of a sentence's first word says nothing.
        others = new & reply.proper if reply.proper else new
    elif short and len(found) == 1 and key == len(answer.words) - 1:  # A phrase's last word is usually its head.
        others = new
    else:
        return False
    if side > 0 and (initials := [run for index in found.get(key + 1, ()) if (run := _initials(reply, index))]):
        return not any(word[0] in run for run in initials)
    beside = [reply.before(index, 1) if side > 0 else reply.after(index + 1, 1) for index in found.get(key + side, ())]
    return bool(beside) and all(near and near[0] in others and not _same_name(near[0], word) for near in beside)


def _initials(prose: Prose, surname: int) -> str:
    letters = takewhile(lambda word: len(word) == 1 and word in prose.proper, prose.before(surname, 4))
    return "".join(filter(str.isalpha, letters))


def _replaces_item(answer: Prose, reply: Prose, keys: Sequence[int], found: Found, new: set[str]) -> bool:
    """`Ecuador, Colombia and Peru` against `Brazil, Colombia and Ecuador`."""
    items = _items(answer, range(len(answer.words)))
    named = [key for key in keys if answer.words[key] in answer.proper]
    if len(items) < (2 if "and" in answer.words else 3) or len(named) < max(len(keys) - 1, min(len(keys), 3)):
        return False
    lacking = any(not found.keys() & item and set(keys) & set(item) for item in items)
    return lacking and bool(new & reply.proper) and ("and" in reply.words or len(reply.clauses) >= len(items))


def _items(prose: Prose, places: range) -> list[list[int]]:
    """Split at commas, `and` and `or`."""
    items: list[list[int]] = []
    for at in places:
        if not items or prose.words[at] in ("or", "and") or prose.tokens[at].clause != prose.tokens[at - 1].clause:
            items.append([])
        items[-1].append(at)
    return items


def _same_name(one: str, other: str) -> bool:
    """A short form starts as the name does: `Tim` and `Timothy`."""
    short, long = sorted((one, other), key=len)
    return len(short) < len(long) and len(short) <= 5 and long.startswith(short[:-1] or short)


def _swaps(answer: Prose, reply: Prose, found: Found) -> bool:
    """Whether two numbers, or two names, each stand among the words that the other should."""
    numbers = [key for key in found if answer.tokens[key].number is not None]
    named = [key for key, word in enumerate(answer.words) if word in answer.proper - FILLERS and word in reply.words]
    names = named if ("by" in answer.words) == ("by" in reply.words) else []
    opposed = [key for key in found if not OPPOSITES.get(answer.words[key], frozenset()).isdisjoint(answer.words)]
    for keys in (numbers, names, opposed):
        wanted = {key: _company(answer, key) for key in keys[:_MENTIONS] if answer.words.count(answer.words[key]) == 1}
        given = {
            key: _company(reply, found[key][0] if key in found else reply.words.index(answer.words[key]))
            for key in wanted
        }
        for one, other in combinations(wanted, 2):
            if set(answer.words[one + 1 : other]) - {"and", "or"} - (answer.proper - FILLERS):
                only_one, only_other = wanted[one] - wanted[other], wanted[other] - wanted[one]
                crossed = len(given[one] & only_other), len(given[other] & only_one)
                if min(crossed) > 0 and sum(crossed) > len(given[one] & only_one) + len(given[other] & only_other):
                    return True
    return False


def _company(prose: Prose, index: int) -> set[tuple[int, str]]:
    """The nearest words on each side of a token, as far as an `and`."""
    company = set()
    for side, near in ((-1, prose.before(index, 4)), (1, prose.after(index + 1, 2))):
        for word in near[: near.index("and")] if "and" in near else near:
            if word not in FILLERS or (word in ("from", "to") and word == near[0] and side < 0):
                company.add((side, word))
    return company


def _lists(answer: Prose, reply: Prose, found: Found, accepted: frozenset[str]) -> bool:
    """`Paris, Rome or Berlin`: every mention of the answer is one of several bare alternatives."""
    if not found or len(answer.clauses) > 1 or {"or", "and"} & set(answer.words):
        return False
    return all(_is_alternative(reply, index, accepted) for index in found[max(found)])


def _is_bare(reply: Prose, said: set[str]) -> bool:
    """Only names or only numbers, as a description in several parts is not."""
    return all(word in reply.proper or word[-1].isdigit() for word in said - _PADDING - reply.asked)


def _is_alternative(reply: Prose, index: int, accepted: frozenset[str]) -> bool:
    window = range(max(0, index - 30), min(len(reply.words), index + 30))
    said = {reply.words[at] for at in window}
    skipped = _PADDING | (reply.asked - accepted)
    items = [[reply.words[at] for at in item if reply.words[at] not in skipped] for item in _items(reply, window)]
    if any(len(item) > 3 for item in items) or "(" in reply.text:
        return False
    counted = reply.tokens[index].number is not None
    others = [item for item in items if item and accepted.isdisjoint(item) and item[0][-1].isdigit() == counted]
    # Commas alone also join a town, its state and its country.
    fewest = 1 if said & _DOUBT else 3 if "and" not in said and "where" in reply.question else 2
    return len(others) >= fewest and (bool(said & _DOUBT) or _is_bare(reply, said))
