"""What each type of cross-match question produces."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pytest_cricket.core.records.question import Fact


@dataclass(frozen=True, slots=True)
class Page:
    source: str
    text: str


@dataclass(frozen=True, slots=True)
class Draft:
    """A question that still lacks its id and the competition's caveats."""

    question: str
    #: A sentence that holds every fact.
    answer: str
    facts: Sequence[Fact]
    #: Balls or matches. In a comparison, the smaller side's.
    sample_size: int
    pages: Sequence[Page]
    #: The keys of the players, teams and grounds that it is about.
    subjects: Sequence[str]
    #: Empty means all years.
    years: Sequence[int] = ()


#: Each possible question of a type: the end of its id, and a call that drafts it or raises LeftOut.
Candidates = Iterator[tuple[str, partial[Draft]]]


def each_year_and_all(years: Iterable[int]) -> list[int | None]:
    """Each of these years, then None for all together, unless that would only repeat a single year."""
    distinct = sorted(set(years))
    return [*distinct, None] if len(distinct) > 1 else [*distinct]


def years_of(year: int | None) -> tuple[int, ...]:
    return () if year is None else (year,)
