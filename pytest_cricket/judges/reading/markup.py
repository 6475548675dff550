"""A reply as plain lines, with no reasoning or markup, and each table cell beside its headers."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from pytest_cricket.core.records.question import Question
from pytest_cricket.judges.reading.citations import without_citations
from pytest_cricket.models.formats.reasoning import split_reasoning

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MARKDOWN = re.compile(r"[*`|]|\]\(|&\w+;|(?<!\w)_|~~|^[ \t]{0,8}(?:[#>+-]|\d{1,3}[.)] )", re.MULTILINE)
_ARGUMENT = r"\{((?:[^{}]|\{[^{}]{0,200}\}){0,200})\}"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\{,\}", ","),
        (rf"\\(?:text(?:bf|it)?|math(?:rm|bf)|operatorname){_ARGUMENT}", r"\1"),
        (rf"\\[dt]?frac{_ARGUMENT}{_ARGUMENT}", r"(\1)/(\2)"),
        (rf"\\boxed{_ARGUMENT}", "\nFinal answer: \\1\n"),
        (r"\\(?:times|cdot)\b", "\xd7"),
        (r"\\div\b", "/"),
        (r"\\approx\b", "="),
        (r"\\(?:left|right|quad)\b|\\[][(),;!]|\$\$", " "),
        (r"\\(?=[%$])", ""),
        (r"(?m)^#### ?(?=-?[$\d][\d,.]*\s*\Z)", "Final answer: "),
        (r"(?<=[\d)])\*(?=[\d(])", " \xd7 "),
        (r"<br ?/?>", "; "),
        (r"</?(?:b|i|u|p|em|strong|code|span|div|ul|ol|li)>", " "),
        (r"<answer>", "\nFinal answer: "),
        (r"</answer>", "\n"),
    )
]
#: The parser's time grows with the square of some lines' length, and no line of a table or a list is this long.
_LONGEST_LINE = 2000
#: Brackets that hold the answer itself, and no footnote's number.
_BRACKETED_ANSWER = re.compile(r"(\A|\b(?:is|was|are|were) |[Aa]nswer: |= )\[(\d{1,3})\](?! ?[\w\[$])")
_FIGURE = re.compile(r"\W{0,3}\d")
_PERIOD = re.compile(r"(?:19|20)\d\d\b(?![.,]\d)")
_GENERIC_HEADERS = {"value", "figure", "result", "detail", "details", "number", "count", "amount", "answer", "data"}
_LONGEST_HEADER = 100


def readable(question: Question, reply: str) -> str:
    """What a reply says in answer: not its reasoning, its citations or its markup."""
    text = _BRACKETED_ANSWER.sub(r"\1\2", split_reasoning(reply)[0])
    return plain(without_citations(text, keep=" ".join(question.answers)))


def plain(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    if not _MARKDOWN.search(text):
        return text.strip()
    return "\n".join(_lines(_parser().parse(text))).strip() or text.strip()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"html": False, "maxNesting": 10}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    return parser.disable(["code", "reference", "lheading", "inline", "text_join"])


def _lines(blocks: Sequence["Token"]) -> Iterator[str]:
    rows: list[list[str]] | None = None
    for at, block in enumerate(blocks):
        if block.type == "table_open":
            rows = []
        elif block.type == "fence":
            yield block.content
        elif rows is None:
            # `18.` and `1969. It was in July.` are answers, and not lists of one item.
            if block.type == "list_item_open" and block.info and _stands_alone(blocks, at):
                yield block.info
            elif block.type == "inline":
                yield _inline(block.content)
        elif block.type == "tr_open":
            rows.append([])
        elif block.type == "inline":
            rows[-1].append(_inline(block.content))
        elif block.type == "table_close":
            yield from _cells(rows)
            rows = None


def _stands_alone(blocks: Sequence["Token"], item: int) -> bool:
    empty = blocks[item + 1].type == "list_item_close"
    return blocks[item - 1].type == "ordered_list_open" and (empty or int(blocks[item].info) > 20 or len(blocks) == 7)


def _inline(text: str) -> str:
    return "\n".join(
        "".join(_spans(line)) if len(line) <= _LONGEST_LINE and _MARKDOWN.search(line) else line.replace("**", "")
        for line in text.split("\n")
    )


def _spans(line: str) -> Iterator[str]:
    parser, struck = _parser(), False
    for span in parser.inline.parse(line, parser, {}, []):
        if span.type in ("s_open", "s_close"):
            struck = span.type == "s_open"
        elif span.type == "link_open" and span.markup != "autolink":
            yield f" {span.attrs['href']} "
        elif not struck:
            yield span.content.replace("**", "")


def _cells(rows: list[list[str]]) -> Iterator[str]:
    """A line for each cell, such as `Bumrah Economy: 7.85`."""
    headers, *body = rows
    if any(map(_is_figure, headers)):  # A table of names and values, whose first pair stands where headers must.
        headers, body = [""] * len(headers), rows
    headers = ["" if header.lower() in _GENERIC_HEADERS else header[:_LONGEST_HEADER] for header in headers]
    for row in body:
        named = next((at for at, cell in enumerate(row) if _is_figure(cell)), min(1, len(row) - 1))
        name = " ".join(row[:named])[:_LONGEST_HEADER]
        for at, (header, cell) in enumerate(zip(headers, row, strict=False)):
            if cell and (at >= named or len(body) == 1):
                label = f"{name if at >= named else ''} {header}".strip()
                yield f"{label}: {cell}" if label else cell


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.match(cell)) and not _PERIOD.match(cell)
