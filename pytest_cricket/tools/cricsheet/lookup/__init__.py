"""Cross-match questions whose figures are printed on their page."""

from pytest_cricket.tools.cricsheet.lookup import arguments, conditions, joins, trends

LOOKUP_TYPES = {"T3": joins.TYPES, "T4": trends.TYPES, "T5": conditions.TYPES, "T6": arguments.TYPES}
