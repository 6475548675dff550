"""One call as it is stored: a vcrpy JSON cassette of a single interaction, and that file's name.

Files are read and written directly, because importing vcrpy costs more than replaying a thousand of them.
Names are safe and distinct on Linux, macOS and Windows, and stored cassettes depend on them.
"""

import base64
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from pytest_cricket.core.text import digest, encodable

FORMAT = 1
_PLAIN_FOLDER = re.compile(r"(?!(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$))[a-z0-9]([a-z0-9._-]{0,46}[a-z0-9])?")
_UNSAFE = re.compile("[^a-z0-9_]+")
_CASSETTE = re.compile(r"(?:(.*)--)?(.*)-([0-9a-f]{16})(?:-([0-9a-f]{8}))?(?:-t([0-9]+))?\.json")
_LATER_TRIAL = re.compile(r"-t[0-9]+\.json$")


class Request(Struct, frozen=True, kw_only=True):
    """A request as it is matched, with its body in canonical form."""

    folder: str
    label: str
    #: A hash of all that is matched: the method, the path and the body, and never the host, the port or a key.
    key: str
    #: For an app's call, the case that made it.
    owner: str = ""
    #: For an app's call, the question's id. It starts the file's name for the reader's sake, and is not matched.
    case: str = ""
    trial: int = 1
    method: str = "POST"
    uri: str
    body: str | None
    content_type: str | None = "application/json"
    #: The other things that are matched, such as headers, each as the line that a miss would show.
    details: tuple[str, ...] = ()
    #: The same call as early builds of 0.1.0 matched it, which finds the cassettes that they recorded.
    released: "Request | None" = None

    @property
    def name(self) -> str:
        trial = f"-t{self.trial}" if self.trial > 1 else ""
        case, owner = self.case and f"{self.case}--", self.owner and f"-{self.owner}"
        return f"{self.folder}/{case}{slug(self.label)}-{self.key}{owner}{trial}.json"

    def stricter(self, *details: str) -> "Request":
        """A copy that is also matched on these details. They are stored, so they must hold no secret."""
        if not details:
            return self
        return replace(self, key=digest(self.key, details), details=details, released=self.released or self)


class Response(Struct, frozen=True, kw_only=True):
    status: int = 200
    reason: str = "OK"
    headers: Mapping[str, list[str]] = field(default_factory=lambda: {"content-type": ["application/json"]})
    body: bytes
    #: What was known when it was recorded, such as `seconds`, `cost`, `bank`, and the model that it was `for`.
    facts: Mapping[str, Any] = {}
    #: The file that holds it, if one does.
    cassette: str | None = None

    @property
    def content_type(self) -> str:
        return "".join(self.headers.get("content-type", ()))


def encode(request: Request, response: Response) -> str:
    facts = {"format": FORMAT, **response.facts, "details": request.details}
    try:
        body = response.body.decode()
    except UnicodeDecodeError:
        body, facts["base64"] = base64.b64encode(response.body).decode(), True
    sent = {"content-type": [request.content_type]} if request.content_type else {}
    interaction = {
        "request": {"method": request.method, "uri": encodable(request.uri), "body": request.body, "headers": sent},
        "response": {
            "status": {"code": response.status, "message": response.reason},
            "headers": response.headers,
            "body": {"string": body},
        },
    }
    facts = {name: encodable(fact) if isinstance(fact, str) else fact for name, fact in facts.items()}
    # vcrpy needs ASCII, which only `json` writes. msgspec does the indenting, at which `json` is slow.
    interactions = msgspec.json.format(json.dumps([interaction]), indent=1)
    # The facts share one line, or a merge in git could mix those of two recordings.
    return f'{{"version": 1, "interactions": {interactions},\n"metadata": {json.dumps({"cricket": facts})}}}\n'


def decode(stored: bytes, name: str) -> tuple[str | None, Response]:
    """The request's body, and the response. Raises ValueError if the file is damaged."""
    try:
        cassette = msgspec.json.decode(stored)
        (interaction,) = cassette["interactions"]
        received, facts = interaction["response"], cassette.get("metadata", {}).get("cricket", {})
        text = received["body"]["string"]
        response = Response(
            status=int(received["status"]["code"]),
            reason=str(received["status"]["message"]),
            headers=msgspec.convert(received["headers"], dict[str, list[str]]),
            body=base64.b64decode(text) if facts.get("base64") else text.encode(),
            facts=facts,
            cassette=name,
        )
        return msgspec.convert(interaction["request"]["body"], str | None), response
    except (msgspec.DecodeError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(error) from None


def as_recorded(stored: bytes, request: Request) -> Request:
    """The request with the address, body and details that a cassette holds. Raises ValueError if it is damaged."""
    body, response = decode(stored, request.name)
    uri = json.loads(stored)["interactions"][0]["request"].get("uri", "")
    return replace(request, uri=uri, body=body, details=tuple(response.facts.get("details", request.details)))


@lru_cache(maxsize=256)
def slug(text: str) -> str:
    """A readable form of the text, and a hash that keeps apart texts which differ only in what was dropped."""
    return f"{readable(text) or 'x'}-{digest(text, length=6)}"


def readable(text: str) -> str:
    return _UNSAFE.sub("-", text.lower())[:48].strip("-_")


def first_trial(name: str) -> str:
    """The name of the first trial's cassette, given that of any trial of the same call."""
    return _LATER_TRIAL.sub(".json", name)


def folder_name(model: str) -> str:
    """The folder for a model's cassettes. It never starts with an underscore, as the plugin's own folders do."""
    return model if _PLAIN_FOLDER.fullmatch(model) else slug(model)


class CassetteName(NamedTuple):
    """What a cassette's file name says."""

    label: str
    key: str
    owner: str
    trial: int
    case: str


def read_name(file_name: str) -> CassetteName | None:
    found = _CASSETTE.fullmatch(file_name)
    return CassetteName(found[2], found[3], found[4] or "", int(found[5] or 1), found[1] or "") if found else None
