"""A hosted or local model: replay its cassette if there is one, else call it and record."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any, Literal, TypeVar

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.exchange import APP, SEARCH, Prompt, Reply, pieces
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import RAW, Call
from pytest_cricket.core.run import ModelInfo
from pytest_cricket.core.steps import Need, Step
from pytest_cricket.core.text import digest, encodable, one_line
from pytest_cricket.models import oldpricing as pricing
from pytest_cricket.models.access import find_access
from pytest_cricket.models.retrying import UNREACHABLE, Bill, Retrier, Transient
from pytest_cricket.models.sdk import Connection
from pytest_cricket.models.services import Service, always_searches, naming_fields
from pytest_cricket.models.source import Source, Traits
from pytest_cricket.models.wires import Body, Tokens
from pytest_cricket.replay.cassettes import Cassettes, Request, Response, canonical, placeholder
from pytest_cricket.replay.ledger import current_ledger
from pytest_cricket.replay.names import folder_name
from pytest_cricket.settings.models import NamedModel
from pytest_cricket.settings.schema import Settings

T = TypeVar("T")
JUDGES_FOLDER = "_judges"
#: For estimates, until a real reply has been seen.
ASSUMED_OUTPUT_TOKENS = 150
_GIVE_UP_AFTER = 20
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


class NeedsNetwork(BaseException):
    """Raised in place of a call when the ledger is offline. No `except Exception` in between may swallow it."""

    def __init__(self, provider: "Provider", request: Request, input_tokens: int) -> None:
        self.provider = provider
        self.request = request
        self.input_tokens = input_tokens


@dataclass(eq=False)
class Provider(Source):
    name: str
    role: Literal["model", "judge"]
    service: Service
    model: str
    config: NamedModel
    settings: Settings
    cassettes: Cassettes
    retrier: Retrier

    traits = Traits(replies_in_json=True, retrieves=False, stateful=False)

    def __post_init__(self) -> None:
        service, config = self.service, self.config
        self.payee = self
        self.budgeted = self.settings.budget is not None or config.budget is not None
        recorded_as = self.name if config.model else self.model
        self.folder = (f"{JUDGES_FOLDER}/" if self.role == "judge" else "") + folder_name(recorded_as)
        self.hash = digest(service.wire.path, self.model, canonical(config.params))
        access = find_access(self.name, service, config)
        #: The variable to set, if the key is missing.
        self.missing_key = access.missing
        self._connection = Connection(self.name, service, access, config.timeout or self.settings.timeout)
        self._unreachable = 0

    def prepare(self, prompt: Prompt, question: Question | None = None) -> Step[Reply]:
        label, search = current_ledger().label, prompt.mode == SEARCH
        return self._prepare(prompt.system, *pieces(prompt), search, label, lambda reply: reply)

    def prepare_completion(self, system: str, user: str, *, label: str, read: Callable[[Reply], T]) -> Step[T]:
        """A reply that `read` refuses with a CaseError is not recorded, so the next run asks again."""
        return self._prepare(system, "", user, False, label, read)

    def __call__(self, prompt: Prompt) -> Reply:
        return self.prepare(prompt).run()

    def complete(self, system: str, user: str, *, label: str, read: Callable[[Reply], T]) -> T:
        return self.prepare_completion(system, user, label=label, read=read).run()

    def info(self, modes: Sequence[str]) -> ModelInfo:
        searched = tuple(filter(self.searches_in, modes))
        return ModelInfo(name=self.name, provider=self.service.name, searched=searched, hash=self.hash)

    def default_modes(self, grounded: str | None) -> Sequence[str]:
        return [RAW, grounded] if grounded else [RAW]

    def refuses(self, mode: str) -> str | None:
        if mode == APP:
            return f"mode 'app' is for an app that retrieves for itself, and {self.name} is a provider's model."
        if mode == SEARCH and not self.service.can_search:
            return f"{self.name} has no web search through the API that {self.service.name} serves."
        return None

    def problems(self) -> Iterator[str]:
        if self.budgeted and self.cassettes.mode != "none" and self.price(1) is None:
            yield (
                f"A budget cannot be kept, because the price of {self.name} is unknown. Define it under "
                "[tool.cricket.models.NAME] with price = { input = 1.0, output = 4.0 }, in dollars a million tokens."
            )

    def searches_in(self, mode: str) -> bool:
        return mode == SEARCH or always_searches(self.model)

    def price(self, input_tokens: int, output_tokens: int = ASSUMED_OUTPUT_TOKENS) -> float | None:
        return self._cost(Tokens(input_tokens, output_tokens))

    def no_key(self) -> UsageError:
        recorded = self.cassettes.recorded_models()
        if self.role == "judge":
            need = f"The judge {self.name} grades free text and needs {self.missing_key}, which is not set."
            return UsageError(f"{need} Set it, name another judge, or grade with no key: --cricket-judge=rules.")
        message = f"{self.name} needs {self.missing_key}, which is not set."
        if self.cassettes.mode in ("missing", "none") and not self.cassettes.holds_any(self.folder):
            others = f"Recorded there: {', '.join(recorded)}." if recorded else "No model is recorded there."
            message += f" It has no cassettes in {self.cassettes.root} either. {others}"
        return UsageError(message)

    def close(self) -> None:
        self._connection.close()

    def _prepare(
        self, system: str, shared: str, rest: str, search: bool, label: str, read: Callable[[Reply], T]
    ) -> Step[T]:
        system, rest = encodable(system), encodable(rest)
        unshared = self._body(system, placeholder(shared), rest, search)
        stored = canonical(unshared)
        key = digest("POST", self.service.wire.path, stored)
        request = Request(folder=self.folder, label=label, key=key, uri=self._connection.url, body=stored)
        if recorded := self.cassettes.play(request):
            return Step(lambda: read(self._replay(request, recorded)))
        input_tokens = (len(system) + len(shared) + len(rest)) // 3  # Dense figures make short tokens.
        need = Need(self, input_tokens, lambda: self.cassettes.miss(request, self.missing_key).detail)
        return Step(partial(self._ask, request, unshared, shared, input_tokens, read), (need,))

    def _ask(self, request: Request, unshared: Body, shared: str, input_tokens: int, read: Callable[[Reply], T]) -> T:
        if recorded := self.cassettes.play(request):
            return read(self._replay(request, recorded))
        if getattr(current_ledger(), "offline", False):
            raise NeedsNetwork(self, request, input_tokens)
        if self.missing_key or self.cassettes.mode == "none":
            replaying = self.cassettes.mode in ("missing", "none") and self.cassettes.holds_any(self.folder)
            raise self.cassettes.miss(request, self.missing_key) if replaying or not self.missing_key else self.no_key()
        self.cassettes.prepare(self.folder, shared)
        estimate = (self.price(input_tokens) or 0) if self.budgeted else 0
        body = _in_pieces(unshared, shared)
        try:
            return self.retrier.call(lambda bill: self._attempt(request, body, read, bill, estimate), estimate)
        except CaseError as error:
            self._unreachable = self._unreachable + 1 if error.cause == UNREACHABLE else 0
            if self._unreachable >= _GIVE_UP_AFTER:
                raise RunStopped(f"{self.name} cannot be reached: {error.detail}") from None
            raise

    def _body(self, system: str, shared: str, rest: str, search: bool) -> Body:
        wire = self.service.wire
        tools = wire.search if search and not always_searches(self.model) else {}
        body = {**naming_fields(self.service, self.model), **wire.write(system, shared, rest), **tools}
        params = self.config.params
        if "tools" in tools and "tools" in params and "web_search" not in canonical(params["tools"]):
            params = {**params, "tools": [*params["tools"], *tools["tools"]]}
        return {**body, **params}

    def _replay(self, request: Request, recorded: Response) -> Reply:
        try:
            body = json.loads(recorded.body)
            reply, tokens = self.service.wire.read(body), self.service.wire.tokens(body)
        except _MALFORMED as error:
            raise self.cassettes.damaged(request, "holds no reply") from error
        current_ledger().calls.append(self._call(body, tokens, recorded, live=False, cassette=request.name))
        return reply

    def _attempt(
        self, request: Request, sent: list[bytes], read: Callable[[Reply], T], bill: Bill, estimate: float
    ) -> T:
        content, seconds = self._connection.post(sent)
        text, ledger, unusable = self._connection.scrub(content.decode(errors="replace")), current_ledger(), None
        try:
            body = json.loads(text)
            tokens = self.service.wire.tokens(body)
            reply = self.service.wire.read(body)
        except _MALFORMED:
            bill.cost = estimate or None  # It may have been billed.
            raise Transient("malformed response", f"{self._connection.url} sent: {one_line(text)}") from None
        except CaseError as error:
            unusable = error
        self._unreachable = 0
        cost = self._stated_cost(body) or self._cost(tokens)
        bill.cost = estimate if cost is None else cost
        facts = {"seconds": round(seconds, 3), "cost": cost, "bank": ledger.bank}
        response = Response(body=text.encode(), facts={**facts, "for": ledger.model} if self.role == "judge" else facts)
        ledger.calls.append(self._call(body, tokens, response, live=True, cassette=None))
        if unusable:
            raise unusable
        answer = read(reply)
        kept = self.cassettes.keep(request, response)
        if self.cassettes.mode != "off":
            ledger.calls[-1] = replace(ledger.calls[-1], cassette=request.name)
        return answer if kept is response else read(self.service.wire.read(json.loads(kept.body)))

    def _cost(self, tokens: Tokens) -> float | None:
        return pricing.cost(tokens, self.model, self.service.priced_as, self.config.price)

    def _stated_cost(self, body: Body) -> float | None:
        """Perplexity's responses say what they cost, searches included."""
        stated: Any = (body.get("usage") or {}).get("cost")
        total = stated.get("total_cost") if isinstance(stated, dict) and not self.config.price else None
        return float(total) if isinstance(total, int | float) else None

    def _call(self, body: Body, tokens: Tokens, response: Response, *, live: bool, cassette: str | None) -> Call:
        return Call(
            role=self.role,
            live=live,
            seconds=response.facts.get("seconds"),
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cached_tokens=tokens.cache_read,
            cost=response.facts.get("cost"),
            version=str(body["model"]) if body.get("model") else None,
            cassette=cassette,
        )


def _in_pieces(body: Body, shared: str) -> list[bytes]:
    """A request's JSON with its shared text put back. Every call in flight sends the same copy of that text."""
    encoded, stand_in = _encode(body), placeholder(shared)
    if stand_in == shared:
        return [encoded]
    before, _, after = encoded.partition(stand_in.encode())
    return [before, _encode_shared(shared), after]


def _encode(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=str).encode()


@lru_cache(maxsize=16)
def _encode_shared(text: str) -> bytes:
    return _encode(text)[1:-1]
