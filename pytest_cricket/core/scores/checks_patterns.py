"""The patterns of `must_match`. The regex library is used because, unlike `re`, it has a timeout."""

import math
import re
import unicodedata

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.text import one_line

#: How long one pattern may search one reply.
SECONDS = 2.0
#: Compiling expands a repeat such as {1000} in full, and the timeout does not cover compiling.
_MAX_REPEATS = 100_000
_COUNT = re.compile(r"(\)?)\{([0-9]{1,20})")


def pattern_fault(pattern: str) -> str | None:
    import regex

    counts = [(bool(group), int(count) or 1) for group, count in _COUNT.findall(pattern)]
    longest = max((count for of_group, count in counts if not of_group), default=1)
    if longest * math.prod(count for of_group, count in counts if of_group) > _MAX_REPEATS:
        return f"its counts come to more than {_MAX_REPEATS:,} repeats"
    try:
        regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        return str(error)
    return None


def matches(pattern: str, text: str) -> bool:
    import regex

    shown = f'must_match "{one_line(pattern, 80)}"'
    if fault := pattern_fault(pattern):
        raise CaseError("bad pattern", f"{shown} is not a regular expression: {fault}.")
    pattern, text = unicodedata.normalize("NFC", pattern), unicodedata.normalize("NFC", text)
    try:
        return regex.search(pattern, text, timeout=SECONDS, concurrent=True) is not None
    except (TimeoutError, MemoryError):
        advice = "Look for a repeat inside a repeat, as in (a+)+."
        raise CaseError("slow pattern", f"{shown} took over {SECONDS:g} s. {advice}") from None
