"""A verdict together with its basis, which says which judges it binds."""

from enum import IntEnum
from typing import NamedTuple

from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.text import one_line


class Basis(IntEnum):
    #: It rests on shared words. `rules` marks it as unsure, and `local` asks its model.
    GUESS = 0
    #: A name or a short fact is missing. `rules` is sure, but a model may know it by another name.
    MISSING = 1
    #: Code has read the answer out of the reply. It binds `rules` and `local`.
    READ = 2
    #: It took no more than comparing two literals. It binds a model judge too.
    EXACT = 3


class Finding(NamedTuple):
    outcome: Outcome
    reason: str
    basis: Basis = Basis.READ
    partial: bool = False

    @property
    def correct(self) -> bool:
        return self.outcome is Outcome.CORRECT

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.outcome, self.reason, self.partial, unsure=self.basis is Basis.GUESS)


def right(expected: str, read: str, basis: Basis = Basis.READ, *, partial: bool = False) -> Finding:
    """`read` completes the sentence that begins `The reply`."""
    return Finding(Outcome.CORRECT, f"Expected {quote(expected.rstrip('.'))}. The reply {read}.", basis, partial)


def wrong(expected: str, read: str, basis: Basis = Basis.READ) -> Finding:
    return right(expected, read, basis)._replace(outcome=Outcome.WRONG)


def quote(*texts: object) -> str:
    """Up to five different texts, each in quotation marks."""
    quoted = [f'"{one_line(text, 100)}"' for text in dict.fromkeys(map(str, texts))]
    return ", ".join(quoted[:5]) + (" and more" if len(quoted) > 5 else "")
