"""Cross-match questions whose figures are on no page, and have to be worked out from the counts that are."""

from pytest_cricket.tools.cricsheet.hard import arguments, conditions, joins, trends

HARD_TYPES = {"T3": joins.TYPES, "T4": trends.TYPES, "T5": conditions.TYPES, "T6": arguments.TYPES}
