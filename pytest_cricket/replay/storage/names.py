"""File names that are safe and distinct on Linux, macOS and Windows. Stored cassettes depend on them."""

import re
from functools import lru_cache
from typing import NamedTuple

from pytest_cricket.core.text import digest

_PLAIN_FOLDER = re.compile(r"(?!(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$))[a-z0-9]([a-z0-9._-]{0,46}[a-z0-9])?")
_UNSAFE = re.compile("[^a-z0-9_]+")
_CASSETTE = re.compile(r"(?:(.*)--)?(.*)-([0-9a-f]{16})(?:-([0-9a-f]{8}))?(?:-t([0-9]+))?\.json")
_LATER_TRIAL = re.compile(r"-t[0-9]+\.json$")


@lru_cache(maxsize=256)
def slug(text: str) -> str:
    """A readable form of the text, and a hash that keeps apart texts which differ only in what was dropped."""
    return f"{readable(text) or 'x'}-{digest(text, length=6)}"


def readable(text: str) -> str:
    return _UNSAFE.sub("-", text.lower())[:48].strip("-_")


def first_trial(name: str) -> str:
    """The name of the first trial's cassette, given that of any trial of the same call."""
    return _LATER_TRIAL.sub(".json", name)


def folder_name(model: str) -> str:
    """The folder for a model's cassettes. It never starts with an underscore, as the plugin's own folders do."""
    return model if _PLAIN_FOLDER.fullmatch(model) else slug(model)


class CassetteName(NamedTuple):
    """What a cassette's file name says."""

    label: str
    key: str
    owner: str
    trial: int
    case: str


def read_name(file_name: str) -> CassetteName | None:
    found = _CASSETTE.fullmatch(file_name)
    return CassetteName(found[2], found[3], found[4] or "", int(found[5] or 1), found[1] or "") if found else None
