"""Fetching a URL once, into the user's cache."""

import re
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
from platformdirs import user_cache_path
from tqdm import tqdm

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import digest

MAX_DOWNLOAD_BYTES = 2_000_000_000
_TIMEOUT_SECONDS = 60


def cached_path(url: str) -> Path:
    """The file keeps its name, which is a scorecard's id. A URL that names no known kind of file is taken for a zip."""
    named = re.search(r"/(\w[\w.-]{0,100}\.(?:zip|json|ya?ml|csv))(?:[?#]|$)", url, re.ASCII | re.IGNORECASE)
    return user_cache_path("pytest-cricket") / "downloads" / digest(url) / (named[1] if named else "download.zip")


def download(url: str, path: Path) -> None:
    """Only a whole, usable file reaches `path`, so a failure leaves any earlier copy as it was."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            _fetch(url, aside := Path(folder, path.name))
            aside.replace(path)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise UsageError(
            f"Cannot download {_without_secrets(url)}: {error}. Check the address, or fetch the file and give its path."
        ) from error
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Fetch the file and give its path.") from error


def _fetch(url: str, target: Path) -> None:
    name = target.name
    with httpx2.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as response:
        if response.status_code != 200:
            raise ValueError(f"the server answered {response.status_code} {response.reason_phrase}")
        size = int(response.headers.get("content-length", 0))
        with target.open("wb") as file, tqdm(desc=name, total=size, unit="B", unit_scale=True, disable=None) as bar:
            for chunk in response.iter_bytes():
                bar.update(file.write(chunk))
                if max(size, file.tell()) > MAX_DOWNLOAD_BYTES:
                    raise ValueError(f"it is larger than {MAX_DOWNLOAD_BYTES:,} bytes")
    if name.lower().endswith(".zip") and not zipfile.is_zipfile(target):
        raise ValueError("what came back is not a zip")
    if response.headers.get("content-type", "").startswith("text/html") and not name.lower().endswith(".zip"):
        raise ValueError("what came back is a web page")


def _without_secrets(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)
