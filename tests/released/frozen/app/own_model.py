"""Loaded with -p, so that the other runs have no such fixtures."""

import pytest

from pytest_cricket import Outcome, Verdict


@pytest.fixture(scope="session")
def cricket_model():
    import shop

    return lambda prompt: shop.answer(prompt.question, prompt.context or "")


@pytest.fixture(scope="session")
def cricket_judge():
    return lambda question, reply: Verdict(Outcome.CORRECT if str(question.answer) in reply else Outcome.WRONG, "looked")
