"""False alarms and breaks caught, beside DeepEval and promptfoo, on the same simulated replies.

DeepEval adds a pytest plugin, so install it with this project in an environment of its own. Then:

    python -m benchmarks.other_gates

DeepEval's own `assert_test` gives its verdicts. promptfoo is not run, since it reports to its makers even with its
telemetry off. Its rule is applied instead: with PROMPTFOO_PASS_RATE_THRESHOLD=95, a pass rate under 95% fails.
"""

import contextlib
import io
import os
import random
import tempfile
import warnings
from collections import Counter
from functools import cache

from benchmarks.broken_questions import ask, gate

QUESTIONS, FLAKY = 40, 6


@cache
def passes_deepeval(right: bool, flaky: bool) -> bool:
    from deepeval import assert_test
    from deepeval.metrics import ExactMatchMetric
    from deepeval.test_case import LLMTestCase

    reply = "30 days" if right else "45 days"
    case = LLMTestCase(input="How long do I have?", actual_output=reply, expected_output="30 days", flaky=flaky)
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            assert_test(case, [ExactMatchMetric()], run_async=False)
    except AssertionError:
        return False
    return True


def failures(rng: random.Random, *, breaks: bool) -> dict[str, bool]:
    """Which tools fail one change, made to a new app with a new baseline of five trials."""
    chances = [rng.uniform(0.5, 0.9) if number < FLAKY else 1.0 for number in range(QUESTIONS)]
    baseline = ask(chances, 5, rng)
    if breaks:
        chances[-1] = 0
    replies = ask(chances, 1, rng)
    rights = [right for (right,) in replies]
    missed_before, truly_flaky = [not all(each) for each in baseline], [n < FLAKY for n in range(QUESTIONS)]
    return {
        "pytest-cricket, `max-broken = 0`": gate(baseline, replies, chances, rng).status == "failed",
        "DeepEval, marking those that missed in the baseline": not all(map(passes_deepeval, rights, missed_before)),
        "DeepEval, told which six are flaky": not all(map(passes_deepeval, rights, truly_flaky)),
        "promptfoo's rule, at 95%": 100 * sum(rights) / QUESTIONS < 95,
    }


def main() -> None:
    os.environ.update(DEEPEVAL_TELEMETRY_OPT_OUT="1", DEEPEVAL_UPDATE_WARNING_OPT_IN="0", DEEPEVAL_DISABLE_DOTENV="1")
    columns = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # DeepEval writes to the working folder.
        for changes in (20, 500):
            for title, breaks in (("False alarms", False), ("Breaks caught", True)):
                rng, counts = random.Random(title), Counter()
                for _ in range(changes):
                    counts.update({tool: int(failed) for tool, failed in failures(rng, breaks=breaks).items()})
                columns[f"{title}, of {changes}"] = counts
    print(f"| Gate | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for tool in counts:
        print(f"| {tool} | {' | '.join(str(column[tool]) for column in columns.values())} |")


if __name__ == "__main__":
    main()
