"""Citations as they are written in a reply: reading them, and taking them out."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

_LABEL = r"(?:sources?|references?|citations?)[*_]{0,2} ?:[*_]{0,2}"
#: A `Sources:` line, which may follow the last sentence, with the list below it.
_SOURCES = re.compile(
    rf"(?:^[ \t#>*_-]{{0,8}}|(?<=[.!?)\]] )[*_]{{0,2}}|(?<= )(?=(?-i:Sources:))){_LABEL}"
    r"(?P<list>(?:[ \t\r]{0,8}\n{1,2})?.*(?:\n[ \t]{0,8}(?:[-*\u2022] |\d{1,3}[.)] |\[|https?:).*)*)",
    re.IGNORECASE | re.MULTILINE,
)
_TAG = re.compile(rf"\[{_LABEL}([^\[\]\n]*)\]|\({_LABEL}([^()\n]*)\)", re.IGNORECASE)
_URL = re.compile(r"https?://(?:[^\s<>\"\[\]()]|\([^\s()]{0,200}\))+")
#: What a provider adds to the end of a query.
_TRACKING = re.compile(r"(?:[?&]utm_\w{1,20}=[^&#?]{0,100}){1,8}(?=#|$)")
_TARGET = r"\(<?(?P<target>(?:[^\s()<>\[\]]|\([^\s()]{0,200}\)){1,2000})>?(?: \"[^\"\n]{0,200}\")?\)"
_LINK = re.compile(rf"\[(?P<label>[^\[\]\n]*)\]{_TARGET}")
_LINK_TARGET = re.compile(rf"(?<=\]){_TARGET}")
_FOOTNOTE = re.compile(r"\[\^?(?P<numbers>\d{1,3}(?:, ?\d{1,3}){0,20})\^?\]|\u3010[^\u3010\u3011]*\u3011")
_BRACKETED = re.compile(r"\[([^\[\]\n]+)\]")
_BRACKETED_PATH = re.compile(r"\[[\w.#-]+/[\w./#-]+\]")
_BULLET = re.compile(r"^(?:[-*\u2022]|\d{1,3}[.)]|\[\d{1,3}\]:?|and) ")
_CLOSING = ".,;:!?'*`"
_NOTHING = {"", "none", "n/a", "unknown", "no sources"}

IsPage = Callable[[str], bool]


def without_citations(text: str, *, keep: str = "") -> str:
    """Remove citations, so that a page's id is not read as the answer. Text that is also in `keep` stays."""
    text = _LINK_TARGET.sub(lambda found: found[0] if found["target"] in keep else "", text)
    for pattern in (_TAG, _SOURCES, _FOOTNOTE, _BRACKETED_PATH, _URL):
        text = pattern.sub(lambda found: found[0] if found[0].rstrip(_CLOSING) in keep else " ", text)
    return text.strip()


def footnotes(text: str) -> list[int]:
    """The numbers in marks such as `[1]` and `[2, 3]`."""
    return [int(number) for mark in _FOOTNOTE.finditer(text) for number in re.findall(r"\d+", mark["numbers"] or "")]


def named_in_json(objects: Iterable[Mapping[str, Any]], is_page: IsPage) -> Iterator[str]:
    for found in objects:
        listed = found.get("sources", found.get("source"))
        for item in listed if isinstance(listed, list) else [listed]:
            name = item.get("id") or item.get("url") if isinstance(item, dict) else item
            if type(name) in (str, int):
                yield from _items(_unlinked(str(name), is_page), is_page)


def named_in_prose(text: str, is_page: IsPage, is_content: Callable[[str], bool]) -> Iterator[str]:
    """The pages that a text cites. A URL in its body counts unless `is_content` says it is part of the answer."""
    text = _unlinked(text, is_page)
    for tag in _TAG.finditer(text):
        yield from _items(tag[1] or tag[2] or "", is_page)
    text = _TAG.sub(" ", text)
    for block in _SOURCES.finditer(text):
        for line in block["list"].splitlines():
            yield from _items(line, is_page)
    yield from (url for url in _urls(text) if is_page(url) or not is_content(url))
    yield from _bracketed(text, is_page)


def _unlinked(text: str, is_page: IsPage) -> str:
    """Each Markdown link as `[its target]`, or as `[its label]` where only that names a page."""

    def named(link: re.Match[str]) -> str:
        label, target = link["label"], link["target"]
        return f"[{label if is_page(label) and not is_page(target) else target}]"

    return _LINK.sub(named, text)


def _bracketed(text: str, is_page: IsPage) -> list[str]:
    return [name for name in _BRACKETED.findall(text) if is_page(name) and not name.isdigit()]


def _urls(text: str) -> list[str]:
    return [_TRACKING.sub("", url.rstrip(_CLOSING)) for url in _URL.findall(text)]


def _items(line: str, is_page: IsPage) -> Iterator[str]:
    # An id may itself hold a comma or a space, but an anchor ends at either.
    whole = is_page(_bare(line)) and "#" not in line
    linked = bool(_bracketed(line, is_page))
    for item in [line] if whole else re.split(r"[,;] ?|\] ?\[", line):
        name = _bare(item)
        if urls := _urls(item):
            yield from urls
        elif is_page(name) and " " not in name.partition("#")[2]:
            yield name
        elif pages := _bracketed(item, is_page):
            yield from pages
        elif name.lower() not in _NOTHING and not _FOOTNOTE.fullmatch(item.strip(" .")):
            parts = [_bare(part).strip("():") for part in name.split() if part != "and"]
            if all("/" in part or is_page(part) for part in parts):
                yield from parts
            elif not linked:  # Words beside a link describe it.
                yield from [part for part in parts if "/" in part and is_page(part)] or [name]


def _bare(item: str) -> str:
    name = _BULLET.sub("", item.strip()).strip(" \t\"'`*<>[].")
    return re.sub(r"^source: ?", "", name, flags=re.IGNORECASE)
