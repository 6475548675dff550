"""Cross-match questions whose figures are on no page, and have to be worked out from the counts that are."""

from pytest_cricket.tools.cricsheet.hard import arguments, figures

HARD_TYPES = {"T3": figures.T3, "T4": figures.T4, "T5": figures.T5, "T6": arguments.T6}
