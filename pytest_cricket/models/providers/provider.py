"""A hosted or local model: replay its cassette if there is one, else call it and record."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, NoReturn, TypeVar

from msgspec.structs import replace

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.core.records.messages import APP, SEARCH, Prompt, Reply, pieces
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import RAW
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.core.steps import PendingCall, Step
from pytest_cricket.core.text import digest, encodable, one_line, parse_json
from pytest_cricket.models.costs import pricing, usage
from pytest_cricket.models.formats.api import Message, PausedTurn, TokenLimitError, is_filtered
from pytest_cricket.models.providers.access import find_access, hide
from pytest_cricket.models.providers.connection import Connection
from pytest_cricket.models.providers.errors import classify_error
from pytest_cricket.models.providers.request_builder import RequestBuilder
from pytest_cricket.models.providers.services import (
    SERVICES,
    always_searches,
    check_untruncated,
    needs_breakpoint,
    retirement_notice,
)
from pytest_cricket.models.retrying import UNREACHABLE, Attempt, TransientError, failed_seconds
from pytest_cricket.models.source import Source, SourceConfig, Traits
from pytest_cricket.replay.calls.ledger import Completion, current_ledger
from pytest_cricket.replay.storage.cassettes import Miss, Request, Response, canonical, placeholder
from pytest_cricket.replay.storage.codec import folder_name

T = TypeVar("T")
JUDGES_FOLDER = "_judges"
#: The length of a reply, for estimating a call's cost.
ASSUMED_OUTPUT_TOKENS = 150
_MAX_UNREACHABLE = 20
_MAX_PAUSES = 5
#: What reading a body in an unexpected format raises.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError)


class Provider(Source):
    traits = Traits(replies_in_json=True, retrieves=False, stateful=False)

    def __init__(self, config: SourceConfig, role: Literal["model", "judge"] = "model") -> None:
        self.name, self.model, self.role = config.name, config.target, role
        self.service = service = SERVICES[config.prefix].for_model(self.model)
        self.table = table = config.table
        self.cassettes, self.has_budget = config.cassettes, config.has_budget
        self._retrier, self._dry_run = config.retrier(), config.settings.dry_run
        self._access = find_access(self.name, service, table)
        self.cassettes.secrets.learn(*self._access.credentials)
        self.billed_model = self
        #: The variable to set, if the key is missing.
        self.missing_key = self._access.missing
        recorded_as = folder_name(self.name if table.model else self.model)
        self.folder = f"{JUDGES_FOLDER}/{recorded_as}" if self.role == "judge" else recorded_as
        ignored_text = () if self.role == "judge" else self.cassettes.ignored_text
        self._requests = RequestBuilder(service, self.model, table, self.folder, self._access.safe_url, ignored_text)
        self.hash = digest(service.api.path, self.model, canonical(table.params), *self._requests.header_details)
        self._connection = Connection(service.api, self._access, config.timeout)
        self._use_breakpoint = needs_breakpoint(self.model)
        self._unreachable = 0

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        message = Message(encodable(prompt.system), *pieces(prompt), prompt.history, prompt.mode == SEARCH)
        return self._prepare(message, current_ledger().label, partial(self._note_completion, prompt))

    def prepare_completion(self, system: str, user: str, *, label: str, read: Callable[[Reply], T]) -> Step[T]:
        """A reply that `read` refuses with a CaseError is not recorded, so the next run asks again."""
        return self._prepare(Message(encodable(system), "", encodable(user)), label, read)

    def info(self, modes: Sequence[str]) -> ModelInfo:
        searched = tuple(mode for mode in modes if mode == SEARCH or always_searches(self.model))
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
        if self.has_budget and self.cassettes.mode != "none" and self.price(1) is None:
            yield (
                f"A budget cannot be kept, because the price of {self.name} is unknown. Define it under "
                "[tool.cricket.models.NAME] with price = { input = 1.0, output = 4.0 }, in dollars a million tokens."
            )

    def price(self, input_tokens: int) -> float | None:
        tokens = pricing.Tokens(input_tokens, ASSUMED_OUTPUT_TOKENS)
        return pricing.cost({}, tokens, self._access.url, [self.model], self.table.price)

    def retirement(self) -> str:
        return retirement_notice(self.service, self.model)

    def no_key(self) -> UsageError:
        if self.role == "judge":
            need = f"The judge {self.name} grades free text and needs {self.missing_key}, which is not set."
            return UsageError(f"{need} Set it, name another judge, or grade with no key: --cricket-judge=rules.")
        message = f"{self.name} needs {self.missing_key}, which is not set."
        if self.cassettes.mode in ("missing", "none") and not self._is_recorded():
            recorded = self.cassettes.recorded_models()
            others = f"Recorded there: {', '.join(recorded)}." if recorded else "No model is recorded there."
            message += f" It has no cassettes in {self.cassettes.root} either. {others}"
        return UsageError(message)

    def warm_up(self) -> None:
        if not (self.missing_key or self._dry_run or self.cassettes.mode == "none" or self._is_recorded()):
            with suppress(Exception):  # The first call meets the same error, and reports it.
                self._connection.warm_up()
                self.price(1)  # The table of prices loads while the first call is in flight.

    def close(self) -> None:
        self._connection.close()

    def _is_recorded(self) -> bool:
        return self.cassettes.mode in ("missing", "none") and self.cassettes.holds_any(self.folder)

    def _note_completion(self, prompt: Prompt, reply: Reply) -> Reply:
        """The request is kept as the arguments of a Prompt that asks the same. A shared context is too long to keep."""
        shared, text = pieces(prompt)
        request = {"system": prompt.system, "history": list(prompt.history), "question": text}
        stateless = not shared and not self.info([prompt.mode]).searched
        completion = Completion(self.hash, digest(request, placeholder(shared)), request, reply.text, stateless)
        current_ledger().completions.append(completion)
        return reply

    def _prepare(self, message: Message, label: str, read: Callable[[Reply], T]) -> Step[T]:
        # A judge's call is always trial 1, so that the same reply gets the same verdict in every trial.
        request = self._requests.stored(message, label, 1 if self.role == "judge" else current_ledger().trial)
        request = request if self.role == "judge" else current_ledger().set_apart(request)
        try:
            recorded = self.cassettes.decide(request, self.missing_key)
        except CaseError as damaged:
            return Step(partial(_raise, damaged))
        if isinstance(recorded, Response):
            return Step(
                partial(self._ask, message, request, read, recorded), cost_unknown=b'"pause_turn"' in recorded.body
            )
        need = PendingCall(
            self, message.estimated_tokens, lambda: self.cassettes.miss(request, self.missing_key).detail
        )
        return Step(partial(self._ask, message, request, read, None), (need,))

    def _ask(self, message: Message, request: Request, read: Callable[[Reply], T], recorded: Response | None) -> T:
        for _ in range(_MAX_PAUSES + 1):
            decision = recorded or self.cassettes.decide(request, self.missing_key)
            if isinstance(decision, Miss):
                raise self.no_key() if self.missing_key and not self._is_recorded() else decision.error()
            answer = self._replay(decision, read) if decision else self._call(message, request, read)
            if isinstance(answer, TokenLimitError):
                raise answer
            if not isinstance(answer, PausedTurn):
                return answer
            message = replace(message, paused_content=[*message.paused_content, *answer.content])
            request, recorded = self._requests.stored(message, request.label, request.trial), None
        raise CaseError("the model did not finish", f"It paused its turn {_MAX_PAUSES + 1} times.")

    def _replay(
        self, recorded: Response, read: Callable[[Reply], T], live: bool = False
    ) -> T | TokenLimitError | PausedTurn:
        body = parse_json(recorded.body)
        try:
            parsed = self.service.api.read(body)
        except (*_MALFORMED, TransientError) as error:
            raise self.cassettes.damaged(recorded.cassette or "", "holds no usable reply") from error
        self._record_call(usage.count(body), recorded, live=live)
        return read(parsed) if isinstance(parsed, Reply) else parsed

    def _call(self, message: Message, request: Request, read: Callable[[Reply], T]) -> T | TokenLimitError | PausedTurn:
        self.cassettes.prepare(self.folder, message.shared)
        estimate = (self.price(message.estimated_tokens) or 0) if self.has_budget else 0
        try:
            return self._retrier.call(partial(self._attempt, message, request, read, estimate), estimate)
        except CaseError as error:
            self._unreachable = self._unreachable + 1 if error.cause == UNREACHABLE else 0
            if self._unreachable >= _MAX_UNREACHABLE:
                raise RunStopped(f"{self.name} cannot be reached: {error.detail}") from None
            raise

    def _attempt(
        self, message: Message, request: Request, read: Callable[[Reply], T], estimate: float, attempt: Attempt
    ) -> T | TokenLimitError | PausedTurn:
        status, text = self._post(message, attempt)
        self._unreachable, ledger = 0, current_ledger()
        body = parse_json(text)
        used = usage.measure(body if isinstance(body, dict) else {}, self._access.url, self.model, self.table.price)
        cost = used.cost if status < 300 else 0.0
        attempt.cost = estimate if cost is None else cost  # Even a reply that cannot be used may have been billed.
        facts = {**attempt.facts(), "cost": cost, "bank": ledger.bank}
        facts |= {"for": ledger.model} if self.role == "judge" else {}
        facts |= {"answer": "refused"} if status >= 300 else {}
        response = Response(status=status, reason="OK" if status < 300 else "", body=text.encode(), facts=facts)
        try:
            try:
                parsed = self.service.api.read(body)
            except _MALFORMED:
                raise TransientError("malformed response", f"{self._access.safe_url} sent: {one_line(text)}") from None
            check_untruncated(body, used.input_tokens, message.characters)
            answer = read(parsed) if isinstance(parsed, Reply) else parsed
        except CaseError:
            if used.input_tokens is not None:
                ledger.calls.append(replace(used, cost=cost).as_call(self.role, True, facts["seconds"], None))
            raise
        kept = self.cassettes.keep(request, response)
        if kept.body != response.body:
            return self._replay(replace(kept, facts=facts), read, live=True)
        self._record_call(used, kept, live=True)
        return answer

    def _post(self, message: Message, attempt: Attempt) -> tuple[int, str]:
        """The status and text of a success, or of a content filter's refusal. Any other is raised as an error."""
        access, secrets, with_breakpoint = self._access, self.cassettes.secrets, self._use_breakpoint
        response = self._connection.post(self._requests.sent(message, breakpoint=with_breakpoint), attempt)
        status, headers, text = response.status_code, response.headers, response.content.decode(errors="replace")
        if status < 300:
            return status, hide(text, access.credentials, secrets)
        if with_breakpoint and status == 400 and "prompt_cache_breakpoint" in text:  # Not every host accepts it.
            self._use_breakpoint = False
            return self._post(message, attempt)
        text = hide(text, [*access.credentials, *access.values], secrets)
        if is_filtered(parse_json(text)):
            return status, text
        raise classify_error(
            status, headers, secrets.scrub(text), self.name, access, self.table.params, self.retirement()
        )

    def _record_call(self, used: usage.Usage, response: Response, *, live: bool) -> None:
        ledger, facts = current_ledger(), response.facts
        used = replace(used, cost=facts.get("cost"))
        ledger.calls.append(used.as_call(self.role, live, facts.get("seconds"), response.cassette))
        if self.role == "model" and facts.get("seconds") is not None:
            ledger.add_seconds(facts["seconds"] + failed_seconds(facts))


def _raise(error: Exception) -> NoReturn:
    raise error
