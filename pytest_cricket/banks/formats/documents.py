"""What JSON and YAML have in common: mappings that know their line, and where in a document the rows are."""

from collections.abc import Iterator
from typing import Any

from pytest_cricket.banks.names import (
    BANK_FIELDS,
    EXTRA_FIELDS,
    FIELD_OF,
    FOREIGN_QUESTIONS,
    KNOWN_NAMES,
    REPLY_NAMES,
    normal_name,
)
from pytest_cricket.banks.problems import Problem, Problems

MAX_DEPTH = 32
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep. Flatten it."


class DictWithLine(dict[str, Any]):
    """A mapping, with the line on which it starts."""

    line = 0


#: A mapping with one of these keys is itself a row.
_ROW_KEYS = frozenset(("question", "prompt", "input", "answer", "reply"))
#: These have no effect outside the rows, so finding one there is an error.
_PER_ROW_FIELDS = frozenset(("context", "options", "kind", "tier", "type", "category"))
#: A mapping with one of these keys is another tool's row, even if it holds a list of mappings.
_FOREIGN_ROW_KEYS = frozenset(("query", *FOREIGN_QUESTIONS, *REPLY_NAMES, "actual_output"))
#: Lists whose rows share the fields around them, as SQuAD's questions share a paragraph.
_GROUPS = ("paragraphs", "qas")


def rows_of(document: object, line: int, problems: Problems) -> Iterator[DictWithLine]:
    """A document is one row, a list of rows, or a mapping that holds such a list beside a title and the like."""
    if isinstance(document, DictWithLine):
        document = _unwrap(document, problems)
    for position, row in enumerate(document if isinstance(document, list) else [document], 1):
        if isinstance(row, DictWithLine):
            yield from [row] if row.keys().isdisjoint(_GROUPS) else _ungrouped(row)
        elif row is not None:
            what = f"item {position} of the list" if isinstance(document, list) else "this"
            problems.add(Problem("", f"{what} should be a mapping of fields, such as `question` and `answer`."), line)


def check_depth(value: Any, depth: int = 0) -> None:
    if depth >= MAX_DEPTH:
        raise Problem("", f"this row {TOO_DEEP}")
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, list | dict):
            check_depth(inner, depth + 1)


def _ungrouped(row: DictWithLine) -> Iterator[DictWithLine]:
    group = next((name for name in _GROUPS if type(row.get(name)) is list), None)
    asks = any(normal_name(name) in (*BANK_FIELDS["question"], *_FOREIGN_ROW_KEYS) for name in row)
    if group is None or asks or any(type(inner) is not DictWithLine for inner in row[group]):
        yield row
        return
    for inner in row[group]:
        inner.update({name: value for name, value in row.items() if name != group and name not in inner})
        yield from _ungrouped(inner)


def _unwrap(document: DictWithLine, problems: Problems) -> object:
    """The list of rows that a mapping holds, or the mapping itself if it is a row."""
    if not _ROW_KEYS.isdisjoint(map(normal_name, document)):
        return document
    lists = [key for key, value in document.items() if type(value) is list and _holds_rows(key, value)]
    # The author's other lists and keys may use other tools' names by chance, so a list of whole rows comes first.
    whole = [key for key in lists if document[key] and _has_question_and_answer(document[key][0])]
    is_certain = len(whole) == 1 and normal_name(whole[0]) not in (*EXTRA_FIELDS, *_GROUPS) and "query" not in document
    lists = whole if is_certain else lists
    if not is_certain and "tests" in document and document.keys() & {"prompts", "providers"}:  # promptfoo's config
        if "tests" not in lists:
            raise Problem("tests", "holds no test with `vars`. If it names a file, give that file as the bank.")
        lists, is_certain = ["tests"], True
    outside = {normal_name(key) for key in document if key not in lists or key in ("messages", "user_input")}
    # One article of SQuAD is left whole, since its questions share its title.
    is_article = "qas" in document or "paragraphs" in lists
    if not is_certain and (is_article or len(lists) != 1 or not _FOREIGN_ROW_KEYS.isdisjoint(outside)):
        return document
    for name in sorted(outside & {*_PER_ROW_FIELDS, *EXTRA_FIELDS, "default_test", "evaluators", "scenarios"}):
        report = problems.add if name in _PER_ROW_FIELDS else problems.warn
        report(Problem(name, "stands outside the rows, where it has no effect. Put it in each."), document.line)
    return document[lists[0]]


def _holds_rows(key: str, items: list[Any]) -> bool:
    if not items:
        return normal_name(key) == "questions"
    names = set(map(normal_name, items[0])) if isinstance(items[0], DictWithLine) else set()
    return not names.isdisjoint(_GROUPS) or not KNOWN_NAMES.isdisjoint(names.difference(EXTRA_FIELDS))


def _has_question_and_answer(row: DictWithLine) -> bool:
    return {FIELD_OF.get(normal_name(name)) for name in row} >= {"question", "answer"}
