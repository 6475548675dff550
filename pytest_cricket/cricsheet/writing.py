"""Writing questions as a bank file, and their pages as a corpus."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pytest_cricket.banks.corpus import split_pages, write_corpus
from pytest_cricket.core.question import Fact, Question
from pytest_cricket.files import write_atomically

CREDIT = (
    "Derived from ball-by-ball data published by Cricsheet (https://cricsheet.org). "
    "See its site for the terms, and keep this credit."
)
_FACT_FIELDS = [field.name for field in fields(Fact)]


def write_bank(questions: Iterable[Question], path: Path) -> None:
    write_atomically(path, (json.dumps(_row(question)) + "\n" for question in questions))


def _row(question: Question) -> dict[str, Any]:
    return _filled(
        {
            "id": question.id,
            "type": question.type,
            "tier": question.tier,
            "question": question.question,
            "options": question.options,
            "answer": question.answer,
            "facts": tuple(_filled({name: getattr(fact, name) for name in _FACT_FIELDS}) for fact in question.facts),
            "source": question.sources if question.other_sources else question.source,
            "meta": question.meta,
            "context": question.context,
        }
    )


def _filled(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value not in (None, ())}


def write_pages(questions: Iterable[Question], folder: Path) -> set[Path]:
    """Returns the paths of the pages."""
    pages: dict[str, str] = {}
    for question in questions:
        if question.source and question.context:
            pages |= split_pages(question.context) if question.other_sources else {question.source: question.context}
    return write_corpus(folder, pages, title="Cricket scorecards and records", summary=CREDIT)
