"""Recording a provider's calls, and replaying only what was really recorded."""

import errno
import json
import os
import shutil
from pathlib import Path, PureWindowsPath

import pytest

from pytest_cricket.cli import main
from pytest_cricket.replay.storage.cassettes import Cassettes
from pytest_cricket.replay.storage.codec import folder_name, slug
from tests.support.project import reader, sums
from tests.support.provider import FakeProvider

MODEL = "--cricket-model=gpt-5"


@pytest.fixture
def recorded(project, server):
    project.bank(sums(2))
    project.run(MODEL)
    server.seen.clear()
    return project


@pytest.mark.parametrize(("mode", "calls", "kept"), [("missing", 2, 6), ("none", 0, 4), ("all", 6, 6), ("off", 6, 4)])
def test_record_modes(recorded, server, mode, calls, kept):
    recorded.bank(sums(3))
    server.reply = lambda seen: '{"no_answer": true}'
    ran = recorded.run(MODEL, f"--cricket-record={mode}")
    assert (len(server.seen), len(recorded.cassettes), ran.code) == (calls, kept, int(mode == "none"))
    replayed = recorded.run(MODEL, "--cricket-record=none", "-k", "q0")
    assert replayed.outcomes == (["abstained"] * 2 if mode == "all" else ["correct", "wrong"])


@pytest.mark.parametrize(
    ("rows", "settings", "shown"),
    [
        (sums(2, context="Another page."), "", "+ input: Another page."),
        (sums(2), 'prompt = "bold"', "best guess"),
        (sums(2), "[tool.cricket.models.gpt-5]\nparams = { top_p = 0.5 }", "+ top_p: 0.5"),
        (sums(2), '[tool.cricket.models.gpt-5]\nmodel = "gpt-5-mini"', "+ model: gpt-5-mini"),
    ],
    ids=["context", "prompt", "parameter", "model"],
)
def test_a_change_is_a_miss_that_shows_the_change_and_the_remedy(recorded, rows, settings, shown):
    recorded.bank(rows)
    recorded.settings(settings)
    ran = recorded.run(MODEL, "--cricket-record=none", "--cricket-context=bank")
    assert (ran.code, {result["error"] for result in ran.results}) == (1, {"cassette miss"})
    assert shown in ran.text
    assert "--cricket-context=bank --cricket-record=missing" in ran.text


def test_a_miss_with_no_key_is_found_before_any_call(recorded, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    recorded.bank(sums(2, context="Another page."))
    ran = recorded.run(MODEL, "--cricket-model=claude-sonnet-5")
    assert (ran.code, server.seen) == (4, [])
    assert "gpt-5 needs OPENAI_API_KEY" in ran.text
    assert "Another page." in ran.text


def test_a_recording_survives_another_folder_port_and_worker_count(recorded, monkeypatch):
    shutil.move(recorded.path / "cassettes", recorded.path / "elsewhere")
    with FakeProvider(reader) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/proxy/v1")
        ran = recorded.run(MODEL, "--cricket-cassettes=elsewhere", "-n", "2")
    assert (ran.code, ran.report["usage"]["replayed"], other.seen) == (0, 4, [])


@pytest.mark.parametrize("context", ["raw", "file:llms.txt"])
def test_stock_vcrpy_plays_a_cassette_as_the_docs_advise(project, server, context):
    import openai

    project.bank(sums(1))
    project.write("llms.txt", 'A long, "shared" text from Tromsø.\n' * 500)
    ran = project.run(MODEL, f"--cricket-context={context}")
    server.close()
    advice, page = {}, Path(__file__).parents[2] / "docs/replay.md"
    exec(page.read_text().partition("```python")[2].partition("```")[0], advice)
    with advice["playing"](project.cassettes[0]), openai.OpenAI(max_retries=0) as client:
        assert client.responses.create(**server.seen[0].body).output_text == ran.results[0]["reply"]


def test_misses_list_the_folder_once_and_read_only_their_own_forerunners(recorded, monkeypatch):
    recorded.bank(sums(30))
    recorded.run(MODEL, "--cricket-context=raw")
    reads, listings, read, listdir = [], [], Cassettes.read, os.listdir
    monkeypatch.setattr(Cassettes, "read", lambda self, name: reads.append(name) or read(self, name))
    monkeypatch.setattr(os, "listdir", lambda path=".": listings.append(str(path)) or listdir(path))
    ran = recorded.run(MODEL, "--cricket-context=raw", "--cricket-record=none", "--cricket-prompt=bold")
    assert (ran.outcomes, len({result["reason"] for result in ran.results})) == (["error"] * 30, 1)
    assert (len(reads) <= 5 * 30, sum(path.endswith("gpt-5") for path in listings)) == (True, 1)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda text: text[: len(text) // 2], "is damaged"),
        (lambda text: "", "is damaged"),
        (lambda text: text.replace("What is", "What was"), "is damaged"),
    ],
)
def test_a_damaged_cassette_is_named_with_its_remedy(recorded, server, spoil, fault):
    cassette = recorded.cassettes[0]
    cassette.write_text(spoil(cassette.read_text()))
    ran = recorded.run(MODEL)
    assert (ran.code, ran.outcomes.count("error"), server.seen) == (1, 1, [])
    assert f"{cassette.name} {fault}. Restore it from version control, or delete it" in ran.text


