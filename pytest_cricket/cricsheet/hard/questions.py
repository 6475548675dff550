"""A competition's ledger to hard questions, family by family."""

from collections.abc import Collection, Iterator

from pytest_cricket.core.question import Question
from pytest_cricket.cricsheet.hard import arguments, conditions, joins, trends
from pytest_cricket.cricsheet.hard.records import Records
from pytest_cricket.cricsheet.hard.sheets import Sheets
from pytest_cricket.cricsheet.omissions import Omissions
from pytest_cricket.cricsheet.tiers.ledger import Ledger
from pytest_cricket.cricsheet.tiers.questions import pose

HARD_FAMILIES = {"T3": joins.FAMILIES, "T4": trends.FAMILIES, "T5": conditions.FAMILIES, "T6": arguments.FAMILIES}
_WORKED = "A correct reply gives every rate or percentage that is asked for. A win rate needs its wins and its matches."
_ARGUED = "A correct reply reaches the expected conclusion, names the metric and gives both figures."


def hard_questions(ledger: Ledger, types: Collection[str], omitted: Omissions) -> Iterator[Question]:
    wanted = [(tier, name) for tier, families in HARD_FAMILIES.items() for name in families if name in types]
    if wanted:
        records = Records(ledger)
        sheets = Sheets(records)
        for tier, name in wanted:
            meta = {"judge_criteria": _ARGUED if tier == "T6" else _WORKED}
            yield from pose(ledger, tier, name, HARD_FAMILIES[tier][name](records, sheets), omitted, meta)
