"""`pytest-cricket accept` and cricket-accepted.yaml."""

import json
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from pytest_cricket.cli import main
from pytest_cricket.core.records.redaction import alias, redact
from pytest_cricket.reports.accepting import accept_commands
from pytest_cricket.reports.json_report import read_run, write_run
from pytest_cricket.settings.accepted_file import read_entries
from tests.support import runs
from tests.support.runs import HOSTILE, gate

FILE = Path("cricket-accepted.yaml")
JUDGED = {"partial": False, "grading_hash": "h1"}


@pytest.fixture(autouse=True)
def _in_a_project(tmp_path, monkeypatch, request):
    if "project" not in request.fixturenames:
        monkeypatch.chdir(tmp_path)
        Path("pyproject.toml").touch()


def cases(letters, **fields):
    return runs.results(letters, **JUDGED | {"grading_hash": lambda n: f"h{n}"} | fields)


def judged(after, before=None, **fields):
    """A run in this project, which reads its cricket-accepted.yaml."""
    baseline = runs.run(before) if isinstance(before, list) else before
    gates = {"max_broken": 0} if baseline else {}
    return runs.run(after, baseline=baseline, entries=read_entries(Path()), inconclusive="fail", **gates | fields)


def accept(run, *words):
    write_run(run, Path("ci.json"))
    return main(["accept", *words, "--run", "ci.json"])


def follow(run, command):
    assert accept(run, *shlex.split(command)[2:]) == 0


def effects(run):
    return [(each.id, each.kind, each.change) for each in run.accepted]


def test_a_verdict_holds_for_one_reply_in_the_run_and_its_baseline():
    before, after = cases("ccw"), cases("cww")
    assert accept(judged(after, before), "q0001", "q0002", "--as", "right", "--note", "Same thing") == 0
    run = judged(after, before)
    assert run.status == "passed"
    assert not run.comparisons[0].fixed
    assert [(each.id, each.note) for each in run.accepted] == [("q0001", "Same thing"), ("q0002", "Same thing")]
    # The baseline's reply to q0002 is now right, so another reply that is wrong has broken it.
    other = judged([*after[:2], replace(after[2], reply="151")], before)
    assert gate(other, "max-broken").questions == (("quiz", "q0002"),)


def test_a_verdict_lapses_with_the_answer_and_says_so():
    assert accept(judged(cases("cc")), "q0000", "--as", "wrong") == 0
    assert not judged(cases("cc")).results[0].correct
    edited = judged(cases("cc", grading_hash="new"))
    assert edited.results[0].correct
    assert "q0000 as wrong" in edited.omissions[0]


def test_a_verdict_reaches_an_older_baseline_and_a_renamed_bank_but_no_other_question():
    accept(judged(cases("wc")), "q0000", "--as", "right")
    for before in (cases("wc", grading_hash=""), cases("wc", bank="old")):
        assert not judged(cases("wc"), before).comparisons[0].fixed
    assert not judged(cases("wc", bank="other", question="Another?")).accepted


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"outcome": "error"}, "an error"),
        ({"outcome": "invalid"}, "wrong form"),
        ({"outcome": "wrong", "scores": {"checks": 0.0}}, "fails a check"),
        ({"outcome": "wrong", "reply": None}, "redacted"),
        ({"outcome": "wrong", "retrieval_only": True, "rank": 0}, "not graded"),
    ],
)
def test_only_a_verdict_can_be_overruled(fields, cause, capsys):
    case = runs.result("q0", **JUDGED | fields)
    run = judged([case])
    assert "right" not in accept_commands(run, case)
    assert accept(run, "q0", "--as", "right") == 4
    assert cause in capsys.readouterr().err
    assert not FILE.exists()
    # Nor does an entry that was made earlier, for the same reply, cover it.
    accept(judged([runs.result("q0", "wrong", **JUDGED, reply=case.reply or "150")]), "q0", "--as", "right")
    assert not judged([case]).results[0].correct


def test_of_several_replies_only_the_named_one_is_accepted(capsys):
    after = [*cases("w", reply="One."), *cases("w", model="n", reply="Two."), *cases("w", bank="b", question="B?")]
    run = judged(after)
    assert accept(run, "q0000", "--as", "right") == 4
    assert "b:q0000 quiz:q0000" in capsys.readouterr().err
    assert accept(run, "quiz:q0000", "--as", "right") == 4
    assert "2 different replies" in capsys.readouterr().err
    command = accept_commands(run, after[1])["right"]
    follow(run, command)
    assert [each.reply for each in judged(after).results if each.correct] == ["Two."]
    assert accept(judged(cases("w", reply="Three.")), *shlex.split(command)[2:]) == 4


@pytest.mark.parametrize("name", ["-x", "a b; $(rm) 'c'", "007", "me@example.com", "a:b", "no", "é\x1b[0m"])
def test_any_id_and_reply_survive_the_shell_and_the_file(name):
    case = runs.result(name, "wrong", **JUDGED, reply=HOSTILE + "\x85\u2028\ufeff\U0001f600\t ")
    run = judged([case])
    follow(run, accept_commands(run, case, pin=True)["right"])
    assert judged([case]).results[0].correct
    assert len(FILE.read_text().splitlines()) == 2


