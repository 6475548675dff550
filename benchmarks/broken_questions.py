"""How often `max-broken=0` is right, by simulation through the real `BreakTest` and `assess`.

python benchmarks/broken_questions.py [--runs N]
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from pytest_cricket.core.assess import assess
from pytest_cricket.core.comparison.rechecks import BreakTest, ratio_to_confirm
from pytest_cricket.core.records.result import Outcome, Result, attempts, fold
from pytest_cricket.core.records.run import Provenance, Run, Threshold

#: For each question, whether each of its trials was right.
Trials = list[tuple[bool, ...]]


def u_shaped(rng: random.Random) -> float:
    """Most questions are nearly always right, some nearly never, and about a quarter show mixed results."""
    return rng.betavariate(0.6, 0.15)


@dataclass(frozen=True)
class Scenario:
    questions: int = 40
    #: Draws a question's chance of being right.
    chance: Callable[[random.Random], float] = u_shaped
    #: One question's chance before and after the change.
    falls: tuple[float, float] | None = None
    #: The change multiplies every chance by this.
    factor: float = 1
    #: In the baseline, and in the run that is gated.
    repeats: tuple[int, int] = (5, 1)


def simulate(scenario: Scenario, runs: int) -> Counter[str]:
    """Count the runs by status, those that each gate failed, and under `calls` every time a question was asked."""
    rng = random.Random(0)
    counts: Counter[str] = Counter()
    for _ in range(runs):
        before = [scenario.chance(rng) for _ in range(scenario.questions)]
        after = [scenario.factor * each for each in before]
        if scenario.falls:
            before[0], after[0] = scenario.falls
        judged = gate(ask(before, scenario.repeats[0], rng), ask(after, scenario.repeats[1], rng), after, rng)
        counts.update([judged.status, *(each.name for each in judged.gates if each.status == "failed")])
        counts["calls"] += sum(len(attempts(result)) for result in judged.results)
    return counts


def ask(chances: Sequence[float], repeats: int, rng: random.Random) -> Trials:
    return [tuple(rng.random() < chance for _ in range(repeats)) for chance in chances]


def gate(before: Trials, after: Trials, chances: Sequence[float], rng: random.Random) -> Run:
    """Ask the misses again in waves, as a run does, and judge it."""
    baseline = _run(before, len(before[0]))
    ratio, rechecked = ratio_to_confirm(baseline), []
    for number, (old, rights) in enumerate(zip(baseline.results, after, strict=True)):
        rechecks: tuple[bool, ...] = ()
        while not rights[0]:
            so_far = attempts(_case(number, (False, *rechecks), 1))
            if not (wave := BreakTest(attempts(old), so_far, "accuracy", ratio).next_wave()):
                break
            rechecks += tuple(rng.random() < chances[number] for _ in range(wave))
        rechecked.append(rights + rechecks)
    return assess(_run(rechecked, len(after[0])), baseline)


@cache
def _case(number: int, rights: tuple[bool, ...], repeats: int) -> Result:
    return fold(_trial(number, turn, right, turn > repeats) for turn, right in enumerate(rights, 1))


@cache
def _trial(number: int, turn: int, right: bool, recheck: bool) -> Result:
    outcome = Outcome.CORRECT if right else Outcome.WRONG
    return Result(id=f"q{number:05}", model="m", context="app", outcome=outcome, trial=turn, recheck=recheck)


def _run(asked: Trials, repeats: int) -> Run:
    return Run(
        provenance=Provenance(date="2026-01-01T00:00:00Z", repeats=repeats),
        planned=len(asked),
        thresholds=(Threshold(name="max-broken", limit=0),),
        results=tuple(_case(number, rights, repeats) for number, rights in enumerate(asked)),
    )


#: Each row's name, its scenario, and the number that `--runs` is divided by.
ROWS = (
    ("Nothing", Scenario(), 1),
    ("Nothing, with chances drawn evenly from 0 to 1", Scenario(chance=random.Random.random), 2),
    ("Nothing, against a baseline of one trial", Scenario(repeats=(1, 1)), 10),
    ("One question falls from 100% to 0", Scenario(falls=(1, 0)), 10),
    ("From 90% to 0", Scenario(falls=(0.9, 0)), 1),
    ("From 50% to 0", Scenario(falls=(0.5, 0)), 10),
    ("From 100% to 10%", Scenario(falls=(1, 0.1)), 1),
    ("From 100% to 50%", Scenario(falls=(1, 0.5)), 10),
    ("1,000 questions: nothing", Scenario(1000), 20),
    ("1,000 questions: one falls from 100% to 10%", Scenario(1000, falls=(1, 0.1)), 20),
    ("100 questions: all are 6% less often right", Scenario(100, factor=0.94), 10),
    ("The same, with five repeats in the pull request too", Scenario(100, factor=0.94, repeats=(5, 5)), 10),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="for the main rows; the others take a share of it")
    most = parser.parse_args().runs
    print("| What changed | Runs | `max-broken` failed | Any gate failed | Passed | Calls a question |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, scenario, divisor in ROWS:
        runs = max(1, most // divisor)
        counts = simulate(scenario, runs)
        shares = " | ".join(f"{counts[each] / runs:.1%}" for each in ("max-broken", "failed", "passed"))
        print(f"| {name} | {runs:,} | {shares} | {counts['calls'] / runs / scenario.questions:.2f} |", flush=True)


if __name__ == "__main__":
    main()
