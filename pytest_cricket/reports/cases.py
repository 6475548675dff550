"""A case's result together with how it changed since the baseline, as the reports show it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from pytest_cricket.core.records.question import ToolCall
from pytest_cricket.core.records.result import Key, Outcome, Result, attempts, repeats
from pytest_cricket.core.records.run import Change, Comparison, Earlier, Run

BROKE, FIXED, LOST, FOUND = "broke", "fixed", "source lost", "source found"
INVENTED, SHIFTED = "new hallucination", "another miss"


@dataclass(slots=True)
class Case:
    result: Result
    #: How its answer and its retrieval changed, keyed by a label such as `broke`, most important first.
    changes: dict[str, Change] = field(default_factory=dict)
    #: The scores that changed, by name, each with a label such as `mrr fell`.
    scores: dict[str, tuple[str, Change]] = field(default_factory=dict)
    #: How the question itself differs from the baseline's.
    edit: str | None = None

    @property
    def change(self) -> Change | None:
        return next(iter(self.changes.values()), None)

    @property
    def earlier(self) -> Earlier | None:
        earlier = self.change.earlier if self.change else None
        # A run that only retrieves may have a whole app's run as its baseline, whose replies are irrelevant here.
        return replace(earlier, reply=None, tool_calls=None) if earlier and self.result.measure == "recall" else earlier

    @property
    def trial(self) -> Result:
        """The trial to show: the one that changed, or else the first miss."""
        if not self.result.trials:
            return self.result
        change = self.change
        notable = (each for each in self.result.trials if (each.trial == change.trial if change else each.missed))
        return next(notable, self.result)

    @property
    def flaky(self) -> bool:
        return len({each.missed for each in attempts(self.result)}) > 1

    @property
    def flaky_in_either_run(self) -> bool:
        """Flaky in this run, or in the baseline."""
        return self.flaky or self.standing == "flaky"

    @property
    def unsure(self) -> bool:
        """The verdict that is shown, or the baseline's verdict that it is compared with, is a guess."""
        return self.trial.unsure or bool(self.earlier and self.earlier.unsure)

    @property
    def standing(self) -> str | None:
        """Whether a break is confirmed or flaky. Without trials on either side there is nothing to say."""
        broke = self.changes.get(BROKE)
        return broke.standing if broke and broke.right_after else None

    @property
    def evidence(self) -> str | None:
        """In how many trials the reply was correct or, where that is what changed, the source was retrieved."""
        if (change := self.change) and change.right_before and change.right_after:
            what = "source retrieved" if next(iter(self.changes)) in (LOST, FOUND) else "correct"
            return "{} in {} of {} trials before, {} of {} now".format(what, *change.right_before, *change.right_after)
        trials = self.result.trials
        if not any(each.succeeded or each.missed for each in trials):
            return None
        what = "correct" if self.result.measure == "accuracy" else "source retrieved"
        return f"{what} in {sum(each.succeeded for each in trials)} of {len(trials)} trials"

    @property
    def missed(self) -> bool:
        return any(each.missed for each in repeats(self.result))


def cases_of(run: Run, also: Iterable[Result] = ()) -> dict[Key, Case]:
    """The run's cases. `also` has results that are in no score, such as those of removed questions."""
    cases = {result.key: Case(result) for result in (*also, *run.results)}
    # A comparison names a question by its id, or by its bank and id where either run has several banks.
    named = {(name, *key[2:]): case for key, case in cases.items() for name in (key[1], f"{key[0]}:{key[1]}")}
    for each in sorted(run.comparisons, key=lambda each: each.measure != "accuracy"):
        for word, changes in changes_of(each).items():
            for case, change in _paired(cases, each, changes):
                case.changes[word] = change
        for word, names in (("added", each.added), ("answer changed", each.reworded), ("reworded", each.rephrased)):
            for case in filter(None, (named.get((name, each.model, each.context)) for name in names)):
                case.edit = case.edit or word
    for edit in (each for each in run.edits if each.kind == "changed" and each.key in cases):
        cases[edit.key].edit = "answer changed"  # One that was graded both ways is paired, and so is not listed above.
    for each in run.score_comparisons:
        for word, changes in changes_of(each).items():
            for case, change in _paired(cases, each, changes):
                case.scores[each.measure] = (word, change)
    return cases


def changes_of(comparison: Comparison) -> dict[str, tuple[Change, ...]]:
    """A comparison's changes by their label: first those for the worse, then those for the better."""
    if comparison.measure == "accuracy":
        return {
            BROKE: comparison.broke,
            FIXED: comparison.fixed,
            INVENTED: comparison.invented,
            SHIFTED: comparison.shifted,
        }
    if comparison.measure == "recall":
        return {LOST: comparison.broke, FOUND: comparison.fixed}
    return {f"{comparison.measure} fell": comparison.broke, f"{comparison.measure} rose": comparison.fixed}


def outcome_word(result: Result) -> str:
    if result.measure == "accuracy" or result.outcome in (Outcome.ERROR, Outcome.INVALID):
        return result.outcome.value
    return "retrieved" if result.succeeded else "not retrieved" if result.missed else result.outcome.value


def trials_by_reply(result: Result) -> list[list[Result]]:
    """Group a case's trials by their reply and outcome."""
    alike = defaultdict(list)
    for trial in result.trials:
        alike[trial.outcome, trial.reply, trial.error].append(trial)
    return list(alike.values())


def disputed_questions(results: Iterable[Result]) -> dict[str, set[tuple[str, str]]]:
    """For each mode that several models ran in, the questions on which their commonest outcomes differ."""
    outcomes = defaultdict[str, dict[tuple[str, str], list[Outcome]]](lambda: defaultdict(list))
    for result in results:
        seen = [each.outcome for each in repeats(result)]
        outcomes[result.context][result.bank, result.id].append(max(sorted(set(seen)), key=seen.count))
    return {
        mode: {question for question, theirs in questions.items() if len(set(theirs)) > 1}
        for mode, questions in outcomes.items()
        if any(len(theirs) > 1 for theirs in questions.values())
    }


def tool_calls(calls: Iterable[ToolCall]) -> str:
    """Write tool calls as function calls, such as `lookup(order="A1")`."""
    return ", ".join(f"{call.get('name')}({_arguments(call.get('arguments'))})" for call in calls) or "none"


def value(of: object) -> str:
    return json.dumps(of, ensure_ascii=False)


def _arguments(arguments: object) -> str:
    if isinstance(arguments, dict):
        return ", ".join(f"{name}={value(each)}" for name, each in arguments.items())
    return "" if arguments is None else value(arguments)


def _paired(cases: dict[Key, Case], of: Comparison, changes: Iterable[Change]) -> Iterator[tuple[Case, Change]]:
    for change in changes:
        if case := cases.get((change.bank, change.id, of.model, of.context)):
            yield case, change
