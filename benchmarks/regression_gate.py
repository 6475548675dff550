"""How often the regression gate is right, by simulation through `assess`, and how long scoring takes.

python benchmarks/regression_gate.py [--trials N]
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_cricket.core.assess import assess
from pytest_cricket.core.records.result import Call, Outcome, Result
from pytest_cricket.core.records.run import Provenance, Run
from pytest_cricket.reports.json_report import write_run

ACCURACY = 0.85
#: The share of verdicts that differ between two runs of an unchanged app, half of them each way.
FLIPPING = 0.05


@dataclass(frozen=True)
class Bank:
    name: str
    questions: int
    per_source: int = 1
    #: The share of sources whose questions all share one fate, as when retrieval misses the page.
    together: float = 0.0


BANKS = (
    Bank("250 independent", 250),
    Bank("1,000 independent", 1000),
    Bank("1,000, ten a source, half the sources move whole", 1000, per_source=10, together=0.5),
    Bank("1,000, ten a source, every source moves whole", 1000, per_source=10, together=1.0),
    Bank("40 independent", 40),
    Bank("120, twenty a source, half the sources move whole", 120, per_source=20, together=0.5),
)


def simulate(bank: Bank, drop: float, trials: int, seed: int = 0) -> Counter[str]:
    """Count the gate's verdicts, and under `covered` the trials whose interval held the true change."""
    rng = random.Random(f"{bank.name} {drop} {seed}")
    cases = [{right: _case(n, bank, right) for right in (True, False)} for n in range(bank.questions)]
    counts: Counter[str] = Counter()
    for _ in range(trials):
        fates = _fates(bank, drop, rng)
        before, after = (_run([case[fate[side]] for case, fate in zip(cases, fates, strict=True)]) for side in (0, 1))
        gate = next(gate for gate in assess(after, before).gates if gate.name == "regression")
        counts[gate.status] += 1
        counts["covered"] += gate.interval[0] <= -drop <= gate.interval[1]
    return counts


def _fates(bank: Bank, drop: float, rng: random.Random) -> list[tuple[bool, bool]]:
    """Whether each question is right before and after."""

    def fate() -> tuple[bool, bool]:
        if rng.random() < ACCURACY:
            return True, rng.random() >= (FLIPPING / 2 + drop) / ACCURACY
        return False, rng.random() < FLIPPING / 2 / (1 - ACCURACY)

    fates = []
    for _ in range(bank.questions // bank.per_source):
        whole = rng.random() < bank.together
        fates += [fate()] * bank.per_source if whole else [fate() for _ in range(bank.per_source)]
    return fates


def _case(number: int, bank: Bank, right: bool) -> Result:
    outcome = Outcome.CORRECT if right else Outcome.WRONG
    return Result(
        id=f"q{number:05}", model="m", context="bank", outcome=outcome, source=f"s{number // bank.per_source}"
    )


def _run(results: list[Result]) -> Run:
    return Run(provenance=Provenance(date="2026-01-01T00:00:00Z"), planned=len(results), results=tuple(results))


def _realistic(cases: int, seed: int) -> Run:
    """Both passes of a bank with tiers, types, calls and clusters, and as many changes as two runs can have."""
    rng, bank = random.Random(seed), Bank("timed", cases // 2, per_source=10)
    call = Call(role="model", live=False, seconds=1.5, input_tokens=900, output_tokens=12, cost=0.001, version="m-1")
    details = {"question": "How many runs were scored? " * 4, "reply": '{"number": 144}', "calls": (call,)}
    return _run(
        [
            replace(
                _case(n, bank, rng.random() < 0.5), context=mode, tier=f"T{3 + n % 4}", type=f"t{n % 11}", **details
            )
            for n in range(bank.questions)
            for mode in ("raw", "bank")
        ]
    )


def _seconds(run: Run, baseline: Run | None, path: Path) -> float:
    times = []
    for _ in range(5):
        started = time.process_time()
        write_run(assess(run, baseline), path)
        times.append(time.process_time() - started)
    return min(times)


def row(bank: Bank, drop: float, trials: int) -> str:
    trials //= 4 if bank.questions >= 1000 else 1
    counts = simulate(bank, drop, trials)
    shares = [f"{counts[name] / trials:.1%}" for name in ("failed", "inconclusive", "passed", "covered")]
    return f"| {bank.name} | {drop * 100:.0f} | {' | '.join(shares)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--trials", type=int, default=2000, help="for each row, or a quarter for 1,000 questions; 0 skips them"
    )
    trials = parser.parse_args().trials
    if trials:
        print("| Questions | True drop | Failed | Inconclusive | Passed | Interval held the truth |")
        print("|---|--:|--:|--:|--:|--:|")
        for bank in sorted(BANKS, key=lambda bank: bank.questions):
            for drop in (0, 0.05):
                print(row(bank, drop, trials), flush=True)
        print()
    print("| Cases | Score and write JSON | With a baseline |\n|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for cases in (2_000, 20_000):
            run, path = _realistic(cases, seed=1), Path(folder, "run.json")
            alone, paired = _seconds(run, None, path), _seconds(run, _realistic(cases, seed=2), path)
            print(f"| {cases:,} | {alone:.2f} s | {paired:.2f} s |")


if __name__ == "__main__":
    main()
