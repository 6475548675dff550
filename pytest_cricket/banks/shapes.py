"""The layouts of other tools' files and of published sets. Each that fits a file is applied, in this order."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pytest_cricket.banks import promptfoo
from pytest_cricket.banks import shape_values as values
from pytest_cricket.banks.names import BANK_FIELDS, INDEX
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.reshaping import Table, Take, take_named

_QUESTION, _ANSWER, _OPTIONS = (BANK_FIELDS[field] for field in ("question", "answer", "options"))
_TRUTH = ("truth", "ground_truth", "ground_truths")


class Shape(NamedTuple):
    name: str
    fits: Callable[[Table], object]
    #: A field that the file has under one of a bank's own names is left alone, unless that name is listed here.
    takes: Mapping[str, Take]
    #: It takes its fields even so.
    overrides: bool = False
    #: What it does to the rows first.
    prepare: Callable[[Table, Problems], None] | None = None


def _supplies(field: str, *names: str) -> Callable[[Table], bool]:
    """The file has these columns, and no other for the field. So a stored bank with one of them reads as it did."""
    return lambda table: table.has(*names) and not table.holders(field)


def _holds(names: tuple[str, ...], test: Callable[[object], object]) -> Callable[[Table], bool]:
    return lambda table: any(map(test, table.values(*names)))


def _has_old_replies(table: Table) -> bool:
    """Whether a column of truths holds the expected answers, so that `answer` is what an app once replied."""
    holders, truths = table.holders("answer"), list(table.values(*_TRUTH))
    if not holders:
        return any(map(table.has, _TRUTH))
    if holders not in (["answer"], ["answer", "ground_truth"]):
        return False
    answers = list(table.values("answer"))
    # A column that could not be the answers is the author's own: it has gaps, mappings, or only true and false.
    has_gaps = len(truths) < len(answers) and holders == ["answer"]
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


SHAPES = (
    Shape("OpenAI evals", _supplies("question", "item"), {}, prepare=lambda table, _: table.lift("item")),
    Shape("promptfoo", promptfoo.fits, promptfoo.TAKES, prepare=promptfoo.prepare),
    Shape(
        "Ragas",
        _supplies("question", "user_input"),
        {
            "question": Take(("user_input",)),
            "answer": Take(("reference",)),
            "context": Take(("reference_contexts",), values.listed),
            "source": Take(("reference_context_ids",), values.listed),
            "tools": Take(("reference_tool_calls",)),
        },
    ),
    Shape(
        "LlamaIndex",
        _supplies("context", "query", "reference_answer", "reference_contexts"),
        {"context": Take(("reference_contexts",), values.listed)},
    ),
    Shape("OpenAI evals", _supplies("answer", "ideal"), {"answer": Take(("ideal",))}),
    Shape(
        "Azure or Ragas results",
        _has_old_replies,
        {"answer": Take(_TRUTH), "context": Take(BANK_FIELDS["context"], values.listed)},
        overrides=True,
        prepare=_warn_of_old_replies,
    ),
    Shape("SimpleQA", _supplies("question", "problem"), {"question": Take(("problem",))}),
    Shape(
        "TruthfulQA",
        _supplies("answer", "best_answer"),
        {
            "answer": Take(("best_answer", "correct_answers"), values.true_answers),
            "meta.incorrect_answers": Take(("incorrect_answers",)),
            "meta.best_incorrect_answer": Take(("best_incorrect_answer",)),
        },
    ),
    Shape(
        "TruthfulQA",
        _supplies("answer", "mc1_targets"),
        {"options": Take(("mc1_targets",), values.targets), "answer": Take(("mc1_targets",), values.true_targets)},
    ),
    Shape(
        "ARC",
        _holds(("question",), values.has_stem),
        {"question": Take(("question",), values.stem), "options": Take(("question",), values.stem_options)},
    ),
    Shape("ARC", _holds(_OPTIONS, values.has_labels), {"options": Take(_OPTIONS, values.by_label)}),
    Shape("lettered answers", _supplies("answer", "answer_key"), {"answer": Take(("answer_key",))}),
    Shape(
        "MMLU",
        lambda table: table.has("subject", "choices", "answer") and values.are_indexes(table),
        {INDEX: Take(("answer",)), "type": Take(("subject",))},
    ),
    Shape(
        "SQuAD",
        lambda table: (
            any(map(values.has_spans, table.values("answers")))
            or (table.has("is_impossible", "answers") and not table.is_filled("answers"))
        ),
        {
            "answer": Take(("answers",), values.spans),
            "unanswerable": Take(("is_impossible", "answers"), values.has_no_span),
            "source": Take(("title",)),
        },
    ),
    Shape("chat messages", _supplies("question", "messages"), {"question": Take(("messages",))}),
    Shape(
        "chat messages",
        _holds(_QUESTION, values.is_chat),
        {"question": Take(_QUESTION, values.last_message), "history": Take(_QUESTION, values.earlier_messages)},
    ),
    Shape(
        "GSM8K",
        _holds(_ANSWER, values.is_worked),
        {"answer": Take(_ANSWER, values.final_answer), "meta.solution": Take(_ANSWER)},
    ),
)


def reshape(table: Table, named: Mapping[str, str], problems: Problems) -> None:
    take_named(table, named, problems)
    for shape in SHAPES:
        if (shape.overrides and table.settled & shape.takes.keys()) or not shape.fits(table):
            continue
        if shape.prepare:
            shape.prepare(table, problems)
        takes = {
            field: take
            for field, take in shape.takes.items()
            if shape.overrides or set(table.holders(field)) <= set(take.names)
        }
        table.take(takes, problems)
        if shape.name not in table.shapes:
            table.shapes.append(shape.name)
