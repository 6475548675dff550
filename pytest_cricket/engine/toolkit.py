"""The judge of a command."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pytest_cricket.engine.resources import open_resources
from pytest_cricket.judges.base import BuiltInJudge


@contextmanager
def open_judge(options: Mapping[str, object]) -> Iterator[BuiltInJudge]:
    with open_resources(options) as resources:
        yield resources.judge
