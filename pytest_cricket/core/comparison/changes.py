"""How each question that is in both a run and its baseline has changed."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

from pytest_cricket.core.comparison.rechecks import BreakTest, is_guarded
from pytest_cricket.core.measuring import measures
from pytest_cricket.core.measuring.measures import lost_to_error, value_of
from pytest_cricket.core.records.result import Call, Outcome, Result, attempts, repeats
from pytest_cricket.core.records.run import Change, CostChange, Earlier

NOT_RETRIEVED = "not retrieved"
#: The measures that are 0 or 1 in each trial. A change in one of them records the baseline's reply and trial counts.
PRIMARY_MEASURES = ("accuracy", "recall")


class Paired:
    """One question in both runs, compared on one measure.

    The first trial is paired with the first, and so on, and extra trials on either side are ignored. A mean of five
    against a single trial would break the test's assumption of symmetry, and show changes in an identical replay.
    """

    def __init__(self, olds: Sequence[Result], new: Result, measure: str, ratio_to_confirm: int) -> None:
        self.olds, self.new, self.measure, self._ratio_to_confirm = olds, new, measure, ratio_to_confirm
        self.trials: list[tuple[Result, Result]] = []
        before = after = 0.0
        for then, now in zip(olds, repeats(new), strict=False):
            if (old := value_of(then, measure)) is not None and (value := value_of(now, measure)) is not None:
                self.trials.append((then, now))
                before, after = before + old, after + value
        count = len(self.trials) or 1
        self.before, self.after = before / count, after / count
        # Summing the same scores in another order gives a rounding error, which is not a change.
        self.size = (after - before) / count if abs(after - before) > 1e-9 else 0.0

    @property
    def guarded(self) -> bool:
        return is_guarded(len(self._right_before), len(self.olds))

    @property
    def fell(self) -> bool:
        """A question can break with no change in the pairs, if its trial is paired with the baseline's one miss."""
        if self.size or self.after == 1 or self.measure not in PRIMARY_MEASURES:
            return self.size < 0
        return self._standing != "flaky"

    @property
    def _right_before(self) -> list[Result]:
        return [old for old in self.olds if value_of(old, self.measure)]

    @property
    def _standing(self) -> Literal["confirmed", "unconfirmed", "flaky"]:
        return BreakTest(self.olds, attempts(self.new), self.measure, self._ratio_to_confirm).standing

    @property
    def shift(self) -> tuple[Result, Result] | None:
        """A pair of trials that both missed, where the new outcome is one that the baseline never had."""
        found = [
            (then, now)
            for then, now in self.trials
            if not then.correct and not now.correct and all(old.outcome is not now.outcome for old in self.olds)
        ]
        return max(found, key=invents) if found else None

    def change(self, *, quote: bool, trials: tuple[Result, Result] | None = None) -> Change:
        """The change in `trials`, or else in the pair that moved most."""
        new, measure = self.new, self.measure
        then, now = trials or (max(self.trials, key=self._moved) if self.trials[1:] else self.trials[0])
        if not self.size and self.fell:
            then, now = self._right_before[0], self.trials[0][1]
        states: dict[str, Any] = {"before": _describe(then, measure), "after": _describe(now, measure)}
        evidence = self._evidence(then, quote) if measure in PRIMARY_MEASURES else {}
        return Change(bank=new.bank, id=new.id, trial=now.trial, size=abs(self.size), **(states | evidence))

    def _moved(self, trials: tuple[Result, Result]) -> float:
        return self.size * (mean(trials[1:], self.measure) - mean(trials[:1], self.measure))

    def _evidence(self, then: Result, quote: bool) -> dict[str, Any]:
        texts: dict[str, Any] = {"reply": then.reply, "tool_calls": then.tool_calls, "retrieved": then.retrieved}
        earlier = Earlier(
            rank=then.rank, unsure=then.unsure, passage_hashes=then.passage_hashes, **(texts if quote else {})
        )
        if len(self.olds) == 1 and not self.new.trials:
            return {"earlier": earlier}
        # An error in a recheck says only that the question could not be asked again.
        news = [each for each in attempts(self.new) if not (each.recheck and lost_to_error(each, self.measure))]
        return {
            "earlier": earlier,
            "right_before": (len(self._right_before), len(self.olds)),
            "right_after": (sum(bool(value_of(each, self.measure)) for each in news), len(news)),
            "standing": self._standing if self.fell else "unconfirmed",
        }


def mean(trials: Sequence[Result], measure: str) -> float:
    return math.fsum([value_of(trial, measure) or 0 for trial in trials]) / (len(trials) or 1)


def invents(trials: tuple[Result, Result]) -> bool:
    """Whether the baseline declined and this run gives a wrong answer: a new hallucination."""
    return trials[0].outcome is Outcome.ABSTAINED and trials[1].outcome is Outcome.WRONG


def cost_change(paired: Iterable[Paired]) -> CostChange | None:
    """The mean cost of a trial in each run. Pairs with an error are left out, since failing is cheap."""
    trials = [each for question in paired for each in question.trials if not (each[0].errored or each[1].errored)]
    if not trials:
        return None
    olds, news = zip(*trials, strict=True)
    calls = measures.answering_calls(olds), measures.answering_calls(news)

    def means(total: Callable[[list[Call]], float | None]) -> tuple[float | None, float | None]:
        before, after = (None if (found := total(side)) is None else found / len(trials) for side in calls)
        return before, after

    dollars = means(measures.cost)
    tokens = means(lambda side: measures.tokens(side, "input_tokens", "output_tokens"))
    priced = dollars[1] is not None and (dollars[0] or tokens[1] is None)
    before, after = dollars if priced else tokens
    return CostChange(
        unit="dollars" if priced else "tokens",
        before=before,
        after=after,
        input_tokens=means(lambda side: measures.tokens(side, "input_tokens")),
        output_tokens=means(lambda side: measures.tokens(side, "output_tokens")),
        latency_p95=(measures.p95(map(measures.seconds, olds)), measures.p95(map(measures.seconds, news))),
    )


def new_text(paired: Sequence[Paired]) -> float | None:
    """The share of retrieved passages whose text is new. It is high after rechunking, and low after reranking."""
    olds = [each for question in paired for old in question.olds for each in _passages(old)]
    pages, texts = {page for page, _ in olds}, {text for _, text in olds}
    news = {text for question in paired for _, now in question.trials for page, text in _passages(now) if page in pages}
    return len(news - texts) / len(news) if news else None


def _passages(trial: Result) -> list[tuple[str, str]]:
    found = zip(trial.retrieved or (), trial.passage_hashes or (), strict=False)
    return [(page.partition("#")[0], text) for page, text in found]


def _describe(trial: Result, measure: str) -> str:
    if measure == "accuracy" or lost_to_error(trial, measure):
        return trial.outcome.value
    if measure == "recall":
        return "retrieved" if trial.rank else NOT_RETRIEVED
    return f"{value_of(trial, measure):.2f}"
