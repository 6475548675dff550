"""Cross-match questions whose figures are printed on their page."""

from pytest_cricket.tools.cricsheet.lookup import arguments, figures

LOOKUP_TYPES = {"T3": figures.T3, "T4": figures.T4, "T5": figures.T5, "T6": arguments.T6}
