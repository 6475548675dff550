"""The entries of cricket-accepted.yaml, and which questions and replies each one holds for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from pytest_cricket.core.records.redaction import BankId, Safe, alias
from pytest_cricket.core.records.result import Outcome, Planned

ACCEPTED_FILE = "cricket-accepted.yaml"
AcceptedAs = Literal["right", "wrong", "intended"]
IntendedChange = Literal["break", "removal", "edit"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One entry of the file. `right` and `wrong` have a reply, and `intended` has a change and a key."""

    id: BankId[str]
    kind: Safe[AcceptedAs]
    #: An `edit` is a change to the question's answer, checks or sources.
    change: Safe[IntendedChange | None] = None
    note: str | None = None
    question: str | None = None
    expected: str | None = None
    reply: str | None = None
    bank: Safe[str]
    #: The question's `grading_hash`, so that the entry lapses when its answer or checks are edited.
    hash: Safe[str]
    #: Tells this entry from an earlier one for the same question. It is spent if the baseline has an entry with it.
    key: Safe[str | None] = None
    spent: bool = False

    @property
    def verdict(self) -> dict[str, Any]:
        """The fields of a result whose reply this entry overrules. With no `partial`, no later judge regrades it."""
        outcome = Outcome.CORRECT if self.kind == "right" else Outcome.WRONG
        reason = f"Accepted as {self.kind} in {ACCEPTED_FILE}."
        return {"outcome": outcome, "reason": reason, "partial": None, "unsure": False, "overruled": True}


class Entries:
    """Finds the entries for a case."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_id = defaultdict[str, list[Entry]](list)
        for entry in entries:
            for name in (entry.id, alias(entry.id)):  # Either the entry or the case may come from a redacted run.
                self._by_id[name].append(entry)

    def __bool__(self) -> bool:
        return bool(self._by_id)

    def naming(self, case: Planned) -> list[Entry]:
        """The entries for this question, whatever its answer was then. Its bank may have been renamed."""
        found = self._by_id.get(case.id) or self._by_id.get(alias(case.id), [])
        return [each for each in found if each.bank == case.bank or (case.question and each.question == case.question)]

    def holding(self, case: Planned) -> list[Entry]:
        """The entries for this question with the answer that it has in this case. Older reports have no hash."""
        return [
            each
            for each in self.naming(case)
            if each.hash == hash_of(case) or (not case.grading_hash and each.expected == expected_of(case))
        ]


def hash_of(case: Planned) -> str:
    return case.grading_hash or case.fingerprint


def expected_of(case: Planned) -> str:
    return " | ".join(case.expected)
