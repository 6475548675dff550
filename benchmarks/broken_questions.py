"""How often `max-broken=0` is right, by simulation through `BreakTest` and `assess`.

python benchmarks/broken_questions.py [--runs N]
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from pytest_cricket.core.assess import assess
from pytest_cricket.core.comparison.rechecks import BreakTest, ratio_to_confirm
from pytest_cricket.core.records.result import Outcome, Result, attempts, fold, repeats
from pytest_cricket.core.records.run import Provenance, Run, Threshold

#: Of the questions that are not flaky, the share that is always right. The others are always wrong.
SOUND = 0.85
#: From each question's chance of being right to its chance after the change.
Edit = Callable[[list[float], random.Random], list[float]]


def harmless(chances: list[float], rng: random.Random) -> list[float]:
    return chances


def one_falls_to(chance: float) -> Edit:
    def edit(chances: list[float], rng: random.Random) -> list[float]:
        chosen = rng.choice([n for n, each in enumerate(chances) if each == 1])
        return [chance if n == chosen else each for n, each in enumerate(chances)]

    return edit


def flaky_one_breaks(chances: list[float], rng: random.Random) -> list[float]:
    chosen = rng.choice([n for n, each in enumerate(chances) if 0 < each < 1] or [None])
    return [0 if n == chosen else each for n, each in enumerate(chances)]


def all_a_little_worse(chances: list[float], rng: random.Random) -> list[float]:
    return [0.94 * each for each in chances]


@dataclass(frozen=True)
class Setting:
    questions: int
    flaky: float
    #: In the baseline, and in the run that is gated.
    repeats: tuple[int, int] = (5, 1)


def simulate(setting: Setting, edit: Edit, runs: int, seed: int = 0) -> Counter[str]:
    """Count the runs by status, those that each gate failed, and under `calls` every time a question was asked."""
    rng = random.Random(f"{setting} {seed}")
    counts: Counter[str] = Counter()
    for _ in range(runs):
        chances = [
            rng.random() if rng.random() < setting.flaky else float(rng.random() < SOUND)
            for _ in range(setting.questions)
        ]
        baseline = _run(_ask(chances, setting.repeats[0], rng), setting.repeats[0])
        chances = edit(chances, rng)
        asked = _ask(chances, setting.repeats[1], rng)
        ratio = ratio_to_confirm(baseline)
        for n, old in enumerate(baseline.results):
            rechecks: tuple[bool, ...] = ()
            while not asked[n][0] and (
                wave := BreakTest(
                    repeats(old), attempts(_case(n, (False, *rechecks), 1)), "accuracy", ratio
                ).next_wave()
            ):
                rechecks += tuple(rng.random() < chances[n] for _ in range(wave))
            asked[n] += rechecks
        judged = assess(_run(asked, setting.repeats[1]), baseline)
        counts.update([judged.status, *(gate.name for gate in judged.gates if gate.status == "failed")])
        counts["calls"] += sum(map(len, asked))
    return counts


def _ask(chances: list[float], repeats: int, rng: random.Random) -> list[tuple[bool, ...]]:
    return [tuple(rng.random() < chance for _ in range(repeats)) for chance in chances]


@cache
def _case(number: int, rights: tuple[bool, ...], repeats: int) -> Result:
    return fold(_trial(number, turn, right, turn > repeats) for turn, right in enumerate(rights, 1))


@cache
def _trial(number: int, turn: int, right: bool, recheck: bool) -> Result:
    outcome = Outcome.CORRECT if right else Outcome.WRONG
    return Result(id=f"q{number:05}", model="m", context="app", outcome=outcome, trial=turn, recheck=recheck)


def _run(asked: list[tuple[bool, ...]], repeats: int) -> Run:
    return Run(
        provenance=Provenance(date="2026-01-01T00:00:00Z", repeats=repeats),
        planned=len(asked),
        thresholds=(Threshold(name="max-broken", limit=0),),
        results=tuple(_case(number, rights, repeats) for number, rights in enumerate(asked)),
    )


def on_targets(setting: Setting, runs: int) -> str:
    runs //= 4 if setting.questions >= 1000 else 1
    quiet, broken = simulate(setting, harmless, runs), simulate(setting, one_falls_to(0), runs // 10)
    alarms = " | ".join(f"{quiet[name] / runs:.2%}" for name in ("max-broken", "failed"))
    return (
        f"| {setting.questions:,} | {setting.flaky:.0%} | {alarms} | {quiet['passed'] / runs:.0%} "
        f"| {quiet['calls'] / runs / setting.questions:.3f} | {broken['max-broken'] / (runs // 10):.0%} |"
    )


def on_blind_spots(runs: int) -> Iterator[str]:
    for name, trials, edit in (
        ("A question that was always right is now right 10% of the time", (5, 1), one_falls_to(0.1)),
        ("The same, half of the time", (5, 1), one_falls_to(0.5)),
        ("A flaky question is now always wrong", (5, 1), flaky_one_breaks),
        ("Every question is 6% less likely to be right", (5, 1), all_a_little_worse),
        ("The same, with five repeats in the pull request too", (5, 5), all_a_little_worse),
        ("No change, with five repeats in the pull request too", (5, 5), harmless),
        ("No change, against a baseline of one trial", (1, 1), harmless),
    ):
        counts = simulate(Setting(100, 0.15, trials), edit, runs)
        yield f"| {name} | {' | '.join(f'{counts[each] / runs:.1%}' for each in ('max-broken', 'failed', 'passed'))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help="for each row; the slower rows take a share of it")
    runs = parser.parse_args().runs
    print("| Questions | Flaky | False alarms: `max-broken` | Any gate | Passed | Calls a question | Breaks caught |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for setting in (Setting(questions, flaky) for questions in (40, 100, 1000) for flaky in (0.15, 0.4)):
        print(on_targets(setting, runs), flush=True)
    print("\n| At 100 questions, 15% flaky | `max-broken` failed | Any gate failed | Passed |\n|---|--:|--:|--:|")
    for row in on_blind_spots(runs // 4):
        print(row, flush=True)


if __name__ == "__main__":
    main()
