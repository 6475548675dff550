"""`pytest-cricket demo`: make a small retrieval app, and show a run that passes and a change that breaks it."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from pytest_cricket.cli.common import show
from pytest_cricket.cli.init import SHIPPED
from pytest_cricket.core.errors import RunStopped, UsageError
from pytest_cricket.files import read_text, write_atomically

_BEFORE, _AFTER = "TOP_K = 2", "TOP_K = 1"
_BASELINE = "--cricket-repeats=5 --cricket-json=main.json"
_GATE = "--cricket-baseline=main.json --cricket-max-broken=0 --cricket-json=run.json --cricket-html=report.html"
_ENDING = """
The change broke an answer, so the run failed. Open {page} in a browser for the report.
Beside it are the app (app.py), its documents (pages/), its questions (banks/) and the replies (cassettes/).
For your own app, run this in its project: pytest-cricket init --app URL_OR_MODULE:FUNCTION"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default="cricket-demo", help="default: %(default)s")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if folder.is_file() or any(folder.glob("*")):
        raise UsageError(f"{folder} already exists. Name a new folder: pytest-cricket demo FOLDER")
    for source in filter(Path.is_file, (SHIPPED / "demo").rglob("*")):
        name = source.relative_to(SHIPPED / "demo").as_posix().removesuffix(".txt")
        write_atomically(folder / name, source.read_bytes())
    show(f"Made a hotel's help bot in {folder}. Its model's replies are recorded, so no key is needed.")
    _run_pytest("1. Ask each question five times, to learn what works today.", _BASELINE, folder, expected=0)
    write_atomically(folder / "app.py", read_text(folder / "app.py").replace(_BEFORE, _AFTER))
    _run_pytest(f"2. Change {_BEFORE} to {_AFTER} in app.py, and test that.", _GATE, folder, expected=1)
    show(_ENDING.format(page=folder / "report.html"))
    return 0


def _run_pytest(heading: str, options: str, folder: Path, *, expected: int) -> None:
    show(f"\n{heading}\n$ pytest --cricket -q {options}")
    # The edit keeps app.py's size, so bytecode from the same second would hide it. -B writes none.
    command = [sys.executable, "-B", "-m", "pytest", "--cricket", "-q", *options.split()]
    if (code := subprocess.run(command, cwd=folder, env={**os.environ, "PYTEST_ADDOPTS": ""}).returncode) != expected:
        raise RunStopped(f"The demo expected pytest to exit with {expected}, and it exited with {code}.")
