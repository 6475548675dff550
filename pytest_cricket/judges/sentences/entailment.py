"""An entailment model that runs on this computer. Its findings are recorded, so a replay needs neither it nor torch."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from typing import NamedTuple

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.records.result import Call
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest, encodable, one_line
from pytest_cricket.models.providers.provider import JUDGES_FOLDER
from pytest_cricket.replay.calls.ledger import current_ledger
from pytest_cricket.replay.calls.scopes import unrecorded
from pytest_cricket.replay.storage.cassettes import MISS, Cassettes, Miss, canonical
from pytest_cricket.replay.storage.codec import Request, Response, decode

MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
#: The model of version 0.1.0. It is never run now, but its recordings still replay.
OLD_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_FOLDER = f"{JUDGES_FOLDER}/local"
INSTALL = 'The local judge needs its extra. Install it with: pip install "pytest-cricket[local]"'
_MAX_TOKENS = 512
#: Much of a pass takes the same time however many pairs it holds, but its memory grows with them.
_BATCH_SIZE = 8

#: A premise and a hypothesis.
Pair = tuple[str, str]


class Probabilities(NamedTuple):
    entailment: float
    contradiction: float


Classifier = Callable[[Sequence[Pair]], list[Probabilities]]


def load_classifier() -> Classifier:
    """Load the model, downloading its weights from Hugging Face on first use."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL, dtype=torch.float32).eval()
    except OSError as error:
        raise RunStopped(f"The local judge cannot load {MODEL} from Hugging Face: {one_line(str(error))}") from None
    columns = [model.config.label2id[label] for label in Probabilities._fields]

    def classify(pairs: Sequence[Pair]) -> list[Probabilities]:
        batch = tokenizer(list(pairs), padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            return [Probabilities(*row) for row in model(**batch).logits.softmax(-1)[:, columns].tolist()]

    return classify


class Entailment:
    def __init__(self, cassettes: Cassettes, classifier: Classifier | None = None) -> None:
        self._cassettes = cassettes
        self._classifier = classifier
        #: The model uses every core, so only one case runs it at a time.
        self._lock = threading.Lock()

    def prepare(self, pairs: Sequence[Pair], label: str) -> Step[list[Probabilities]]:
        if not pairs:
            return Step(list)
        request = _request(pairs, label)
        recorded = self._cassettes.decide(request)

        def run() -> list[Probabilities]:
            if isinstance(recorded, Miss):
                raise UsageError(INSTALL) if self.is_unusable else recorded.error()
            response = recorded or self._compute(request, pairs)
            return self._read(response, len(pairs), MODEL, live=not recorded)

        return Step(run, cost_unknown=recorded is None)

    @property
    def is_unusable(self) -> bool:
        """Whether the model is not installed, and no recording can stand in for it."""
        replays = self._cassettes.mode in ("missing", "none") and self._cassettes.holds_any(_FOLDER)
        return not (replays or self._installed)

    def only_old_recordings(self, pairs: Sequence[Pair], label: str) -> bool:
        """Whether these pairs are not recorded and cannot be, in a project that has recordings of the old model."""
        can_run = self._installed and self._cassettes.mode != "none"
        return not (can_run or self._cassettes.play(_request(pairs, label))) and bool(self._old_recordings)

    def old_finding(self, pair: Pair) -> Probabilities | None:
        """What the old model said of a pair, if that was recorded."""
        if (found := self._old_recordings.get(_encodable(pair))) is None:
            return None
        response, index, count = found
        return self._read(response, count, OLD_MODEL, live=False)[index]

    @cached_property
    def _old_recordings(self) -> dict[Pair, tuple[Response, int, int]]:
        """They are found by pair, because the rules that chose the pairs of each request have since changed."""
        found: dict[Pair, tuple[Response, int, int]] = {}
        names = (f"{_FOLDER}/{path.name}" for path in sorted((self._cassettes.root / _FOLDER).glob("*.json")))
        for name in filter(self._cassettes.replays, names):
            with suppress(ValueError, LookupError, TypeError):  # The case that needs a damaged file reports a miss.
                body, response = decode(self._cassettes.read(name) or b"", name)
                if (request := json.loads(body or ""))["model"] == OLD_MODEL:
                    pairs = request["pairs"]
                    found |= {tuple(pair): (response, index, len(pairs)) for index, pair in enumerate(pairs)}
        return found

    @cached_property
    def _installed(self) -> bool:
        return bool(self._classifier or (find_spec("torch") and find_spec("transformers")))

    def _compute(self, request: Request, pairs: Sequence[Pair]) -> Response:
        if self.is_unusable:
            raise UsageError(INSTALL)
        if not self._installed:
            raise CaseError(MISS, f"No verdict on this reply is recorded. {INSTALL}")
        self._cassettes.prepare(_FOLDER)
        with self._lock:
            if not self._classifier:
                with unrecorded():  # The download must not be recorded as one of the app's calls.
                    self._classifier = load_classifier()
            started = time.monotonic()
            found = []
            for start in range(0, len(pairs), _BATCH_SIZE):
                found += self._classifier([_encodable(pair) for pair in pairs[start : start + _BATCH_SIZE]])
            seconds = round(time.monotonic() - started, 3)
        rounded = [{name: round(value, 4) for name, value in each._asdict().items()} for each in found]
        ledger = current_ledger()
        facts = {"seconds": seconds, "cost": 0.0, "bank": ledger.bank, "for": ledger.model}
        return self._cassettes.keep(request, Response(body=json.dumps(rounded).encode(), facts=facts))

    def _read(self, response: Response, count: int, model: str, *, live: bool) -> list[Probabilities]:
        try:
            rows = json.loads(response.body)
            found = [Probabilities(*(float(row[name]) for name in Probabilities._fields)) for row in rows]
        except (ValueError, LookupError, TypeError):
            found = []
        if len(found) != count:
            raise self._cassettes.damaged(response.cassette or "", "holds no usable verdict")
        seconds = response.facts.get("seconds")
        call = Call(role="judge", live=live, seconds=seconds, cost=0.0, version=model, cassette=response.cassette)
        if live or call not in current_ledger().calls:  # An old recording is read once for each of its pairs.
            current_ledger().calls.append(call)
        return found


def _encodable(pair: Pair) -> Pair:
    return encodable(pair[0]), encodable(pair[1])


def _request(pairs: Sequence[Pair], label: str) -> Request:
    body = canonical({"model": MODEL, "pairs": [_encodable(pair) for pair in pairs]})
    return Request(folder=_FOLDER, label=label, key=digest(body), uri="local://entailment", body=body)
