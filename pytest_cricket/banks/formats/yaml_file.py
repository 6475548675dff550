"""YAML, built from the parser's events.

PyYAML's loaders would read `No` as false, `007` as 7 and `3:30` as 210, keep the last of two equal keys, and put no
bound on nesting or aliases. Here a plain value is a number, a boolean or null only where it would be in JSON.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from pytest_cricket.banks.formats.documents import MAX_DEPTH, TOO_DEEP, DictWithLine, rows_of
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.values import float_as_written

#: How much aliases may add to a file, in characters.
MAX_EXPANSION = 50_000_000
_NODE_SIZE = 10
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_HASH_WORD = re.compile(r"[ \t]+#\w")
_NUMBER = re.compile(r"(?:0|-?[1-9][0-9]{0,99}|-0(?=\.))(\.[0-9]+)?")


def yaml_rows(text: str, problems: Problems) -> Iterator[DictWithLine]:
    events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    builder = _Builder(events, re.split("[\n\x85\u2028\u2029]", text), problems)
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                yield from rows_of(builder.build(event, 0)[0], _line(event), problems)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        began = f" in what starts on line {error.context_mark.line + 1}" if error.context_mark else ""
        advice = "Check the indentation, and quote text that has ': ' or starts with a symbol."
        raise Problem("", f"not valid YAML{began}: {{}}. {advice}", error.problem, line=line) from None
    except yaml.reader.ReaderError as error:
        code = error.character
        line = text.count("\n", 0, text.find(chr(code))) + 1
        raise Problem("", f"YAML does not allow the character U+{code:04X}. Remove it.", line=line) from None


class _Builder:
    """Makes each value together with its size, which is what it would take to write out with no aliases."""

    def __init__(self, events: Iterator[Any], lines: list[str], problems: Problems) -> None:
        self._events = events
        self._lines = lines
        self._problems = problems
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._expansion = 0

    def build(self, event: Any, depth: int, *, shared: bool = False) -> tuple[Any, int]:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, shared)
        if depth > MAX_DEPTH + 2:  # The rows may stand in a list in a mapping.
            raise Problem("", f"this {TOO_DEEP}", line=_line(event))
        if event.tag and not re.fullmatch(r"tag:yaml.org,2002:(str|int|float|bool|null|seq|map)", event.tag):
            message = "{} is read as a YAML tag. Put the text in quotes."
            self._problems.add(Problem("", message, event.tag), _line(event))
        built: tuple[Any, int]
        if isinstance(event, yaml.ScalarEvent):
            self._check_not_cut_by_comment(event)
            built = _scalar(event), _NODE_SIZE + len(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = [self.build(item, depth + 1) for item in self._until_end()]
            built = [value for value, _ in items], _NODE_SIZE + sum(size for _, size in items)
        else:
            built = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = built
        return _sized_as_shared(built) if shared else built

    def _check_not_cut_by_comment(self, event: Any) -> None:
        """YAML would cut `Ask in #support` down to `Ask in`."""
        end = event.end_mark
        if event.value and not event.style and _HASH_WORD.match(self._lines[end.line], end.column):
            advice = "Quote the whole text, or put a space after the # of a comment."
            self._problems.add(Problem("", f"the # after {{}} starts a comment. {advice}", event.value), end.line + 1)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> tuple[DictWithLine, int]:
        mapping, total = DictWithLine(), _NODE_SIZE
        mapping.line = _line(start)
        inherited: list[Any] = []
        for event in self._until_end():
            if not isinstance(event, yaml.ScalarEvent):
                raise Problem("", "a key should be plain text. Quote text that starts with {.", line=_line(event))
            key = event.value
            value, size = self.build(next(self._events), depth, shared=key.lower() == "context")
            total += size + len(key)
            if key == "<<":
                inherited += value if isinstance(value, list) else [value]
            elif key in mapping:
                advice = "Keep one, or start the next question with '- '."
                self._problems.add(Problem("", f"the key {{}} is given twice. {advice}", key), _line(event))
            else:
                mapping[key] = value
        for parent in inherited:
            if not isinstance(parent, dict):
                raise Problem("", "`<<` should name a mapping, as in `<<: *defaults`.", line=mapping.line)
            mapping.update({key: value for key, value in parent.items() if key not in mapping})
        return mapping, total

    def _alias(self, event: Any, shared: bool) -> tuple[Any, int]:
        if event.anchor not in self._anchors:
            message = "the alias {} has no finished anchor above it. Quote text that starts with *."
            raise Problem("", message, event.anchor, line=_line(event))
        built = _sized_as_shared(self._anchors[event.anchor]) if shared else self._anchors[event.anchor]
        self._expansion += built[1]
        if self._expansion > MAX_EXPANSION:
            message = f"aliases expand to more than {MAX_EXPANSION:,} characters. Use fewer, or split the file."
            raise Problem("", message, line=_line(event))
        return built


def _sized_as_shared(built: tuple[Any, int]) -> tuple[Any, int]:
    """A long context that every question shares by an alias is never copied, so its length is not counted."""
    return (built[0], _NODE_SIZE) if isinstance(built[0], str) else built


def _scalar(event: Any) -> object:
    text: str = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if number := _NUMBER.fullmatch(text):
        return float_as_written(text) if number[1] else int(text)
    return _WORDS.get(text, text)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
