"""What a question asks of a model judge beyond its expected answer."""

from collections.abc import Iterable
from dataclasses import replace

from pytest_cricket.core.records.accepted import ACCEPTED_FILE, Entry
from pytest_cricket.core.records.question import Question

#: Part of cassettes' keys, so it never changes.
ARGUED = """\
This question asks for a supported judgement. A correct reply reaches the expected conclusion and gives the metric, \
the time window and the figures that are its evidence. A name or a conclusion alone is wrong."""
#: Banks written before a question could carry its criteria named them by this tier.
_IMPLIED_BY_TIER: dict[str | None, str] = {"T6": ARGUED}


def criteria_of(question: Question) -> str:
    own = question.meta.get("judge_criteria")
    return own.strip() if isinstance(own, str) else _IMPLIED_BY_TIER.get(question.tier, "")


def with_examples(question: Question, entries: Iterable[Entry]) -> Question:
    """The question with its accepted replies, sorted so that reordering the file orphans no recording."""
    examples = sorted({(entry.reply, entry.kind == "right") for entry in entries if entry.reply})
    return replace(question, meta={**question.meta, ACCEPTED_FILE: examples}) if examples else question


def examples_of(question: Question) -> list[tuple[str, bool]]:
    """Each accepted reply, and whether it is right."""
    return list(question.meta.get(ACCEPTED_FILE, ()))
