"""The built-in providers: their addresses, keys and model ids, and the special cases of each."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache
from pathlib import Path

from pytest_cricket.core.errors import CaseError
from pytest_cricket.models.formats.api import ApiFormat, Body
from pytest_cricket.models.formats.chat import CHAT
from pytest_cricket.models.formats.messages import MESSAGES
from pytest_cricket.models.formats.responses import RESPONSES

DEFAULT_JUDGE = "claude-haiku-5-5"
CURRENT_MODELS = ("gpt-6.2-sol", "claude-sonnet-5-5", "gemini-3.1-flash-lite", "sonar-pro")


@dataclass(frozen=True, slots=True)
class Service:
    #: The prefix of its models' SPECs.
    name: str
    api: ApiFormat
    key_variables: tuple[str, ...] = ()
    url_variable: str = ""
    url: str = ""
    #: A pattern for the start of the ids that go to this service when a SPEC has no prefix.
    model_ids: str | None = None
    can_search: bool = True
    #: What to tell a user who is about to call a service that has been shut down.
    notice: str = ""

    def for_model(self, model: str) -> "Service":
        """Vertex takes the model's id in the path."""
        return replace(self, api=replace(self.api, path=self.api.path.format(model=model)))


_OPENAI = (("OPENAI_API_KEY",), "OPENAI_BASE_URL", "https://api.openai.com/v1")
_PERPLEXITY = (("PERPLEXITY_API_KEY",), "PERPLEXITY_BASE_URL")

SERVICES = {
    service.name: service
    for service in (
        # OpenAI's search models exist on Chat Completions only.
        Service("openai", RESPONSES, *_OPENAI, model_ids="gpt-(?!.*search)|chatgpt-|o[0-9]|ft:"),
        Service("openai-chat", CHAT, *_OPENAI, model_ids="gpt-.*search"),
        Service(
            "anthropic",
            MESSAGES,
            ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
            "ANTHROPIC_BASE_URL",
            "https://api.anthropic.com",
            model_ids="claude-",
        ),
        Service("anthropic-vertex", replace(MESSAGES, path="/publishers/anthropic/models/{model}:rawPredict")),
        Service(
            "gemini",
            CHAT,
            ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
            "GEMINI_BASE_URL",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            model_ids="gemini-|gemma-",
            can_search=False,
        ),
        Service("perplexity", RESPONSES, *_PERPLEXITY, "https://api.perplexity.ai/v1", model_ids="sonar"),
        Service(
            "perplexity-chat",
            CHAT,
            *_PERPLEXITY,
            "https://api.perplexity.ai",
            notice="Perplexity ended support for Chat Completions on 27 September 2026. "
            "Its cassettes still replay; for new calls, write perplexity:ID.",
        ),
    )
}
KEY_VARIABLES = tuple(dict.fromkeys(name for service in SERVICES.values() for name in service.key_variables))

# Perplexity's Agent API has one Sonar model, which must be told to search. Effort levels replace the others.
_SONARS: dict[str, Body] = {
    "sonar": {"model": "perplexity/sonar", **RESPONSES.search, "tool_choice": "required"},
    "sonar-pro": {"effort": "fast"},
    "sonar-reasoning-pro": {"effort": "low"},
    "sonar-deep-research": {"effort": "high"},
}
_LEGACY_SONARS: dict[str, Body] = {
    "sonar": {"model": "perplexity/sonar", **RESPONSES.search},
    "sonar-pro": {"model": "perplexity/sonar", "preset": "fast"},
    "sonar-reasoning-pro": {"model": "perplexity/sonar", "preset": "low"},
}
_OPENAI_ENTRY = re.compile(r'^- ("[^:]+):\s+Announced\s+shutdown\s+date:\s+([0-9-]{10})', re.MULTILINE)


def infer_service(model: str) -> Service | None:
    return next((each for each in SERVICES.values() if each.model_ids and re.match(each.model_ids, model)), None)


def model_fields(service: Service, model: str) -> Body:
    """The fields of a request that say which model answers."""
    if service.name == "anthropic-vertex":
        return {"anthropic_version": "vertex-2023-10-16"}
    return (service.name == "perplexity" and _SONARS.get(model)) or {"model": model}


def legacy_model_fields(service: Service, model: str) -> Body:
    """The same fields as early builds of 0.1.0 wrote them, so that their cassettes are still found."""
    if service.name != "perplexity":
        return model_fields(service, model)
    return _LEGACY_SONARS.get(model) or {"model": model}


def always_searches(model: str) -> bool:
    """Such a model does not answer from memory alone, even in mode `raw`."""
    return model.startswith("sonar") or bool(re.match("gpt-.*search", model))


def needs_breakpoint(model: str) -> bool:
    """From GPT-5.6 on, a shared prefix is read from the cache only if a breakpoint marks its end."""
    version = re.match(r"(?:openai[/.])?gpt-([0-9])(?:\.([0-9]+))?(?![0-9])", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def check_untruncated(body: Body, tokens: int | None, characters: int) -> None:
    """Ollama drops what does not fit its context and answers all the same. Only its count of tokens shows that."""
    if body.get("system_fingerprint") != "fp_ollama" or not tokens or tokens < 2000:
        return
    fills_context = any(abs(tokens - 2**power) <= 4 for power in range(11, 19))
    if characters > tokens * (4 if fills_context else 8):
        raise CaseError(
            "the prompt was truncated",
            f"Ollama read {tokens:,} tokens of {characters:,} characters. Raise its OLLAMA_CONTEXT_LENGTH.",
        )


def retirement_notice(service: Service, model: str) -> str:
    """Empty if the installed SDK knows of no end. The model is not refused, since another host may still serve it."""
    if service.notice:
        return service.notice
    maker, dates = ("Anthropic", _anthropic_dates) if service.api.sdk == "anthropic" else ("OpenAI", _openai_dates)
    if (day := dates().get(model)) is None:
        return ""
    verb = "retired" if day <= date.today() else "will retire"
    return f"{maker} {verb} {model} on {day.day} {day:%B %Y}. Its cassettes still replay; new calls need a newer model."


@cache
def _openai_dates() -> dict[str, date]:
    """OpenAI's SDK gives them only in the docstring of its `ChatModel` type. Older releases give none."""
    from importlib.metadata import distribution

    source = Path(str(distribution("openai").locate_file("openai/types/shared/chat_model.py")))
    entries = _OPENAI_ENTRY.findall(source.read_text("utf-8")) if source.is_file() else []
    return {model: date.fromisoformat(day) for models, day in entries for model in re.findall('"([^"]+)"', models)}


@cache
def _anthropic_dates() -> dict[str, date]:
    from anthropic.resources import messages

    dates = {}
    for model, text in getattr(messages, "DEPRECATED_MODELS", {}).items():
        if found := re.fullmatch(r"(\w+ [0-9]+)\w*, ([0-9]+)", text):  # Such as "January 22nd, 2027".
            dates[model] = datetime.strptime(" ".join(found.groups()), "%B %d %Y").date()
    return dates
