"""What a baseline adds to a case: its old replies are graded by today's judge, and a new miss is asked again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from pytest_cricket.core.comparison.pairing import counterparts, needs_regrading, regraded
from pytest_cricket.core.comparison.rechecks import BreakTest, ratio_to_confirm, recheckable, rechecked_measure
from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.core.records.result import Key, Outcome, Planned, Result, repeats
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import digest
from pytest_cricket.engine.answering import Answered, Steps, grading, ledger_of, under
from pytest_cricket.engine.cases import Case
from pytest_cricket.engine.fixtures import Fixtures
from pytest_cricket.engine.resources import Resources


@dataclass(frozen=True, slots=True)
class OldQuestion:
    """A question of the baseline, in a form that can be sent to a worker: its result, and the text of its context."""

    result: Result
    texts: dict[str, str]
    #: A miss of it may be asked again.
    rechecks: bool


@dataclass(frozen=True, slots=True)
class FollowUp:
    key: Key
    #: The baseline's result, if a miss may be asked again, and the evidence that then confirms a break.
    before: Result | None = None
    ratio_to_confirm: int = 0
    #: The baseline's replies that another judge graded.
    replies: tuple[str, ...] = ()
    #: The case's question as the baseline had it, if its answer or checks have changed.
    changed: OldQuestion | None = None
    #: Questions that were removed from the bank, and are asked with this case's fixtures.
    removed: tuple[OldQuestion, ...] = ()


def plan_follow_ups(run: Run, cases: Collection[Planned], baseline: Run) -> list[FollowUp]:
    gates_breaks = any(threshold.name == "max-broken" for threshold in run.thresholds)
    regrading = needs_regrading(run.provenance.judge, baseline)
    olds, ratio = recheckable(cases, baseline) if gates_breaks else {}, ratio_to_confirm(baseline)
    earlier = counterparts(cases, baseline) if regrading else {}
    follow_ups = []
    for key in {**olds, **earlier}:
        before = repeats(earlier[key]) if key in earlier else ()
        replies = tuple(dict.fromkeys(each.reply for each in before if each.reply and each.judged))
        follow_ups.append(FollowUp(key, olds.get(key), ratio, replies))
    return [each for each in follow_ups if each.before or each.replies]


def next_trials(case: Case, results: Sequence[Result], follow_up: FollowUp, planned: int) -> list[Case]:
    """The next wave of further trials, given the case's first result and those of its further trials so far.

    It is called until it returns nothing. A trial may be of any question, but needs a key and number of its own.
    """
    first = results[0]
    if not (follow_up.before and first.missed and case.subject.traits.gives_new_replies):
        return []
    if any(each.errored for each in results):
        return []
    test = BreakTest(regraded(follow_up.before, first), results, rechecked_measure(first), follow_up.ratio_to_confirm)
    start = planned + len(results)
    return [structs.replace(case, trial=trial, reason="recheck") for trial in range(start, start + test.next_wave())]


def regrade_baseline(
    case: Case, answered: Answered, follow_up: FollowUp, fixtures: Fixtures, resources: Resources
) -> Steps[Answered]:
    """Add to a result what this run's judge says of the baseline's replies."""
    result, ledger, outcomes = answered.result, ledger_of(case), {}
    try:
        for reply in follow_up.replies:
            if reply == result.reply and result.judged and not result.error:
                outcomes[digest(reply)] = result.outcome
            else:
                graded = yield from under(ledger, grading(case, Reply(reply), fixtures, resources))
                outcomes[digest(reply)] = graded["outcome"] or Outcome.CORRECT
        result = replace(result, regraded=outcomes)
    except CaseError as error:  # Leaving the case out of the comparison could hide a break.
        reason = f"The baseline had another judge, and its reply could not be graded again. {error.detail}"
        result = result if result.error else replace(result, outcome=Outcome.ERROR, error=error.cause, reason=reason)
    return structs.replace(answered, result=replace(result, calls=(*result.calls, *ledger.calls)))
