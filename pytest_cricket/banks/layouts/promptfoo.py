"""promptfoo's tests: `__expected` columns or `assert` lists, beside variables."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from pytest_cricket.banks.layouts.table import FromColumns, Row, Table
from pytest_cricket.banks.names import KNOWN_NAMES
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.values import is_blank

_COLUMNS = ("_expected*", "assert")
#: Each type of assertion that a bank can hold: its field, and what its value becomes there.
_ENFORCED: dict[str, tuple[str, Callable[[list[str]], list[str]]]] = {
    "equals": ("answer", list),
    "regex": ("must_match", list),
    **{f"{i}contains{tail}": ("must_include", list) for i in ("", "i") for tail in ("", "-all")},
    **{f"not-{i}contains{tail}": ("must_not_include", list) for i in ("", "i") for tail in ("", "-any")},
    **{f"{i}contains-any": ("must_match", lambda texts: [f"(?i){'|'.join(map(re.escape, texts))}"]) for i in ("", "i")},
}
# Anything else before a colon is part of a plain answer, as in "Note: none".
_TYPED = re.compile(
    r"((?:not-)?(?:[a-z]+(?:-[a-z0-9]+)+(?=[:(])|(?:is|contains)-(?:json|xml|sql|html|refusal|valid[a-z-]*)|"
    r"(?:equals|i?contains|regex|javascript|python|ruby|fn|eval|grade|similar|factuality|levenshtein|latency|cost|"
    r"perplexity|webhook|classifier|moderation|bleu|gleu|meteor|file)(?=[:(])))(?:\([0-9.]+\))?(?::(.*))?",
    re.DOTALL,
)


def fits(table: Table) -> bool:
    return bool(table.matching(_COLUMNS[:1]) or table.has("vars")) and not table.columns_for("answer")


def prepare(table: Table, problems: Problems) -> None:
    """Variables become the question and its inputs. A row of which nothing can be checked is left out."""
    if table.has("vars"):
        outer = set(table.columns)
        table.flatten("vars")
        variables = [name for name in table.columns if name not in outer]
    else:
        variables = [name for name in table.columns if not name.startswith(("_", "meta.", "inputs."))]
    variables = [name for name in variables if name not in KNOWN_NAMES]
    if table.columns_for("question"):
        table.move({f"inputs.{table.columns[name][0]}": FromColumns((name,)) for name in variables}, problems)
    elif len(variables) == 1:
        table.move({"question": FromColumns((variables[0],))}, problems)
    kept = []
    for record in table.records:
        types = {name for name, _ in _assertions(record.fields)}
        for name in sorted(types - _ENFORCED.keys()):
            problems.warn(Problem("", "an assertion of a type such as {} has no effect here.", name), record.line)
        if types & _ENFORCED.keys() or table.columns_for("answer"):
            kept.append(record)
        else:
            problems.warn(Problem("", "has nothing that can be checked, and is left out."), record.line)
    if table.records and not kept:
        problems.add(Problem("", f"has no assertion of a type that a bank can hold: {', '.join(_ENFORCED)}."))
    table.records = kept


def _assertions(row: Row) -> Iterator[tuple[str, list[str]]]:
    for name, cell in row.items():
        if name.startswith("_expected") and not is_blank(cell):
            found = _TYPED.fullmatch(text := str(cell).strip())
            yield _assertion(found[1], found[2]) if found else ("equals", [text])
    for each in row["assert"] if isinstance(row.get("assert"), list) else ():
        yield _assertion(str(each.get("type")), each.get("value")) if isinstance(each, dict) else (str(each), [])


def _assertion(name: str, value: Any) -> tuple[str, list[str]]:
    if isinstance(value, str) and name.endswith(("-all", "-any")):
        value = [item.strip().strip('"') for item in re.findall(r'\s*"[^"]*"|[^,]+', value)]
    texts = [str(item).strip() for item in (value if isinstance(value, list) else [value]) if not is_blank(item)]
    # promptfoo fills in templates and reads files. Such a value cannot be checked as literal text.
    is_literal = texts and not isinstance(value, dict) and not any("{{" in t or t.startswith("file://") for t in texts)
    return (name, texts) if is_literal or name not in _ENFORCED else (f"{name}, with this value", [])


def _reader(field: str) -> Callable[[Any, Row], list[str]]:
    def read(value: Any, row: Row) -> list[str]:
        enforced = [(*_ENFORCED[name], texts) for name, texts in _assertions(row) if name in _ENFORCED]
        return [text for its_field, convert, texts in enforced if its_field == field for text in convert(texts)]

    return read


MOVES = {
    field: FromColumns(_COLUMNS, _reader(field))
    for field in ("answer", "must_include", "must_not_include", "must_match")
}
