"""Tokens and cost, read from any model API's response."""

import json

import pytest

from pytest_cricket.models.costs.usage import Usage, meter
from pytest_cricket.settings.schema import NamedModel

PROXY = "http://127.0.0.1:4000/v1/chat/completions"
CHAT = {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}


def sse(*events):
    return "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events).encode() + b"data: [DONE]\r\n\r\n"


def read(body, model="m", url=PROXY, **tables):
    models = {name: NamedModel.model_validate(table) for name, table in tables.items()}
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return meter(models)(url, json.dumps({"model": model}), content)


@pytest.mark.parametrize(
    ("body", "tokens"),
    [
        (sse({"usage": None}, {"usage": {"prompt_tokens": 7, "completion_tokens": 3}}), (7, 3, 0)),
        (
            sse({"response": {"usage": None}}, {"response": {"usage": {"input_tokens": 7, "output_tokens": 3}}}),
            (7, 3, 0),
        ),
        (
            sse(
                {"message": {"usage": {"input_tokens": 2, "cache_read_input_tokens": 5, "output_tokens": 1}}},
                {"delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": None, "output_tokens": 3}},
            ),
            (7, 3, 5),
        ),
        ([{}, {"usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 1, "totalTokenCount": 10}}], (7, 3, 0)),
        (b'{"done": false}\n{"done": true, "prompt_eval_count": 7, "eval_count": 3}\n', (7, 3, 0)),
        ({"usage": {"inputTokens": 7, "outputTokens": 3, "totalTokens": 10}}, (7, 3, 0)),
        ({"usage": {"billed_units": {"input_tokens": 7.0, "output_tokens": 3.0}}}, (7, 3, 0)),
        ({"data": [], "usage": {"prompt_tokens": 7, "total_tokens": 7}}, (7, 0, 0)),
        ({"data": [], "usage": {"total_tokens": 7}}, (7, 0, 0)),
    ],
)
def test_each_apis_tokens_are_read(body, tokens):
    usage = read(body)
    assert (usage.input_tokens, usage.output_tokens, usage.cached_tokens) == tokens


@pytest.mark.parametrize("body", [b"", b"\xff\x00", b"<html>", b"7", sse({"choices": []}), {"usage": "lots"}])
def test_what_is_not_stated_is_unknown(body):
    assert read(body, "gpt-5.2") == Usage()


def test_a_reply_whose_output_was_not_counted_is_not_priced_by_its_input_alone():
    assert read({"choices": [], "usage": {"prompt_tokens": 7}}, "gpt-5.2") == Usage()


def test_a_price_in_the_settings_goes_by_the_models_id():
    assert read(CHAT, "llama", local={"model": "llama", "price": {"input": 1, "output": 10}}).cost == 0.002


def test_an_open_model_has_its_hosts_price_or_none():
    hosted = read(CHAT, "gpt-oss-120b", "https://api.cerebras.ai/v1/chat/completions")
    assert (read(CHAT, "gpt-oss-120b").cost, hosted.cost > 0) == (None, True)


def test_a_deployment_is_priced_as_the_model_that_answered():
    assert read({**CHAT, "model": "gpt-5.2-2025-12-11"}, "prod").cost == read(CHAT, "gpt-5.2").cost > 0


def test_a_search_has_a_fee_and_opening_a_page_has_none():
    def cost(*actions):
        output = [{"type": "web_search_call", "action": {"type": action}} for action in actions]
        return read({"output": output, "usage": {"input_tokens": 10, "output_tokens": 10}}, "gpt-5.2").cost

    assert cost("search", "open_page", "find_in_page") == pytest.approx(cost() + 0.01)
