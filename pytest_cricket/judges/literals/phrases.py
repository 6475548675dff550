"""Finding the words of an expected name, date or sentence in a reply, and what code can conclude from them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from string import ascii_lowercase

from pytest_cricket.judges.literals.finding import Basis, Finding, quote, right, wrong
from pytest_cricket.judges.reading.polarity import DOWN, NEGATIVE, opening_polarity
from pytest_cricket.judges.reading.prose import NEGATIONS, Prose
from pytest_cricket.judges.reading.quantities import Quantity, agrees, converted, counts_another_thing, read_quantities
from pytest_cricket.judges.reading.tokens import FILLERS, MONTH_WORDS, wordset

#: An answer of at most this many words is a name or a short fact, and not a sentence.
SHORT_ANSWER = 4
#: Mentions and figures past this many are not examined, so that the time stays linear in the reply's length.
_MAX_EXAMINED = 20
_DOUBT = wordset("or either maybe perhaps possibly")
_PADDING = wordset("might answer think probably 1")
#: Letters that differ between two spellings of one word, as in `organise` and `organize`.
_VARIANTS = [set("sz"), set("cs"), set("ck"), set("iy")]


class Match:
    """An expected answer beside a reply."""

    def __init__(self, answer: Prose, reply: Prose) -> None:
        self.answer, self.reply = answer, reply
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(reply.words):
            self._places[word].append(at)
        #: The tokens that carry the answer, by index. Fillers and the question's own words do not.
        self.keys = _keys(answer)
        self.expected_figures = [each for each in read_quantities(answer) if each.start in self.keys][:_MAX_EXAMINED]
        self.given_figures = read_quantities(reply) if self.expected_figures else []
        found = {key: self._find(key) for key in self.keys} | self._run_together() | self._same_figures()
        #: For each key that the reply has, the indexes of its tokens there.
        self.found = {key: at[:_MAX_EXAMINED] for key, at in found.items() if at}
        self.missing = [key for key in self.keys if key not in self.found]

    @property
    def is_short(self) -> bool:
        return len(self.answer.words) <= SHORT_ANSWER

    @property
    def reply_is_long(self) -> bool:
        """Whether the reply says so much more than the answer that one word of it shows nothing."""
        return len(self.reply.words) > min(2 * len(self.answer.words), 60) + 30

    def new_words(self) -> set[str]:
        return set(self.reply.words) - set(self.answer.words) - self.reply.asked - FILLERS

    def spelt(self, keys: Sequence[int]) -> list[str]:
        """Some keys as the answer wrote them."""
        figures = {at: str(each) for each in self.expected_figures for at in range(each.start, each.end)}
        return [figures.get(key) or self.answer.spelling(self.answer.words[key]) for key in keys]

    def is_in_one_piece(self) -> bool:
        """Whether the reply has every key, in order, with at most a few words between two of them."""
        ends = [] if self.missing or not self.keys else self.found[self.keys[0]]
        for last, key in zip(self.keys, self.keys[1:] if ends else (), strict=False):
            ends = [at for at in self.found[key] if any(0 <= at - end <= key - last + 1 for end in ends)]
        return bool(ends)

    def differs_by_negation(self) -> bool:
        by_clause: dict[int, list[int]] = defaultdict(list)
        for key in sorted(self.found):
            by_clause[self.answer.tokens[key].clause].append(key)
        for keys in list(by_clause.values())[: 1 if self.reply_is_long else None]:
            places = {at for key in keys for at in self.found[key]}
            if _is_negative(self.answer, keys[0]):
                if not any(_is_negative(self.reply, at) for at in places):
                    return True
            elif 2 * sum(all(self.reply.denied(at, at + 1) for at in self.found[key]) for key in keys) >= len(keys):
                return True
        return False

    def is_one_of_a_list(self, accepted: frozenset[str]) -> bool:
        """`Paris, Rome or Berlin`: the reply names rivals, and says little else. `accepted` has each answer's words."""
        reply = self.reply
        if not self.found or len(self.answer.clauses) > 1 or {"or", "and"} & set(self.answer.words):
            return False
        others = self.new_words() - accepted - _DOUBT - _PADDING
        clauses = Counter(token.clause for token in reply.tokens if token.text in others)
        if not _DOUBT.isdisjoint(reply.words):
            return 0 < max(clauses.values(), default=0) <= 3 and len(others) <= 2 * len(clauses) + 1
        # Commas alone also join a town, its state and its country.
        return others <= reply.proper and len(clauses) >= (3 if "where" in reply.question else 2)

    def _find(self, key: int) -> list[int]:
        word, reply = self.answer.words[key], self.reply
        if len(word) == 1 and word in FILLERS and reply.proper and word not in reply.proper:
            return []  # The grade A is not the article.
        # The `session` of `the session cookie` only repeats a question about the session cookie.
        alone = len(self.answer.words) == 1 and word in reply.asked
        return [at for at in self._places.get(word, ()) if not (alone and reply.repeats_question(at))]

    def _same_figures(self) -> dict[int, list[int]]:
        """Where the reply has each figure, in any unit: `14 days` for `2 weeks`, and `12.43%` for `12.4%`."""
        found: dict[int, list[int]] = {}
        for expected in self.expected_figures:
            if not expected.date and not self.answer.words[expected.start].startswith("00"):
                same = [each for each in self.given_figures if self.agrees(each, expected)]
                if same:
                    unit = (key for key in self.keys if expected.start < key < expected.end)
                    found |= {key: [each.end - 1 for each in same] for key in unit}
                found[expected.start] = [each.start for each in same]
        return found

    def agrees(self, given: Quantity, expected: Quantity) -> bool:
        if not DOWN.isdisjoint(self.answer.before(expected.start, 3)):  # It fell by 2%, or it changed by -2%.
            given = replace(given, value=abs(given.value))
        return agrees(given, expected, exact=expected.step == 1 and expected.scale == 1 and not expected.percent)

    def _run_together(self) -> dict[int, list[int]]:
        """`FBI` for `Federal Bureau of Investigation`, and `Spider Man` for `Spiderman`, either way round."""
        said, reply = self.answer.words, self.reply
        if not (self.keys and "".join(said).isalpha()):
            return {}
        initials = "".join(word[0] for word in said if word not in FILLERS)
        for form in ("".join(said), initials if len(initials) > 1 and initials.upper() in reply.text else ""):
            if len(said) > 1 and form in self._places and form not in reply.asked:
                return dict.fromkeys(self.keys, self._places[form])
        joined = {one + other: [at, at + 1] for at, (one, other) in enumerate(pairwise(reply.words))}
        return {key: joined[said[key]] for key in self.keys if said[key] in joined and said[key] not in self._places}


