"""What users stored with a release must keep working.

frozen/ holds two projects as commit f5c02e1 left them, and frozen-1d86eb3/ holds one as that commit left it, each after
the runs in its runs.json. A fake server gave every reply, but the `local` judge's findings are the real model's.
Never edit or regenerate them: a failure here is a break for someone who upgrades. A judge may change its reasons and
its identity, but every reply here is plainly right or plainly wrong, so no outcome may change.
"""

import hashlib
import json
import shlex
import shutil
import socket
from pathlib import Path

import pytest

from pytest_cricket.cli import main

HERE = Path(__file__).parent
CHECKSUMS = {
    "frozen": "80feb935957362e9b590521b9068cf8d5bdc6109b464836005a3c114af112636",
    "frozen-1d86eb3": "de582a374f18e3a791fa3084030e44f7f60a6498da04e5c667633208d123c692",
}
PROJECTS = {path.name: path for release in CHECKSUMS for path in (HERE / release).iterdir() if path.is_dir()}
RUNS = {
    run: words for release in CHECKSUMS for run, words in json.loads((HERE / release / "runs.json").read_text()).items()
}
#: These name their own baseline.
RECHECKS = ("hotel/rechecks", "hotel/app-rechecks")


def contents(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def outcomes(report):
    return {
        (each["bank"], each["id"], each["model"], each["context"]): [
            (trial["outcome"], trial["reply"]) for trial in each.get("trials") or [each]
        ]
        for each in report["results"]
    }


def scores(report):
    return [each.get("scores", {}) for each in report["results"]]


def without_new_keys(new, old):
    if isinstance(old, dict):
        return {key: without_new_keys(new[key], old[key]) for key in old}
    return [without_new_keys(*pair) for pair in zip(new, old, strict=True)] if isinstance(old, list) else new


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


@pytest.fixture
def copy(project, monkeypatch):
    """Copies a frozen project. It has no key, and its server's address refuses every connection."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FAKE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.delenv("FAKE_API_KEY", raising=False)
        yield lambda folder: shutil.copytree(PROJECTS[folder], project.path, dirs_exist_ok=True)


@pytest.mark.parametrize("release", CHECKSUMS)
def test_the_frozen_files_are_untouched(release):
    checksum = hashlib.sha256()
    for name, data in sorted(contents(HERE / release).items()):
        checksum.update(f"{name}\0{len(data)}\0".encode() + data)
    assert checksum.hexdigest() == CHECKSUMS[release]


@pytest.mark.parametrize(
    ("run", "record"),
    [*((run, "missing") for run in RUNS if run not in RECHECKS), ("app/function", "none"), ("app/reader", "none")],
)
def test_a_run_replays_with_no_key_and_pairs_with_its_own_report(project, copy, run, record):
    folder, name = run.split("/")
    copy(folder)
    baseline = f"reports/{name}.json"
    ran = project.run(
        *shlex.split(RUNS[run]), f"--cricket-record={record}", f"--cricket-baseline={baseline}", "--cricket-max-drop=0"
    )
    assert ran.code == 0, ran.output
    assert outcomes(ran.report) == outcomes(read(baseline))
    assert without_new_keys(scores(ran.report), scores(read(baseline))) == scores(read(baseline))
    assert ran.report["usage"]["live"] == 0
    measure = "recall" if name == "retrieval" else "accuracy"
    assert sum(each["pairs"] for each in ran.report["comparisons"] if each["measure"] == measure) == len(ran.results)
    assert contents(project.path / "cassettes") == contents(PROJECTS[folder] / "cassettes")


@pytest.mark.parametrize("run", RECHECKS)
def test_old_rechecks_still_tell_a_broken_question_from_a_flaky_one(project, copy, run):
    folder, name = run.split("/")
    copy(folder)
    ran = project.run(*shlex.split(RUNS[run]), "--cricket-record=none")
    assert ran.code == 0, ran.output
    (accuracy,) = (each for each in ran.report["comparisons"] if each["measure"] == "accuracy")
    standings = {each["id"]: each["standing"] for each in accuracy["broke"]}
    assert standings["pool"] == "flaky"
    # A later rule may want more misses than were recorded before it confirms a break.
    assert standings["parking"] in ("confirmed", "unconfirmed")
    assert ran.outcomes == [each["outcome"] for each in read(f"reports/{name}.json")["results"]]


def test_an_old_baseline_catches_a_new_fault(project, copy):
    copy("models")
    project.write("answers.csv", (project.path / "answers.csv").read_text("utf-8").replace("40", "50"))
    words = shlex.split(RUNS["models/answers"])
    ran = project.run(*words, "--cricket-baseline=reports/answers.json", "--cricket-max-drop=0")
    assert (ran.code, ran.gates["max-drop", "app"]) == (1, "failed")


def test_an_old_snapshot_catches_a_changed_outcome(project, copy):
    copy("models")
    project.write("banks/club.jsonl", (project.path / "banks/club.jsonl").read_text("utf-8").replace(": 40", ": 41"))
    ran = project.run(*shlex.split(RUNS["models/pinned"]))
    assert (ran.code, ran.junit_failures) == (1, ["test_question[overs-fake-chat-bank]"])


@pytest.mark.parametrize(("old", "new"), [("{context}\\n\\n", "{context}\\n"), ("Bergen", "Tromso")])
def test_old_cassettes_do_not_answer_for_a_changed_app(project, copy, old, new):
    copy("app")
    project.write("shop.py", (project.path / "shop.py").read_text().replace(old, new))
    ran = project.run(*shlex.split(RUNS["app/function"]), "--cricket-record=none")
    assert ran.code == 1
    assert "error" in ran.outcomes


@pytest.mark.parametrize(
    "run",
    [
        "models/wires",
        "models/cited",
        "models/redacted",
        "app/retrieval",
        "hotel/app-rechecks",
        "hotel/checks",
        "hotel/local",
    ],
)
def test_an_old_report_opens_whole(copy, run):
    folder, name = run.split("/")
    copy(folder)
    old = f"reports/{name}.json"
    assert main(["report", old, "--json=new.json", "--html=new.html", "--markdown=new.md", "--csv=new.csv"]) == 0
    before = read(old)["results"]
    assert without_new_keys(read("new.json")["results"], before) == before
    assert main(["compare", old, old]) == 0


def test_old_shards_merge(copy):
    copy("models")
    assert main(["merge", "reports/shard-1.json", "reports/shard-2.json", "--json=whole.json"]) == 0
    assert outcomes(read("whole.json")) == outcomes(read("reports/pinned.json"))


def test_an_old_history_is_ranked_and_knows_its_own_runs(copy, capsys):
    copy("models")
    assert main(["leaderboard", "reports/wires.json", "reports/next-week.json", "reports/redacted.json"]) == 0
    table = capsys.readouterr().out
    assert all(words in table for words in ("2026-W52", "fake-messages", "100%, 100%", "ended without a report"))
    assert (
        Path("leaderboard/history.jsonl").read_bytes()
        == (PROJECTS["models"] / "leaderboard/history.jsonl").read_bytes()
    )
