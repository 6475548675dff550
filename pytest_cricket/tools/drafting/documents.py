"""Finding the pages in files, folders and llms.txt files, and giving each an id."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pytest_cricket.banks.corpus import split_pages
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import encodable, one_line, plural
from pytest_cricket.files import decode
from pytest_cricket.tools.drafting import readers

MAX_BYTES = 50_000_000
_INDEXES = ("llms.txt", "llms-full.txt")
SUFFIXES = (*readers.TEXT_READERS, ".pdf")
#: Site generators keep partials, templates and their output here. Hugo's _index.md is a page, as is Jekyll's _posts/.
_NOT_A_PAGE = re.compile(
    r"(?:^|/)(?:_(?!index\.)[^/]*$|(?:_(?:templates|includes|layouts|partials|static|build|site))/)"
)
_PAGE_SUFFIX = re.compile(r"\.(?:md|html?|txt)$")
_TEMPLATE_TAG = re.compile(r"\{%-? *(?:extends|block|macro) ")


class Page(NamedTuple):
    #: Its path inside the folder that was named, without a suffix that recall would ignore.
    id: str
    title: str
    #: Each paragraph is one line.
    text: str

    @property
    def markdown(self) -> str:
        return "\n\n".join([f"# {self.title}", *self.text.removeprefix(f"{self.title}\n").split("\n")]) + "\n"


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
        (_PAGE_SUFFIX.sub("", inner := path.relative_to(root).as_posix()), inner, path.as_posix())
        for root, path in files.values()
    ]
    uses = Counter(name for own in names for name in set(own))
    pages = []
    for (root, path), own in zip(files.values(), names, strict=True):
        try:
            found = list(_pages(root, path, next((name for name in own if uses[name] == 1), own[-1]), notes))
        except UsageError as error:
            if path in sources:
                raise
            notes.append(f"{error} It is left out.")
            continue
        pages += [page for page in found if page.text]
        if not any(page.text for page in found):
            notes.append(f"{path}: holds no text, and is left out. A scan needs text recognition first.")
    if not pages:
        raise UsageError(
            "\n".join([*notes, f"There is no page with any text. The documents may be {', '.join(SUFFIXES)}."])
        )
    return pages


def _files(source: Path, notes: list[str]) -> list[tuple[Path, Path]]:
    """Each file, with the folder that its id is relative to."""
    if source.is_dir():
        found = files_under(source)
        if parts := [path for path in found if _NOT_A_PAGE.search(path.relative_to(source).as_posix())]:
            notes.append(
                f"{source}: passed over {plural(len(parts), 'file')} of the site's own, such as {parts[0].name}"
            )
            found = sorted({*found} - {*parts})
        readable = [path for path in found if path.suffix.lower() in SUFFIXES]
        if others := [path for path in found if path.suffix.lower() not in SUFFIXES]:
            kinds = ", ".join(sorted({path.suffix or path.name for path in others}))
            notes.append(f"{source}: passed over {plural(len(others), 'file')} of other kinds: {one_line(kinds)}")
        return [(source, path) for path in [path for path in readable if path.name not in _INDEXES] or readable]
    if source.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{source}: is not a document. A document's name ends in one of {', '.join(SUFFIXES)}.")
    linked = _linked(source, notes) if source.name == "llms.txt" else []
    return [(source.parent, path) for path in linked or [source]]


def _linked(index: Path, notes: list[str]) -> list[Path]:
    """Only what lies in the index's own folder is read, since it is all sent to a model."""
    root = index.parent.resolve()
    links = [
        str(link["href"]) for link in readers.soup_of(readers.markdown_to_html(_text(index, notes))).select("a[href]")
    ]
    paths = {link: (root / unquote(link.partition("#")[0]).lstrip("/").replace("\0", "")).resolve() for link in links}
    local = {
        link: path
        for link, path in paths.items()
        if path.is_relative_to(root) and path.suffix.lower() in SUFFIXES and path.is_file()
    }
    if skipped := [link for link in paths if link not in local]:
        notes.append(
            f"{index}: passed over {plural(len(skipped), 'link')} to no document beside it, such as {skipped[0]}"
        )
    return [index.parent / path.relative_to(root) for path in local.values()]


def _pages(root: Path, path: Path, id_: str, notes: list[str]) -> Iterator[Page]:
    for name, (title, text) in _titles_and_texts(root, path, id_, notes).items():
        lines = (" ".join(line.split()) for line in encodable(text).split("\n"))
        inside = "/".join(part for part in re.split(r"[/\\:]", name) if part.strip("."))
        yield Page(inside, one_line(title or name), "\n".join(filter(None, lines)))


def _titles_and_texts(root: Path, path: Path, id_: str, notes: list[str]) -> dict[str, tuple[str, str]]:
    """By id, since a PDF and an llms-full.txt hold many pages."""
    if (suffix := path.suffix.lower()) == ".pdf":
        data = _bytes(path)
        try:
            pages = readers.pdf_pages(data)
        except Exception as error:  # A damaged file can fail anywhere in the parser.
            cause = one_line(str(error), 80)
            raise UsageError(f"{path}: is not a PDF, is damaged or has a password ({cause}).") from error
        return {f"{id_}#page={number}" if pages[1:] else id_: page for number, page in enumerate(pages, 1)}
    text, read = _text(path, notes), readers.TEXT_READERS[suffix]
    if path.name == "llms-full.txt" and (joined := split_pages(text)):
        return {name: readers.from_markdown(page) for name, page in joined.items()}
    if read is readers.from_html and _TEMPLATE_TAG.match(text.lstrip()):
        raise UsageError(f"{path}: is a template, and not a page.")

    def partial(name: str) -> str:
        file = (path.parent / name.replace("\0", "")).resolve()
        is_ours = file.suffix in (".md", ".mdx") and file.is_relative_to(root.resolve()) and file.is_file()
        return _text(file, notes) if is_ours else ""

    return {id_: read(readers.without_mdx(text, partial) if read is readers.from_markdown else text)}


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
