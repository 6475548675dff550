"""What JSON and YAML have in common: mappings that know their line, and where in a document the rows are."""

from collections.abc import Iterator
from typing import Any

from pytest_cricket.banks.names import (
    BANK_FIELDS,
    DEMANDS,
    FIELD_OF,
    FOREIGN_QUESTIONS,
    KNOWN,
    REPLY_NAMES,
    normal_name,
)
from pytest_cricket.banks.problems import Problem, Problems

MAX_DEPTH = 32
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep. Flatten it."


class Located(dict[str, Any]):
    """A mapping, with the line on which it starts."""

    line = 0


_NESTING = frozenset((list, Located))
_OF_ONE_ROW = frozenset(("question", "prompt", "input", "answer", "reply"))
_OF_EACH_ROW = frozenset(("context", "options", "kind", "tier", "type", "category"))
_BESIDE_OWN_LISTS = frozenset(("query", *FOREIGN_QUESTIONS, *REPLY_NAMES, "actual_output"))
#: Lists whose rows share the fields around them, as SQuAD's questions share a paragraph.
_GROUPS = ("paragraphs", "qas")


def rows_of(document: object, line: int, problems: Problems) -> Iterator[Located]:
    """A document is one row, a list of rows, or a mapping that holds such a list beside a title and the like."""
    if isinstance(document, Located):
        document = _unwrap(document, problems)
    for position, row in enumerate(document if isinstance(document, list) else [document], 1):
        if isinstance(row, Located):
            yield from [row] if row.keys().isdisjoint(_GROUPS) else _ungrouped(row)
        elif row is not None:
            what = f"item {position} of the list" if isinstance(document, list) else "this"
            problems.add(Problem("", f"{what} should be a mapping of fields, such as `question` and `answer`."), line)


def check_depth(row: Located) -> None:
    level: list[Any] = [row]
    for _ in range(MAX_DEPTH):
        outers, level = level, []
        for outer in outers:
            inners = outer.values() if type(outer) is Located else outer
            if not _NESTING.isdisjoint(map(type, inners)):
                level += [inner for inner in inners if type(inner) in _NESTING]
        if not level:
            return
    raise Problem("", f"this row {TOO_DEEP}")


def _ungrouped(row: Located) -> Iterator[Located]:
    group = next((name for name in _GROUPS if type(row.get(name)) is list), None)
    asks = any(normal_name(name) in (*BANK_FIELDS["question"], *_BESIDE_OWN_LISTS) for name in row)
    if group is None or asks or any(type(inner) is not Located for inner in row[group]):
        yield row
        return
    for inner in row[group]:
        inner.update({name: value for name, value in row.items() if name != group and name not in inner})
        yield from _ungrouped(inner)


def _unwrap(document: Located, problems: Problems) -> object:
    """The list of rows that a mapping holds, or the mapping itself if it is a row."""
    if not _OF_ONE_ROW.isdisjoint(map(normal_name, document)):
        return document
    lists = [key for key, value in document.items() if type(value) is list and _holds_rows(key, value)]
    # The author's other lists and keys may use other tools' names by chance, so a list of whole rows comes first.
    whole = [key for key in lists if document[key] and _has_question_and_answer(document[key][0])]
    is_certain = len(whole) == 1 and normal_name(whole[0]) not in (*DEMANDS, *_GROUPS) and "query" not in document
    lists = whole if is_certain else lists
    outside = {normal_name(key) for key in document if key not in lists or key in ("messages", "user_input")}
    # One article of SQuAD is left whole, since its questions share its title.
    is_article = "qas" in document or "paragraphs" in lists
    if not is_certain and (is_article or len(lists) != 1 or not _BESIDE_OWN_LISTS.isdisjoint(outside)):
        return document
    for name in sorted(outside & {*_OF_EACH_ROW, *DEMANDS, "default_test"}):
        report = problems.add if name in _OF_EACH_ROW else problems.warn
        report(Problem(name, "stands outside the rows, where it has no effect. Put it in each."), document.line)
    return document[lists[0]]


def _holds_rows(key: str, items: list[Any]) -> bool:
    if not items:
        return normal_name(key) == "questions"
    names = set(map(normal_name, items[0])) if isinstance(items[0], Located) else set()
    return not names.isdisjoint(_GROUPS) or not KNOWN.isdisjoint(names.difference(DEMANDS))


def _has_question_and_answer(row: Located) -> bool:
    return {FIELD_OF.get(normal_name(name)) for name in row} >= {"question", "answer"}