def test_intended_excuses_one_question_lifts_no_floor_and_is_spent():
    before, after = cases("cccc"), cases("cwcc")
    red = judged(after, before)
    follow(red, accept_commands(red, after[1])["intended"])
    green = judged(after, before)
    assert (green.status, effects(green)) == ("passed", [("q0001", "intended", "break")])
    assert gate(judged(after, before, min_accuracy=0.9), "min-accuracy").status == "failed"
    assert gate(judged(cases("cwwc"), before), "max-broken").questions == (("quiz", "q0002"),)
    assert gate(judged(cases("cecc"), before), "max-broken").status == "failed"
    assert gate(judged(cases("cwcc", critical=True), before), "critical").status == "failed"
    assert not judged([*after[:1], *after[2:]], before).accepted
    edited = judged(cases("cwcc", grading_hash=lambda n: "new" if n == 1 else f"h{n}"), before)
    assert (edited.status, edited.accepted) == ("failed", ())
    assert "no longer holds" in edited.omissions[0]

    later = judged(after, judged(before))
    assert (later.status, later.accepted) == ("failed", ())
    assert accept(judged(cases("ccwc"), judged(before)), "q0002", "--as", "intended") == 0
    assert [entry.id for entry in read_entries(Path())] == ["q0002"]


def test_intended_excuses_a_removal_and_a_new_answer_even_of_a_critical_question(capsys):
    before = cases("cccc", critical=lambda n: n > 1)
    after = [*before[:2], replace(before[2], grading_hash="new", expected=("145",), reply="145")]
    red = judged(after, before)
    assert red.status == "failed"
    assert accept(red, "q0000", "--as", "intended") == 4
    assert "nothing to excuse" in capsys.readouterr().err
    for case in (after[2], *red.removed):
        follow(red, accept_commands(red, case)["intended"])
    green = judged(after, before, min_accuracy=1)
    assert green.status == "passed"
    assert effects(green) == [("q0002", "intended", "edit"), ("q0003", "intended", "removal")]
    broken = [*after[:2], replace(after[2], outcome=runs.LETTERS["w"], critical=False)]
    assert effects(judged(broken, before)) == [("q0003", "intended", "removal")]


def test_intended_works_from_a_redacted_report():
    origin = runs.provenance(redacted=True)
    before, after = (list(map(redact, cases(letters))) for letters in ("ccc", "cww"))
    baseline = runs.run(before, provenance=origin)
    assert accept(judged(after, baseline, provenance=origin), "q0001", alias("q0002"), "--as", "intended") == 0
    entries = tuple(map(redact, read_entries(Path())))
    assert runs.run(after, baseline=baseline, provenance=origin, entries=entries, max_broken=0).status == "passed"
    assert judged(cases("cww"), cases("ccc")).status == "passed"


def test_compare_and_merge_read_the_file_and_become_the_last_run(capsys):
    write_run(runs.run(cases("cccc")), Path("main.json"))
    write_run(runs.run(cases("cwwc")), Path("pull.json"))
    compare = ["compare", "main.json", "pull.json", "--max-broken=0"]
    assert main(["accept", "q0001", "--as", "right"]) == 4
    assert "no last run" in capsys.readouterr().err
    assert main(compare) == 1
    assert main(["accept", "q0001", "q001", "--as", "right"]) == 4
    assert "Did you mean" in capsys.readouterr().err
    assert not FILE.exists()
    assert main(["accept", "q0001", "--as", "right"]) == main(["accept", "q0002", "--as", "intended"]) == 0
    assert "at another commit" in capsys.readouterr().out
    assert main(compare) == 0

    for number, half in enumerate((cases("cwwc")[:2], cases("cwwc")[2:]), 1):
        write_run(runs.shard(number, 2, half, entries=read_entries(Path())), Path(f"{number}.json"))
    assert main(["merge", "1.json", "2.json", "--baseline=main.json", "--max-broken=0", "-o", "whole.json"]) == 0
    assert len(read_run(Path("whole.json")).accepted) == 2
    FILE.unlink()
    assert main(["merge", "1.json", "2.json", "-o", "whole.json"]) == 0
    assert len(read_run(Path("whole.json")).entries) == 2


@pytest.mark.parametrize("existing", [(), ("q0000", "q0003")])
def test_two_branches_merge_cleanly(existing):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words], check=True)

    def commit(*ids):
        assert not ids or accept(judged(cases("wwww")), *ids, "--as", "right") == 0
        git("add", "--all", ":!ci.json")
        git("commit", "-qm", "Accept")

    git("init", "-qb", "main")
    commit(*existing)
    git("switch", "-qc", "other")
    commit("q0001")
    git("switch", "-q", "main")
    commit("q0002")
    git("merge", "-q", "--no-edit", "other")
    assert sorted(each.id for each in judged(cases("wwww")).accepted) == sorted(["q0001", "q0002", *existing])


