"""Looking for a question's quote or answer in a text."""

import re
from collections.abc import Iterable

#: These answers are in most texts by chance, so finding one shows nothing.
_COMMON_ANSWERS = ("yes", "no", "true", "false")


def holds(texts: Iterable[str], phrases: Iterable[str | None]) -> bool:
    """Whether any of the phrases is in the texts as whole words, whatever its case, spacing and punctuation."""
    wanted = [each for phrase in phrases if (each := " ".join(words_of(phrase or ""))) and each not in _COMMON_ANSWERS]
    searched = f" {' '.join(words_of(' '.join(texts)))} "
    return any(f" {phrase} " in searched for phrase in wanted)


def words_of(text: str) -> list[str]:
    """A number is one word, without its thousands separators or the zeros that end its decimals."""
    plain = re.sub(r"(?<=\d),(?=\d{3})|(?<=\.\d)0+\b", "", text.casefold())
    return re.findall(r"\d+\.\d+|\w+", plain)
