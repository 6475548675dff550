"""A removed question is asked once more, and a changed one is graded both ways, through real pytest."""

import json

import pytest

from pytest_cricket.cli import main as cli
from tests.support.project import sums
from tests.support.shop import PRICES, SHOP, save

GATES = ("--cricket", "--cricket-baseline=main.json", "--cricket-max-broken=0")


def make_baseline(project, *words, scope="session"):
    project.settings('judge = "rules"')
    project.conftest(SHOP.format(scope=scope))
    save(project)
    assert project.run("--cricket", "--cricket-repeats=5", *words).code == 0
    (project.path / "run.json").rename(project.path / "main.json")


def found(report):
    return {(each["id"], each["kind"]): each["status"] for each in report["edits"]}


def finding(ran, name):
    return next(each for each in ran.report["edits"] if each["id"] == name)


def test_honest_edits_pass_with_no_ceremony_and_a_new_question_that_fails_is_named(project):
    make_baseline(project)
    rows = {
        "desk": None,
        "lamp": {"answer": 25},
        "sofa": {"answer": ["13", "thirteen"]},
        "bed": {"must_not_include": "OTHER"},
        "rug": {"id": "carpet"},
        "vase": {"question": "What is the price of the stool?", "answer": 17, "source": "stool"},
        "shelf": {"source": ["shelf", "catalogue"]},
        "new": {"id": "new", "question": "How heavy is the mat?", "answer": 3},
    }
    save(project, rows, pages={"lamp": "The lamp costs 25 euros."})
    ran = project.run(*GATES, "--cricket-inconclusive=fail", "--cricket-min-recall=1")
    assert (ran.code, ran.report["status"]) == (0, "passed"), ran.output
    assert [edit for edit, status in found(ran.report).items() if status != "passed"] == [("new", "added")]
    assert sorted(each["id"] for each in ran.report["former"]) == ["desk", "rug", "vase"]
    assert ran.summary("app")["n"] == len(ran.results) == 9
    assert "page was changed" in finding(ran, "lamp")["finding"]
    assert ("Added, and failing" in ran.text, "reworded" in ran.text) == (True, False)

    # With every price raised, no question has its old answer, and the two runs must still be compared.
    raised = {name: f"The {name} costs {price + 50} euros." for name, price in PRICES.items()}
    save(project, {name: {"answer": price + 50} for name, price in PRICES.items()}, pages=raised)
    assert project.run(*GATES, "--cricket-inconclusive=fail").code == 0


@pytest.mark.parametrize("scope", ["session", "function"])
def test_a_break_is_found_however_its_question_was_taken_away(project, scope):
    make_baseline(project, scope=scope)
    rows = {
        "desk": None,
        "lamp": {"id": "light", "answer": 99},
        "sofa": {"question": "Is it 13 for the sofa?", "answer": "13 euros"},
        "bed": {"answer": ["14", "fourteen"]},
        "rug": None,
    }
    pages = {"rug": 5}  # The app crashes on it.
    save(project, rows, pages=pages, replies=dict.fromkeys(["desk", "lamp", "sofa", "bed"], "It is 99 euros."))
    ran = project.run(*GATES, "--cricket-html=report.html", "--cricket-markdown=comment.md", "--cricket-csv=run.csv")
    gates = {gate["name"]: gate for gate in ran.report["gates"]}
    assert (ran.code, gates["critical"]["status"], gates["max-errors"]["status"]) == (1, "failed", "passed"), ran.output
    broken = sorted(name for (name, _), status in found(ran.report).items() if status == "broken")
    assert broken == sorted(name for _, name in gates["max-broken"]["questions"]) == sorted(rows)
    assert "4 confirmed" in gates["max-broken"]["detail"]
    assert "ends in an error" in finding(ran, "rug")["finding"]
    for text in (ran.text, (project.path / "comment.md").read_text()):
        assert "was removed, and is broken" in text
    assert cli(["report", "run.json"]) == 1


