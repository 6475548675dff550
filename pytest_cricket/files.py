"""Reading text files, and writing them so that a crash or a full disk never leaves half of one."""

import contextlib
import os
import uuid
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pytest_cricket.core.errors import UsageError

_NOT_UNICODE = "is not Unicode, and was read as Windows-1252, which garbles other alphabets. Save it as UTF-8."
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class Decoded(NamedTuple):
    text: str
    #: Set if the bytes were not Unicode, since any other code page is then misread as Windows-1252.
    warning: str | None


def decode(data: bytes, name: object) -> Decoded:
    """The one place where a file's bytes become text: Unicode, or else Windows-1252.

    Line ends become newlines, so that a checkout on Windows gives the same prompts.
    """
    from charset_normalizer import from_bytes

    # Sampling is off, so the first encoding that fits wins. With it on, unusual UTF-8 can be taken for a code page.
    match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise UsageError(f"{name}: is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return Decoded(
        str(match).replace("\r\n", "\n").replace("\r", "\n"), _NOT_UNICODE if match.encoding == "cp1252" else None
    )


def read_text(path: Path) -> str:
    try:
        text, warning = decode(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if warning:
        warnings.warn(f"{path}: {warning}", UnicodeWarning, stacklevel=2)
    return text


def check_writable(path: Path) -> None:
    """Fail now, rather than after the calls that the file was to hold have been paid for."""
    probe = _temporary_beside(path)
    if path.is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        probe.write_bytes(b"-")
    except OSError as error:
        raise UsageError(f"Cannot write in {path.parent}: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            probe.unlink()


def write_atomically(path: Path, content: str | bytes | Iterable[str], *, replace: bool = True) -> bool:
    """Write a temporary file, then rename it. Without `replace`, an existing file is kept and this returns False."""
    temporary = _temporary_beside(path)
    try:
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            for part in [content] if isinstance(content, str | bytes) else content:
                file.write(part if isinstance(part, bytes) else part.encode(errors="backslashreplace"))
        if replace:
            temporary.replace(path)
            return True
        return _link_if_absent(temporary, path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Earlier files are intact.") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def _temporary_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.tmp")


def _link_if_absent(temporary: Path, path: Path) -> bool:
    try:
        os.link(temporary, path)
    except FileExistsError:
        return False
    except OSError:  # The file system has no hard links.
        if path.exists():
            return False
        temporary.replace(path)
    return True
