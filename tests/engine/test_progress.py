"""The advice that follows a run which waited for one reply at a time."""

from types import SimpleNamespace

import pytest

from pytest_cricket.core.records.result import Call
from pytest_cricket.engine import progress
from tests.support.project import sums
from tests.support.runs import results


def advice(monkeypatch, *, wall, cpu=1, seconds=2, live=True):
    cases = results("c" * 40, seconds=seconds, calls=(Call(role="app", live=live),))
    board = SimpleNamespace(plan=SimpleNamespace(how_to_overlap="Do this"), results=dict(enumerate(cases)))
    clock = SimpleNamespace(monotonic=iter([0, wall]).__next__, process_time=iter([0, cpu]).__next__)
    monkeypatch.setattr(progress, "time", clock)
    return "".join(progress.Progress(board).advice())


def test_it_says_what_overlapping_would_save(monkeypatch):
    assert advice(monkeypatch, wall=82).endswith("Do this to save up to 70 s.")


@pytest.mark.parametrize(
    "run",
    [{"wall": 21}, {"wall": 82, "cpu": 80}, {"wall": 82, "live": False}, {"wall": 5, "seconds": 0.1}, {"wall": 400}],
    ids=["overlapped", "computing", "replayed", "quick", "waiting for something else"],
)
def test_it_is_silent_where_overlapping_would_not_help(monkeypatch, run):
    assert advice(monkeypatch, **run) == ""


@pytest.mark.parametrize(
    ("scope", "words", "said"),
    [("session", (), "concurrency = 8"), ("function", (), "-n 8"), ("session", ("--cricket-concurrency=1",), "None")],
)
def test_it_names_the_remedy_that_would_work(project, monkeypatch, scope, words, said):
    project.bank(sums(1))
    project.conftest(f"import pytest\n@pytest.fixture(scope={scope!r})\ndef cricket_model():\n    return lambda _: '0'")
    monkeypatch.setattr(progress.Progress, "advice", lambda self: [f"Advice: {self._board.plan.how_to_overlap}"])
    assert said in project.run("--cricket-judge=rules", "--cricket", *words).text.partition("Advice:")[2]
