"""Reading cricket-accepted.yaml, and editing it in place so that comments and layout are kept."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.accepted import ACCEPTED_FILE, Entry
from pytest_cricket.core.text import one_line, printable, suggestion
from pytest_cricket.files import read_text, write_atomically

_HEADER = "# Verdicts and changes accepted with `pytest-cricket accept`. To take one back, delete its line.\n"
#: The file's keys in the order they are written, and the field of an entry that each one fills.
_KEYS = {"id": "id", "as": "kind"} | {
    name: name for name in ("change", "note", "question", "expected", "reply", "bank", "hash", "key")
}
_REMEDY = "Mend or delete that entry, and use `pytest-cricket accept` to add one."


class _Located(NamedTuple):
    entry: Entry
    #: The offsets of the whole lines that it takes up, and the comments on those lines.
    start: int
    end: int
    comments: list[str]


def read_entries(folder: Path) -> tuple[Entry, ...]:
    path = folder / ACCEPTED_FILE
    return tuple(dict.fromkeys(each.entry for each in _parse(read_text(path), path))) if path.exists() else ()


def update_entries(folder: Path, added: Sequence[Entry], is_dropped: Callable[[Entry], bool]) -> list[Entry]:
    """Add and drop entries, and return those that were dropped.

    Each entry is one line, which git's union merge can join. They go in order of id, because GitHub does not use that
    merge, and then only neighbouring lines conflict.
    """
    path = folder / ACCEPTED_FILE
    text = (read_text(path).removesuffix("\n") + "\n") if path.exists() else _HEADER
    found, waiting = _parse(text, path), sorted(added, key=lambda entry: entry.id)
    position = len(_HEADER) if text.startswith(_HEADER) else 0
    parts = [text[:position]]
    for entry, start, end, comments in found:
        while waiting and waiting[0].id < entry.id and position:
            parts.append(_line(waiting.pop(0)))
        parts += [text[position:start], *(comments if is_dropped(entry) else [text[start:end]])]
        position = end
    edited = "".join([*parts, text[position:], *map(_line, waiting)])
    kept = {each.entry for each in found if not is_dropped(each.entry)}
    try:
        intact = {each.entry for each in _parse(edited, path)} == {*added, *kept}
    except UsageError:
        intact = False
    if not intact:
        raise UsageError(f"{path} was left as it is. To be edited, each entry must start a line with '- '.")
    write_atomically(path, edited)
    return [each.entry for each in found if each.entry not in kept]


def _line(entry: Entry) -> str:
    values = {key: value for key, name in _KEYS.items() if (value := getattr(entry, name))}
    return "- {" + ", ".join(f"{key}: {_scalar(value)}" for key, value in values.items()) + "}\n"


def _scalar(text: str) -> str:
    # A JSON string is valid YAML, and so are the escapes of `printable`.
    return text if re.fullmatch(r"\w[\w.-]*", text) else printable(json.dumps(text, ensure_ascii=False))


def _parse(text: str, path: Path) -> list[_Located]:
    import yaml

    if marker := re.search("^<{7} ", text, re.MULTILINE):
        line = text.count("\n", 0, marker.start()) + 1
        raise UsageError(f"{path}:{line}: a merge conflict. Keep the entries of both sides, and delete git's markers.")
    try:
        document = yaml.compose(text, Loader=yaml.BaseLoader)  # Every value stays text, such as `007` or `no`.
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        raise UsageError(f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {error.problem}. {_REMEDY}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid YAML: {one_line(str(error))}. {_REMEDY}") from None
    if document is None or document.value == "":
        return []
    if not isinstance(document, yaml.SequenceNode):
        raise UsageError(f"{path}:{document.start_mark.line + 1}: must be a list, each entry starting with '- '.")
    found, verdicts = [], dict[object, str]()
    for node in document.value:
        place = f"{path}:{node.start_mark.line + 1}"
        entry = _entry(node, place)
        if entry.reply and verdicts.setdefault((entry.bank, entry.hash, entry.reply), entry.kind) != entry.kind:
            raise UsageError(f"{place}: this reply to {one_line(entry.id)} is both right and wrong. Delete one entry.")
        found.append(_Located(entry, *_extent(node, text)))
    return found


def _entry(node: Any, place: str) -> Entry:
    if node.id != "mapping" or any(part.id != "scalar" for pair in node.value for part in pair):
        raise UsageError(f"{place}: an entry must be keys, each with one text as its value. {_REMEDY}")
    values = {}
    for key, value in ((key.value, value.value) for key, value in node.value):
        if key not in _KEYS or key in values:
            problem = "is given twice." if key in values else f"is unknown.{suggestion(key, _KEYS)}"
            raise UsageError(f"{place}: the key {one_line(key)!r} {problem} {_REMEDY}")
        values[key] = value
    needed = ("id", "as", "bank", "hash", *(("change", "key") if values.get("as") == "intended" else ("reply",)))
    if missing := [key for key in needed if not values.get(key)]:
        raise UsageError(f"{place}: the entry has no {', '.join(missing)}. {_REMEDY}")
    if "reply" in values and values.keys() & {"change", "key"}:
        raise UsageError(f"{place}: an entry has either a reply or a change, not both. {_REMEDY}")
    try:
        return msgspec.convert({_KEYS[key]: value for key, value in values.items()}, Entry)
    except msgspec.ValidationError:
        raise UsageError(
            f"{place}: `as` must be right, wrong or intended, and `change` break, removal or edit. {_REMEDY}"
        ) from None


def _extent(node: Any, text: str) -> tuple[int, int, list[str]]:
    scalars = [mark.index for pair in node.value for part in pair for mark in (part.start_mark, part.end_mark)]
    start = text.rfind("\n", 0, node.start_mark.index) + 1
    end = text.find("\n", (node.end_mark.index if node.flow_style else scalars[-1]) - 1) + 1
    between = zip([start, *scalars[1::2]], [*scalars[::2], end], strict=True)
    return start, end, [comment for a, b in between for comment in re.findall("#.*\n", text[a:b])]
