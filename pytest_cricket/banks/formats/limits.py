"""How large a file may be.

Rows are counted here before they are parsed, because parsing up to the limit takes about 50 times as long.
"""

import re
from collections import Counter
from itertools import islice

from pytest_cricket.banks.problems import Problem

MAX_BYTES = 256_000_000
MAX_ROWS = 500_000
# With no comma between them, two objects can only be two rows.
_NEXT_OBJECT = re.compile(r"\}[ \t]*\n\s*+\{")
_YAML_ITEM = re.compile(r"\n( *+)(?:- ++(?:\{|[^\n:]{1,40}:\s)|-\n|\{|---\s*\n(?=\w))")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise Problem("", f"is larger than {MAX_BYTES // 10**6} MB. Split it.")


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise Problem("", f"has more than {MAX_ROWS:,} rows. Split it.")


def check_json(text: str) -> None:
    if text.count("{") <= MAX_ROWS:
        return
    import msgspec

    check_rows(1 + sum(1 for _ in islice(_NEXT_OBJECT.finditer(text), MAX_ROWS)))
    try:
        # Raw values are skipped and not built. msgspec refuses the NaN that pandas writes, so that is replaced.
        document = msgspec.json.decode(text.replace("NaN", "0"), type=list[msgspec.Raw] | dict[str, msgspec.Raw])
        if isinstance(document, list):
            check_rows(len(document))
            return
        for value in document.values():
            if memoryview(value)[0] == ord("["):
                check_rows(len(msgspec.json.decode(value, type=list[msgspec.Raw])))
    except (msgspec.DecodeError, RecursionError):
        return  # The reader says what is wrong.


def check_yaml(text: str) -> None:
    """The rows are the list items with the least indentation, since a list inside a row is indented further."""
    if text.count("\n") >= MAX_ROWS:
        starts = Counter(len(item[1]) for item in _YAML_ITEM.finditer(f"\n{text}"))
        check_rows(starts[min(starts, default=0)])
