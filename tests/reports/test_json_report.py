import json
import subprocess
import sys
from datetime import date
from importlib.resources import files
from pathlib import Path
from unittest.mock import Mock

import jsonschema
import pytest
from pydantic import TypeAdapter

from pytest_cricket.core.assess import assess
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.records.run import ModelInfo, Run
from pytest_cricket.engine.channel import RemoteBoard, WorkerLink
from pytest_cricket.reports.json_report import read_run, write_run
from pytest_cricket.reports.writing import FORMATS, write_reports
from tests.support.runs import (
    against,
    hostile,
    planned,
    provenance,
    result,
    results,
    retrieval_app,
    run,
    tried,
    unassessed,
)

SCHEMA = Path(str(files("pytest_cricket.reports") / "run.schema.json"))
#: Written by the first release. Never regenerate it: users keep baselines like it.
FIRST_RELEASE = Path(__file__).with_name("schema-1.json")
RUNS = {
    "full": run(retrieval_app(lost=[1], errors=[2], size=20), baseline=run(retrieval_app(size=20)), min_delta=0.1),
    "hostile": hostile(),
    "trials": against(
        tried("ccccc", "cwccc", "ccccc", "aaaaa", inputs={"plan": "pro"}, scores={"tone": 0.5}),
        tried("w+wwe", "w", inputs={"plan": "pro"}, scores={"tone": 0.25}),
        max_broken=0,
    ),
    "narrowed": run(results("w"), min_accuracy=0.8, narrowed="-k", unasked=planned(results("c", start=1))),
    "empty": run([], narrowed="shard 3/3"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


def without_defaults(schema):
    """Only newer releases of pydantic spell out that a mapping takes any key."""
    return json.loads(
        json.dumps(schema),
        object_hook=lambda keys: {k: v for k, v in keys.items() if (k, v) != ("additionalProperties", True)},
    )


def test_the_published_schema_is_the_dataclasses(request):
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **TypeAdapter(Run).json_schema()}
    schema["required"] = ["schema", "status", *schema["required"], "summaries", "gates", "results"]
    if request.config.getoption("--snapshot-update"):
        SCHEMA.write_text(json.dumps(schema, indent=1) + "\n", encoding="ascii")
    published = json.loads(SCHEMA.read_bytes())
    if "description" not in schema:  # Older releases of pydantic leave out the classes' docstrings.
        for definition in (published, *published["$defs"].values(), *schema["$defs"].values()):
            definition.pop("description", None)
    assert without_defaults(published) == without_defaults(schema)


@pytest.mark.parametrize("name", RUNS)
def test_a_report_is_ascii_meets_the_schema_and_reads_back_the_same(name, path):
    write_run(RUNS[name], path)
    written = path.read_text(encoding="ascii")
    jsonschema.validate(json.loads(written), json.loads(SCHEMA.read_bytes()))
    assert read_run(path) == RUNS[name]
    write_run(assess(read_run(path)), path)
    assert path.read_text(encoding="ascii") == written


def test_each_result_has_a_line(path):
    write_run(RUNS["full"], path)
    assert sum(line.startswith('  {"id": ') for line in path.read_text().splitlines()) == 40


def test_a_result_keeps_every_released_key_and_its_trials_do_not_repeat_it(path):
    write_run(RUNS["trials"], path)
    written = json.loads(path.read_bytes())["results"][0]
    assert written.keys() > json.loads(FIRST_RELEASE.read_bytes())["results"][0].keys()
    assert written["trials"][1] == {
        "id": "q0000", "model": "m", "context": "bank", "outcome": "wrong", "reply": "150", "scores": {"tone": 0.25},
        "trial": 2, "recheck": True,
    }  # fmt: skip
    write_run(RUNS["narrowed"], path)
    assert json.loads(path.read_bytes())["unasked"] == [
        {"id": "q0001", "model": "m", "context": "bank", "bank": "quiz"}
    ]


def test_arguments_that_json_cannot_hold_do_not_cost_the_report(path):
    odd = {"limit": float("nan"), "day": date(2026, 1, 2), "file": Path("a")}
    write_run(run([result(tool_calls=({"name": "look", "arguments": odd},))]), path)
    assert read_run(path).results[0].tool_calls[0]["arguments"] == {"limit": "NaN", "day": "2026-01-02", "file": "a"}


def test_an_old_report_that_only_retrieved_is_known_by_its_provider(path):
    cases = results("c", model="retriever", retrieval_only=False, rank=1)
    for provider, expected in (("retriever", True), ("openai", False)):
        write_run(
            unassessed(cases, provenance=provenance(models=(ModelInfo(name="retriever", provider=provider),))), path
        )
        assert read_run(path).results[0].retrieval_only is expected


def test_a_result_survives_the_trip_between_workers():
    voted = result(votes={"rules": Outcome.WRONG})
    for each in (*RUNS["full"].results, *RUNS["hostile"].results, *RUNS["trials"].results, voted):
        channel, board = Mock(), Mock()
        RemoteBoard(channel).record([each], {})
        WorkerLink(channel, board)
        (message,), (deliver,) = channel.send.call_args.args, channel.setcallback.call_args.args
        deliver(message)
        assert message.isascii()
        assert repr(board.record.call_args.args[0]) == repr([each])


def test_a_report_of_the_first_release_still_opens_and_gets_its_verdict(tmp_path):
    saved = read_run(FIRST_RELEASE)
    jsonschema.validate(json.loads(FIRST_RELEASE.read_bytes()), json.loads(SCHEMA.read_bytes()))
    assert (saved.status, len(saved.results), saved.summaries[1].correct) == ("failed", 16, 5)
    assert [each.status for each in assess(saved).gates] == [each.status for each in saved.gates]
    assert assess(saved, saved).comparisons[1].pairs == 7
    write_reports(saved, {kind: tmp_path / kind for kind in FORMATS})
    assert all("q0001" in (tmp_path / kind).read_text(encoding="utf-8") for kind in FORMATS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_a_shell_or_editor_saved_again_opens(encoding, path):
    write_run(RUNS["full"], path)
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert read_run(path) == RUNS["full"]


def test_keys_from_a_later_release_are_ignored(path):
    write_run(RUNS["full"], path)
    path.write_text(path.read_text().replace('"outcome":', '"mood": 1, "outcome":'))
    assert read_run(path) == RUNS["full"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda good: b"", "line 1: not a JSON report"),
        (lambda good: b"<testsuites/>", "line 1: not a JSON report"),
        (lambda good: good[:-40], r"line \d+: not a JSON report"),
        (lambda good: b"\x80\x81\x82\x83\x84", "is not text"),
        (lambda good: b"[" * 100_000, "not a JSON report"),
        (lambda good: b"[1]", "not a pytest-cricket report"),
        (lambda good: b'{"schema": 1}', "not a pytest-cricket report"),
        (lambda good: b'{"schema": 2}', "schema 2, and this release reads 1. Upgrade"),
        (lambda good: good.replace(b'"limit": 0.0', b'"limit": NaN'), "NaN is not a number"),
        (lambda good: good.replace(b'"outcome": "wrong"', b'"outcome": "meh"'), r"'meh'.*results\[1\]\.outcome"),
        (lambda good: good.replace(b'"trials": []', b'"trials": [7]'), r"results\[0\]\.trials\[0\]"),
        (lambda good: b'{"schema": 1, "results": 7}', "not a valid report"),
        (lambda good: good.replace(b'"max-errors"', b'"max-mood"'), "'max-mood'. Upgrade"),
        (lambda good: good.replace(b'"q0001"', b'"q0000"'), "'q0000' of m .* more than once"),
    ],
)
def test_a_wrong_file_is_named_with_the_cause(spoil, message, path):
    write_run(run(results("cw")), path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UsageError, match=rf"run\.json.*{message}"):
        read_run(path)


def test_a_missing_file_or_a_folder_is_named(path):
    for wrong in (path, path.parent):
        with pytest.raises(UsageError, match=f"Cannot read the report .*{wrong.name}"):
            read_run(wrong)


def test_a_report_that_cannot_be_written_does_not_cost_the_others(tmp_path):
    with pytest.raises(UsageError, match="Cannot write"):
        write_reports(RUNS["full"], {"json": tmp_path, "markdown": tmp_path / "new" / "run.md"})
    assert "pytest-cricket: failed" in (tmp_path / "new" / "run.md").read_text(encoding="utf-8")


def test_writing_json_imports_no_heavy_library(path):
    script = (
        "import pathlib, sys; from tests.support.runs import hostile;"
        "from pytest_cricket.reports import terminal, writing;"
        "writing.write_reports(hostile(), {'json': pathlib.Path(sys.argv[1])});"
        "print(sorted({'pydantic', 'jinja2'} & sys.modules.keys()))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script, path], cwd=root, text=True).strip() == "[]"
