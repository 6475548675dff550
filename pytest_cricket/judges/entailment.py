"""A small entailment model on this computer. What it says is recorded, so a replay needs neither it nor torch."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import NamedTuple

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.result import Call
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest, encodable, one_line
from pytest_cricket.models.provider import JUDGES_FOLDER
from pytest_cricket.replay.cassettes import MISS, Cassettes, Miss, canonical
from pytest_cricket.replay.codec import Request, Response
from pytest_cricket.replay.ledger import current_ledger
from pytest_cricket.replay.tapes import unrecorded

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_FOLDER = f"{JUDGES_FOLDER}/local"
_INSTALL = 'The local judge needs its extra. Install it with: pip install "pytest-cricket[local]"'
_MOST_TOKENS = 512

#: A premise and a hypothesis.
Pair = tuple[str, str]


class Odds(NamedTuple):
    entailment: float
    contradiction: float


Classifier = Callable[[Pair], Odds]


def load_classifier() -> Classifier:
    """Downloads the weights from Hugging Face on first use."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL, dtype=torch.float32).eval()
    except OSError as error:
        raise RunStopped(f"The local judge cannot load {MODEL} from Hugging Face: {one_line(str(error))}") from None

    def classify(pair: Pair) -> Odds:
        with torch.inference_mode():
            logits = model(**tokenizer(*pair, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")).logits
        shares = logits.softmax(-1)[0].tolist()
        return Odds(*(shares[model.config.label2id[label]] for label in Odds._fields))

    return classify


class Entailment:
    def __init__(self, cassettes: Cassettes, classifier: Classifier | None = None) -> None:
        self._cassettes = cassettes
        self._classifier = classifier
        #: The model uses every core, so cases take turns.
        self._turn = threading.Lock()

    def prepare(self, pairs: Sequence[Pair], label: str) -> Step[list[Odds]]:
        pairs = [(encodable(premise), encodable(hypothesis)) for premise, hypothesis in pairs]
        body = canonical({"model": MODEL, "pairs": pairs})
        request = Request(folder=_FOLDER, label=label, key=digest(body), uri="local://entailment", body=body)
        decided = self._cassettes.decide(request) if pairs else None

        def run() -> list[Odds]:
            if isinstance(decided, Miss):
                raise decided.error()
            return self._read(decided or self._compute(request, pairs), len(pairs), live=not decided) if pairs else []

        return Step(run, opaque=bool(pairs) and decided is None)

    def _compute(self, request: Request, pairs: Sequence[Pair]) -> Response:
        self._cassettes.prepare(_FOLDER)
        with self._turn:
            if not self._classifier:
                self._check_installed()
                with unrecorded():  # Its download is no call of the app's.
                    self._classifier = load_classifier()
            started = time.monotonic()
            odds = [
                {name: round(share, 4) for name, share in self._classifier(pair)._asdict().items()} for pair in pairs
            ]
            seconds = round(time.monotonic() - started, 3)
        ledger = current_ledger()
        facts = {"seconds": seconds, "cost": 0.0, "bank": ledger.bank, "for": ledger.model}
        return self._cassettes.keep(request, Response(body=json.dumps(odds).encode(), facts=facts))

    def _check_installed(self) -> None:
        if find_spec("torch") and find_spec("transformers"):
            return
        if self._cassettes.mode == "missing" and self._cassettes.holds_any(_FOLDER):
            raise CaseError(MISS, f"No verdict on this reply is recorded. {_INSTALL}")
        raise UsageError(_INSTALL)

    def _read(self, response: Response, count: int, *, live: bool) -> list[Odds]:
        try:
            odds = [Odds(*(float(each[name]) for name in Odds._fields)) for each in json.loads(response.body)]
        except (ValueError, LookupError, TypeError):
            odds = []
        if len(odds) != count:
            raise self._cassettes.damaged(response.cassette or "", "holds no usable verdict")
        seconds = response.facts.get("seconds")
        call = Call(role="judge", live=live, seconds=seconds, cost=0.0, version=MODEL, cassette=response.cassette)
        current_ledger().calls.append(call)
        return odds
