"""The last step: each record becomes a checked question."""
