"""A competition's ledger to questions, family by family."""

from collections.abc import Collection, Iterator, Mapping

from pytest_cricket.core.question import Question
from pytest_cricket.cricsheet.omissions import Omissions
from pytest_cricket.cricsheet.tiers import conditional, debate, entity, season
from pytest_cricket.cricsheet.tiers.finding import Candidates
from pytest_cricket.cricsheet.tiers.ledger import Ledger
from pytest_cricket.cricsheet.tiers.pages import Pages

FAMILIES = {"T3": entity.FAMILIES, "T4": season.FAMILIES, "T5": conditional.FAMILIES, "T6": debate.FAMILIES}


def cross_match_questions(ledger: Ledger, types: Collection[str], omitted: Omissions) -> Iterator[Question]:
    pages = Pages(ledger)
    wanted = [(tier, name) for tier, families in FAMILIES.items() for name in families if name in types]
    for tier, name in wanted:
        yield from pose(ledger, tier, name, FAMILIES[tier][name](ledger, pages), omitted, {})


def pose(
    ledger: Ledger, tier: str, name: str, candidates: Candidates, omitted: Omissions, meta: Mapping[str, str]
) -> Iterator[Question]:
    """The questions of one family that are fair to ask."""
    for key, ask in candidates:
        question_id = f"{ledger.key}-{name}-{key}"
        with omitted.noting(question_id):
            finding = ask()
            yield Question(
                id=question_id,
                question=" ".join([finding.question, *ledger.caveats(finding.subjects, finding.years)]),
                answer=finding.answer,
                type=name,
                tier=tier,
                context=finding.page.text,
                source=finding.page.source,
                other_sources=finding.other_sources,
                facts=finding.facts,
                meta={"sample_size": finding.sample_size, **meta},
            )
