"""What the text of the passages shows: whether it holds the answer, and whether that answer was rewritten."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pytest_cricket.core.records.messages import Passage
from pytest_cricket.core.records.result import RAW, Result
from pytest_cricket.core.text import words_of


class Rewrite(NamedTuple):
    old: str
    new: str
    #: Nothing in the sentence changed but the answer.
    exact: bool
    #: The bank's answer as the new sentence has it, where one word took the place of another.
    answer: str | None


def passages_of(trial: Result, texts: Mapping[str, str]) -> list[Passage] | None:
    """The passages that a trial was given, or None if the report does not hold their text."""
    if trial.passage_hashes is None and (trial.retrieved == () or trial.context == RAW):
        return []
    keys = trial.passage_hashes or ([trial.context_text] if trial.context_text else [])
    if not keys or not all(key in texts for key in keys):
        return None
    ids = trial.retrieved if trial.retrieved and len(trial.retrieved) == len(keys) else [None] * len(keys)
    return [Passage(texts[key], trial.renamed.get(page or "", page)) for key, page in zip(keys, ids, strict=True)]


def answers_of(result: Result) -> tuple[str, ...]:
    return (*result.expected, *result.checks.get("must_include", ()))


def alike(one: str, other: str) -> bool:
    """Whether two texts share enough of their words for one to be a rewrite of the other."""
    ours, theirs = set(words_of(one)), set(words_of(other))
    return len(ours & theirs) >= 0.4 * len(ours | theirs)


def find_rewrite(old: Result, new: Result, before: Sequence[Passage], after: Sequence[Passage]) -> Rewrite | None:
    """A sentence that gave the answer and now gives another, which the new reply follows."""
    asked = set(words_of(f"{new.question} {new.inputs}"))
    answer = set(words_of(" ".join(answers_of(old)) or old.reply or "")) - asked
    newly_said = set(words_of(new.reply or "")) - set(words_of(old.reply or "")) - asked
    came = _sentences_only_in(after, before)
    for old_passage, old_sentence, old_words in _sentences_only_in(before, after):
        for passage, sentence, words in came if old_words & answer else ():
            removed, added = old_words - words, (words - old_words) & newly_said
            if not (passage.id == old_passage.id and removed & answer and added and alike(old_sentence, sentence)):
                continue
            # Another chunk of the page may say the same of something else, such as another plan or country.
            subject = {word for word in asked.intersection(words_of(old_passage.text)) if len(word) > 3}
            if subject <= set(words_of(passage.text)):
                return Rewrite(old_sentence, sentence, removed <= answer, _edited(old, removed & answer, added))
    return None


def _edited(result: Result, removed: set[str], added: set[str]) -> str | None:
    if any(word[0].isdigit() for word in removed):  # A reply may repeat other new words, and only a figure is wanted.
        added = {word for word in added if word[0].isdigit()}
    if not len(result.expected) == len(removed) == len(added) == 1:
        return None
    edited, count = re.subn(rf"(?i)\b{re.escape(*removed)}\b", min(added), result.expected[0])
    return edited if count == 1 else None


def _sentences_only_in(passages: Sequence[Passage], others: Sequence[Passage]) -> list[tuple[Passage, str, set[str]]]:
    known = {sentence for other in others for sentence in _sentences(other.text)}
    found = ((passage, sentence) for passage in passages for sentence in _sentences(passage.text))
    return [(passage, sentence, set(words_of(sentence))) for passage, sentence in found if sentence not in known]


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", text)