def _keys(answer: Prose) -> list[int]:
    everything = list(range(len(answer.words)))
    content = [index for index in everything if _is_content(answer, index)]
    return [index for index in content if answer.words[index] not in answer.asked] or content or everything


def _is_content(answer: Prose, index: int) -> bool:
    """A capital letter counts at the end of `Vitamin A`, but not as an initial."""
    word = answer.words[index]
    if len(word) == 1 and word in ascii_lowercase and word in answer.proper:
        return not answer.after(index + 1, 1)
    return word not in FILLERS and word not in NEGATIONS


def _is_negative(prose: Prose, index: int) -> bool:
    return not prose.clauses[prose.tokens[index].clause].isdisjoint(NEGATIVE)


def by_phrase(match: Match, accepted: frozenset[str], said: bool | None) -> Finding | None:
    """`said` is the yes or no that the reply opens with. The result is None if it depends on what the words mean."""
    answer = match.answer
    wanted = opening_polarity(answer)
    if wanted is not None and said is not None and (said != wanted or len(answer.words) == 1):
        return (right if said == wanted else wrong)(answer.text, f"says {'yes' if said else 'no'}")
    if replaced := _replaced_figure(match):
        return replaced
    if other := _near_spelling(match):
        return wrong(answer.text, f"gives {quote(match.reply.spelling(other))}", Basis.EXACT)
    other_months = MONTH_WORDS & match.new_words() - ({"may"} - match.reply.proper)
    if match.is_short and other_months and any(answer.words[key] in MONTH_WORDS for key in match.missing):
        return wrong(answer.text, f"gives the month {quote(*map(match.reply.spelling, sorted(other_months)))}")
    whole = match.is_short and wanted is None and match.is_in_one_piece()
    if whole and not match.differs_by_negation() and not match.is_one_of_a_list(accepted):
        return right(answer.text, "has it in full")
    return None


def _near_spelling(match: Match) -> str | None:
    """The word that a reply has for the one that it lacks, if one letter differs: `nitrite` is not `nitrate`."""
    wanted = match.answer.words[match.missing[0]] if match.is_short and len(match.missing) == 1 else ""
    for word in sorted(match.new_words()):
        if len(word) == len(wanted) > 4 and (word + wanted).isalpha():
            changes = [{one, other} for one, other in zip(word, wanted, strict=True) if one != other]
            if len(changes) == 1 and changes[0] not in _VARIANTS:
                return word
    return None


def _replaced_figure(match: Match) -> Finding | None:
    """A reply may leave out one of an answer's figures, but may not give another of the same kind in its place."""
    reply = match.reply
    own = [
        given
        for given in match.given_figures
        if not reply.echoes(given.start)
        and not any(match.agrees(given, expected) for expected in match.expected_figures)
    ]
    new = [given for given in own if reply.words[given.start] not in (*match.answer.words, *reply.asked)]
    # Where the reply has many figures, only the answer's first can be told to have been replaced.
    examined = match.expected_figures[: 1 if match.reply_is_long else None]
    missing = [each for each in examined if each.start in match.missing]
    for expected in missing:
        other_unit = [given for given in own if given.value == expected.value]
        rivals = [given for given in new if _same_kind(match, given, expected)]
        # More rivals than that are the reply's own evidence, such as the two ends of a change.
        if other_unit or (rivals and (match.is_short or len({each.value for each in rivals}) <= len(missing))):
            return wrong(match.answer.text, f"gives {quote(*other_unit or rivals)} in place of {quote(expected)}")
    return None


def _same_kind(match: Match, given: Quantity, expected: Quantity) -> bool:
    if given.operand or _is_year(given) != _is_year(expected):
        return False
    if match.is_short or given.date != expected.date:
        return match.is_short
    if expected.date or not (expected.currency or expected.unit):  # Only the word before it says what it is.
        return match.answer.before(expected.start, 1) == match.reply.before(given.start, 1)
    kinds = {(bool(each.currency), bool(each.unit), each.scale > 1) for each in (given, expected)}
    return len(kinds) == 1 and bool(converted(given, expected)) and not counts_another_thing(given, expected)


def _is_year(figure: Quantity) -> bool:
    return figure.date and figure.value > 31
