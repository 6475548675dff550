"""A progress line for long live runs."""

import time
from collections import Counter

from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.text import one_line
from pytest_cricket.engine.scoreboard import Scoreboard

EVERY_SECONDS = 15


class Progress:
    def __init__(self, board: Scoreboard) -> None:
        self._board = board
        self._shown = time.monotonic()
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
        results = [result for result in everything if not result.recheck]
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
        parts.append(f"about {left / 60:.0f} min left" if left > 90 else f"about {left:.0f} s left")
        return one_line(f"cricket: {', '.join(parts)}")