def test_comments_survive_in_a_reformatted_file():
    accept(judged(cases("wcw", reply="No #1")), "q0000", "q0002", "--as", "right")
    blocks = yaml.safe_dump(yaml.safe_load(FILE.read_text()), sort_keys=False)
    FILE.write_text("# Mine\n" + blocks.replace("as: right\n", "as: right # asked\n  # twice\n") + "# The end")
    assert accept(judged(cases("wcw", reply="No #1")), "q0000", "q0001", "--as", "wrong") == 0
    assert [(entry.id[-1], entry.kind) for entry in read_entries(Path())] == [
        ("0", "wrong"),
        ("1", "wrong"),
        ("2", "right"),
    ]
    text = FILE.read_text()
    assert [text.count(each) for each in ("# Mine", "# asked", "# twice", "# The end", "#1")] == [1, 2, 2, 1, 3]


GOOD = "- {id: a, as: right, reply: x, bank: b, hash: h}\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (GOOD + "- {id: b, as: right\n", ":2: not valid YAML"),
        (GOOD + "<<<<<<< HEAD\n", ":2: a merge conflict"),
        (GOOD + GOOD.replace("right", "wrong"), ":2: this reply to a is both"),
        (GOOD.replace("right", "rihgt"), ":1: `as` must be"),
        (GOOD.replace("reply", "replly"), "Did you mean 'reply'"),
        ("- {id: a, as: intended}\n", ":1: the entry has no bank, hash, change, key"),
        ("a: right\n", ":1: must be a list"),
        ("- &a [*a]\n", ":1: an entry must be"),
        ("[]\n", "was left as it is"),
    ],
)
def test_a_damaged_file_is_explained_and_left_alone(text, said, capsys):
    FILE.write_text(text)
    assert accept(runs.run(cases("w")), "q0000", "--as", "right") == 4
    assert said in capsys.readouterr().err
    assert FILE.read_text() == text


APP = """
import pathlib, pytest

@pytest.fixture
def cricket_model():
    return lambda prompt: pathlib.Path("reply.txt").read_text() if "refund" in prompt.question else "Yes, in Paris."
"""


def test_from_a_local_run_to_the_judge_and_calibrate(project, server, capsys):
    rows = [
        {"id": "refund", "question": "Who gets a refund?", "answer": "any buyer", "must_not_include": "sorry"},
        {"id": "shop", "question": "Where is the shop?", "answer": "near the river"},
    ]
    project.bank(rows, "banks/help.jsonl")
    project.conftest(APP)
    project.settings('judge = "openai:judge"\nbank = "banks/help.jsonl"')
    project.write("reply.txt", "Every customer does.")
    assert project.run("--cricket").outcomes == ["wrong", "wrong"]
    assert main(["accept", "refund", "--as", "right", "--note", "A customer is a buyer"]) == 0
    assert (project.path / ".cricket_cache/.gitignore").read_text() == "*\n"

    replayed = project.run("--cricket", "--cricket-record=none", "--cricket-redact")
    assert sorted(replayed.outcomes) == ["correct", "wrong"]
    assert [each["kind"] for each in replayed.report["accepted"]] == ["right"]
    assert not any(word in json.dumps(replayed.report) for word in ("customer", "refund", "buyer"))

    project.write("reply.txt", "Nobody does.")
    assert project.run("--cricket").outcomes == ["wrong", "wrong"]
    assert 'Example graded correct: "Every customer does."\nReply: "Nobody does."' in server.seen[-1].prompt

    capsys.readouterr()
    assert main(["calibrate"]) == 0
    assert "false reject at cricket-accepted.yaml" in capsys.readouterr().out
    assert not any("Example" in seen.prompt for seen in server.seen if 'Reply: "Every' in seen.prompt)


def test_a_reply_accepted_under_a_new_answer_does_not_meet_the_old_one(project):
    project.conftest(APP)
    project.settings('judge = "rules"\ninconclusive = "fail"')

    def run(answer, reply, *words):
        rows = [("refund", "How soon is a refund paid?", answer), ("shop", "Where is the shop?", "Paris")]
        project.bank([dict(zip(("id", "question", "answer"), row, strict=True)) for row in rows])
        project.write("reply.txt", reply)
        return project.run("--cricket", *words)

    run("30 days", "In 30 days.", "--cricket-json=main.json")
    gated = ("45 days", "In a month and a half.", "--cricket-baseline=main.json", "--cricket-max-broken=0")
    assert run(*gated).code == 1
    assert main(["accept", "refund", "--as", "right"]) == 0
    assert [edit["status"] for edit in run(*gated).report["edits"]] == ["undecided"]
    assert main(["accept", "refund", "--as", "intended"]) == 0
    assert run(*gated).code == 0


def test_it_names_the_runs_time_and_the_files_to_commit_as_a_person_would(monkeypatch, capsys):
    run = judged(cases("cw"))
    run = replace(run, provenance=replace(run.provenance, date="2026-03-04T09:05:00"))
    Path("src").mkdir()
    monkeypatch.chdir("src")
    assert accept(run, "q0001", "--as", "right") == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Reading ci.json, which started on 4 March 2026 at 09:05."
    assert lines[-1] == "Commit ../cricket-accepted.yaml and ../.gitattributes, and run again."
