"""Finding the words of an expected name, date or sentence in a reply, and what code can conclude from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase

from pytest_cricket.judges.literals.finding import Finding, quote, right, wrong
from pytest_cricket.judges.reading.polarity import DOWN, NEGATIVE, opening_polarity
from pytest_cricket.judges.reading.prose import NEGATIONS, Prose
from pytest_cricket.judges.reading.quantities import Quantity, agrees, converted, counts_another_thing, read_quantities
from pytest_cricket.judges.reading.tokens import FILLERS, MONTH_WORDS, wordset

#: An answer of at most this many words is a name or a short fact, and not a sentence.
SHORT_ANSWER = 4
#: Mentions and figures past this many are not examined, so that the time stays linear in the reply's length.
_MAX_EXAMINED = 20
_DOUBT = wordset("or either maybe perhaps possibly")
_PADDING = FILLERS | _DOUBT | wordset("might answer think probably")
_FEW_FIGURES = 4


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
            elif 2 * sum(all(self._denied(at, places) for at in self.found[key]) for key in keys) >= len(keys):
                return True
        return False

    def is_one_of_a_list(self, accepted: frozenset[str]) -> bool:
        """`Paris, Rome or Berlin`: each mention is one of several alternatives. `accepted` has every answer's words."""
        if not self.found or len(self.answer.clauses) > 1 or {"or", "and"} & set(self.answer.words):
            return False
        return all(_is_alternative(self.reply, at, accepted) for at in self.found[max(self.found)])

    def _denied(self, start: int, places: set[int]) -> bool:
        end = start + 1
        while end in places:
            end += 1
        return self.reply.denied(start, end)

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
        """`Spider Man` for `Spiderman`, and `FBI` for `Federal Bureau of Investigation`, either way round."""
        answer, reply, places = self.answer, self.reply, self._places
        if not self.keys or any(token.number is not None for token in answer.tokens):
            return {}
        initials = "".join(word[0] for word in answer.words if word not in FILLERS)
        if len(initials) > 1 and initials in places and initials.upper() in reply.text and initials not in reply.asked:
            return dict.fromkeys(self.keys, places[initials])
        if len(answer.words) > 1 and (joined := "".join(answer.words)) in places:
            return dict.fromkeys(self.keys, places[joined])
        if not self.is_short:
            return {}
        starts = {"".join(reply.words[at : at + 2]): at for at in range(len(reply.words) - 1)}
        if len(answer.words) == 1 and answer.text.isupper():
            starts |= {_initials(reply, at, len(answer.words[0])): at for at in range(len(reply.words))}
        split = {key: answer.words[key] for key in self.keys if answer.words[key] not in places}
        return {key: [starts[word], starts[word] + 1] for key, word in split.items() if word in starts}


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


def _initials(reply: Prose, start: int, count: int) -> str:
    parts = [word for word in reply.words[start : start + 8] if len(word) == 1 or word not in FILLERS][:count]
    is_name = count > 1 and reply.proper.issuperset(parts) and reply.words[start] in parts[:1]
    return "".join(word[0] for word in parts) if is_name else ""


def _is_negative(prose: Prose, index: int) -> bool:
    return not prose.clauses[prose.tokens[index].clause].isdisjoint(NEGATIVE)


def _list_items(prose: Prose, places: range) -> list[list[int]]:
    """Split some tokens at commas, `and` and `or`."""
    items: list[list[int]] = []
    for at in places:
        if not items or prose.words[at] in ("or", "and") or prose.tokens[at].clause != prose.tokens[at - 1].clause:
            items.append([])
        items[-1].append(at)
    return items


def _is_alternative(reply: Prose, index: int, accepted: frozenset[str]) -> bool:
    window = range(max(0, index - 30), min(len(reply.words), index + 30))
    said = {reply.words[at] for at in window}
    skipped = _PADDING | (reply.asked - accepted)
    items = [[reply.words[at] for at in item if reply.words[at] not in skipped] for item in _list_items(reply, window)]
    if any(len(item) > 3 for item in items) or "(" in reply.text:
        return False
    is_number = reply.tokens[index].number is not None
    others = [item for item in items if item and accepted.isdisjoint(item) and item[0][-1].isdigit() == is_number]
    if said & _DOUBT:
        return bool(others)
    # Commas alone also join a town, its state and its country, or the parts of a description.
    only_names = all(word in reply.proper or word[-1].isdigit() for word in said - _PADDING - reply.asked)
    return only_names and len(others) >= (3 if "and" not in said and "where" in reply.question else 2)


def by_phrase(match: Match, accepted: frozenset[str], said: bool | None) -> Finding | None:
    """`said` is the yes or no that the reply opens with. The result is None if it depends on what the words mean."""
    answer = match.answer
    wanted = opening_polarity(answer)
    if wanted is not None and said is not None and (said != wanted or len(answer.words) == 1):
        return (right if said == wanted else wrong)(answer.text, f"says {'yes' if said else 'no'}")
    if replaced := _replaced_figure(match):
        return replaced
    other_months = MONTH_WORDS & match.new_words() - ({"may"} - match.reply.proper)
    if match.is_short and other_months and any(answer.words[key] in MONTH_WORDS for key in match.missing):
        return wrong(answer.text, f"gives the month {quote(*map(match.reply.spelling, sorted(other_months)))}")
    whole = match.is_short and wanted is None and match.is_in_one_piece()
    if whole and not match.differs_by_negation() and not match.is_one_of_a_list(accepted):
        return right(answer.text, "has it in full")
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
    # Where either text has many figures, only the answer's first can be told to have been replaced.
    many = match.reply_is_long or len(match.expected_figures) > _FEW_FIGURES
    missing = [each for each in match.expected_figures[: 1 if many else None] if each.start in match.missing]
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
