"""The ways in which a reply can hold the expected answer's words and still say something else."""

from collections.abc import Mapping, Sequence
from itertools import combinations, takewhile

from pytest_cricket.judges.rules.claims import NEGATIONS, Prose
from pytest_cricket.judges.rules.tokens import FILLERS, MONTHS, wordset

#: For each key token of the expected answer, where the reply has it.
Found = Mapping[int, Sequence[int]]

#: Within each set, one word in place of another changes the answer.
_EXCLUSIVE = [
    wordset(words)
    for words in (
        *(" ".join(MONTHS), "monday tuesday wednesday thursday friday saturday sunday"),
        *("minute hour day week month year", "hourly daily weekly monthly yearly", "business calendar"),
        *("north south east west", "northern southern eastern western", "left right", "upper lower", "higher lower"),
        *("before after", "more less", "above below", "minimum maximum", "increase decrease", "true false"),
        *("enable disable", "include exclude", "allowed forbidden prohibited", "required optional", "free paid"),
        *("kb mb gb tb", "mm cm km mile", "mg kg", "celsius fahrenheit", "dollar euro"),
    )
]
_OPPOSITE_PREFIXES = ("un", "non", "in", "dis")
_YES, _NO = wordset("yes true"), wordset("no false")
_NEGATIVE = NEGATIONS | wordset("non unable")
_DOUBT = wordset("or either maybe perhaps possibly")
_PADDING = FILLERS | _DOUBT | wordset("might answer think probably")
#: Mentions past this many are not examined, so that a long reply costs no more than reading it.
_MENTIONS = 20


def contradiction(answer: Prose, reply: Prose, keys: Sequence[int], found: Found, accepted: frozenset[str]) -> str:
    """Why the reply is wrong in spite of what it shares with the answer; empty if nothing shows that."""
    found = {key: at[:_MENTIONS] for key, at in found.items()}
    if polarity(answer) is not None:
        given = polarity(reply, implied=True)
        if given != polarity(answer) and (given is not None or len(keys) == 1):
            return "It does not give the expected yes or no."
    elif _negates(answer, reply, found):
        return "It and the expected answer differ by a negation."
    if _replaces(answer, reply, keys, found):
        return "It gives something else in place of part of the expected answer."
    if _swaps(answer, reply, found):
        return "It swaps two parts of the expected answer."
    if _lists(answer, reply, found, accepted):
        return "It lists candidates without choosing."
    return ""


def polarity(prose: Prose, *, implied: bool = False) -> bool | None:
    """The yes or no that a text opens with. If `implied`, its first clause on the subject may stand for one."""
    if not prose.words:
        return None
    for index, word in enumerate(prose.words[:3]):
        if word in _YES | _NO and not prose.before(index, 1) and not prose.after(index + 1, 1):
            return word in _YES
    if not implied or prose.words[:3] in (("yes", "or", "no"), ("yes", "and", "no")):
        return None
    topic = prose.asked - FILLERS
    on_topic = next((index for index, word in enumerate(prose.words) if word in topic), None)
    if on_topic is None:
        return NEGATIONS.isdisjoint(prose.words) if FILLERS.issuperset(set(prose.words) - NEGATIONS) else None
    return not _is_negative(prose, on_topic)


def _is_negative(prose: Prose, index: int) -> bool:
    clause = prose.clauses[prose.tokens[index].clause]
    return not clause.isdisjoint(_NEGATIVE)


def _negates(answer: Prose, reply: Prose, found: Found) -> bool:
    by_clause: dict[int, list[int]] = {}
    for key in found:
        by_clause.setdefault(answer.tokens[key].clause, []).append(key)
    for keys in by_clause.values():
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


def _replaces(answer: Prose, reply: Prose, keys: Sequence[int], found: Found) -> bool:
    """`30 days` against `60 days`, `New York` against `New Jersey`, `Monday` against `Tuesday`."""
    new = set(reply.words) - set(answer.words) - reply.asked - FILLERS
    literals = [at for at, token in enumerate(reply.tokens) if token.literal and token.text in new]
    for key in (key for key in keys if key not in found):
        word = answer.words[key]
        if any(word in group and group & new for group in _EXCLUSIVE):
            return True
        if any(prefix + word in new or word.removeprefix(prefix) in new for prefix in _OPPOSITE_PREFIXES):
            return True
        if answer.tokens[key].literal:
            # A long answer's lesser figure may be left out for another, unless that one takes its place.
            company = _company(answer, key)
            if any(len(answer.words) <= 8 or company & _company(reply, at) for at in literals[:_MENTIONS]):
                return True
        elif any(_renames(answer, reply, key, side, found, new) for side in (-1, 1)):
            return True
    return _replaces_item(answer, reply, keys, found, new)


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
    if len(items) < (2 if "and" in answer.words else 3) or not answer.proper.issuperset(answer.words[k] for k in keys):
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
    for keys in (numbers, names):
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
