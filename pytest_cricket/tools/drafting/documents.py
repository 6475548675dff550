"""Documents as pages of plain text: what a reader sees, without comments, scripts or menus."""

import io
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from pytest_cricket.banks.corpus import split_pages
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import encodable, one_line, plural
from pytest_cricket.files import decode

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

MAX_BYTES = 50_000_000
_INDEXES = ("llms.txt", "llms-full.txt")
_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.DOTALL)
_HIDDEN = "title, script, style, template, noscript, svg, nav, body > header, body > footer, [hidden]"
_BLOCKS = "p div li dt dd tr br pre blockquote section article header footer h1 h2 h3 h4 h5 h6 caption summary"


class Page(NamedTuple):
    #: Its path inside the folder that was named, without a suffix that recall would ignore.
    id: str
    title: str
    #: Each paragraph is one line.
    text: str


def files_under(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def read_pages(sources: Sequence[Path], notes: list[str]) -> list[Page]:
    """The pages of files, folders and llms.txt files. Whatever is skipped is named in `notes`."""
    files = {path.resolve(): (root, path) for source in sources for root, path in _files(source, notes)}
    # A page's id is the first of these names that no other file shares.
    names = [
        (_without_suffix(inner := path.relative_to(root).as_posix()), inner, path.as_posix())
        for root, path in files.values()
    ]
    uses = Counter(name for own in names for name in set(own))
    pages = []
    for (_, path), own in zip(files.values(), names, strict=True):
        try:
            found = list(_pages(path, next((name for name in own if uses[name] == 1), own[-1]), notes))
        except UsageError as error:
            if path in sources:
                raise
            notes.append(f"{error} It is left out.")
            continue
        pages += [page for page in found if page.text]
        if not any(page.text for page in found):
            notes.append(f"{path}: holds no text, and is left out. A scan needs text recognition first.")
    if not pages:
        raise UsageError("\n".join([*notes, f"There is no text to draft from. It reads {', '.join(READERS)}."]))
    return pages


def _without_suffix(name: str) -> str:
    return re.sub(r"\.(?:md|html?|txt)$", "", name)


def _files(source: Path, notes: list[str]) -> list[tuple[Path, Path]]:
    """Each file, with the folder that its id is relative to."""
    if source.is_dir():
        found = files_under(source)
        readable = [path for path in found if path.suffix.lower() in READERS]
        if others := [path for path in found if path.suffix.lower() not in READERS]:
            kinds = ", ".join(sorted({path.suffix or path.name for path in others}))
            notes.append(f"{source}: passed over {plural(len(others), 'file')} of other kinds: {one_line(kinds)}")
        return [(source, path) for path in [path for path in readable if path.name not in _INDEXES] or readable]
    if source.suffix.lower() not in READERS:
        raise UsageError(f"{source}: cannot be drafted from. A document's name ends in one of {', '.join(READERS)}.")
    linked = _linked(source, notes) if source.name == "llms.txt" else []
    return [(source.parent, path) for path in linked or [source]]


def _linked(index: Path, notes: list[str]) -> list[Path]:
    """Only what lies in the index's own folder is read, since it is all sent to a model."""
    root = index.parent.resolve()
    links = [str(link["href"]) for link in _soup(_rendered(_text(index, notes))).select("a[href]")]
    paths = {link: (root / unquote(link.partition("#")[0]).lstrip("/").replace("\0", "")).resolve() for link in links}
    local = {
        link: path
        for link, path in paths.items()
        if path.is_relative_to(root) and path.suffix.lower() in READERS and path.is_file()
    }
    if skipped := [link for link in paths if link not in local]:
        notes.append(
            f"{index}: passed over {plural(len(skipped), 'link')} to no document beside it, such as {skipped[0]}"
        )
    return [index.parent / path.relative_to(root) for path in local.values()]


def _pages(path: Path, id_: str, notes: list[str]) -> Iterator[Page]:
    joined = split_pages(_text(path, notes)) if path.name == "llms-full.txt" else {}
    parts = {name: _from_markdown(text) for name, text in joined.items()}
    for name, (title, text) in (parts or {id_: READERS[path.suffix.lower()](path, notes)}).items():
        lines = (" ".join(line.split()) for line in encodable(text).split("\n"))
        inside = "/".join(part for part in re.split(r"[/\\:]", name) if part.strip("."))
        yield Page(inside, one_line(title or name), "\n".join(filter(None, lines)))


def _bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path}: is larger than {MAX_BYTES // 10**6} MB. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def _text(path: Path, notes: list[str]) -> str:
    text, warning = decode(_bytes(path), path)
    if warning:
        notes.append(f"{path}: {warning}")
    return text


def _rendered(markdown: str) -> str:
    from markdown_it import MarkdownIt

    return str(MarkdownIt().enable("table").render(markdown))


def _soup(html: str) -> "BeautifulSoup":
    from bs4 import BeautifulSoup

    return BeautifulSoup(f"<div>{html}</div>", "html.parser")


def _from_markdown(markdown: str) -> tuple[str, str]:
    front = _FRONT_MATTER.match(markdown)
    title, text = _from_html(_rendered(markdown[front.end() :] if front else markdown))
    named = front and re.search(r"^title:[ \"']*(.*?)[\"']?$", front[1], re.MULTILINE)
    return named[1] if named else title, text


def _from_html(html: str) -> tuple[str, str]:
    # A browser ignores the line breaks in HTML, so only block elements start new lines here.
    soup = _soup(" ".join(html.split()))
    heading = soup.find("h1") or soup.find("title")
    title = heading.get_text() if heading else ""
    for hidden in soup.select(_HIDDEN):
        hidden.extract()
    body = soup.find("main") or soup
    for block in body.find_all(_BLOCKS.split()):
        block.insert(0, "\n")
        block.append("\n")
    for cell in body.find_all(["td", "th"]):
        cell.append(" | ")
    return title, body.get_text().replace("| \n", "\n")


def _from_text(path: Path, notes: list[str]) -> tuple[str, str]:
    return "", _unwrapped(_text(path, notes))


def _from_pdf(path: Path, notes: list[str]) -> tuple[str, str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It would warn of each flaw that it repairs.
    data = _bytes(path)
    try:
        return "", _unwrapped("\n".join(page.extract_text() for page in PdfReader(io.BytesIO(data)).pages))
    except Exception as error:  # A damaged file can fail anywhere in the parser.
        raise UsageError(f"{path}: is not a PDF, is damaged or has a password ({one_line(str(error), 80)}).") from error


def _unwrapped(text: str) -> str:
    """Join wrapped lines: those that follow no full stop, and start in lower case or with a figure."""
    return re.sub(r"(?<=[^\n.!?:])\n(?=[ \t]*(?:[a-z]|[0-9]+(?![0-9]*[.)] )))", " ", text)


#: By suffix: a file's title, if it has one, and its text.
READERS: dict[str, Callable[[Path, list[str]], tuple[str, str]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), lambda path, notes: _from_markdown(_text(path, notes))),
    **dict.fromkeys((".html", ".htm"), lambda path, notes: _from_html(_text(path, notes))),
    **dict.fromkeys((".txt", ".rst"), _from_text),
    ".pdf": _from_pdf,
}
