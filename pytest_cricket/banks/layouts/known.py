"""The layouts of other tools' files and of published sets. Each of LAYOUTS that fits a file is applied, in order."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pytest_cricket.banks.layouts import nested, promptfoo
from pytest_cricket.banks.layouts.table import FromColumns, Row, Table
from pytest_cricket.banks.names import ANSWER_INDEX, BANK_FIELDS, CHECKS, OTHER_NAMES
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.rows.extra_fields import read_turns
from pytest_cricket.banks.values import as_text, as_texts, unpacked

_FINAL = re.compile(r"\s####[ \t]*(-?\$?[0-9][0-9,./]*%?)\s*\Z")
_QUESTION, _ANSWER, _OPTIONS = (BANK_FIELDS[field] for field in ("question", "answer", "options"))
_TRUTH = ("truth", "ground_truth", "ground_truths")


def _parsed(value: Any, row: Row) -> Any:
    return unpacked(value)


def _is_chat(value: Any) -> bool:
    """Only a real list counts, since a question may be a string that looks like a list of messages."""
    return isinstance(value, list) and all(isinstance(each, dict) and "content" in each for each in value)


def _last_message(value: Any, row: Row) -> Any:
    if not _is_chat(value):
        return value
    if (last := read_turns("question", value)[-1])["role"] == "assistant":
        raise Problem("question", "its last message is the assistant's. End with the user's, and put that in `answer`.")
    return last["content"]


def _earlier_messages(value: Any, row: Row) -> Any:
    return list(read_turns("question", value)[:-1]) if _is_chat(value) else None


def _has_final_answer(value: Any) -> bool:
    return isinstance(value, str) and "####" in value and bool(_FINAL.search(value))


def _final_answer(value: Any, row: Row) -> Any:
    return found[1] if isinstance(value, str) and (found := _FINAL.search(value)) else value


def _true_answers(best: Any, row: Row) -> list[str]:
    others = unpacked(row.get("correct_answers") or [])
    texts = [
        as_text("answer", each) for each in [best, *(others if isinstance(others, list) else str(others).split(";"))]
    ]
    return list(dict.fromkeys(filter(None, texts)))


def _true_targets(value: Any, row: Row) -> list[str]:
    return [option for option, is_true in _truth_of_each(value).items() if is_true == 1]


def _truth_of_each(value: Any) -> dict[str, Any]:
    if not isinstance(value := unpacked(value), dict):
        raise Problem("options", "should be a mapping of each option to 1 or 0.")
    pairs = _zipped(value["choices"], value.get("labels")) if "choices" in value else value
    return {option: is_true for option, is_true in pairs.items() if option.strip()}


def _has_stem(value: Any) -> bool:
    return isinstance(value, dict) and "stem" in value


def _stem(value: Any, row: Row) -> Any:
    return value["stem"] if _has_stem(value) else value


def _stem_options(value: Any, row: Row) -> Any:
    return value.get("choices") if _has_stem(value) else None


def _has_labels(value: Any) -> bool:
    value = unpacked(value)
    items = value if isinstance(value, list) else [value]
    return bool(items) and all(isinstance(item, dict) and item.keys() >= {"text", "label"} for item in items)


def _by_label(value: Any, row: Row) -> Any:
    if not _has_labels(value := unpacked(value)):
        return value
    if isinstance(value, dict):
        return _zipped(value["label"], value["text"])
    return _zipped([item["label"] for item in value], [item["text"] for item in value])


def _zipped(keys: Any, items: Any) -> dict[str, Any]:
    if not (isinstance(keys, list) and isinstance(items, list) and len(keys) == len(items)):
        raise Problem("options", "should have as many labels as texts.")
    return {as_text("options", key): item for key, item in zip(keys, items, strict=True)}


def _are_indexes(table: Table) -> bool:
    """As in MMLU, every question has four options and an answer from 0 to 3."""
    four = all(isinstance(options := unpacked(cell), list) and len(options) == 4 for cell in table.values("choices"))
    return four and all(str(answer).removesuffix(".0") in ("0", "1", "2", "3") for answer in table.values("answer"))


def _has_spans(value: Any) -> bool:
    value = unpacked(value)
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and "text" in first


def _spans(value: Any, row: Row) -> Any:
    if not _has_spans(value := unpacked(value)):
        return value
    texts = value["text"] if isinstance(value, dict) else [each.get("text") for each in value if isinstance(each, dict)]
    return list(dict.fromkeys(as_texts("answer", texts if isinstance(texts, list) else [texts])))


def _has_no_span(value: Any, row: Row) -> bool | None:
    return _spans(row.get("answers"), row) == [] or None


class Layout(NamedTuple):
    name: str
    fits: Callable[[Table], object]
    #: Where each field comes from. A field that the file already has in some other column is left alone.
    moves: Mapping[str, FromColumns]
    #: The moves apply even to fields that the file already has.
    overrides: bool = False
    #: Runs before the moves.
    prepare: Callable[[Table, Problems], None] | None = None


def _has_instead_of(field: str, *names: str) -> Callable[[Table], bool]:
    """A test that the file has these columns and lacks the field, so that a bank's own columns always win."""
    return lambda table: table.has(*names) and not table.columns_for(field)


