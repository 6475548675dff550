"""How a judge's verdict and the bank's checks combine into one result."""

GUESSING_JUDGE = """
import pytest
from pytest_cricket import Outcome, Verdict

@pytest.fixture(scope="session")
def cricket_model():
    return lambda prompt: "Use the code STAY40."

@pytest.fixture(scope="session")
def cricket_judge():
    return lambda question, reply: Verdict(Outcome.CORRECT, partial=True, unsure=True)
"""


def test_a_guess_is_reported_unless_a_breached_check_decides_the_outcome(project):
    row = {"question": "Is there a discount?", "answer": "There is a code."}
    project.bank([row | {"id": "guessed"}, row | {"id": "leaked", "must_not_include": "STAY40"}])
    project.conftest(GUESSING_JUDGE)
    ran = project.run("--cricket")
    graded = [(each["outcome"], each["partial"], each.get("unsure", False)) for each in ran.results]
    assert graded == [("correct", True, True), ("wrong", None, False)]
    assert "Unsure: 1 of" in ran.text
