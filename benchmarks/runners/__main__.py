"""Prints the tables of docs/performance.md. Linux only, for its measure of memory."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
CRICKET = [*PYTEST, "--cricket-model=openai-chat:gpt-4o-mini", "--cricket-concurrency=64"]
CRICKET += ["--junitxml=junit.xml", "--cricket-json=run.json"]
EMPTY = "import pytest\n@pytest.mark.parametrize('n', range({}))\ndef test_empty(n): pass\n"


class Measure(NamedTuple):
    seconds: float
    megabytes: float
    calls: int
    peak: int


class Bench:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder
        self.url = f"http://127.0.0.1:{port}/v1"
        self.environment = {**os.environ, "OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "none"}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        (folder / "pytest.ini").touch()
        (folder / "test_many.py").write_text(EMPTY.format(2000))
        (folder / "test_one.py").write_text(EMPTY.format(1))
        for name, size in (("small.txt", 50_000), ("large.txt", 500_000)):
            (folder / name).write_text("A line of the site.\n" * (size // 20))
        for name, count in (("bank", 1000), ("tenfold", 10_000), ("single", 1)):
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(_question(n)) + "\n" for n in range(count)))

    def measure(self, command: list[str], clear: str | None) -> Measure:
        # pytest would load the ids of every earlier job's tests from its cache.
        for folder in filter(None, [clear, ".pytest_cache"]):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        started = time.perf_counter()
        with tempfile.TemporaryFile() as output:
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - started, status
            if status:
                output.seek(0)
                raise SystemExit(output.read().decode()[-3000:])
        with urllib.request.urlopen(self.url) as response:
            counts = json.load(response)
        return Measure(seconds, usage.ru_maxrss / 1024, counts["calls"], counts["peak"])


def _question(n: int) -> dict[str, object]:
    scorecard = f"Match {n}. " + "AB Player 12, CD Player 34, EF Player 56. " * 20
    question = f"How many runs were scored in match {n}?"
    return {"id": f"q{n}", "question": question, "answer": n, "context": scorecard, "source": f"matches/{n}"}


def _round(quick: bool) -> list[tuple[str, tuple[list[str], str | None, int]]]:
    """Each job's name, its command, the folder that it starts without, and the calls that it must make."""
    rival = [sys.executable, str(HERE / "rivals.py")]
    tenfold, shared = [*CRICKET, "tenfold.jsonl", "--cricket-cassettes=tenfold"], [*CRICKET, "bank.jsonl"]
    missing = ["--cricket-prompt=bold", "--cricket-record=none", "--cricket-max-errors=20000"]
    live = {
        "bare SDK script, live": ([*rival, "bare"], None, 2000),
        "pytest-cricket, live": ([*CRICKET, "bank.jsonl"], "cassettes", 2000),
        "pydantic-evals, live": ([*rival, "evals"], "cache", 2000),
        "pydantic-evals tuned, live": ([*rival, "tuned"], "cache", 2000),
    }
    short = {
        "2,000 empty tests": ([*PYTEST, "test_many.py"], None, 0),
        "pytest-cricket, replay": ([*CRICKET, "bank.jsonl"], None, 0),
        "pydantic-evals, replay": ([*rival, "evals"], None, 0),
        "pydantic-evals tuned, replay": ([*rival, "tuned"], None, 0),
        "one empty test": ([*PYTEST, "test_one.py"], None, 0),
        "one question, replay": ([*CRICKET, "single.jsonl"], None, 0),
    }
    scale = {
        "pytest-cricket, live, -n 8": ([*CRICKET, "bank.jsonl", "-n", "8"], "cassettes", 2000),
        "10,000 questions, live": (tenfold, "tenfold", 20_000),
        "10,000 questions, replay": (tenfold, None, 0),
        "20,000 misses": ([*tenfold, *missing], None, 0),
        "2,000 misses": ([*shared, *missing], None, 0),
        "50 KB shared context, live": ([*shared, "--cricket-context=file:small.txt"], "cassettes", 1000),
        "500 KB shared context, live": ([*shared, "--cricket-context=file:large.txt"], "cassettes", 1000),
    }
    # A moment's load on the machine can add half to a short job, so those run more often.
    return [*live.items(), *(5 * [*short.items()]), *(() if quick else scale.items())]


def _print(found: dict[str, Measure]) -> None:
    print("| Job | Seconds | Peak MB | Most calls in flight |\n|---|--:|--:|--:|")
    for name, each in found.items():
        print(f"| {name} | {each.seconds:.2f} | {each.megabytes:.0f} | {each.peak or ''} |")
    print()
    for ours, theirs in (
        ("pytest-cricket, live", "bare SDK script, live"),
        ("pytest-cricket, live", "pydantic-evals, live"),
        ("pytest-cricket, replay", "2,000 empty tests"),
        ("pytest-cricket, replay", "pydantic-evals, replay"),
        ("pytest-cricket, live, -n 8", "pytest-cricket, live"),
        ("20,000 misses", "2,000 misses"),
        ("10,000 questions, live", "pytest-cricket, live"),
        ("10,000 questions, replay", "pytest-cricket, replay"),
    ):
        if ours in found:
            print(f"{ours} / {theirs}: {found[ours].seconds / found[theirs].seconds:.2f}")
    extra = found["one question, replay"].seconds - found["one empty test"].seconds
    print(f"one question, beyond one empty test: {extra:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="how often to run each job")
    parser.add_argument("--quick", action="store_true", help="leave out the jobs that test scale")
    arguments = parser.parse_args()
    server = subprocess.Popen([sys.executable, HERE / "server.py", "0.2"], stdout=subprocess.PIPE)
    samples: dict[str, list[Measure]] = {}
    try:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(Path(folder), int(server.stdout.readline()))
            bench.measure([*CRICKET, "single.jsonl"], None)  # Compiles what has not been compiled.
            for _ in range(arguments.rounds):
                for name, (command, clear, calls) in _round(arguments.quick):
                    samples.setdefault(name, []).append(measure := bench.measure(command, clear))
                    assert measure.calls == calls, f"{name} made {measure.calls} calls"
    finally:
        server.kill()
    _print({name: Measure(*map(statistics.median_low, zip(*each, strict=True))) for name, each in samples.items()})


main()
