"""A bank's pages as files: each on its own, listed in llms.txt, and all together in llms-full.txt."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from pytest_cricket.files import write_atomically

_OPENING = re.compile(r"^# .*\nSource: (\S.*)$", re.MULTILINE)


def write_corpus(folder: Path, pages: Mapping[str, str], *, title: str, summary: str) -> set[Path]:
    """`pages` maps an id to Markdown that opens with a `# ` heading. Returns their paths, `folder/<id>.md`."""
    pages = dict(sorted(pages.items()))
    links = defaultdict(list)
    for source, page in pages.items():
        write_atomically(folder / f"{source}.md", page)
        heading = page.partition("\n")[0].removeprefix("# ")
        links[source.rpartition("/")[0] or "Pages"].append(f"- [{heading}]({source}.md)\n")
    preface = f"# {title}\n\n> {summary}\n"
    write_atomically(folder / "llms.txt", [preface, *(f"\n## {name}\n\n{''.join(links[name])}" for name in links)])
    write_atomically(folder / "llms-full.txt", [preface, "\n", join_pages(pages)])
    return {folder / f"{source}.md" for source in pages}


def join_pages(pages: Mapping[str, str]) -> str:
    """One text in which each page has its id under its heading, so that a model can cite it."""
    return "\n".join(page.replace("\n", f"\nSource: {source}\n", 1) for source, page in pages.items())


def split_pages(text: str) -> dict[str, str]:
    """The pages that `join_pages` joined. Any other text has none."""
    openings = list(_OPENING.finditer(text))
    spans = pairwise([*(opening.start() for opening in openings), len(text) + 1])
    return {
        opening[1].strip(): text[start : end - 1].replace(f"\nSource: {opening[1]}", "", 1)
        for opening, (start, end) in zip(openings, spans, strict=True)
    }
