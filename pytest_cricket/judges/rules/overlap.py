"""A guess at whether a reply gives the expected answer, from the words that the two share."""

from pytest_cricket.judges.literals.finding import Basis, Finding, quote, right, wrong
from pytest_cricket.judges.literals.phrases import Match
from pytest_cricket.judges.reading.polarity import implied_polarity, opening_polarity, stated_polarity
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.refusal import asserts
from pytest_cricket.judges.reading.sentences import sentences
from pytest_cricket.judges.reading.tokens import FILLERS, is_year, wordset

_TITLES = wordset("mr mrs ms dr sir dame lord lady king queen prince princess president general captain professor")


def guess_by_overlap(match: Match, reply: Prose, accepted: frozenset[str]) -> Finding:
    answer = match.answer
    wanted = opening_polarity(answer)
    stated = None if wanted is None else stated_polarity(reply)
    said = implied_polarity(reply) if stated is None and wanted is not None else stated
    if wanted is not None and said != wanted and (said is not None or len(match.keys) == 1):
        read = "says neither yes nor no" if said is None else f"seems to say {'yes' if said else 'no'}"
        return wrong(answer.text, read, Basis.GUESS)
    if match.is_one_of_a_list(accepted):
        return wrong(answer.text, "seems to list it among other candidates", Basis.GUESS)
    if (wanted is None or (stated is None and not match.missing)) and match.differs_by_negation():
        return wrong(answer.text, "has words of it, but differs by a negation", Basis.GUESS)
    if not match.missing and match.keys:
        return right(answer.text, "has all of its key words", Basis.GUESS)
    lacks = f"lacks {quote(*match.spelt(match.missing))}"
    if other := _replacement(match):
        return wrong(answer.text, f"{lacks}, and has {quote(match.reply.spelling(other))}", _basis_of_miss(match))
    if wanted is not None and said == wanted:
        partial = 2 * len(match.found) < len(match.keys)
        return right(answer.text, f"seems to say {'yes' if said else 'no'}", Basis.GUESS, partial=partial)
    if _has_core(match):
        has = quote(*match.spelt(sorted(match.found)))
        return right(answer.text, f"has {has}, but {lacks}", Basis.GUESS, partial=True)
    return wrong(answer.text, lacks, _basis_of_miss(match))


def _basis_of_miss(match: Match) -> Basis:
    """A name, a date or a single word has few paraphrases, unlike a phrase such as `free of charge`."""
    answer = match.answer
    fixed = all(answer.words[key] in answer.proper or answer.tokens[key].literal for key in match.keys)
    # `Colombian` may well stand for `Colombia`.
    related = {answer.words[key][:5] for key in match.missing} & {word[:5] for word in match.new_words()}
    return Basis.MISSING if match.is_short and (fixed or len(answer.words) == 1) and not related else Basis.GUESS


def _replacement(match: Match) -> str | None:
    """The word that a reply has in place of one of the answer's, as `New Jersey` has for `New York`."""
    answer, reply, new = match.answer, match.reply, match.new_words()
    for key in match.missing:
        word = answer.words[key]
        # The capital of a sentence's first word says nothing, and a phrase's last word is usually its head.
        is_name = word in answer.proper and (key or match.is_short)
        is_term = match.is_short and (len(match.found) == 1 or FILLERS.isdisjoint(answer.words[:1]))
        if is_name or (is_term and (key == len(answer.words) - 1 or len(word) == 1)):
            others = new & reply.proper if is_name and reply.proper else new
            beside = [near for at in match.found.get(key + 1, ()) for near in reply.before(at, 1) or [""]]
            beside += [near for at in match.found.get(key - 1, ()) for near in reply.after(at + 1, 1) or [""]]
            # A short form starts as the name does: `Tim` and `Timothy`.
            if beside and all(near in others and not word.startswith(near[:-1] or near) for near in beside):
                return beside[0]
    return None


def _has_core(match: Match) -> bool:
    """Whether the reply has enough of the first sentence in which the answer claims something."""
    answer, reply, found = match.answer, match.reply, match.found
    claims = (each for each in sentences(answer.text) if asserts(each) and len(each.split()) > 2)
    first = next((each for each in claims if not each.endswith("!")), answer.text)
    first_words = set(Prose(first).words) - {"yes", "no"}
    core = [key for key in match.keys if answer.words[key] in first_words]
    # A year is the answer only where it is short, as a date is. In a sentence it is mostly the setting.
    is_date = len(answer.words) <= 6 or "when" in reply.asked
    core = [key for key in core if is_date or not is_year(answer.words[key])]
    if found.keys().isdisjoint(core):
        return False
    said = set(reply.words) - FILLERS - reply.asked - _TITLES
    says_nothing_else = said <= {reply.words[at] for places in found.values() for at in places if at < len(reply.words)}
    if numbers := [key for key in core if answer.tokens[key].literal]:
        years = [key for key in numbers if is_year(answer.words[key])]
        return all(key in found for key in years or numbers[:1]) or (says_nothing_else and len(found) > 1)
    names = {key for key in core if key and answer.words[key] in answer.proper}
    needed = 0.4 if len(core) >= 10 else 0.5  # A long sentence has more words that a paraphrase drops.
    has_enough = len(found.keys() & core) >= needed * len(core) and not (names and names.isdisjoint(found))
    return says_nothing_else or has_enough or (len(names) > 1 and names <= found.keys())
