"""Phrases that questions and pages share."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date
from hashlib import sha256

from pytest_cricket.core.text import digest
from pytest_cricket.tools.cricsheet.match import Match

_GENDERS = {"male": "men's", "female": "women's"}
_FORMATS = {"ODI": "one-day international", "ODM": "one-day match", "MDM": "multi-day match", "IT20": "T20 match"}
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~]")


def long_date(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def slug(text: str) -> str:
    """Safe in an id and as a file name. Text with no Latin letter or digit becomes its hash."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower().replace("'", "")
    return "-".join(re.findall("[a-z0-9]+", plain))[:80] or digest(text, length=8)


def escape(text: str) -> str:
    """Keep a name from being read as Markdown."""
    return _MARKUP.sub(r"\\\g<0>", text)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(escape(str(cell)) for cell in row) + " |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def shuffled(items: Iterable[str], salt: str) -> tuple[str, ...]:
    """An order that is always the same and owes nothing to the order given."""
    # Recordings depend on this order. It equals sorting by `digest(salt, item)`, which is four times slower.
    opening = f"[{json.dumps(salt)}, "
    return tuple(sorted(set(items), key=lambda item: sha256(f"{opening}{json.dumps(item)}]".encode()).digest()))


def kind_of_match(match: Match) -> str:
    """Such as "men's T20 international"."""
    if match.balls_per_over == 5:
        noun = "100-ball match"
    elif match.format == "T20" and match.international:
        noun = "T20 international"
    else:
        noun = _FORMATS.get(match.format, f"{match.format} match")
    return f"{_GENDERS[match.gender]} {noun}" if match.gender in _GENDERS else noun


def at_ground(match: Match) -> str:
    if match.venue is None:
        return ""
    needs_city = match.city and "," not in match.venue and match.city not in match.venue
    return f" at {match.venue}, {match.city}" if needs_city else f" at {match.venue}"


def occasion(match: Match) -> str:
    """The event and stage in brackets. Always given, because the other half of a double-header may not be at hand."""
    parts = [part for part in (match.event, match.stage) if part]
    return f" ({', '.join(parts)})" if parts else ""


def describe(match: Match) -> str:
    first, second = shuffled(match.teams, match.id)
    when = "starting on" if len(match.dates) > 1 else "on"
    return (
        f"the {kind_of_match(match)} between {first} and {second}{at_ground(match)} "
        f"{when} {long_date(match.dates[0])}{occasion(match)}"
    )
