"""Small text helpers shared by every layer."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
# Controls (but tab and newline), bidirectional overrides, surrogates and the two non-characters XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_sorted_json = json.JSONEncoder(sort_keys=True).encode
#: These answers are in most texts by chance, so finding one shows nothing.
_COMMON_ANSWERS = ("yes", "no", "true", "false")


def digest(*parts: object, length: int = 16) -> str:
    """A hash of JSON-like values that is the same on every machine. Stored files depend on it."""
    return hashlib.sha256(_sorted_json(parts).encode()).hexdigest()[:length]


def parse_json(text: str | bytes) -> Any:
    """The value that the text holds, or None if it is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def parse_shallow(text: str | bytes) -> Any:
    """As `parse_json`, but also None for JSON that is nested too deeply for a recursive function to walk."""
    document = parse_json(text)
    return None if is_too_deep(document, 200) else document


def is_too_deep(value: Any, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        # Each container is visited once a level, since a value may contain itself.
        containers = {id(each): each for each in level if isinstance(each, dict | list | tuple)}
        level = [inner for each in containers.values() for inner in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return False
    return True


def encodable(text: str) -> str:
    """Replace lone surrogates, which no encoding can write."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Spell out every character that a terminal, a log or an XML parser would act on."""
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int = 200) -> str:
    """Printable text on a single line of at most `width` characters."""
    line = printable(" ".join(text.split()))
    return line if len(line) <= width else line[: width - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append to an error about a mistyped name; empty when nothing is near."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def holds(texts: Iterable[str], phrases: Iterable[str | None]) -> bool:
    """Whether any of the phrases is in the texts as whole words, whatever its case, spacing and punctuation."""
    wanted = [each for phrase in phrases if (each := " ".join(words_of(phrase or ""))) and each not in _COMMON_ANSWERS]
    searched = f" {' '.join(words_of(' '.join(texts)))} "
    return any(f" {phrase} " in searched for phrase in wanted)


def words_of(text: str) -> list[str]:
    """A number is one word, without its thousands separators or the zeros that end its decimals."""
    plain = re.sub(r"(?<=\d),(?=\d{3})|(?<=\.\d)0+\b", "", text.casefold())
    return re.findall(r"\d+\.\d+|\w+", plain)
