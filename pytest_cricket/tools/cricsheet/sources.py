"""Listing the files in a folder or a zip."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, NoReturn

from pytest_cricket.core.errors import UsageError
from pytest_cricket.tools.cricsheet.schema import BadScorecard

#: A five-day Test is under 1 MB.
MAX_FILE_BYTES = 16_000_000
#: Cricsheet's zips expand about 25 times. Any zip may expand to the size of one file.
MAX_EXPANSION = 200
MAX_MEMBERS = 500_000


class SourceFile(NamedTuple):
    #: Where it is, for messages.
    label: str
    name: str
    open: Callable[[], IO[Any]]

    def read(self) -> bytes:
        try:
            with self.open() as file:
                data: bytes = file.read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise BadScorecard(f"cannot be read ({getattr(error, 'strerror', None) or error})") from error
        if len(data) > MAX_FILE_BYTES:
            raise BadScorecard(f"larger than {MAX_FILE_BYTES:,} bytes")
        return data


def files_in(source: Path, archives: ExitStack) -> Iterator[SourceFile]:
    """Everything in a source, in a fixed order. Zips stay open until `archives` closes."""
    if not os.path.exists(source):
        raise UsageError(f"{source} does not exist. Give a scorecard, a folder, a zip or a URL from Cricsheet.")
    for path in _files_under(source) if source.is_dir() else [source]:
        if path.suffix.lower() == ".zip":
            yield from _members(path, archives)
        else:
            yield SourceFile(str(path), path.name, partial(path.open, "rb"))


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> NoReturn:
        raise UsageError(f"Cannot list {error.filename}: {error.strerror}.") from error

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        # A linked folder is not entered, since it could loop. It is listed so that it is reported as left out.
        found += [Path(parent, name) for name in names]
        found += [path for name in folders if (path := Path(parent, name)).is_symlink()]
    return sorted(found)


def _members(path: Path, archives: ExitStack) -> Iterator[SourceFile]:
    try:
        archive = archives.enter_context(zipfile.ZipFile(path))
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path} is not a readable zip ({error}). Download it again.") from error
    members = sorted((each for each in archive.infolist() if not each.is_dir()), key=lambda each: each.filename)
    expanded = sum(member.file_size for member in members)
    if len(members) > MAX_MEMBERS or expanded > max(MAX_FILE_BYTES, MAX_EXPANSION * path.stat().st_size):
        raise UsageError(
            f"{path} expands to {expanded:,} bytes in {len(members):,} files. The limits are {MAX_EXPANSION} times "
            f"its own size and {MAX_MEMBERS:,} files. If you trust it, unpack it and give the folder."
        )
    # The other methods inflate a whole block at once, however little is asked for.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise UsageError(f"{path} is compressed by a method other than deflate. Unpack it and give the folder.")
    for member in members:
        name = PurePosixPath(member.filename.replace("\\", "/")).name
        yield SourceFile(f"{path.name}:{member.filename}", name, partial(archive.open, member))