def test_a_folder_that_cannot_be_written_stops_the_run_before_a_call(project, server):
    project.bank(sums(20))
    project.write("cassettes", "a file in the way")
    ran = project.run(MODEL)
    assert (ran.code, ran.text.count("Cannot write"), server.seen) == (4, 1, [])


def test_a_full_disk_gives_one_error_and_spoils_nothing(recorded, server, monkeypatch):
    server.reply = lambda seen: "Another answer."
    before = {path: path.read_bytes() for path in recorded.cassettes}
    replace = Path.replace

    def full(aside, target):
        if "cassettes" in target.parts:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(aside, target)

    monkeypatch.setattr(Path, "replace", full)
    ran = recorded.run(MODEL, "--cricket-record=all")
    assert (ran.code, ran.text.count("No space left on device")) == (4, 1)
    assert {path: path.read_bytes() for path in (recorded.path / "cassettes").glob("*/*")} == before


def test_awkward_ids_make_safe_distinct_names():
    ids = [
        "a/b",
        "a.b",
        "a\\b",
        "../..",
        "A",
        "a",
        "प्रश्न",
        "問題",
        "x" * 999,
        "x" * 1000,
        "con",
        "NUL.txt",
        "a.",
        " ",
        "_app",
    ]
    for name_of in (slug, folder_name):
        names = [name_of(each) for each in ids]
        assert len({name.casefold() for name in names}) == len(ids)
        for name in names:
            assert name.isascii()
            assert len(name) < 60
            assert PureWindowsPath(name).parts == (name,)
            assert name.partition(".")[0] not in ("con", "nul", "")
            assert not name.startswith("_")
            assert not name.endswith((".", " "))


class TestPrune:
    def test_it_lists_and_removes_only_when_told(self, recorded, capsys):
        recorded.run("--cricket-model=claude-sonnet-5")
        recorded.bank(sums(1, id="elsewhere"), "other.jsonl")
        recorded.run(MODEL, "other.jsonl")
        recorded.bank(sums(1))
        recorded.run(MODEL)
        capsys.readouterr()
        assert (main(["prune", "run.json"]), len(recorded.cassettes)) == (0, 10)
        assert capsys.readouterr().out.count("gpt-5/q1-") == 2
        assert (main(["prune", "run.json", "--delete"]), len(recorded.cassettes)) == (0, 8)
        assert recorded.run(MODEL, "--cricket-record=none").code == 0

    @pytest.mark.parametrize("partial", ["-kq1", "--cricket-sample=1", "--cricket-record=off", "--cricket-redact"])
    def test_it_refuses_a_run_that_does_not_show_every_cassette(self, recorded, partial):
        recorded.run(MODEL, partial)
        assert (main(["prune", "run.json", "--delete"]), len(recorded.cassettes)) == (4, 4)

    def test_it_keeps_the_verdicts_on_another_models_replies(self, project, server):
        project.bank([{"question": "Capital of France?", "answer": "Paris"}])
        server.reply = lambda seen: reader(seen) if seen.judging else f"Paris, says {seen.body['model']}."
        project.run("--cricket-model=gpt-5-mini")
        project.run(MODEL)
        assert (main(["prune", "run.json", "--delete"]), len(project.cassettes)) == (0, 4)

    def test_it_removes_a_shared_context_with_its_last_user(self, project, server):
        project.bank(sums(1))
        for text in ("old ", "new "):
            project.write("llms.txt", text * 2000)
            project.run(MODEL, "--cricket-context=file:llms.txt")
        main(["prune", "run.json", "--delete"])
        (kept,) = project.path.glob("cassettes/_shared/*")
        assert "new new" in json.loads(f'"{kept.read_text()}"')
