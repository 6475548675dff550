"""Servers that an app under test leans on."""

import json
import re

from tests.support.project import number_of
from tests.support.provider import Raw

NONE = "--cricket-record=none"


class Store:
    """A search service with state, as a `reply` for a FakeProvider. Its `time` differs on every call."""

    def __init__(self):
        self.chunks = {}
        self.calls = 0

    def __call__(self, seen):
        self.calls += 1
        if seen.path == "/points":
            self.chunks = seen.body["chunks"]
            return Raw(body={"status": "ok", "time": self.calls})
        wanted = re.compile(rf"Twice {number_of(seen.body['query'])} ")
        hits = [{"id": page, "text": text} for page, text in self.chunks.items() if wanted.search(text)]
        return Raw(body={"hits": hits, "time": self.calls})


def stored(project):
    """Every name and byte in the cassette folder."""
    paths = sorted(path for path in (project.path / "cassettes").rglob("*") if path.is_file())
    return {path.relative_to(project.path / "cassettes").as_posix(): path.read_bytes() for path in paths}


def errors(ran):
    return [result["error"] for result in ran.results]


def events(*documents):
    body = "".join(f"data: {json.dumps(each)}\n\n" for each in documents)
    return Raw(body=f"{body}data: [DONE]\n\n".encode(), headers={"Content-Type": "text/event-stream"})
