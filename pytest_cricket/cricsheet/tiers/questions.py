"""A competition's ledger to questions, family by family."""

from collections.abc import Collection, Iterator

from pytest_cricket.core.question import Question
from pytest_cricket.cricsheet.omissions import Omissions
from pytest_cricket.cricsheet.tiers import conditional, debate, entity, season
from pytest_cricket.cricsheet.tiers.ledger import Ledger
from pytest_cricket.cricsheet.tiers.pages import Pages

FAMILIES = {"T3": entity.FAMILIES, "T4": season.FAMILIES, "T5": conditional.FAMILIES, "T6": debate.FAMILIES}


def cross_match_questions(ledger: Ledger, types: Collection[str], omitted: Omissions) -> Iterator[Question]:
    pages = Pages(ledger)
    wanted = [(tier, name) for tier, families in FAMILIES.items() for name in families if name in types]
    for tier, name in wanted:
        for key, ask in FAMILIES[tier][name](ledger, pages):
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
                    facts=finding.facts,
                    meta={"sample_size": finding.sample_size},
                )