def _any_cell(names: tuple[str, ...], test: Callable[[object], object]) -> Callable[[Table], bool]:
    return lambda table: any(map(test, table.values(*names)))


def _lacks_answer(table: Table) -> bool:
    """Whether nothing in the file can be graded yet. Beside a check, a column of another name is the author's note."""
    return not any(map(table.columns_for, ("answer", ANSWER_INDEX, "unanswerable", *CHECKS)))


def _has_old_replies(table: Table) -> bool:
    """Whether a column of truths holds the expected answers, so that `answer` is what an app once replied."""
    columns, truths = table.columns_for("answer"), list(table.values(*_TRUTH))
    if not columns:
        return any(map(table.has, _TRUTH))
    if columns not in (["answer"], ["answer", "ground_truth"]):
        return False
    answers = list(table.values("answer"))
    # A column that could not be the answers is the author's own: it has gaps, mappings, or only true and false.
    has_gaps = len(truths) < len(answers) and columns == ["answer"]
    items = [item for truth in truths for item in (truth if isinstance(truth, list) else [truth])]
    is_flag = all(str(truth).lower() in ("true", "false") for truth in truths)
    return answers != truths and not (has_gaps or is_flag or any(isinstance(item, dict) for item in items))


def _warn_of_old_replies(table: Table, problems: Problems) -> None:
    truth = table.matching(_TRUTH)[0]
    if table.is_filled("answer"):
        advice = f"To settle it, pass --cricket-column=answer={truth} or --cricket-column=answer=answer."
        problems.warn(
            Problem("answer", f"is read from `{truth}`; the column `answer` is taken for old replies. {advice}")
        )


