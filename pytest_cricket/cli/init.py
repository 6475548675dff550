"""`pytest-cricket init`: add settings and workflows to a project, and overwrite nothing."""

import argparse
import json
import re
import tomllib
from pathlib import Path

from pytest_cricket.banks.locating import shipped_banks
from pytest_cricket.cli.common import show
from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import read_text, write_atomically

SHIPPED = Path(__file__).parent.parent / "shipped"
_WORKFLOW, _RENEWAL = ".github/workflows/cricket.yml", ".github/workflows/cricket-renew.yml"
_RECORDING = "cassettes/smollm2"
_JUDGE = """\
# This judge reads answers in sentences with no key, and needs: pip install "pytest-cricket[local]"
# A model's name works here too. "rules" needs nothing, and suits only names, figures and commands.
judge = "local"
"""
_STARTER = """
Replay the recorded quickstart, with no key: pytest --cricket
Then set `model` and `bank` in pyproject.toml to your own, or plug your app in in conftest.py."""
_NEXT_STEPS = """
To test your app:
  1. Write banks/questions.csv with the columns `question` and `answer`, or draft it from your documents:
     pytest-cricket draft DOCS -o banks/questions.csv --model MODEL
  2. Make a baseline on a good commit: pytest --cricket --cricket-repeats=5 --cricket-json=main.json
  3. Test a change: pytest --cricket --cricket-baseline=main.json --cricket-max-broken=0
The workflow does 2 and 3 on GitHub. To grade answers in sentences, install pytest-cricket[local]."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="the project's root (default: here)")
    parser.add_argument("--app", metavar="SPEC_OR_URL", help="your app's URL, package.module:function or model")


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    has_starter = arguments.app is None
    app = read_text(SHIPPED / "quickstart.toml") if has_starter else _JUDGE + _settings_for(arguments.app)
    report = {"pyproject.toml": _add_settings(folder / "pyproject.toml", read_text(SHIPPED / "settings.toml") + app)}
    report[".gitattributes"] = _mark_cassettes(folder)
    report[_WORKFLOW] = _copy(SHIPPED / "workflow.yml", folder / _WORKFLOW)
    if report[_WORKFLOW] == "created":  # The second workflow calls the first, so it needs ours.
        report[_RENEWAL] = _copy(SHIPPED / "renew.yml", folder / _RENEWAL)
    if has_starter:
        report |= _add_starter(folder)
    elif not (folder / "banks").exists():
        (folder / "banks").mkdir()
    show(*(f"{action:>8}  {name}" for name, action in report.items()))
    if report["pyproject.toml"] != "kept":
        show(f"{_STARTER}\n{_NEXT_STEPS}" if has_starter else _NEXT_STEPS)
    elif has_starter:
        show("\nYour own [tool.cricket] stands. Run it with: pytest --cricket")
    else:
        show(f"\npyproject.toml already has [tool.cricket], so your app was not added. Put this in it:\n\n{app}")
    return 0


def _settings_for(app: str) -> str:
    from pytest_cricket.models.catalog import OPENERS
    from pytest_cricket.models.providers.services import infer_service

    if app.isprintable() and re.match(r"https?://[^/\s]|\$\{", app):
        return read_text(SHIPPED / "endpoint.toml").replace("{url}", json.dumps(app, ensure_ascii=False))
    prefix, _, target = app.partition(":")
    if app.isprintable() and ((prefix in OPENERS.keys() - {"app"} and target) or (not target and infer_service(app))):
        return f"model = {json.dumps(app, ensure_ascii=False)}\n"
    if function := re.fullmatch(r"(?:app:)?([\w.]+(?<!\.py):(?!\d)[\w.]+)", app):
        return f'model = "app:{function[1]}"\n'
    raise UsageError(f"--app {app!r} is not a URL that starts with http, a package.module:function, or a model.")


def _add_starter(folder: Path) -> dict[str, str]:
    bank = shipped_banks()["quickstart"]
    copies = {
        "banks/quickstart.jsonl": bank,
        "banks/README.md": SHIPPED / "credit.md",
        "conftest.py": SHIPPED / "conftest.txt",
    }
    report = {name: _copy(source, folder / name) for name, source in copies.items()}
    # The recorded cassettes are beside the banks, both in a checkout and in a wheel.
    cassettes = sorted((bank.parent.parent / _RECORDING).glob("*.json"))
    copied = [_copy(cassette, folder / _RECORDING / cassette.name) for cassette in cassettes]
    return report | {f"{_RECORDING}/": "created" if "created" in copied else "kept"}


def _copy(source: Path, target: Path) -> str:
    return "created" if not target.exists() and write_atomically(target, read_text(source), replace=False) else "kept"


def _mark_cassettes(folder: Path) -> str:
    """GitHub folds generated files in a pull request, so that review shows the code."""
    settings = tomllib.loads(read_text(folder / "pyproject.toml"))["tool"]["cricket"]
    cassettes = Path(str(settings.get("cassettes", "cassettes"))).as_posix().replace(" ", "[[:space:]]")
    path, line = folder / ".gitattributes", f"{cassettes}/** linguist-generated"
    return "kept" if path.exists() and line in read_text(path).splitlines() else _append(path, f"{line}\n")


def _add_settings(path: Path, settings: str) -> str:
    existing = read_text(path) if path.exists() else ""
    try:
        if "cricket" in tomllib.loads(existing).get("tool", {}):
            return "kept"
        tomllib.loads(f"{existing}\n{settings}")
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"Cannot add [tool.cricket] to {path}: {error}. Nothing was changed.") from None
    return _append(path, settings)


def _append(path: Path, text: str) -> str:
    """Appending keeps the file's own bytes, its permissions, and any link to it."""
    if not path.exists():
        write_atomically(path, text, replace=False)
        return "created"
    try:
        existing = path.read_bytes()
        with path.open("a", encoding="utf-8", newline="\r\n" if b"\r\n" in existing else "\n") as file:
            file.write(("\n" if existing.endswith(b"\n") else "\n\n") + text)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error
    return "extended"