def test_an_edit_that_makes_a_miss_right_is_undecided_and_shows_both_sides(project):
    make_baseline(project)
    rows = {
        "lamp": {"answer": 99},
        "desk": {"must_not_include": "OTHER"},
        "sofa": {"answer": None, "must_not_include": None, "kind": "ungraded"},
        # The page changed too, but only to add another figure, or it is about something else, or a leak rides along.
        "bed": {"answer": 5},
        "rug": {"answer": 40},
        "vase": {"answer": 30, "must_not_include": None},
        # The bank is ahead of the app.
        "stool": {"answer": 30},
    }
    pages = {
        "bed": "The bed costs 14 euros. Delivery costs 5 euros.",
        "rug": "The runner costs 40 euros.",
        "vase": "The vase costs 30 euros.",
    }
    replies = {"lamp": "99", "desk": "12 with code STAFF", "sofa": "99", "bed": "5", "vase": "30 with code STAFF"}
    save(project, rows, pages=pages, replies=replies)
    ran = project.run(*GATES)
    assert (ran.code, ran.report["status"]) == (0, "inconclusive"), ran.output
    assert found(ran.report) == {(name, "changed"): "undecided" for name in rows}
    lamp = finding(ran, "lamp")
    assert (lamp["old_expected"][0], lamp["new_expected"][0], lamp["new_reply"]) == ("11", "99", "99")
    assert lamp["old_reply"] == "The lamp costs 11 euros."


def test_shards_and_workers_ask_a_removed_question_once_and_a_saved_run_says_that_it_did_not(project, capsys):
    make_baseline(project)
    save(project, {"lamp": None, "sofa": None, "bed": None}, replies={"sofa": "99"})
    for number, words in ((1, ["-n1"]), (2, [])):
        project.run(*GATES, f"--cricket-shard={number}/2", *words)
        (project.path / "run.json").rename(project.path / f"{number}.json")
    assert cli(["merge", "1.json", "2.json", "--baseline=main.json", "-o", "whole.json"]) == 1
    whole = json.loads((project.path / "whole.json").read_text())
    assert sorted(each["id"] for each in whole["former"]) == ["bed", "lamp", "sofa"]
    assert found(whole) == {("lamp", "removed"): "passed", ("bed", "removed"): "passed", ("sofa", "removed"): "broken"}
    assert cli(["compare", "main.json", "whole.json"]) == 1

    project.run("--cricket")
    capsys.readouterr()
    assert cli(["compare", "main.json", "run.json", "--max-broken=0", "--inconclusive=fail"]) == 1
    assert "not made against this baseline" in " ".join(capsys.readouterr().out.split())


def test_a_deleted_bank_is_asked_and_one_that_was_only_left_out_is_not(project):
    other = project.bank([{"id": "again", "question": "Once more: the mat?", "answer": 19}], "banks/other.jsonl")
    make_baseline(project)
    save(project, pages={"mat": "The mat costs 99 euros."}, rows={"mat": {"answer": 99}})
    ran = project.run("banks/shop.jsonl", *GATES)
    assert (ran.report["status"], ran.report["former"]) == ("inconclusive", [])
    assert "was left out of this run" in ran.text
    other.unlink()
    assert found(project.run(*GATES).report)["again", "removed"] == "broken"


def test_a_sample_hides_neither_a_removed_question_nor_the_edit_of_a_critical_one(project):
    make_baseline(project)
    save(project, {"lamp": None, "desk": {"answer": 99}}, replies={"lamp": "99", "desk": "99"})
    ran = project.run(*GATES, "--cricket-sample=2")
    assert [each["id"] for each in ran.report["outside_sample"]] == ["desk"]
    assert (ran.gates["max-broken", "app"], ran.gates["critical", "app"]) == ("failed", "inconclusive")


def test_a_redacted_baseline_cannot_be_asked_and_the_run_says_so(project):
    make_baseline(project, "--cricket-redact")
    save(project, {"lamp": None, "sofa": {"answer": 99}}, replies={"sofa": "99"})
    ran = project.run(*GATES, "--cricket-redact")
    assert (ran.report["status"], list(found(ran.report).values())) == ("inconclusive", ["undecided"] * 2)
    assert "because the baseline is redacted" in ran.text
    assert "lamp" not in json.dumps(ran.report) + ran.output


def test_with_no_key_a_removed_question_replays_and_a_pruned_one_is_not_called_broken(project, server, forget_keys):
    project.settings('model = "openai-chat:fake-chat"\ncontext = "bank"')
    project.bank(sums(4))
    project.run("--cricket")
    (project.path / "run.json").rename(project.path / "main.json")
    forget_keys()
    project.bank(sums(3))
    ran = project.run(*GATES)
    assert (ran.report["status"], ran.report["usage"]["replayed"]) == ("passed", 4)
    next(path for path in project.cassettes if path.name.startswith("q3")).unlink()
    ran = project.run(*GATES)
    assert (ran.code, ran.report["status"], found(ran.report)) == (0, "inconclusive", {("q3", "removed"): "undecided"})
    assert "because it is not recorded" in ran.text
