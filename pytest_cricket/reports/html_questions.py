"""The HTML report's list of questions, as the data that templates/questions.js filters and draws."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pytest_cricket.core.groups import grouped, retrieval_only
from pytest_cricket.core.metrics import usage
from pytest_cricket.core.result import Citations, Closeness, Outcome, Result
from pytest_cricket.core.run import Run
from pytest_cricket.core.text import printable
from pytest_cricket.reports import wording

#: What the list calls a case that broke and one that was fixed, for each measure.
CHANGES = {"accuracy": ("broke", "fixed"), "recall": ("source lost", "source found")}
#: The tone, sign and word of each outcome. The sign and the word are for those who cannot see the tone.
_LOOKS = {
    Outcome.CORRECT: ("good", "✓", "correct"),
    Outcome.WRONG: ("bad", "✕", "wrong"),
    Outcome.ABSTAINED: ("plain", "○", "abstained"),
    Outcome.INVALID: ("warn", "?", "invalid"),
    Outcome.ERROR: ("warn", "!", "error"),
}
_RETRIEVAL_LOOKS = {Outcome.CORRECT: ("good", "✓", "retrieved"), Outcome.WRONG: ("bad", "✕", "not retrieved")}

Facts = Iterable[tuple[str, str | None]]


class QuestionList:
    """Each question with its passes, the contexts that they refer to by position, and the choices of the filters."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._positions = {key: position for position, key in enumerate(run.texts)}
        self._several_banks = len({result.bank for result in run.results}) > 1
        self._changes: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._before: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._note_changes()
        self._looks = _LOOKS | _RETRIEVAL_LOOKS if retrieval_only(run) else _LOOKS

    def data(self) -> dict[str, object]:
        passes = defaultdict(list)
        for results in grouped(self._run.results).values():
            for result in results:
                passes[result.bank, result.id].append(result)
        return {"questions": [self._question(passes[key]) for key in sorted(passes)], "looks": self._looks}

    def contexts(self) -> list[str]:
        return [_shown(text) for text in self._run.texts.values()]

    def filters(self) -> list[tuple[str, str, dict[str, str]]]:
        """The name, label and choices of each filter that would tell some cases from others."""
        results = self._run.results
        found = []
        for name in ("model", "mode", "bank", "tier", "type"):
            values = {getattr(result, "context" if name == "mode" else name) for result in results}
            if len(values) > 1:
                found.append((name, name.capitalize(), {v: v for v in sorted(filter(None, values))}))
        seen = {result.outcome for result in results}
        outcomes = {outcome.value: word for outcome, (_, _, word) in self._looks.items() if outcome in seen}
        found.append(("outcome", "Outcome", outcomes | {"missed": "any miss"}))
        if self._run.baseline:
            changes = sorted({change for changes in self._changes.values() for change in changes})
            found.append(("change", "Since baseline", {"any": "any change"} | {change: change for change in changes}))
        return found

    def _note_changes(self) -> None:
        # A comparison names a question by its id, or by its bank and id where either run has several banks.
        named = {(name, r.model, r.context): r for r in self._run.results for name in (r.id, f"{r.bank}:{r.id}")}
        for each in self._run.comparisons:
            for word, changes in zip(CHANGES[each.measure], (each.broke, each.fixed), strict=True):
                for change in changes:
                    key = (change.bank, change.id, each.model, each.context)
                    self._changes[key].append(word)
                    self._before[key].append(change.before)
            for word, ids in (("added", each.added), ("reworded", each.reworded)):
                for result in filter(None, (named.get((id, each.model, each.context)) for id in ids)):
                    self._changes[result.key] = [word]

    def _question(self, passes: list[Result]) -> dict[str, Any]:
        first = passes[0]
        labels = [first.bank if self._several_banks else None, first.tier, first.type, first.question and first.id]
        facts = [("Expected answer", " or ".join(first.expected)), ("Source", first.source)]
        return _fields(
            id=first.id,
            text=_shown(first.question) if first.question else None,
            bank=first.bank if self._several_banks else None,
            tier=first.tier,
            type=first.type,
            labels=" · ".join(filter(None, labels)),
            facts=_known(facts),
            passes=[self._pass(result) for result in passes],
        )

    def _pass(self, result: Result) -> dict[str, Any]:
        return _fields(
            model=result.model,
            mode=result.context,
            outcome=result.outcome.value,
            changes=self._changes.get(result.key),
            reply=None if result.retrieval_only else result.reply and _shown(result.reply),
            facts=_known(_facts(result, self._before.get(result.key, []))),
            traceback=result.reason if result.outcome is Outcome.ERROR else None,
            context=self._positions.get(result.context_text or ""),
            rerun=result.rerun,
        )


def _shown(text: str) -> str:
    return printable(text.replace("\r\n", "\n"))


def _fields(**fields: object) -> dict[str, Any]:
    return {name: printable(v) if isinstance(v, str) else v for name, v in fields.items() if v is not None}


def _known(facts: Facts) -> list[tuple[str, str]]:
    return [(label, _shown(text)) for label, text in facts if text]


def _facts(result: Result, before: list[str]) -> Facts:
    yield "Read as", result.given
    yield "Error", result.error
    if result.outcome is not Outcome.ERROR:
        yield "Why" if result.partial is None else "Judge's reason", result.reason
    yield "Completeness", "partial" if result.partial else None
    yield "Votes", ", ".join(f"{judge}: {vote}" for judge, vote in (result.votes or {}).items())
    yield "How near", _nearness(result.closeness) if result.closeness else None
    yield "In the baseline", ", ".join(before)
    if result.rank is not None:
        yield "Source", f"retrieved at rank {result.rank}" if result.rank else "not retrieved"
    if result.retrieved is not None:
        yield "Retrieved", ", ".join(result.retrieved) or "nothing"
    yield "Cited", _cited(result.citations) if result.citations else None
    yield "Calls", _calls(result) if result.calls else None


def _nearness(closeness: Closeness) -> str:
    kinds = {"a near miss": closeness.near, "a teammate": closeness.teammate, "the runner-up": closeness.runner_up}
    distance = [] if closeness.off_by is None else [f"off by {closeness.off_by:+,}"]
    return ", ".join(distance + [kind for kind, found in kinds.items() if found])


def _cited(citations: Citations) -> str:
    if not citations.cited:
        return "nothing"
    checks = {"exists": citations.exists, "canonical": citations.canonical, "supports": citations.supports}
    found = (f"{name}: {'not checked' if met is None else 'yes' if met else 'no'}" for name, met in checks.items())
    return f"{', '.join(citations.cited)} ({', '.join(found)})"


def _calls(result: Result) -> str:
    used = usage([result])
    parts = [f"{count} {how}" for count, how in ((used.live, "live"), (used.replayed, "replayed")) if count]
    if used.latency_median is not None:
        parts.append(f"{used.latency_median:.2f} s")
    if used.input_tokens or used.output_tokens:
        parts.append(f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out")
    if used.cost is not None:
        parts.append(wording.money(used.cost))
    return " · ".join(parts)
