"""Pinning outcomes, and keeping a private bank's text out of the output."""

import pytest

from tests.support.project import reader, sums
from tests.support.provider import Raw

MODEL = "--cricket-model=gpt-5"


@pytest.mark.parametrize("workers", ["0", "2"])
def test_snapshots_pin_each_outcome(project, server, workers):
    project.bank(sums(2))
    words = (MODEL, "--cricket-snapshot", "--cricket-record=off")
    assert "Accept it with --snapshot-update" in project.run(*words).text
    assert project.run(*words, "--snapshot-update", "-n", workers).code == 0
    pinned = (project.path / "banks/__snapshots__/sums.ambr").read_text()
    assert (pinned.count("'correct'"), pinned.count("'wrong'")) == (2, 2)
    assert project.run(*words).code == project.run(MODEL).code == 0
    server.reply = lambda seen: '{"number": 2}'
    ran = project.run(*words)
    assert (ran.code, sorted(ran.junit_failures)) == (
        1,
        ["test_question[q0-gpt-5-bank]", "test_question[q1-gpt-5-raw]"],
    )


@pytest.mark.parametrize("words", ["-n0", "-n2", "--cricket-snapshot --cricket-shard=1/2"])
def test_a_run_that_does_not_check_every_pin_keeps_them(project, server, words):
    project.bank(sums(2))
    project.run(MODEL, "--cricket-snapshot", "--snapshot-update")
    pins = project.path / "banks/__snapshots__/sums.ambr"
    pinned = pins.read_text()
    assert project.run(MODEL, *words.split()).code == project.run(MODEL, *words.split(), "--snapshot-update").code == 0
    assert pins.read_text() == pinned


def test_a_deleted_questions_pins_fail_nothing_and_go_with_the_next_update(project, server):
    project.bank(sums(2))
    project.run(MODEL, "--cricket-snapshot", "--snapshot-update")
    project.bank(sums(1))
    assert project.run(MODEL, "--cricket-snapshot").code == 0
    project.run(MODEL, "--cricket-snapshot", "--snapshot-update")
    assert "q1" not in (project.path / "banks/__snapshots__/sums.ambr").read_text()


def test_another_models_pins_of_a_marked_test_are_kept(project, server):
    project.bank(sums(1), "qa.jsonl")
    project.write("test_own.py", "import pytest\n@pytest.mark.cricket('qa.jsonl')\ndef test_own(cricket_result): pass")
    project.run(MODEL, "--cricket-snapshot", "--snapshot-update")
    other = "--cricket-model=gpt-5-mini"
    assert project.run(other).code == project.run(other, "--cricket-snapshot", "--snapshot-update").code == 0
    assert project.run(MODEL, "--cricket-snapshot").code == project.run(other, "--cricket-snapshot").code == 0


def test_an_error_is_never_pinned(project, server):
    project.bank(sums(1))
    server.reply = lambda seen: reader(seen) if "Context" in seen.prompt else Raw(400)
    assert project.run(MODEL, "--cricket-snapshot", "--snapshot-update").code == 1
    assert "error" not in (project.path / "banks/__snapshots__/sums.ambr").read_text()


@pytest.mark.parametrize("workers", ["0", "1"])
def test_redaction_leaves_no_text_anywhere(project, server, workers):
    row = {"question": "Is xyzzy-q here?", "answer": "xyzzy-a", "context": "xyzzy-c", "source": "xyzzy-s"}
    project.bank([row, {**row, "id": "xyzzy-id", "question": "Does xyzzy crash?"}])
    project.conftest(
        """
        import logging, pytest, warnings

        @pytest.fixture(scope="session")
        def cricket_retriever():
            def retrieve(question):
                print(question)
                logging.warning(question)
                warnings.warn(question)
                assert "crash" not in question
                return [{"id": "xyzzy-s", "text": "xyzzy-p"}]
            return retrieve
        """.replace("xyzzy", 'xyz" "zy')
    )
    project.write(
        "test_own.py", "import pytest\n@pytest.mark.cricket\ndef test_own(cricket_result): assert not cricket_result"
    )
    server.reply = lambda seen: "xyzzy-r. Sources: xyzzy-s"
    reports = [f"--cricket-{kind}=out/report.{kind}" for kind in ("html", "markdown", "csv")]
    loud = ("-vv", "-rA", "--showlocals", "-ojunit_logging=all", "--cricket-strict", "--cricket-cite")
    ran = project.run(MODEL, "--cricket-redact", "--cricket-judge=rules", *reports, *loud, "-n", workers)
    written = [*project.path.glob("out/*"), project.path / "run.json", project.path / "junit.xml"]
    assert (len(ran.results), len(written)) == (4, 5)
    for text in [ran.output, *(path.read_text() for path in written)]:
        assert "xyzzy" not in text
    assert "cassettes hold the questions and replies" in ran.text


def test_redaction_drops_what_a_server_says_when_it_stops_the_run(project, server):
    project.bank(sums(1, question="Is xyzzy here?"))
    server.reply = lambda seen: Raw(402, {"error": {"message": seen.prompt}})
    ran = project.run(MODEL, "--cricket-redact")
    assert (ran.code, "HTTP 402" in ran.text, "xyzzy" in f"{ran.output}{ran.report}") == (2, True, False)
