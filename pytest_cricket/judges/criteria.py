"""What a question asks of a model judge beyond its expected answer."""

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
