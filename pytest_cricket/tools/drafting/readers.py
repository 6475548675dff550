"""The title and the text of each kind of document, as its readers see them: no comments, scripts, markup or menus."""

import io
import logging
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bs4 import BeautifulSoup
    from pypdf import PageObject

_FRONT_MATTER = re.compile(r"\A---\n(.*?)\n---\n", re.DOTALL)
_HIDDEN = "title, script, style, template, noscript, svg, nav, body > header, body > footer, [hidden]"
_BLOCKS = "p div li dt dd tr br pre blockquote section article header footer h1 h2 h3 h4 h5 h6 caption summary"
#: What MDX adds to Markdown. Code is matched too, so that an example of any of it stays on the page.
_MDX = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```+|~~~+).*?(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]*`)"
    r"|\{\s*/\*.*?(?:\*/\s*\}|\Z)"
    r"|^import (?:(?:(?P<imported>\w+)|[\w\s{},*]{1,500}) from )?['\"](?P<file>[^'\"\n]*)['\"];?$"
    r"|^export (?:const|default|function|let) .*?(?:\n\n|\Z)"
    r"|<(?P<component>[A-Z]\w*)\s*/>",
    re.MULTILINE | re.DOTALL,
)
_RST_ROLE = re.compile(r"(?<!\w):[\w:+-]{1,40}:`[~!]?([^`]{1,300}?)(?:\s*<[^`<>]*>)?`")
_RST_DIRECTIVE = re.compile(r"^( *)\.\. ([\w:-]+)::(.*)\n(?:\1 +:[\w-]+:.*\n)*", re.MULTILINE)
_RST_UNSEEN = re.compile(r"toctree|index|meta|(?:literal)?include|raw|highlight|todo|only|image|contents|auto\w+")
#: Symbol fonts draw ticks and crosses with the codes of digits and letters.
_SYMBOL_FONTS = {
    "dingbats": dict.fromkeys("34\u2713\u2714", "\u2713") | dict.fromkeys("5678\u2715\u2716\u2717\u2718", "\u2717"),
    "wingdings": dict.fromkeys("\xfc\xfe\uf0fc\uf0fe", "\u2713") | dict.fromkeys("\xfb\xfd\uf0fb\uf0fd", "\u2717"),
}


def soup_of(html: str) -> "BeautifulSoup":
    from bs4 import BeautifulSoup

    return BeautifulSoup(f"<div>{html}</div>", "html.parser")


def markdown_to_html(markdown: str) -> str:
    from markdown_it import MarkdownIt

    return str(MarkdownIt().enable("table").render(markdown))


def from_html(html: str) -> tuple[str, str]:
    # A browser ignores the line breaks in HTML, so only block elements start new lines here.
    soup = soup_of(" ".join(html.split()))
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


def from_markdown(markdown: str) -> tuple[str, str]:
    title, text = from_html(markdown_to_html(_FRONT_MATTER.sub("", markdown)))
    front = _FRONT_MATTER.match(markdown)
    named = front and re.search(r"^title:[ \"']*(.*?)[\"']?$", front[1], re.MULTILINE)
    return named[1] if named else title, text


def without_mdx(text: str, read_partial: Callable[[str], str]) -> str:
    """Drop MDX's comments, imports and exports, and put each imported partial where the page shows it."""
    files: dict[str, str] = {}

    def shown(found: re.Match[str]) -> str:
        if found["imported"]:
            files[found["imported"]] = found["file"]
        if (file := files.get(found["component"])) is not None:
            return without_mdx(_FRONT_MATTER.sub("", read_partial(file)), lambda _: "")
        return found["code"] or ""

    return _MDX.sub(shown, text)


def from_rst(text: str) -> tuple[str, str]:
    from docutils.core import publish_parts

    # docutils knows none of Sphinx's roles and directives, so they are first reduced to the text that they show.
    plain = _RST_DIRECTIVE.sub(_plain_directive, _RST_ROLE.sub(r"\1", f"{text}\n"))
    settings = {"report_level": 5, "halt_level": 5, "file_insertion_enabled": False, "raw_enabled": False}
    settings |= {"_disable_config": True, "embed_stylesheet": False, "line_length_limit": len(plain)}
    return from_html(publish_parts(plain, writer="html5", settings_overrides=settings)["html_body"])


def _plain_directive(found: re.Match[str]) -> str:
    indent, name, argument = found.groups()
    if name.endswith("table"):
        return found[0]
    if _RST_UNSEEN.fullmatch(name):
        return f"{indent}.. a comment, which hides the indented lines below it\n"
    return f"{indent}::\n" if "code" in name else f"{indent}{argument.strip()}\n"


def from_text(text: str) -> tuple[str, str]:
    """Join wrapped lines: those that follow no full stop, and start in lower case or with a figure."""
    return "", re.sub(r"(?<=[^\n.!?:])\n(?=[ \t]*(?:[a-z]|[0-9]+(?![0-9]*[.)] )))", " ", text)


def pdf_pages(data: bytes) -> list[tuple[str, str]]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It would warn of each flaw that it repairs.
    return [from_text(_pdf_text(page)) for page in PdfReader(io.BytesIO(data)).pages]


def _pdf_text(page: "PageObject") -> str:
    pieces = []

    def visit(text: str, transform: Any, text_transform: Any, font: Any, size: Any) -> None:
        name = str((font or {}).get("/BaseFont")).lower()
        if signs := next((signs for family, signs in _SYMBOL_FONTS.items() if family in name), None):
            text = re.sub(r"\S", lambda sign: signs.get(sign[0], "\u2022"), text)
        pieces.append(text)

    page.extract_text(visitor_text=visit)
    return "".join(pieces)


#: The reader of each format that is text, by suffix.
TEXT_READERS: dict[str, Callable[[str], tuple[str, str]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), from_markdown),
    **dict.fromkeys((".html", ".htm"), from_html),
    ".rst": from_rst,
    ".txt": from_text,
}
