"""Embeddings are kept for each text, so that a change pays for and stores only the texts that changed.

Each file is the gzipped response that the text would have had alone, with its share of the tokens, cost and time.
"""

import gzip
import itertools
import json
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from pytest_cricket.core.text import digest, one_line, parse_json, plural
from pytest_cricket.replay.calls.request import AppRequest
from pytest_cricket.replay.storage.cassettes import APP_FOLDER, Cassettes, Request, Response

FOLDER = f"{APP_FOLDER}/embeddings"
SUFFIX = ".json.gz"

_PATH = re.compile(r"(?:/embeddings|/embed|:batchEmbedContents)/?$")
#: The fields for texts and vectors in the APIs of OpenAI, Ollama, Cohere, Text Embeddings Inference and Gemini.
_TEXTS = ("input", "texts", "inputs", "requests")
_VECTORS = ("data", "embeddings")
_ADDITIVE_FIELD = re.compile("token|count|duration|cost|seconds|share", re.IGNORECASE)


class Batch:
    """The texts of one request."""

    def __init__(self, sent: AppRequest, request: Request, field: str, cassettes: Cassettes) -> None:
        self._sent, self._field, self._cassettes = sent, field, cassettes
        stored = json.loads(request.body or "")
        texts = _listed(stored.pop(field))
        asked = digest(request.label, sent.parts.query and request.uri.partition("?")[2], stored, request.details)
        self.names = [f"{FOLDER}/{digest(asked, text, length=20)}{SUFFIX}" for text in texts]
        self._texts = dict(zip(self.names, _listed(sent.fields[field]), strict=True))
        self._pieces = {name: piece for name in self._texts if (piece := self._load(name))}
        self.missing = [name for name in self._texts if name not in self._pieces]

    @classmethod
    def of(cls, sent: AppRequest, request: Request, cassettes: Cassettes) -> "Batch | None":
        # With late chunking, a text's vector depends on its neighbours.
        if cassettes.mode == "off" or not _PATH.search(sent.parts.path) or sent.fields.get("late_chunking"):
            return None
        stored = parse_json(request.body or "") if sent.fields else {}
        field = next((name for name in _TEXTS if name in stored and sent.fields[name]), None)
        return cls(sent, request, field, cassettes) if field else None

    @property
    def recorded_facts(self) -> Mapping[str, Any] | None:
        """The total tokens, cost and time of the texts that are replayed."""
        asked = set(self.missing)
        facts = [piece["facts"] for name, piece in self._pieces.items() if name not in asked]
        return _join(facts) if facts else None

    def remainder(self) -> bytes | None:
        """The body that asks for the missing texts alone; None if that is the whole request."""
        if len(self.missing) == len(self.names):
            return None
        return json.dumps({**self._sent.fields, self._field: [self._texts[name] for name in self.missing]}).encode()

    def describe_miss(self) -> str:
        first = one_line(self._cassettes.secrets.scrub(str(self._texts[self.missing[0]])), 80)
        return f"It asks to embed {plural(len(self.missing), 'text')} never recorded, such as: {first}"

    def keep(self, response: Response) -> bool:
        """Store each text's vector. Return False if the response does not hold one for each text."""
        body = parse_json(response.body)
        if not _has_vectors(body, len(self.missing)):
            return False
        if isinstance(body, dict) and isinstance(body.get("data"), list):
            body["data"].sort(key=lambda entry: entry.get("index", 0) if isinstance(entry, dict) else 0)
        sizes = [0, *itertools.accumulate(len(str(self._texts[name])) + 1 for name in self.missing)]
        # Only a case's time is reported. Without it, two branches that index the same text write the same bytes.
        untimed = ("seconds", "share") if response.facts.get("setup") else ()
        facts = {name: fact for name, fact in response.facts.items() if name not in untimed}
        for place, name in enumerate(self.missing):
            span = sizes[place] / sizes[-1], sizes[place + 1] / sizes[-1]
            piece = _split({"facts": facts, "response": body}, "", place, len(self.missing), span)
            piece["response"] = _renumber(piece["response"])
            old = read_piece(self._cassettes.read(name) or b"")
            if old and _vectors(_renumber(old["response"])) == _vectors(piece["response"]):
                self._cassettes.reuse(name)
                self._pieces[name] = piece
                continue
            text = self._cassettes.secrets.conceal(json.dumps(piece, separators=(",", ":")))
            written = self._cassettes.write(name, gzip.compress(text.encode(), 6, mtime=0))
            self._pieces[name] = piece if written else self._load(name) or piece
        return True

    def response(self, received: Response | None = None) -> Response:
        body = _join([self._pieces[name]["response"] for name in self.names])
        content = json.dumps(_renumber(body)).encode()
        return replace(received, body=content) if received else Response(body=content)

    def _load(self, name: str) -> Mapping[str, Any] | None:
        stored = self._cassettes.read(name) if self._cassettes.replays(name) else None
        if stored is None:
            return None
        if not (piece := read_piece(stored, self._cassettes)):
            raise self._cassettes.damaged(name, "is damaged")
        return piece


def read_piece(stored: bytes, cassettes: Cassettes | None = None) -> Mapping[str, Any] | None:
    try:
        content = gzip.decompress(stored)
    except (OSError, EOFError, zlib.error):
        return None
    piece = parse_json(cassettes.secrets.reveal(content) if cassettes else content)
    return piece if isinstance(piece, dict) and piece.keys() >= {"facts", "response"} else None


def _listed(texts: Any) -> list[Any]:
    """The texts as a list. A single text may be given alone, as a string or as a list of token numbers."""
    return texts if isinstance(texts, list) and not isinstance(texts[0], int) else [texts]


def _renumber(body: Any) -> Any:
    """The response with its vectors numbered from 0, whichever place each had in the batch that recorded it."""
    if not (isinstance(body, dict) and isinstance(body.get("data"), list)):
        return body
    return {**body, "data": [{**each, "index": n} if "index" in each else each for n, each in enumerate(body["data"])]}


def _vectors(body: Any) -> Any:
    return next((body[name] for name in _VECTORS if name in body), None) if isinstance(body, dict) else body


def _has_vectors(body: Any, count: int) -> bool:
    vectors = _vectors(body)
    lists: Iterable[Any] = vectors.values() if isinstance(vectors, dict) and vectors else [vectors]
    return all(
        isinstance(each, list) and len(each) == count and isinstance(each[0], list | dict | str) for each in lists
    )


def _split(value: Any, name: str, place: int, count: int, span: tuple[float, float]) -> Any:
    """One text's part of a response. Counts are shared out by length, and rounded so that they still add up."""
    if isinstance(value, dict):
        return {field: _split(inner, field, place, count, span) for field, inner in value.items()}
    if isinstance(value, list):
        return [value[place]] if len(value) == count else []
    if type(value) is int and _ADDITIVE_FIELD.search(name):
        return round(value * span[1]) - round(value * span[0])
    return value * (span[1] - span[0]) if type(value) is float and _ADDITIVE_FIELD.search(name) else value


def _join(parts: Sequence[Any], name: str = "") -> Any:
    """The inverse of `_split`: one response from the parts of several texts."""
    first = parts[0]
    if isinstance(first, dict):
        return {field: _join([part.get(field) for part in parts if isinstance(part, dict)], field) for field in first}
    if isinstance(first, list):
        return [each for part in parts for each in part or ()]
    if _ADDITIVE_FIELD.search(name) and type(first) in (int, float):
        return sum(parts) if all(type(part) in (int, float) for part in parts) else None
    return first
