"""Runs become entries, entries are kept in a history, and the history is ranked and drawn."""
