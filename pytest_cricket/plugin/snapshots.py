"""Pinning outcomes with syrupy, and keeping it from taking another run's pins for unused ones."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pytest

from pytest_cricket.core.result import Outcome
from pytest_cricket.files import read_text
from pytest_cricket.plugin import naming
from pytest_cricket.plugin.items import entry_of

_PIN = re.compile(rf"^# name: (.*\])\n  '(?:{'|'.join(Outcome)})'$", re.MULTILINE)


def pin(outcome: Outcome, snapshot: Any) -> None:
    if snapshot != outcome.value:
        pinned = snapshot.executions[snapshot.num_executions - 1].recalled_data
        was = f"the snapshot has {pinned}" if pinned else "it has no snapshot"
        pytest.fail(f"The outcome is '{outcome}' and {was}. Accept it with --snapshot-update.", pytrace=False)


def left_over(config: pytest.Config, items: Sequence[pytest.Item]) -> dict[str, list[str]]:
    """Each file of pins beside these tests, with the pins of their models and trials whose question has gone."""
    names, tests = defaultdict(set), defaultdict(set)
    for item in items:
        if (entry := entry_of(item)) and (case := entry.case):
            names[item.path].add(item.name)
            ending = f"-{naming.subject_id(case.subject.name, case.mode, case.trial)}]"
            tests[item.path].add((item.name.partition("[")[0] + "[", ending))
    found: dict[str, list[str]] = {}
    for path in {item.path for item in items}:
        for file in (path.parent / getattr(config.option, "snapshot_dirname", "")).glob("*.ambr"):
            if str(file) not in found or file.stem == path.stem:
                pins = _PIN.findall(read_text(file))
                ours = tests[path] if file.stem == path.stem else ()
                gone = [pin for pin in pins if pin not in names[path] and any(_is_of(pin, *test) for test in ours)]
                found |= {str(file): gone} if pins else {}
    return found


@contextmanager
def keeping(config: pytest.Config, pins: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """syrupy would fail the run over other models' pins, or delete them, so it is kept from looking for unused ones."""
    before = getattr(config.option, "disable_unused_snapshots", False)
    config.option.disable_unused_snapshots = before or bool(pins)
    yield
    config.option.disable_unused_snapshots = before
    for file, names in pins.items():
        if names:
            from syrupy.extensions.amber import AmberSnapshotExtension

            AmberSnapshotExtension().delete_snapshots(snapshot_location=file, snapshot_names=set(names))


def _is_of(pin: str, opening: str, ending: str) -> bool:
    return pin.startswith(opening) and pin.endswith(ending)
