"""How long a gate of 40 questions takes, beside pydantic-evals, when the app takes 2 s a reply.

python -m benchmarks.runners.slow_app [--rounds N]

The app is an endpoint on this machine, set up as in the README. It needs pydantic-evals and httpx.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

QUESTIONS, SECONDS, CONCURRENCY = 40, 2, 8
SETTINGS = f"""
[tool.cricket]
bank = ["bank.csv"]
model = "bot"
judge = "rules"
concurrency = {CONCURRENCY}

[tool.cricket.models.bot]
url = "${{APP_URL}}"
request = {{ query = "{{question}}" }}
answer = "text"
"""
PYDANTIC_EVALS = f"""
import csv, os, httpx
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

client = httpx.AsyncClient(timeout=60)

async def ask(question):
    return (await client.post(os.environ["APP_URL"], json={{"query": question}})).json()["text"]

cases = [Case(inputs=row["question"], expected_output=row["answer"]) for row in csv.DictReader(open("bank.csv"))]
dataset = Dataset(name="bank", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(ask, max_concurrency={CONCURRENCY})
report.print()
assert report.averages().assertions == 1 and not report.failures
"""
PYTEST = [sys.executable, "-m", "pytest", "--cricket", "-q", "-p", "no:hypothesispytest"]
GATE = [*PYTEST, "--cricket-baseline=main.json", "--cricket-max-broken=0", "--cricket-json=run.json"]
#: Each job's command, and the question that the app gets wrong. The last is slowest: no case overlaps its rechecks.
JOBS = {
    "pydantic-evals": ([sys.executable, "-c", PYDANTIC_EVALS], None),
    "A passing gate": (GATE, None),
    "A confirmed break": (GATE, QUESTIONS - 1),
}


class App(ThreadingHTTPServer):
    request_queue_size = 64
    delay = 0
    broken: int | None = None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]
        number = int(question.split()[-1].rstrip("?"))
        time.sleep(self.server.delay)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"text": "0" if number == self.server.broken else str(100 + number)}).encode())

    def log_message(self, *arguments: object) -> None:
        pass


def measure(command: list[str], broken: int | None, app: App, folder: Path) -> float:
    environment = {**os.environ, "APP_URL": f"http://127.0.0.1:{app.server_port}/ask"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    app.broken, started = broken, time.perf_counter()
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    assert ran.returncode == (broken is not None), ran.stdout + ran.stderr
    if broken is not None:
        (change,) = json.loads((folder / "run.json").read_text())["comparisons"][0]["broke"]
        assert change["standing"] == "confirmed", change
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="how often to run each job; a round takes 40 s")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name, App(("127.0.0.1", 0), Handler) as app:
        threading.Thread(target=app.serve_forever, daemon=True).start()
        folder = Path(name)
        (folder / "pyproject.toml").write_text(SETTINGS)
        rows = (f"q{n:02},What is the price of part {n}?,{100 + n}\n" for n in range(QUESTIONS))
        (folder / "bank.csv").write_text("id,question,answer\n" + "".join(rows))
        # With no delay, make the baseline and let both tools compile their modules.
        measure([*PYTEST, "--cricket-repeats=5", "--cricket-json=main.json"], None, app, folder)
        measure(*JOBS["pydantic-evals"], app, folder)
        app.delay = SECONDS
        samples = [[measure(*job, app, folder) for job in JOBS.values()] for _ in range(rounds)]
        app.shutdown()
    theirs, passing, broken = map(statistics.median, zip(*samples, strict=True))
    print("| Job | Time | Target | Result |\n|---|--:|---|---|")
    print(f"| pydantic-evals | {theirs:.1f} s | | |")
    print(f"| A passing gate | {passing:.1f} s | At most 1.2 times that | {passing / theirs:.2f} |")
    print(f"| A confirmed break | {broken:.1f} s | At most 3 replies more | {(broken - passing) / SECONDS:.1f} |")


if __name__ == "__main__":
    main()
