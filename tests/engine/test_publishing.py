"""What leaves a run has no secret in it, whichever part of the reply held it."""

import json

SECRET = "a1b2c3d4e5f6g7h8"
LEAKING_APP = """
import os, pytest
from pytest_cricket import Reply

@pytest.fixture(scope="session")
def cricket_model():
    key = os.environ["SHOP_API_KEY"]
    calls = [{"name": "pay", "arguments": {"note": key}}]
    return lambda prompt: Reply(f"<think>Use {key}.</think>Paid.", tool_calls=calls)
"""


def test_a_secret_is_scrubbed_from_reasoning_and_tool_calls(project, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    project.bank([{"question": "Pay my bill.", "tools": [{"name": "pay", "arguments": {"note": "thanks"}}]}])
    project.conftest(LEAKING_APP)
    ran = project.run("--cricket", "--cricket-judge=rules", "-v")
    (result,) = ran.results
    assert all(result[field] for field in ("reasoning", "tool_calls"))
    assert SECRET not in json.dumps(ran.report) + ran.output
