"""Recordings that are small, change only when an answer does, and survive a merge."""

import json
import random
import re
import subprocess
import uuid
from pathlib import Path

import pytest

from pytest_cricket.cli import main
from pytest_cricket.replay.storage.ignoring import answer_in, suggested_settings, without_text
from tests.replay.test_embeddings import as_openai
from tests.support.project import sums
from tests.support.provider import Raw, wire_body
from tests.support.replay import NONE, errors, stored

ALL, FIVE = "--cricket-record=all", "--cricket-repeats=5"
ASK = """
def post(path, **body): return requests.post(os.environ["UPSTREAM"] + path, json=body)
def ask(text, **more): return post("/v1/responses", input=text, **more)
"""
APP = ASK + "def app(p): return _text(ask(p.question).text)"


def saying(text, **fields):
    """A model that gives each response an id and a time of its own, as real ones do."""

    def reply(seen):
        if seen.path.endswith("embeddings"):
            return Raw(body=as_openai(seen.body["input"]))
        stamp = {"id": f"resp_{uuid.uuid4().hex}", "created_at": seen.time}
        return Raw(body=wire_body(seen.path, text(seen) if callable(text) else text) | stamp | fields)

    return reply


def replies(ran):
    return [[each.get("reply") for each in result["trials"]] for result in ran.results]


def test_five_trials_cost_little_more_than_one_and_each_plays_in_vcrpy(project, app, server):
    import requests

    words = random.Random(1).choices(re.findall(r"[a-z]+", Path(__file__).read_text()), k=400)
    server.reply = saying(lambda seen: " ".join(words[12 * seen.repeat :][:12]))
    source = f"{ASK}def app(p): return _text(ask({' '.join(words[-150:])!r} + p.question).text)"
    live = app(source, FIVE, "--cricket-concurrency=5")
    sizes = {name: len(content) for name, content in stored(project).items() if name.endswith(".json")}
    assert len(sizes) == 5
    assert sum(sizes.values()) <= 1.7 * max(sizes.values())
    assert all(name.startswith("_app/q0-") for name in sizes)

    for path in project.cassettes:  # As a formatter and a checkout on Windows leave them.
        path.write_text(json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True), newline="\r\n")
    project.bank(sums(1, id="renamed"))
    assert replies(app(source, FIVE, NONE)) == replies(live)

    advice, page = {}, Path(__file__).parents[2] / "docs/replay.md"
    exec(page.read_text().partition("```python")[2].partition("```")[0], advice)
    server.close()
    with advice["playing"](project.cassettes[0]):
        played = requests.post(f"{server.url}/v1/responses", json=server.seen[0].body)
    assert played.json()["output"][1]["content"][0]["text"] == replies(live)[0][1]


def test_only_the_answers_that_changed_are_written_again(project, app, server):
    source = f"{ASK}def app(p): return post('/v1/embeddings', input=['a', 'b']) and _text(ask(p.question).text)"
    server.reply = saying("0")
    app(source, FIVE)
    before = stored(project)
    assert app(source, FIVE, ALL).report["usage"]["live"] >= 5
    assert stored(project) == before

    server.seen.clear()
    server.reply = saying(lambda seen: "0" if seen.repeat else "1")
    live = app(source, FIVE, ALL)
    assert replies(app(source, FIVE, NONE)) == replies(live) == [["1", "0", "0", "0", "0"]]

    server.seen.clear()
    app(source, ALL)  # The first trial is the same, but the others are now older than it.
    assert replies(app(source, FIVE, NONE)) == [["1", None, None, None, None]]


def test_a_response_whose_id_the_app_sends_back_is_written_again(app, server):
    server.reply = saying("0")
    source = f"{ASK}def app(p): return _text(ask('And so?', after=ask(p.question).json()['id']).text)"
    assert [errors(app(source, *words)) for words in ([], [ALL], [NONE])] == [[None]] * 3


@pytest.mark.parametrize(
    "answer",
    [
        '{"results": [{"id": "X", "score": 1}], "usage": {}}',
        '{"role": "assistant", "content": [{"type": "tool_use", "input": {"role": "admin", "id": "X"}}]}',
        'data: {"choices": [{"delta": {"content": "X"}}]}\n\ndata: [DONE]',
        '{"model": "X", "choices": []}',
    ],
)
def test_what_the_model_chose_is_part_of_its_answer(answer):
    assert answer_in(answer, from_service=False) != answer_in(answer.replace("X", "Y"), from_service=False)


def test_prune_removes_the_later_trials_of_a_request_that_is_gone(project, app):
    app(APP, FIVE)
    app(APP.replace("p.question", "p.question + '!'"))
    assert (main(["prune", "run.json", "--delete"]), len(project.cassettes)) == (0, 1)


