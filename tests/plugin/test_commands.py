"""The commands that reports offer."""

import ntpath
import os
from pathlib import PureWindowsPath

from pytest_cricket.plugin.commands import _relative


def test_a_bank_on_another_windows_drive_keeps_its_whole_path(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os.path, "relpath", ntpath.relpath)
        path = _relative(PureWindowsPath("D:/banks/a.csv"), PureWindowsPath("C:/project"))
    assert path == "D:/banks/a.csv"
