"""Making every cross-match question of the wanted types from a competition's records."""

from collections.abc import Collection, Iterator, Mapping

from pytest_cricket.banks.corpus import join_pages
from pytest_cricket.core.records.question import Question
from pytest_cricket.tools.cricsheet.candidates import Candidates
from pytest_cricket.tools.cricsheet.hard import HARD_TYPES
from pytest_cricket.tools.cricsheet.hard.pages import CountPages
from pytest_cricket.tools.cricsheet.lookup import LOOKUP_TYPES
from pytest_cricket.tools.cricsheet.lookup.pages import Pages
from pytest_cricket.tools.cricsheet.omissions import Omissions
from pytest_cricket.tools.cricsheet.records import Records

_WORKED = "A correct reply gives every rate or percentage that is asked for. A win rate needs its wins and its matches."
_ARGUED = "A correct reply reaches the expected conclusion, names the metric and gives both figures."


def cross_match_questions(records: Records, types: Collection[str], omitted: Omissions) -> Iterator[Question]:
    pages, count_pages = Pages(records), CountPages(records)
    for tier, lookup_types in LOOKUP_TYPES.items():
        for name in filter(types.__contains__, lookup_types):
            yield from _questions(records, tier, name, lookup_types[name](records, pages), omitted, {})
    for tier, hard_types in HARD_TYPES.items():
        meta = {"judge_criteria": _ARGUED if tier == "T6" else _WORKED}
        for name in filter(types.__contains__, hard_types):
            yield from _questions(records, tier, name, hard_types[name](records, count_pages), omitted, meta)


def _questions(
    records: Records, tier: str, name: str, candidates: Candidates, omitted: Omissions, meta: Mapping[str, str]
) -> Iterator[Question]:
    """The candidates of one type that are fair to ask. The others are noted in `omitted`."""
    for key, make_draft in candidates:
        question_id = f"{records.key}-{name}-{key}"
        with omitted.noting(question_id):
            draft = make_draft()
            source, *other_sources = pages = {page.source: page.text for page in draft.pages}
            yield Question(
                id=question_id,
                question=" ".join([draft.question, *records.caveats(draft.subjects, draft.years)]),
                answer=draft.answer,
                type=name,
                tier=tier,
                context=join_pages(pages) if other_sources else pages[source],
                source=source,
                other_sources=tuple(other_sources),
                facts=tuple(draft.facts),
                meta={"sample_size": draft.sample_size, **meta},
            )
