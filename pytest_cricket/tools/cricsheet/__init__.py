"""Making banks, and the pages that answer them, from Cricsheet's scorecards."""
