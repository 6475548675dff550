"""From what a user typed to a bank's file."""

import os
from functools import cache
from pathlib import Path

from pytest_cricket.banks.problems import BadFile
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.banks.records import SUFFIXES
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion

BANK_SUFFIXES = SUFFIXES
_PACKAGE = Path(__file__).resolve().parent.parent
_NOTES = ("readme", "license", "licence", "notice", "changelog", "conftest", "thumbs", "desktop")


def banks_in(folder: Path) -> list[Path]:
    """The bank files directly in a folder, by name."""
    return [path for path, obstacle in _obstacles(_files_in(folder)).items() if not obstacle]


def banks_under(folder: Path) -> list[Path]:
    """The same, with those in its subfolders, except the hidden ones and those whose names start with `_`."""
    return [path for path, obstacle in _obstacles(_files_under(folder)).items() if not obstacle]


def unread_files(folder: Path) -> list[str]:
    """A sentence for each file among the banks that is not read as one."""
    unread = [(path, obstacle) for path, obstacle in _obstacles(_files_under(folder)).items() if obstacle]
    told = [f"{path}: is not read: {why}." for path, why in unread if path.stem.lower() not in _NOTES]
    more = f"{folder}: {len(told) - 10:,} more files are not read. Keep them in a folder whose name starts with _."
    return [*told[:10], more] if len(told) > 11 else told


def _files_in(folder: Path) -> list[Path]:
    """Without the hidden and lock files that editors leave."""
    return sorted(path for path in folder.glob("*") if not path.name.startswith((".", "~$")) and not path.is_dir())


def _files_under(folder: Path) -> list[Path]:
    inner = sorted(path for path in folder.glob("[!._]*") if path.is_dir() and not path.is_symlink())
    return [*_files_in(folder), *(file for path in inner for file in _files_under(path))]


def _obstacles(files: list[Path]) -> dict[Path, str | None]:
    """Why each file is not a bank, if it is not. Beside banks in text, a workbook may be their source, or notes."""
    texts = {path.stem: path for path in files if path.suffix.lower() in SUFFIXES and path.suffix.lower() != ".xlsx"}
    obstacles: dict[Path, str | None] = {}
    for path in files:
        if path.suffix.lower() not in SUFFIXES:
            obstacles[path] = f"a bank's name ends in one of {', '.join(SUFFIXES)}"
        elif path.suffix.lower() != ".xlsx" or not texts:
            obstacles[path] = None
        elif path.stem in texts:
            obstacles[path] = f"{texts[path.stem].name} has the same name, and is read in its place"
        else:
            sound = path.exists() and _is_sound(path, path.stat().st_mtime_ns)
            advice = "`pytest-cricket validate` on it says why, and --cricket-bank reads it with your `column` setting"
            obstacles[path] = None if sound else f"it is not a sound bank as it stands. {advice}"
    return obstacles


@cache
def _is_sound(path: Path, modified: int) -> bool:
    try:
        read_bank(path)
    except BadFile:
        return False
    return True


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
