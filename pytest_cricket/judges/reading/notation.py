"""Figures in special notations, rewritten as a plain number and a unit before a text is split into words."""

import re

from pytest_cricket.judges.reading.tokens import words

#: The units of a time of day, which is counted in minutes since midnight. `5:30` could be in either half of the day.
CLOCK, HALF_DAY_CLOCK = "dayclock", "halfclock"
_TIME_OF_DAY = re.compile(
    r"(?<![\w:.,/])(?P<hour>[01]?\d|2[0-3])(?:[:.](?P<minute>[0-5]\d)(?::00)?)?(?![:.]?\d)"
    r"(?: ?(?P<half>[ap])\.? ?m\b| (?P<oclock>o.clock))?",
    re.IGNORECASE,
)
_SPAN = r"(?:second|minute|hour|day|week|month|year)"
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?<=\d)[_\xa0\u2009\u202f](?=\d{3}(?!\d))", ","),
        (r"(?<=\d) (?=000\b)", ","),
        (r"(?<=\d) ?\xbd", ".5"),
        (r"\b(?:12 )?noon\b", "12 pm"),
        (r"\b(?:12 )?midnight\b", "12 am"),
        (r"\b(\d{1,2})h ?(\d\d?)m(?:in)?\b", r"\1 hours \2 minutes"),
        (r"(?<!the )(?<!')\b(\d{1,3}) ?s\b", r"\1 seconds"),
        (r"(?<=[a-z\d])/s\b", "/sec"),
        (r"(?<!a )\bhalf an? (?=\w)", "0.5 "),
        (rf"(^|\b(?:after|within|for|takes?|lasts?|about|least|than|to|is) )an? ({_SPAN})\b", r"\g<1>1 \2"),
        (rf"\b(\w{{1,12}}) ({_SPAN}s?) and a half\b", r"\1 and a half \2"),
        (r"(?<=\d),(?=\d\d ?\u20ac)", "."),
        (r"(?<=\d) in(?=[.)]|$)", " inches"),
        (r"(?<=\d)\xa2", " cents"),
        (r"\bv(?=\d)", "version "),
        (r"(?<![\d.,])(\d[\d.,]{0,20}) ?([$\xa3\u20ac\xa5\u20b9])(?! ?\d)", r"\2\1"),
        (r"\bCA?\$", "CAD "),
        (r"\bAU?\$", "AUD "),
        (r"\b(NZ|HK|SG)\$", r"\1D "),
        (r"\bR\$", "BRL "),
        (r"(?<=\d) ?(k?m|ft)\xb2", r" square \1"),
    )
]
_AND_A_HALF = re.compile(r"\b(\w{1,12}) and a half\b", re.IGNORECASE)


def in_plain_notation(text: str) -> str:
    """`1_000` becomes `1,000`, `two and a half` becomes `2.5`, and `5:30 PM` becomes `1050 dayclock`."""
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _TIME_OF_DAY.sub(_in_minutes, _AND_A_HALF.sub(_with_half, text))


def _with_half(found: re.Match[str]) -> str:
    whole = "".join(words(found[1]))
    return f"{whole}.5" if whole.isdecimal() else found[0]


def _in_minutes(found: re.Match[str]) -> str:
    if not (found["half"] or found["oclock"] or ":" in found[0]):
        return found[0]
    hour, minute = int(found["hour"]), int(found["minute"] or 0)
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] in "pP" else 0)
    certain = found["half"] or hour >= 12 or found["hour"].startswith("0")
    return f"{60 * hour + minute} {CLOCK if certain else HALF_DAY_CLOCK}"