LAYOUTS = (
    Layout("OpenAI evals", _has_instead_of("question", "item"), {}, prepare=lambda table, _: table.flatten("item")),
    Layout("promptfoo", promptfoo.fits, promptfoo.MOVES, prepare=promptfoo.prepare),
    Layout(
        "MLflow",
        lambda table: _lacks_answer(table) and table.has("inputs", "expectations"),
        {
            "answer": FromColumns(OTHER_NAMES["answer"]),
            "must_satisfy": FromColumns(("expected_facts", "guidelines"), nested.criteria),
            "source": FromColumns(("expected_retrieved_context",), nested.each_one("doc_uri")),
        },
        prepare=lambda table, _: table.flatten("expectations"),
    ),
    Layout(
        "LangSmith",
        lambda table: (
            _lacks_answer(table)
            and table.has("inputs")
            and "MLflow" not in table.layouts
            and any(map(nested.answer, table.values("outputs")))
        ),
        {},
        prepare=nested.spread_outputs,
    ),
    Layout("pydantic-evals", _has_instead_of("question", "name", "inputs"), {"id": FromColumns(("name",))}),
    Layout(
        "a question in `inputs`",
        lambda table: not table.columns_for("question") and any(map(nested.question, table.values("inputs"))),
        nested.INPUTS,
    ),
    Layout(
        "Giskard",
        _has_instead_of("history", "reference_answer", "reference_context", "conversation_history"),
        {"history": FromColumns(("conversation_history",), _parsed), "context": FromColumns(("reference_context",))},
    ),
    Layout(
        "Ragas 0.1",
        lambda table: table.has("contexts") and any(isinstance(unpacked(v), list) for v in table.values("metadata")),
        {
            "context": FromColumns(("contexts",), _parsed),
            "source": FromColumns(("metadata",), nested.each_one("source")),
        },
    ),
    Layout(
        "Ragas",
        _has_instead_of("question", "user_input"),
        {
            "question": FromColumns(("user_input",)),
            "answer": FromColumns(("reference",)),
            "context": FromColumns(("reference_contexts",), _parsed),
            "source": FromColumns(("reference_context_ids",), _parsed),
            "tools": FromColumns(("reference_tool_calls",)),
        },
    ),
    Layout(
        "LlamaIndex",
        _has_instead_of("context", "query", "reference_answer", "reference_contexts"),
        {"context": FromColumns(("reference_contexts",), _parsed)},
    ),
    Layout("OpenAI evals", _has_instead_of("answer", "ideal"), {"answer": FromColumns(("ideal",))}),
    Layout(
        "Azure or Ragas results",
        _has_old_replies,
        {"answer": FromColumns(_TRUTH), "context": FromColumns(BANK_FIELDS["context"], _parsed)},
        overrides=True,
        prepare=_warn_of_old_replies,
    ),
    Layout("SimpleQA", _has_instead_of("question", "problem"), {"question": FromColumns(("problem",))}),
    Layout(
        "TruthfulQA",
        _has_instead_of("answer", "best_answer"),
        {
            "answer": FromColumns(("best_answer", "correct_answers"), _true_answers),
            "meta.incorrect_answers": FromColumns(("incorrect_answers",)),
            "meta.best_incorrect_answer": FromColumns(("best_incorrect_answer",)),
        },
    ),
    Layout(
        "TruthfulQA",
        _has_instead_of("answer", "mc1_targets"),
        {
            "options": FromColumns(("mc1_targets",), lambda value, _: list(_truth_of_each(value))),
            "answer": FromColumns(("mc1_targets",), _true_targets),
        },
    ),
    Layout(
        "ARC",
        _any_cell(("question",), _has_stem),
        {"question": FromColumns(("question",), _stem), "options": FromColumns(("question",), _stem_options)},
    ),
    Layout("ARC", _any_cell(_OPTIONS, _has_labels), {"options": FromColumns(_OPTIONS, _by_label)}),
    Layout("lettered answers", _has_instead_of("answer", "answer_key"), {"answer": FromColumns(("answer_key",))}),
    Layout(
        "MMLU",
        lambda table: table.has("subject", "choices", "answer") and _are_indexes(table),
        {ANSWER_INDEX: FromColumns(("answer",)), "type": FromColumns(("subject",))},
    ),
    Layout(
        "SQuAD",
        lambda table: (
            any(map(_has_spans, table.values("answers")))
            or (table.has("is_impossible", "answers") and not table.is_filled("answers"))
        ),
        {
            "answer": FromColumns(("answers",), _spans),
            "unanswerable": FromColumns(("is_impossible", "answers"), _has_no_span),
            "source": FromColumns(("title",)),
        },
    ),
    Layout("chat messages", _has_instead_of("question", "messages"), {"question": FromColumns(("messages",))}),
    Layout(
        "other names for columns",
        lambda table: not table.columns_for("question") and table.matching(OTHER_NAMES["question"]),
        {"question": FromColumns(OTHER_NAMES["question"], nested.question)},
    ),
    Layout(
        "other names for columns",
        lambda table: _lacks_answer(table) and table.matching(OTHER_NAMES["answer"]),
        {"answer": FromColumns(OTHER_NAMES["answer"])},
    ),
    Layout(
        "chat messages",
        _any_cell(_QUESTION, _is_chat),
        {
            "question": FromColumns(_QUESTION, _last_message),
            "history": FromColumns(_QUESTION, _earlier_messages),
        },
    ),
    Layout(
        "GSM8K",
        _any_cell(_ANSWER, _has_final_answer),
        {"answer": FromColumns(_ANSWER, _final_answer), "meta.solution": FromColumns(_ANSWER)},
    ),
)


def apply_layouts(table: Table, problems: Problems) -> None:
    for layout in LAYOUTS:
        if (layout.overrides and table.named_by_user & layout.moves.keys()) or not layout.fits(table):
            continue
        if layout.prepare:
            layout.prepare(table, problems)
        moves = {
            field: source
            for field, source in layout.moves.items()
            if layout.overrides or set(table.columns_for(field)) <= set(source.names)
        }
        table.move(moves, problems)
        if layout.name not in table.layouts:
            table.layouts.append(layout.name)
