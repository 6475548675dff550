"""Responses that hosted providers really sent, served over loopback. Each file says how it should be read."""

import json

import pytest

from pytest_cricket.core.errors import CaseError, RunStopped, UsageError
from pytest_cricket.models import retrying
from tests.support.provider import Raw


def dollars(amount):
    return pytest.approx(amount, rel=1e-4)


def begins(text):
    return lambda given: given.startswith(text)


#: What each gives, by the fields of Reply and Call. A function is a test of the value.
REPLIES = {
    "anthropic-search-preamble": {
        "text": begins("Here's one significant"),
        "reasoning": begins("Let me search"),
        "sources": ("https://www.timeanddate.com/on-this-day/september/17",),
        "cost": dollars(16083 * 3e-6 + 165 * 15e-6 + 0.01),
    },
    "anthropic-text": {"text": begins("Hello! I'm doing well"), "input_tokens": 12, "output_tokens": 29},
    "anthropic-thinking": {"text": "925 ÷ 5 = 185", "reasoning": "925 divided by 5 = 185"},
    "azure-chat-text": {"text": "The capital of France is **Paris**.", "refused": False},
    "azure-responses-text": {"text": "Paris", "input_tokens": 18, "output_tokens": 5, "refused": False},
    "bedrock-chat-reasoning": {"text": "SAFE", "refused": False, "reasoning": begins("The user says")},
    "cerebras-gpt-oss": {"text": "4", "cost": None},
    "deepseek-reasoning-content": {"text": begins('The word "strawberry"'), "reasoning": begins("We are asked")},
    "gemini-thinking-tokens": {"input_tokens": 66, "output_tokens": 34},
    "groq-think-tags": {"text": "4", "reasoning": begins("Okay, let's see")},
    "huggingface-think-tags": {"text": lambda text: text.startswith("The capital") and "Seine" not in text},
    "lmstudio-responses": {"text": "text content", "reasoning": "reasoning content"},
    "mistral-list-content": {"text": "4", "reasoning": begins("The user is asking")},
    "ollama-reasoning-field": {"text": '{ "city": "Paris", "country": "France" }'},
    "openai-chat-cache-write": {"input_tokens": 4020, "output_tokens": 4, "cost": dollars(0.025235)},
    "openai-chat-search-model": {"cost": dollars(0.025 + 11 * 2.5e-6 + 17e-5)},
    "openai-responses-cache-read": {"cached_tokens": 4012, "cost": dollars(8 * 5e-6 + 4012 * 5e-7 + 5 * 3e-5)},
    "openai-responses-cache-write": {"input_tokens": 4020, "output_tokens": 5, "cost": dollars(0.025265)},
    "openai-responses-phase": {"text": begins("Here are some")},
    "openai-responses-search-citation": {
        "sources": ("https://www.britannica.com/place/Mount-Columbia",),
        "cost": dollars(0.025449),
    },
    "openrouter-stated-cost": {"cost": 0.007637029},
    "perplexity-agent-search": {"cost": 0.00119, "sources": ("https://www.typescriptlang.org/",)},
    "perplexity-chat-citations": {"sources": lambda urls: len(urls) == 6 and "wfin.com" not in str(urls)},
    "xai-reasoning-tokens": {"text": "Grok", "input_tokens": 12, "output_tokens": 322, "cost": dollars(0.00016415)},
}
REFUSED_PARAMETER, UNKNOWN_MODEL = (UsageError, "does not accept its params", 1), (UsageError, "does not serve", 1)
#: The error, its words, and how many calls it takes.
ERRORS = {
    "anthropic-effort-unsupported": REFUSED_PARAMETER,
    "anthropic-unknown-model": UNKNOWN_MODEL,
    "gemini-429-per-minute": (CaseError, "HTTP 429", 2),
    "groq-unknown-model": UNKNOWN_MODEL,
    "huggingface-length": (CaseError, "cut off by the token limit", 1),
    "openai-chat-max-tokens-unsupported": REFUSED_PARAMETER,
    "openai-chat-search-unsupported": REFUSED_PARAMETER,
    "openai-chat-unknown-model": UNKNOWN_MODEL,
    "openai-responses-bad-value": REFUSED_PARAMETER,
    "openai-responses-quota": (RunStopped, "quota or credit", 1),
    "openai-responses-temperature-unsupported": REFUSED_PARAMETER,
    "openai-responses-unknown-model": UNKNOWN_MODEL,
    "openrouter-429": (CaseError, "temporarily rate-limited upstream", 2),
}


@pytest.fixture
def serve(server, reference_data, ask):
    def serve(name):
        recorded = json.loads((reference_data / f"providers/{name}.json").read_bytes())
        server.reply = lambda seen: Raw(recorded["status"], recorded["body"])
        run = recorded["run"]
        return lambda: ask(run["model"], mode="search" if "--cricket-context=search" in run["args"] else "raw")

    return serve


def test_none_is_left_out(reference_data):
    assert {path.stem for path in (reference_data / "providers").glob("*.json")} == {*REPLIES, *ERRORS}


@pytest.mark.parametrize("name", REPLIES)
def test_a_reply_is_read_alike_live_and_replayed(ask, server, serve, name):
    call = serve(name)
    for _ in range(2):
        reply, (made,) = call(), ask.ledger.calls
        for field, expected in REPLIES[name].items():
            given = getattr(reply if hasattr(reply, field) else made, field)
            assert expected(given) if callable(expected) else given == expected, (field, given)
    assert len(server.seen) == 1


@pytest.mark.parametrize("name", ERRORS)
def test_an_error_is_told_apart(server, serve, monkeypatch, name):
    kind, words, calls = ERRORS[name]
    waits = []
    monkeypatch.setattr(retrying.Retrier, "_throttle", lambda *_: None)
    monkeypatch.setattr(retrying, "sleep", waits.append)
    with pytest.raises(kind, match=words):
        serve(name)()
    assert len(server.seen) == calls
    assert [round(wait) for wait in waits] == ([34] if name.startswith("gemini") else [0] * (calls - 1))
