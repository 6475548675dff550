"""`pytest-cricket init`: add settings, a starter bank and workflows to a project, and overwrite nothing."""

import argparse
import tomllib
from pathlib import Path

from pytest_cricket.banks.locating import shipped_banks
from pytest_cricket.cli.output import show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import read_text, write_atomically

_SHIPPED = Path(__file__).parent.parent / "shipped"
_WORKFLOW, _RENEWAL = ".github/workflows/cricket.yml", ".github/workflows/cricket-renew.yml"
_RECORDING = "cassettes/smollm2"
_NEXT_STEPS = """
Then, for your own app:
  1. Draft questions from its documents: pytest-cricket draft DOCS -o banks/mine.csv --model MODEL
  2. Name that bank and your app in pyproject.toml, or plug the app in in conftest.py.
     If its answers are sentences, set `judge` to a model, or to "local", which needs no key.
  3. Make a baseline on a good commit: pytest --cricket --cricket-repeats=5 --cricket-json=main.json
  4. Test a change: pytest --cricket --cricket-baseline=main.json --cricket-max-broken=0
The workflow does 3 and 4 on GitHub."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="the project's root (default: here)")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    bank = shipped_banks()["quickstart"]
    report = {"pyproject.toml": _add_settings(folder / "pyproject.toml")}
    copies = {
        "banks/quickstart.jsonl": bank,
        "banks/README.md": _SHIPPED / "credit.md",
        "conftest.py": _SHIPPED / "conftest.txt",
        _WORKFLOW: _SHIPPED / "workflow.yml",
    }
    for name, source in copies.items():
        report[name] = "created" if _copy(source, folder / name) else "kept"
    if report[_WORKFLOW] == "created":  # The second workflow calls the first, so it needs ours.
        report[_RENEWAL] = "created" if _copy(_SHIPPED / "renew.yml", folder / _RENEWAL) else "kept"
    # The recorded cassettes are beside the banks, both in a checkout and in a wheel.
    cassettes = sorted((bank.parent.parent / _RECORDING).glob("*.json"))
    copied = [_copy(cassette, folder / _RECORDING / cassette.name) for cassette in cassettes]
    report[f"{_RECORDING}/"] = "created" if any(copied) else "kept"
    show("\n".join(f"{action:>8}  {name}" for name, action in report.items()))
    if report["pyproject.toml"] == "kept":
        show("\nYour own [tool.cricket] stands. Run it with: pytest --cricket")
    else:
        show("\nReplay the recorded quickstart, with no key: pytest --cricket")
        show(_NEXT_STEPS)
    return 0


def _copy(source: Path, target: Path) -> bool:
    return not target.exists() and write_atomically(target, read_text(source), replace=False)


def _add_settings(path: Path) -> str:
    settings = read_text(_SHIPPED / "settings.toml")
    if not path.exists():
        write_atomically(path, settings, replace=False)
        return "created"
    existing = read_text(path)
    try:
        if "cricket" in tomllib.loads(existing).get("tool", {}):
            return "kept"
        tomllib.loads(f"{existing}\n{settings}")
        newline = "\r\n" if b"\r\n" in path.read_bytes() else "\n"
        # Appending keeps the file's own bytes, its permissions, and any link to it.
        with path.open("a", encoding="utf-8", newline=newline) as file:
            file.write(("\n" if existing.endswith("\n") else "\n\n") + settings)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"Cannot add [tool.cricket] to {path}: {error}. Nothing was changed.") from None
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    return "extended"
