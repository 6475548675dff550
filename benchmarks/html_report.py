"""How quick the HTML report is at 20,000 cases: to write, to open, to filter and to search.

Run it from the repository's root, with chromium on PATH: python -m benchmarks.html_report
"""

import random
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from pytest_cricket.reports.html.report import render_html
from tests.support.browser import chromium
from tests.support.runs import retrieval_app, run

QUESTIONS = 10_000
REPEATS = 5
# Sets a filter as a user would, and waits until the next frame has been drawn.
SET_FILTER = """async ([name, value]) => {
  const field = document.querySelector(`[name=${name}]`);
  const start = performance.now();
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return (performance.now() - start) / 1000;
}"""


def large_run():
    """Two passes, with a reply of 300 characters for each case and a context of 1,500 for each question."""
    letters = random.Random(0)

    def prose(length):
        return "".join(letters.choices("abcdefghijklmnop   ", k=length))

    cases = [
        replace(
            case,
            reply=prose(300),
            context_text=None if case.context == "raw" else case.id,
            rerun=f"pytest 'banks/ipl.jsonl::test_question[{case.id}-{case.context}]' --cricket-model=gpt-5",
        )
        for case in retrieval_app(size=QUESTIONS)
    ]
    return run(cases, texts={case.id: prose(1500) for case in cases if case.context_text})


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure(browser, report, path):
    times = {"Write the file": seconds(lambda: path.write_text(render_html(report), encoding="utf-8"))}
    page = browser.new_page()
    times["Open it"] = seconds(lambda: (page.goto(path.as_uri()), page.wait_for_selector(".question")))
    times["First search"] = page.evaluate(SET_FILTER, ["search", "match 1"])
    times["Each later keystroke"] = page.evaluate(SET_FILTER, ["search", "match 12"])
    times["Filter by outcome"] = page.evaluate(SET_FILTER, ["outcome", "wrong"])
    page.close()
    return times


def main():
    report = large_run()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder, "report.html")
        repeats = [measure(browser, report, path) for _ in range(REPEATS)]
        print(f"| {len(report.results):,} cases, {path.stat().st_size / 1e6:.0f} MB | Median of {REPEATS} |\n|---|--:|")
    for step in repeats[0]:
        print(f"| {step} | {statistics.median(times[step] for times in repeats):.2f} s |")


if __name__ == "__main__":
    main()
