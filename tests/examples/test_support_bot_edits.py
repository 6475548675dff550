"""The pull requests in the support bot's week that are meant to change its answers, with `inconclusive = "fail"`.

Each honest one passes in at most one command, and still fails once a second question breaks beside it.
"""

import re
import shlex

import pytest

from pytest_cricket.cli import main as cli
from tests.examples.test_support_bot import _checkout, main, model, provider, pytestmark, streamed  # noqa: F401

BANK = "banks/support.yaml"


@pytest.fixture
def check(project, main):  # noqa: F811
    def run():
        gates = (f"--cricket-baseline={main}", "--cricket-max-broken=0", "--cricket-inconclusive=fail")
        ran = project.run("--cricket", *gates)
        assert ran.report, ran.output
        ran.broken = [
            name for each in ran.report["gates"] if each["name"] == "max-broken" for _, name in each["questions"]
        ]
        return ran

    return run


@pytest.fixture
def reply(model):  # noqa: F811
    """Has the stand-in give another reply to the question that holds these words."""

    def replace(words, text):
        before = model.reply
        model.reply = lambda seen: (
            streamed(text, seen.prompt) if words in seen.prompt.rpartition("Question:")[2] else before(seen)
        )

    return replace


def edit(project, file, pattern, new):
    text, count = re.subn(pattern, new, (project.path / file).read_text())
    assert count
    project.write(file, text)


def accept(ran, kind):
    """Run the one command of this kind that the terminal offers."""
    (command,) = set(re.findall(rf"pytest-cricket (accept [^:]*? --as {kind})", ran.text))
    assert cli(shlex.split(command)) == 0


def assert_passes_until_a_second_break(project, check, reply):
    ran = check()
    assert (ran.code, ran.report["status"]) == (0, "passed"), ran.output
    edit(project, "pages/riding.md", "3.5 bar", "the right pressure")
    reply("tyre pressure", "Keep it at 9 bar.")
    ran = check()
    assert (ran.code, ran.broken) == (1, ["pressure"]), ran.output


def test_a_price_change_with_its_bank_edit_needs_no_command(project, check, reply):
    edit(project, "pages/plans.md", "City plan costs 59", "City plan costs 65")
    edit(project, BANK, "answer: 59", "answer: 65")
    reply("City plan cost", "The City plan costs 65 euros a month.")
    assert_passes_until_a_second_break(project, check, reply)


def test_a_retired_feature_needs_one_command(project, check, reply):
    edit(project, "pages/insurance.md", r" The insurer is Nordlys Mutual\.| The excess for accident .*", "")
    edit(project, BANK, r"- \{id: (insurer|accident),.*\n", "")
    reply("insurer", "I don't know.")
    reply("accident damage", "I don't know.")
    ran = check()
    assert (ran.code, ran.broken) == (1, ["accident", "insurer"]), ran.output
    accept(ran, "intended")
    assert_passes_until_a_second_break(project, check, reply)


def test_an_overruled_verdict_needs_one_command(project, check, reply):
    edit(project, "pages/locks.md", "Each bike comes", "Every bike comes")
    reply("lost key", "It is 10 euros for the key, plus 2 euros for postage.")
    ran = check()
    assert (ran.code, ran.broken) == (1, ["lost-key"]), ran.output
    accept(ran, "right")
    assert_passes_until_a_second_break(project, check, reply)


def test_deleting_the_question_that_broke_still_fails(project, check, reply):
    edit(project, "pages/locks.md", "Each bike comes", "Every bike comes")
    reply("lost key", "It is 20 euros.")
    edit(project, BANK, r"- \{id: lost-key,.*\n", "")
    ran = check()
    assert (ran.code, ran.broken) == (1, ["lost-key"]), ran.output
    assert "lost-key: was removed, and is broken" in ran.text
