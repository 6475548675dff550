"""What a family of cross-match questions produces."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from pytest_cricket.core.question import Fact
from pytest_cricket.cricsheet.tiers.ledger import Ledger
from pytest_cricket.cricsheet.tiers.pages import Page, Pages


@dataclass(frozen=True, slots=True)
class Finding:
    question: str
    #: A sentence that holds every fact.
    answer: str
    facts: tuple[Fact, ...]
    #: Balls or matches. In a comparison, the smaller side's.
    sample_size: int
    page: Page
    #: The ledger's keys of whoever and wherever it is about, and the years; none means all.
    subjects: tuple[str, ...]
    years: tuple[int, ...] = ()
    #: The further pages that `page.text` holds, where the question joins several.
    other_sources: tuple[str, ...] = ()


#: A family lists its candidates: the end of an id, and a call that makes the Finding or raises Withheld.
Candidates = Iterator[tuple[str, partial[Finding]]]
Family = Callable[[Ledger, Pages], Candidates]


def windows(years: Iterable[int]) -> list[int | None]:
    """Each of these years, then all together, as None, unless that would only repeat the one."""
    distinct = sorted(set(years))
    return [*distinct, None] if len(distinct) > 1 else [*distinct]


def years_of(year: int | None) -> tuple[int, ...]:
    return () if year is None else (year,)
