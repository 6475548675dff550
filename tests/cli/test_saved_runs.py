"""`report`, `compare` and `merge`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_cricket.cli import main
from pytest_cricket.core.records.run import Identity, Threshold
from pytest_cricket.reports.json_report import read_run, write_run
from tests.support.runs import gate, provenance, results, run, shard

GOOD, WORSE = results("c" * 90 + "w" * 10, tier="T3", partial=False), results("c" * 80 + "w" * 20, tier="T3")
SAVED = {
    "good": run(GOOD, Threshold(name="min-accuracy", limit=0.5, tier="T3"), min_accuracy=0.85),
    "worse": run(WORSE, min_accuracy=0.85),
    "slipped": run(results("w" + "c" * 89 + "w" * 10)),
    "scored": run(results("cc", scores={"tone": 0.5}, seconds=2.0), Threshold(name="min-score", score="tone", limit=1)),
    "compared": run(WORSE, baseline=run(GOOD)),
    "two": run(GOOD + results("c" * 80 + "w" * 20, model="n")),
    "stopped": run(GOOD, stopped="interrupted"),
    "rejudged": run(GOOD, provenance=provenance(judge=Identity(name="haiku", hash="j2"))),
    "s1": shard(1, 2, WORSE[:50], min_accuracy=0.8),
    "s2": shard(2, 2, WORSE[50:], min_accuracy=0.8),
    "paired": shard(1, 1, GOOD, baseline=run(GOOD)),
    "sourceless": shard(1, 1, results("cc", context="app", source="s"), min_recall=0.5),
    "accents": run(results("w" * 2000, reply="\u0939\u093f\u0902\u0926\u0940")),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, saved in SAVED.items():
        write_run(saved, folder / f"{name}.json")
    return folder


@pytest.fixture
def command(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "200")
    return lambda line: (main(line.split()), "".join(capsys.readouterr()))


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("report good.json", 0, "PASSED"),
        ("report worse.json", 1, "FAILED"),
        ("report stopped.json", 1, "cut short (interrupted)"),
        ("report worse.json --min-accuracy 80%", 0, "min-accuracy 80%"),
        ("report good.json --max-hallucination 0.05", 1, "max-hallucination 5%"),
        ("report good.json -v", 0, "q0099"),
        ("report good.json --baseline worse.json", 0, "10 fixed"),
        ("report compared.json --max-drop 5%", 1, "-10.0 points"),
        ("report good.json --min-accuracy 80", 4, "Did you mean 80% or 0.8?"),
        ("report good.json --max-errors 1%", 4, "not a count"),
        ("report good.json --min-delta 0.1", 4, "the raw mode and one with context"),
        ("report good.json --max-drop 0.1", 4, "no baseline"),
        ("report good.json --html good.json", 4, "would overwrite good.json"),
        ("report good.json --html x --csv x", 4, "would overwrite x"),
        ("report absent.json", 4, "Cannot read the report absent.json"),
        ("compare good.json worse.json", 1, "a real drop (p = 0.0010)"),
        ("compare worse.json worse.json", 0, "a 5-point drop is ruled out"),
        ("compare good.json slipped.json --tolerance 1%", 0, "INCONCLUSIVE"),
        ("compare good.json slipped.json --tolerance 1% --inconclusive fail", 1, "inconclusive fails this run"),
        ("compare good.json slipped.json --max-broken 0", 1, "1 question broke, unconfirmed"),
        ("compare good.json good.json --max-cost-increase 2", 4, "Did you mean 2%"),
        ("report s1.json --inconclusive fail", 1, "only some of the questions"),
        ("report scored.json --min-score tone=0.5 --min-score tone=60%", 1, "min-score tone 60%"),
        ("report scored.json --min-score tone=0.5", 0, "PASSED"),
        ("report scored.json --min-score ton=0.5", 4, "Did you mean 'tone'"),
        ("report scored.json --min-score 0.5", 4, "names no score"),
        ("report scored.json --max-latency 1.5s", 1, "max-latency 1.5 s"),
        ("compare good.json stopped.json", 1, "cut short"),
        ("compare stopped.json good.json", 4, "The baseline was cut short"),
        ("compare good.json rejudged.json", 4, "different judge"),
        ("compare two.json --models m n", 1, "Against the baseline: m,"),
        ("compare two.json good.json --models n m", 0, "10 fixed"),
        ("compare two.json", 4, "two.json holds m, n."),
        ("compare two.json --models m x", 4, "no model 'x'"),
        ("merge s2.json s1.json", 0, "80.0% (80 of 100"),
        ("merge s1.json s2.json --min-accuracy 0.81", 1, "FAILED"),
        ("merge s1.json s2.json --baseline good.json", 1, "a real drop"),
        ("merge s1.json", 4, "Missing: shard 2/2"),
        ("merge paired.json", 4, "no baseline"),
        ("merge paired.json --baseline good.json", 0, "ruled out"),
        ("merge sourceless.json", 1, "not measured"),
    ],
)
def test_exit_code_and_message(command, line, code, words):
    status, output = command(line)
    assert status == code, output
    assert words in output
    assert "\x1b" not in output


def test_report_writes_every_format_with_the_new_verdict_and_keeps_gates_on_a_tier(command):
    status, output = command(
        "report good.json --min-accuracy 0.95 -o o/r.json --html o/r.html --markdown o/r.md --csv o/r.csv"
    )
    assert (status, output.count("Wrote o")) == (1, 4)
    assert [(each.tier, each.limit) for each in read_run(Path("o/r.json")).thresholds[:2]] == [
        (None, 0.95),
        ("T3", 0.5),
    ]
    assert "\u274c min-accuracy 95%" in Path("o/r.md").read_text(encoding="utf-8")
    assert all("q0099" in Path("o", name).read_text(encoding="utf-8") for name in ("r.csv", "r.html"))


def test_a_merged_report_serves_as_a_baseline(command):
    command("merge s1.json s2.json -o whole.json")
    assert gate(read_run(Path("whole.json")), "min-accuracy").observed == 0.8
    assert command("compare whole.json worse.json")[0] == 0


def test_an_ascii_console_that_closes_early_still_gets_the_verdict(folder):
    words = [sys.executable, "-m", "pytest_cricket", "report", "accents.json", "-v"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, cwd=folder, env=os.environ | {"PYTHONIOENCODING": "ascii"}, **pipes) as process:
        assert rb"\u0939" in process.stdout.read(300)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
