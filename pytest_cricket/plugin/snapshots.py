"""Pinning outcomes with syrupy, and keeping it from taking another run's pins for unused ones."""

import re
from collections.abc import Sequence
from typing import Any

import pytest

from pytest_cricket.core.result import Outcome
from pytest_cricket.files import read_text
from pytest_cricket.plugin import naming
from pytest_cricket.plugin.items import entry_of
from pytest_cricket.settings.schema import Settings

_PIN = re.compile(rf"^# name: .*\[(.*)\]\n  '(?:{'|'.join(Outcome)})'$", re.MULTILINE)


def pin(outcome: Outcome, snapshot: Any) -> None:
    if snapshot != outcome.value:
        pinned = snapshot.executions[snapshot.num_executions - 1].recalled_data
        was = f"the snapshot has {pinned}" if pinned else "it has no snapshot"
        pytest.fail(f"The outcome is '{outcome}' and {was}. Accept it with --snapshot-update.", pytrace=False)


def keeps_pins(config: pytest.Config, settings: Settings, items: Sequence[pytest.Item], *, whole: bool) -> bool:
    """Whether syrupy must not look for unused snapshots, since it would fail the run over pins, or delete them.

    A pin is left over only when a whole run updates the pins, and every pin there is of that run's models and trials.
    """
    folders = {path.parent / getattr(config.option, "snapshot_dirname", "") for path in {item.path for item in items}}
    pins = [name for folder in folders for path in folder.glob("*.ambr") for name in _PIN.findall(read_text(path))]
    if not (settings.snapshot and config.getoption("update_snapshots", False) and whole and not settings.sample):
        return bool(pins)
    cases = (entry.case for item in items if (entry := entry_of(item)) and entry.case)
    endings = tuple({naming.subject_id(case.subject.name, case.mode, case.trial) for case in cases})
    return not all(name.endswith(endings) for name in pins)
