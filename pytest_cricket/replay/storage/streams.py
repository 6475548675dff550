"""Hiding a secret that a stream sends in pieces, as a model sends any long word."""

import re
from collections import defaultdict
from itertools import accumulate, pairwise

from pytest_cricket.core.text import parse_json
from pytest_cricket.replay.storage.credentials import SIGNED_TOKEN
from pytest_cricket.replay.storage.secrets import Secrets

#: A piece of text and what comes before it: a JSON string after its field's name, or a plain line after `data:`.
_PIECES = (
    re.compile(r'((?:"\w+"|^\w+)\s*:\s*")((?:[^"\\]|\\.)*)', re.MULTILINE),
    re.compile(r'(^data: ?+)(?![{\["])([^\r\n]*)', re.MULTILINE),
)


def conceal_response(body: str, secrets: Secrets) -> str:
    """Replace each secret with its mark. One that spans several events is first moved, whole, into the first."""
    if not isinstance(parse_json(body), dict):  # A single object is no stream.
        for pattern in _PIECES:
            body = _rejoin(body, pattern, secrets)
    return secrets.conceal(body)


def _rejoin(stream: str, pattern: re.Pattern[str], secrets: Secrets) -> str:
    by_field = defaultdict(list)
    for field, piece in pattern.findall(stream):
        by_field[field].append(piece)
    recut = {field: iter(_cut_around_secrets(pieces, secrets)) for field, pieces in by_field.items()}
    return pattern.sub(lambda found: found[1] + next(recut[found[1]]), stream)


def _cut_around_secrets(pieces: list[str], secrets: Secrets) -> list[str]:
    """The same text in as many pieces, of which none ends inside a secret."""
    text = "".join(pieces)
    patterns = [SIGNED_TOKEN, *(re.compile(re.escape(value)) for value in secrets.known() if value in text)]
    spans = [found.span() for pattern in patterns for found in pattern.finditer(text)]
    cuts = [max([cut, *(end for start, end in spans if start < cut)]) for cut in accumulate(map(len, pieces))]
    return [text[start:end] for start, end in pairwise([0, *cuts])]
