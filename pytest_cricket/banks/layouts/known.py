"""The layouts of other tools' files and of published sets. Each that fits a file is applied, in this order."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pytest_cricket.banks.layouts import cells, promptfoo
from pytest_cricket.banks.layouts.table import FromColumns, Table, move_named_columns
from pytest_cricket.banks.names import ANSWER_INDEX, BANK_FIELDS
from pytest_cricket.banks.problems import Problem, Problems

_QUESTION, _ANSWER, _OPTIONS = (BANK_FIELDS[field] for field in ("question", "answer", "options"))
_TRUTH = ("truth", "ground_truth", "ground_truths")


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
        "Ragas",
        _has_instead_of("question", "user_input"),
        {
            "question": FromColumns(("user_input",)),
            "answer": FromColumns(("reference",)),
            "context": FromColumns(("reference_contexts",), cells.parsed),
            "source": FromColumns(("reference_context_ids",), cells.parsed),
            "tools": FromColumns(("reference_tool_calls",)),
        },
    ),
    Layout(
        "LlamaIndex",
        _has_instead_of("context", "query", "reference_answer", "reference_contexts"),
        {"context": FromColumns(("reference_contexts",), cells.parsed)},
    ),
    Layout("OpenAI evals", _has_instead_of("answer", "ideal"), {"answer": FromColumns(("ideal",))}),
    Layout(
        "Azure or Ragas results",
        _has_old_replies,
        {"answer": FromColumns(_TRUTH), "context": FromColumns(BANK_FIELDS["context"], cells.parsed)},
        overrides=True,
        prepare=_warn_of_old_replies,
    ),
    Layout("SimpleQA", _has_instead_of("question", "problem"), {"question": FromColumns(("problem",))}),
    Layout(
        "TruthfulQA",
        _has_instead_of("answer", "best_answer"),
        {
            "answer": FromColumns(("best_answer", "correct_answers"), cells.true_answers),
            "meta.incorrect_answers": FromColumns(("incorrect_answers",)),
            "meta.best_incorrect_answer": FromColumns(("best_incorrect_answer",)),
        },
    ),
    Layout(
        "TruthfulQA",
        _has_instead_of("answer", "mc1_targets"),
        {
            "options": FromColumns(("mc1_targets",), cells.targets),
            "answer": FromColumns(("mc1_targets",), cells.true_targets),
        },
    ),
    Layout(
        "ARC",
        _any_cell(("question",), cells.has_stem),
        {"question": FromColumns(("question",), cells.stem), "options": FromColumns(("question",), cells.stem_options)},
    ),
    Layout("ARC", _any_cell(_OPTIONS, cells.has_labels), {"options": FromColumns(_OPTIONS, cells.by_label)}),
    Layout("lettered answers", _has_instead_of("answer", "answer_key"), {"answer": FromColumns(("answer_key",))}),
    Layout(
        "MMLU",
        lambda table: table.has("subject", "choices", "answer") and cells.are_indexes(table),
        {ANSWER_INDEX: FromColumns(("answer",)), "type": FromColumns(("subject",))},
    ),
    Layout(
        "SQuAD",
        lambda table: (
            any(map(cells.has_spans, table.values("answers")))
            or (table.has("is_impossible", "answers") and not table.is_filled("answers"))
        ),
        {
            "answer": FromColumns(("answers",), cells.spans),
            "unanswerable": FromColumns(("is_impossible", "answers"), cells.has_no_span),
            "source": FromColumns(("title",)),
        },
    ),
    Layout("chat messages", _has_instead_of("question", "messages"), {"question": FromColumns(("messages",))}),
    Layout(
        "chat messages",
        _any_cell(_QUESTION, cells.is_chat),
        {
            "question": FromColumns(_QUESTION, cells.last_message),
            "history": FromColumns(_QUESTION, cells.earlier_messages),
        },
    ),
    Layout(
        "GSM8K",
        _any_cell(_ANSWER, cells.has_final_answer),
        {"answer": FromColumns(_ANSWER, cells.final_answer), "meta.solution": FromColumns(_ANSWER)},
    ),
)


def apply_layouts(table: Table, named: Mapping[str, str], problems: Problems) -> None:
    move_named_columns(table, named, problems)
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
