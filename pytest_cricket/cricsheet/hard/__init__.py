"""Cross-match questions whose figures are on no page, and have to be worked out from the counts that are."""
