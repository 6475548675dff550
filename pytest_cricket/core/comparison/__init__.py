"""Comparing a run with its baseline, question by question."""
