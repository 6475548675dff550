"""Runs as the weekly workflow makes them, for the tests of the leaderboard."""

from datetime import UTC, datetime, timedelta

from pytest_cricket.core.records.result import Call
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.tools.leaderboard.entries import entries_of
from pytest_cricket.tools.leaderboard.standings import standings
from tests.support import runs

#: The Monday of 2026-W51. Five weeks from here cross the year's 53rd.
FIRST_MONDAY = datetime(2026, 12, 14, 6, tzinfo=UTC)


def weekly_run(model, grounded, *, week=0, raw=None, live=True, cost=0.001, info=None, made=None, **fields):
    """One letter a question for each pass. Each week asks the next questions of a bank of 100."""
    shared = {
        "model": model,
        "start": week * len(grounded) % 100,
        "tier": lambda n: f"T{3 + n % 4}",
        "calls": (Call(role="model", live=live, cost=cost, version=fields.pop("version", "v1")),),
    }
    cases = runs.results(grounded, **shared) + runs.results(raw or "a" * len(grounded), context="raw", **shared)
    origin = {
        "date": (FIRST_MONDAY + timedelta(weeks=week)).isoformat(),
        "models": (ModelInfo(**{"name": model, "provider": "openai", "hash": "h1", **(info or {})}),),
    }
    return runs.run(cases, provenance=runs.provenance(**origin | (made or {})), **fields)


def tables_of(*weekly_runs):
    return standings(entry for run in weekly_runs for entry in entries_of(run))
