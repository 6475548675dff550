"""The fields of a bank, and the names that people and other tools give them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from pytest_cricket.banks.problems import Problem
from pytest_cricket.banks.values import unpacked

#: Each field of a bank, with every name that it is read from.
BANK_FIELDS = {
    "id": ("id", "question_id", "qid"),
    "question": ("question", "prompt", "input", "query", "questions", "question_text"),
    "answer": (
        *("answer", "gold", "gold_set", "expected", "target", "answers"),
        *("expected_answer", "expected_output", "correct_answer", "gold_answer", "reference_answer", "ground_truth"),
    ),
    "options": ("options", "choices"),
    "kind": ("kind",),
    "type": ("type", "category", "question_type"),
    "tier": ("tier",),
    "context": ("context", "contexts"),
    "source": ("source",),
    "facts": ("facts",),
    "meta": ("meta", "metadata"),
}
#: What else people call these fields. A stored bank may keep notes under these names, so they are a last resort.
OTHER_NAMES = {
    "question": ("user_question", "user_query", "user_message", "customer_question", "request", "input_question"),
    "answer": (
        *("expected_response", "expected_reply", "ideal_answer", "golden_answer", "true_answer", "right_answer"),
        *("ground_truth_answer", "reference_response", "output_answer"),
    ),
    "source": (
        "expected_source",
        "expected_sources",
        "expected_doc",
        "expected_document",
        "expected_page",
        "gold_source",
    ),
}
CHECKS = ("must_include", "must_not_include", "must_match", "must_satisfy", "tools")
#: An older bank may have columns of its own with these names, so they have no aliases and stay in `meta` too.
EXTRA_FIELDS = (*CHECKS, "inputs", "history", "unanswerable", "critical", "tolerance")
#: The `kind` of a question that is meant to have no answer and no check.
UNGRADED = "ungraded"
#: The only fields that are of use to a question with nothing to grade.
_IF_UNGRADED = ("id", "question", "source", "context", "type", "tier", "meta", "inputs", "history", "critical", "quote")
#: In place of `answer`: the position of the right option, counted from 0.
ANSWER_INDEX = "answer_index"
REPLY_NAMES = ("reply", "response", "output", "model_raw", "model_reply", "model_response", "model_output")
FIELD_OF = {name: field for field, names in BANK_FIELDS.items() for name in names}
#: What other tools call a question, or the mapping that holds it.
FOREIGN_QUESTIONS = ("user_input", "problem", "messages", "vars", "item")
#: A table's header is recognised as the row that holds these names.
KNOWN_NAMES = frozenset(
    (*FIELD_OF, *EXTRA_FIELDS, *REPLY_NAMES, *FOREIGN_QUESTIONS, "ideal", "actual_output", "_expected")
)
_CHECK_LIKE = re.compile(
    r"(?:^|_)(?:assert\w*|expect\w*|must|should|contains?|includes?|excludes?|forbidden|banned|rubrics?|criteria|"
    r"regex\w*|checks?|evaluators?|guidelines?|keywords|incorrect_answers?|tool_calls)(?:$|[_.0-9])"
)
#: Words in the name of a column that suggest a field.
_HINTS = {
    "history": r"history|conversation$|(?:^|_)(?:turns|messages|dialog|dialogue)$",
    "context": r"(?:^|_)(?:contexts?|passages?|chunks?)$",
    "source": r"^(?:source|doc|document)_(?:ids?|urls?|doc|document|file|page)$",
    "answer": r"truth|^ideal$|^(?:best|true|golden)_answer$",
}


@lru_cache(maxsize=1024)
def normal_name(name: str) -> str:
    """`Expected Answer`, `expectedAnswer` and `expected-answer:` are all `expected_answer`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name.strip(" \t\n\xa0\u200b\ufeff:*"))
    return re.sub(r"[\s_-]+", "_", spaced).lower()


def meant_field(name: str) -> str | None:
    """The field that this name is probably a typo of. Lengths must be close, so `incorrect_answer` is not one."""
    unspaced = {known.replace("_", ""): FIELD_OF.get(known, known) for known in (*FIELD_OF, *EXTRA_FIELDS)}
    return unspaced[near] if (near := _nearest(name.replace("_", ""), unspaced)) else None


def looks_like_check(name: str) -> bool:
    return bool(_CHECK_LIKE.search(name)) and name != "judge_criteria"


def hinted_field(name: str) -> str | None:
    return next((field for field, hint in _HINTS.items() if re.search(hint, name)), None)


def needs_no_answer(names: Iterable[str]) -> bool:
    """Whether a row with these columns plainly has no answer. Any other column may be a blank or misnamed one."""
    fields = (FIELD_OF.get(name, name).partition(".")[0] for name in names)
    return all(field in _IF_UNGRADED or field in OTHER_NAMES["source"] for field in fields)


def missing_column(field: str, names: Sequence[str], rows: Sequence[Mapping[str, object]], remedy: str) -> Problem:
    """One problem for a field that no row has, in place of one for each row. `{{}}` in `remedy` is a column to try."""
    found: dict[str, object] = {}
    for name, value in {name: value for row in reversed(rows) for name, value in row.items()}.items():
        inner = mapping if isinstance(mapping := unpacked(value), dict) else {}
        found |= {f"{name}.{normal_name(key)}": each for key, each in inner.items()} or {name: value}
    if near := next((name for name in found if name not in KNOWN_NAMES and _nearest(name, names)), None):
        return Problem(field, f"no row has this field. If {{}} is meant, rename it to `{field}`.", near)
    free = [name for name in found if name not in KNOWN_NAMES and hinted_field(name) in (None, field)]
    free = [name for name in free if "incorrect" not in name]
    likely = next((name for name in free if str(found[name]).endswith("?") == (field == "question")), "NAME")
    headless = " If those are a row's values, the header is missing." if KNOWN_NAMES.isdisjoint(rows[0]) else ""
    advice = f"Name a column or key `{field}`{remedy.format(field=field)}.{headless}"
    return Problem(field, f"no row has this field; they have {{}}. {advice}", [*found], likely)


def _nearest(name: str, names: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    as_long = [other for other in names if abs(len(other) - len(name)) <= 1]
    return next(iter(get_close_matches(name, as_long, n=1, cutoff=0.8)), None)
