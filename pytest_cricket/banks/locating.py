"""From what a user typed to a bank's file."""

import os
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion

BANK_SUFFIXES = (".jsonl", ".json", ".yaml", ".yml", ".csv", ".tsv", ".ndjson")
_PACKAGE = Path(__file__).resolve().parent.parent


def banks_in(folder: Path) -> list[Path]:
    """The bank files directly in a folder, by name, without the hidden and lock files that editors leave."""
    return sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in BANK_SUFFIXES and not path.name.startswith((".", "~$")) and not path.is_dir()
    )


def banks_under(folder: Path) -> list[Path]:
    """The same, with those in its subfolders, except the hidden ones and those whose names start with `_`."""
    inner = sorted(path for path in folder.glob("[!._]*") if path.is_dir() and not path.is_symlink())
    return [*banks_in(folder), *(bank for path in inner for bank in banks_under(path))]


def shipped_banks() -> dict[str, Path]:
    """The banks that come with the package. A checkout keeps them beside it."""
    packed = _PACKAGE / "shipped" / "banks"
    return {path.stem: path for path in banks_in(packed if packed.is_dir() else _PACKAGE.parent / "banks")}


def find_bank(name_or_path: str, base: Path) -> Path:
    """A file, relative to `base`; else a shipped bank; else a bank of that name in `base`'s banks/ folder."""
    path = base / os.path.expanduser(name_or_path)
    if os.path.isfile(path):
        return path
    shipped, own = shipped_banks(), banks_under(base / "banks")
    if name_or_path in shipped:
        return shipped[name_or_path]
    if len(named := [bank for bank in own if bank.stem == name_or_path]) == 1:
        return named[0]
    if named:
        raise UsageError(f"The bank {name_or_path!r} could be {' or '.join(map(str, named))}. Give its path.")
    if os.path.isdir(path):
        raise UsageError(f"The bank {name_or_path!r} is a folder. Name each bank file in it.")
    beside = banks_in(path.parent) if os.path.isdir(path.parent) else []
    known = [*shipped, *(bank.stem for bank in own), *(str(Path(name_or_path).parent / bank.name) for bank in beside)]
    raise UsageError(
        f"There is no bank {name_or_path!r}: {path} does not exist, and the shipped banks are "
        f"{', '.join(shipped) or 'missing'}.{suggestion(name_or_path, known)}"
    )


def unread_files(folder: Path) -> list[str]:
    return []
