"""The built-in providers: where each one lives, how to tell it from a model's name, and what is peculiar to it."""

import re
from dataclasses import dataclass, replace

from pytest_cricket.core.errors import CaseError
from pytest_cricket.models.wires.chat import CHAT
from pytest_cricket.models.wires.messages import MESSAGES
from pytest_cricket.models.wires.responses import RESPONSES
from pytest_cricket.models.wires.wire import Body, Wire

DEFAULT_JUDGE = "claude-haiku-5-5"
CURRENT_MODELS = ("gpt-6.2-sol", "claude-sonnet-5-5", "gemini-3.1-flash-lite", "sonar-pro")


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    wire: Wire
    key_variables: tuple[str, ...]
    url_variable: str
    url: str
    can_search: bool = True

    def serving(self, model: str) -> "Service":
        """Vertex takes the model in its path."""
        return replace(self, wire=replace(self.wire, path=self.wire.path.format(model=model)))


_OPENAI = (("OPENAI_API_KEY",), "OPENAI_BASE_URL", "https://api.openai.com/v1")
_PERPLEXITY = (("PERPLEXITY_API_KEY",), "PERPLEXITY_BASE_URL")
_VERTEX_PATH = "/publishers/anthropic/models/{model}:rawPredict"

SERVICES = {
    service.name: service
    for service in (
        Service("openai", RESPONSES, *_OPENAI),
        Service("openai-chat", CHAT, *_OPENAI),
        Service(
            "anthropic",
            MESSAGES,
            ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
            "ANTHROPIC_BASE_URL",
            "https://api.anthropic.com",
        ),
        Service("anthropic-vertex", replace(MESSAGES, path=_VERTEX_PATH), (), "", ""),
        Service(
            "gemini",
            CHAT,
            ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
            "GEMINI_BASE_URL",
            "https://generativelanguage.googleapis.com/v1beta/openai",
            can_search=False,
        ),
        Service("perplexity", RESPONSES, *_PERPLEXITY, "https://api.perplexity.ai/v1"),
        Service("perplexity-chat", CHAT, *_PERPLEXITY, "https://api.perplexity.ai"),
    )
}
KEY_VARIABLES = tuple(dict.fromkeys(name for service in SERVICES.values() for name in service.key_variables))

_FAMILIES = {
    r"gpt-.*search": "openai-chat",  # These models exist on Chat Completions only.
    r"gpt-|chatgpt-|o[0-9]|ft:": "openai",
    r"claude-": "anthropic",
    r"gemini-|gemma-": "gemini",
    r"sonar": "perplexity",
}
# Perplexity's Agent API has one Sonar model, which searches only if made to, and levels of effort for the others.
_SONARS: dict[str, Body] = {
    "sonar": {"model": "perplexity/sonar", **RESPONSES.search, "tool_choice": "required"},
    "sonar-pro": {"effort": "fast"},
    "sonar-reasoning-pro": {"effort": "low"},
    "sonar-deep-research": {"effort": "high"},
}
_RELEASED_SONARS: dict[str, Body] = {
    "sonar": {"model": "perplexity/sonar", **RESPONSES.search},
    "sonar-pro": {"model": "perplexity/sonar", "preset": "fast"},
    "sonar-reasoning-pro": {"model": "perplexity/sonar", "preset": "low"},
}
_RETIRED = {
    "gpt-5|gpt-5-(mini|nano|pro)|o3|o3-pro": "11 December 2026",
    "o1|o1-pro|o3-mini|o4-mini": "23 October 2026",
}


def infer_service(model: str) -> Service | None:
    return next((SERVICES[name] for pattern, name in _FAMILIES.items() if re.match(pattern, model)), None)


def naming_fields(service: Service, model: str) -> Body:
    """The fields of a request that say which model answers."""
    if service.name == "anthropic-vertex":
        return {"anthropic_version": "vertex-2023-10-16"}
    return (service.name == "perplexity" and _SONARS.get(model)) or {"model": model}


def released_naming_fields(service: Service, model: str) -> Body:
    """As version 0.1.0 wrote them, for finding its cassettes."""
    if service.name != "perplexity":
        return naming_fields(service, model)
    return _RELEASED_SONARS.get(model) or {"model": model}


def always_searches(model: str) -> bool:
    """Such a model's raw pass is not from memory."""
    return model.startswith("sonar") or bool(re.match("gpt-.*search", model))


def needs_breakpoint(model: str) -> bool:
    """From GPT-5.6 on, a shared opening is cached only if its end is marked. Unmarked, each call pays to write it."""
    version = re.match(r"(?:openai[/.])?gpt-([0-9])(?:\.([0-9]+))?(?![0-9])", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def retirement(model: str) -> str:
    """What to say of a retired model when it is refused. Until then it is accepted, since other hosts may serve it."""
    for names, day in _RETIRED.items():
        if re.fullmatch(f"({names})(-20[0-9-]{{8}})?", model):
            advice = f"Its cassettes still replay. For new calls, name a current model such as {CURRENT_MODELS[0]}."
            return f"OpenAI retired {model} on {day}. {advice}"
    return ""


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
