"""Pinning outcomes as syrupy snapshots, without syrupy treating another model's snapshots as unused."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pytest

from pytest_cricket.core.records.result import Outcome
from pytest_cricket.files import read_text
from pytest_cricket.plugin.items import param_of, subject_id

_PIN = re.compile(rf"^# name: (.*\])\n  '(?:{'|'.join(Outcome)})'$", re.MULTILINE)


def pin(outcome: Outcome, snapshot: Any) -> None:
    if snapshot != outcome.value:
        pinned = snapshot.executions[snapshot.num_executions - 1].recalled_data
        was = f"the snapshot has {pinned}" if pinned else "it has no snapshot"
        pytest.fail(f"The outcome is '{outcome}' and {was}. Accept it with --snapshot-update.", pytrace=False)


def orphaned(config: pytest.Config, items: Sequence[pytest.Item]) -> dict[str, list[str]]:
    """Each snapshot file beside these tests, with the snapshots of this run's models whose question was removed."""
    names, tests = defaultdict(set), defaultdict(set)
    for item in items:
        if (param := param_of(item)) and (case := param.case):
            names[item.path].add(item.name)
            suffix = f"-{subject_id(case.subject.name, case.mode, case.trial)}]"
            tests[item.path].add((item.name.partition("[")[0] + "[", suffix))
    found: dict[str, list[str]] = {}
    for path in {item.path for item in items}:
        for file in (path.parent / getattr(config.option, "snapshot_dirname", "")).glob("*.ambr"):
            if str(file) not in found or file.stem == path.stem:
                pins = _PIN.findall(read_text(file))
                ours = tests[path] if file.stem == path.stem else ()
                unused = (pin for pin in pins if pin not in names[path])
                gone = [pin for pin in unused if any(pin.startswith(test) and pin.endswith(end) for test, end in ours)]
                found |= {str(file): gone} if pins else {}
    return found


@contextmanager
def without_unused_check(config: pytest.Config, pins: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """syrupy would fail the run over other models' pins, or delete them, so it is kept from looking for unused ones."""
    before = getattr(config.option, "disable_unused_snapshots", False)
    config.option.disable_unused_snapshots = before or bool(pins)
    yield
    config.option.disable_unused_snapshots = before
    for file, names in pins.items():
        if names:
            from syrupy.extensions.amber import AmberSnapshotExtension

            AmberSnapshotExtension().delete_snapshots(snapshot_location=file, snapshot_names=set(names))
