"""A critical question never escapes its gate."""

import json

import pytest

from pytest_cricket.cli import main
from pytest_cricket.core.records.question import Question
from pytest_cricket.engine.selection import sample
from tests.support.project import number_of, reader, sums

ASK = ("--cricket-model=gpt-5", "--cricket-record=off")
SAMPLE = (*ASK, "--cricket-sample=2")
DRAWN = {each.id for each in sample([Question(id=f"q{n}", question="?", answer="1") for n in range(6)], 2, 0, 0)}
#: The number of a question that the sample does not draw.
OUTSIDE = next(n for n in range(6) if f"q{n}" not in DRAWN)


def bank(**changes):
    return [row | changes if number == OUTSIDE else row for number, row in enumerate(sums(6))]


def missing_it(seen):
    return '{"number": -1}' if number_of(seen.prompt) == OUTSIDE else reader(seen)


def figures(ran):
    return [{name: value for name, value in each.items() if name != "usage"} for each in ran.report["summaries"]]


def test_it_is_asked_outside_the_sample_and_changes_no_rate(project, server):
    project.bank(bank())
    plain = project.run(*SAMPLE)
    project.bank(bank(critical=True))
    assert project.run(*SAMPLE).gates["critical", "bank"] == "passed"
    server.reply = missing_it
    ran = project.run(*SAMPLE)
    assert (ran.code, ran.gates["critical", "bank"], figures(ran)) == (1, "failed", figures(plain))
    assert [(each["id"], each["context"]) for each in ran.report["outside_sample"]] == [(f"q{OUTSIDE}", "bank")]
    assert ran.report["usage"]["live"] == plain.report["usage"]["live"] + 1
    assert f"missed: q{OUTSIDE}" in ran.text
    assert "Critical, and missed" in ran.text


def test_shards_and_selections_never_say_passed_and_the_merge_judges_it(project, server):
    project.bank(bank(critical=True))
    server.reply = missing_it
    assert project.run(*SAMPLE, "-k", f"not q{OUTSIDE}").gates["critical", "bank"] == "inconclusive"
    for k in (1, 2):
        project.run(*SAMPLE, f"--cricket-shard={k}/2", f"--cricket-json={k}.json")
    gates = [json.loads((project.path / f"{k}.json").read_text())["gates"][0] for k in (1, 2)]
    assert [(gate["name"], gate["status"]) for gate in gates] == [("critical", "failed"), ("critical", "inconclusive")]
    assert main(["merge", "1.json", "2.json"]) == 1


def test_with_no_context_it_is_judged_raw_or_said_not_to_be_asked(project, server):
    project.bank(bank(critical=True, context=None))
    ran = project.run(*ASK)
    assert (ran.code, ran.gates["critical", "bank"]) == (1, "failed")
    ran = project.run(*ASK, "--cricket-context=bank")
    assert (ran.report["status"], f"q{OUTSIDE} could not be asked" in ran.text) == ("inconclusive", True)


def test_a_miss_in_raw_mode_is_no_fault_where_a_retriever_gives_the_context(project, server):
    project.bank(bank(critical=True, context=None))
    project.conftest("import pytest\n@pytest.fixture\ndef cricket_retriever(): return lambda question: ['Add them.']")
    ran = project.run(*ASK, *(f"--cricket-context={mode}" for mode in ("raw", "bank", "retrieval")))
    assert (ran.code, ran.gates["critical", "retrieval"]) == (0, "passed")


def test_one_that_a_test_skips_is_not_passed(project, server):
    project.bank(bank(critical=True))
    project.conftest(f"import pytest\ndef pytest_runtest_setup(item):\n    if 'q{OUTSIDE}' in item.name: pytest.skip()")
    project.write("test_own.py", "import pytest\n@pytest.mark.cricket\ndef test_own(cricket_result): pass")
    assert project.run(*ASK, "test_own.py").gates["critical", "bank"] == "inconclusive"


@pytest.mark.parametrize("words", [ASK, (*SAMPLE, "-n1", "--cricket-redact")])
def test_deleting_the_flag_hides_no_break_and_holds_from_the_next_baseline(project, server, words):
    project.bank(bank(critical=True))
    project.run(*words, "--cricket-json=main.json")
    project.bank(bank())
    assert project.run(*words, "--cricket-baseline=main.json", "--cricket-json=next.json").code == 0
    server.reply = missing_it
    ran = project.run(*words, "--cricket-baseline=main.json")
    assert (ran.code, ran.gates["critical", "bank"], "the baseline marks" in ran.text) == (1, "failed", True)
    assert main(["compare", "next.json", "run.json"]) == 0
