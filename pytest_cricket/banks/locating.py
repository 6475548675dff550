"""Finding bank files, in a folder or from a name that the user typed."""

import os
from functools import cache
from pathlib import Path

from pytest_cricket.banks.formats.records import SUFFIXES
from pytest_cricket.banks.problems import BadFile
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import suggestion

BANK_SUFFIXES = SUFFIXES
_PACKAGE = Path(__file__).resolve().parent.parent
_NEVER_BANKS = ("readme", "license", "licence", "notice", "changelog", "conftest", "thumbs", "desktop")


def banks_in(folder: Path) -> list[Path]:
    """The bank files directly in a folder, by name."""
    return [path for path, reason in _reasons_unread(_files_in(folder)).items() if not reason]


def banks_under(folder: Path) -> list[Path]:
    """The bank files in a folder and its subfolders, except subfolders whose names start with `.` or `_`."""
    return [path for path, reason in _reasons_unread(_files_under(folder)).items() if not reason]


def unread_files(folder: Path) -> list[str]:
    """A sentence for each file among the banks that is not read as one."""
    unread = [(path, reason) for path, reason in _reasons_unread(_files_under(folder)).items() if reason]
    told = [f"{path}: is not read: {why}." for path, why in unread if path.stem.lower() not in _NEVER_BANKS]
    more = f"{folder}: {len(told) - 10:,} more files are not read. Keep them in a folder whose name starts with _."
    return [*told[:10], more] if len(told) > 11 else told


def _files_in(folder: Path) -> list[Path]:
    """The files in a folder, except the hidden files and lock files that editors leave."""
    return sorted(path for path in folder.glob("*") if not path.name.startswith((".", "~$")) and not path.is_dir())


def _files_under(folder: Path) -> list[Path]:
    inner = sorted(path for path in folder.glob("[!._]*") if path.is_dir() and not path.is_symlink())
    return [*_files_in(folder), *(file for path in inner for file in _files_under(path))]


def _reasons_unread(files: list[Path]) -> dict[Path, str | None]:
    """Why each file is not read, or None for a bank. A workbook beside other banks may be just their source."""
    texts = {path.stem: path for path in files if path.suffix.lower() in SUFFIXES and path.suffix.lower() != ".xlsx"}
    reasons: dict[Path, str | None] = {}
    for path in files:
        if path.suffix.lower() not in SUFFIXES:
            reasons[path] = f"a bank's name ends in one of {', '.join(SUFFIXES)}"
        elif path.suffix.lower() != ".xlsx" or not texts:
            reasons[path] = None
        elif path.stem in texts:
            reasons[path] = f"{texts[path.stem].name} has the same name, and is read in its place"
        else:
            is_valid = path.exists() and _is_valid(path, path.stat().st_mtime_ns)
            advice = "`pytest-cricket validate` on it says why, and --cricket-bank reads it with your `column` setting"
            reasons[path] = None if is_valid else f"it is not a sound bank as it stands. {advice}"
    return reasons


@cache
def _is_valid(path: Path, modified: int) -> bool:
    """`modified` is only part of the cache's key, so that an edited file is read again."""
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