def git(*words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *words], capture_output=True, text=True)


@pytest.mark.parametrize(("join", "kept"), [("merge", "ours"), ("rebase", "theirs"), ("committed", "ours")])
def test_one_command_mends_two_branches_that_recorded_differently(project, app, server, join, kept):
    git("init", "--initial-branch=start")
    for branch in ("start", "theirs", "ours"):
        git("checkout", "-b", branch, "start")
        # Git takes a line that only one branch changed, which must not mix the facts of two recordings.
        server.reply = saying(branch, usage={"input_tokens": 20 if branch == "theirs" else 10, "output_tokens": 1})
        app(APP, "--cricket-repeats=2", ALL)
        git("add", "cassettes")
        git("commit", "-m", branch)
    assert git("rebase" if join == "rebase" else "merge", "theirs").returncode
    if join == "committed":
        git("commit", "-am", "with markers")
    assert "run: pytest-cricket prune --conflicts" in app(APP, NONE).text
    assert (main(["prune", "--conflicts"]), git("ls-files", "--unmerged").stdout) == (0, "")
    assert replies(app(APP, "--cricket-repeats=2", NONE)) == [[kept, kept]]


def test_the_same_command_mends_an_embedding_that_two_branches_recorded_in_different_batches(project, app, server):
    def embed(texts, *words):
        return app(f"{ASK}def app(p): return post('/v1/embeddings', input={texts}) and '0'", *words)

    server.reply = saying("0")
    git("init", "--initial-branch=start")
    for branch, texts in {"start": ["a"], "theirs": ["b", "a long text"], "ours": ["b", "c"]}.items():
        git("checkout", "-b", branch, "start")
        embed(texts)
        git("add", "cassettes")
        git("commit", "-m", branch)
    git("merge", "theirs")
    assert (main(["prune", "--conflicts"]), git("ls-files", "--unmerged").stdout) == (0, "")
    assert errors(embed(["a", "b", "c", "a long text"], NONE)) == [None]


def test_a_miss_gives_the_settings_that_cure_it_and_they_hide_no_other_date(project, app):
    def on(day, *words, deadline="2026-03-01"):
        text = f"Today is {day}.\nApply by {deadline}. "
        return app(f"{ASK}def app(p): return _text(ask({text!r} + p.question, trace=str(uuid.uuid4())).text)", *words)

    on("2026-01-09")
    project.settings("\n".join(re.findall("ignore-.* = .*", on("2026-01-10", NONE).results[0]["reason"])))
    on("2026-01-10")
    assert errors(on("2027-11-30", NONE)) == [None]
    assert errors(on("2027-11-30", NONE, deadline="2026-04-01")) == ["cassette miss"]


def test_ignored_text_applies_to_a_model_and_never_to_its_judge(project, server):
    project.settings(r"ignore-text = 'day \d+'")
    server.reply = lambda seen: '{"reason": "", "verdict": "correct"}' if seen.judging else "Paris."
    for day in (1, 2):
        project.bank([{"id": "a", "question": f"Where on day {day}?", "answer": "the capital of France"}])
        project.run("--cricket-model=gpt-5")
    assert [seen.judging for seen in server.seen] == [False, True, True]


@pytest.mark.parametrize(
    ("old", "new", "later"),
    [
        ("It's Friday, 9:05 AM.", "It's Monday, 1:05 PM.", "It's Sunday, 11:00 AM."),
        ("(Now) 2026-01-09T10:00:01.5Z", "(Now) 2026-01-09T10:00:02.25Z", "(Now) 2027-01-09T23:00:02.125Z"),
        ("January 9, 2026, café", "March 10, 2026, café", "May 1, 2027, café"),
        ("9/1/2026", "10/1/2026", "1/12/2026"),
        ("node_id: 3fa85f64aa", "node_id: 0bb85f64ac", "node_id: 1234567890"),
    ],
)
def test_a_suggested_pattern_fits_later_values_too(old, new, later):
    import tomllib

    (line,) = suggested_settings([("content", old)], [("content", new)])
    patterns = tomllib.loads(line)["ignore-text"]
    assert len({without_text(json.dumps([f"First line\n{each}"]), patterns) for each in (old, new, later)}) == 1
    assert suggested_settings([("content", f"{old} 30 days")], [("content", f"{new} 45 days")]) == []


@pytest.mark.parametrize("pattern", ["(", ".*"])
def test_a_bad_pattern_is_refused(project, pattern):
    project.settings(f"ignore-text = ['{pattern}']")
    ran = project.run("--cricket")
    assert (ran.code, "ignore-text" in ran.text, pattern in ran.text) == (4, True, True)
