"""A progress line for long live runs, and advice for those that waited for one reply at a time."""

import math
import time
from collections import Counter

from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.text import one_line
from pytest_cricket.engine.scoreboard import Scoreboard

EVERY_SECONDS = 15
#: How many cases a slow run is advised to ask at once, and the least saving that is worth the advice.
OVERLAP, WORTHWHILE_SECONDS = 8, 10


class Progress:
    def __init__(self, board: Scoreboard) -> None:
        self._board = board
        self._began = self._shown = time.monotonic()
        self._cpu_at_start = time.process_time()
        #: When the first live result came, and how many were done. The replays before it say nothing of the pace.
        self._start: tuple[float, int] | None = None

    def line_if_due(self) -> str | None:
        now, plan = time.monotonic(), self._board.plan
        if self._start is None and self._board.went_live:
            self._start = now, len(self._board.results)
        if not plan or not self._start or now - self._shown < EVERY_SECONDS:
            return None
        self._shown = now
        everything = list(self._board.results.values())
        results = [result for result in everything if not (result.recheck or result.former)]
        done, total = len(results), plan.trials
        if not self._start[1] < done < total:
            return None
        live = [call for result in everything for call in result.calls if call.live]
        left = (now - self._start[0]) / (done - self._start[1]) * (total - done)
        asked, right = Counter(r.context for r in results if r.graded), Counter(r.context for r in results if r.correct)
        parts = [f"{done:,} of {total:,} cases"]
        parts += [f"{mode} {right[mode] / count:.0%} correct" for mode, count in asked.items()]
        if errors := sum(result.outcome is Outcome.ERROR for result in results):
            parts.append(f"{errors:,} errors")
        if all(call.cost is not None for call in live):
            parts.append(f"${sum(call.cost or 0 for call in live):,.2f} spent")
        return one_line(f"cricket: {', '.join(parts)}, about {_duration(left)} left")

    def advice(self) -> list[str]:
        plan, results = self._board.plan, self._board.results.values()
        idle = time.monotonic() - self._began - (time.process_time() - self._cpu_at_start)
        # A replayed case keeps its recorded time, and is left out.
        waits = [each.seconds or 0 for each in results if not each.calls or any(call.live for call in each.calls)]
        # Replies that took far longer in all than the run was idle were already overlapping, or were computed here.
        if not (plan and plan.how_to_overlap and waits) or not idle / 2 < sum(waits) < idle * 1.5:
            return []
        saved = min(idle, sum(waits)) * (1 - math.ceil(len(waits) / OVERLAP) / len(waits))
        if saved < WORTHWHILE_SECONDS:
            return []
        return [f"Cases were asked one at a time. {plan.how_to_overlap} to save up to {_duration(saved)}."]


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{seconds:.0f} s"
