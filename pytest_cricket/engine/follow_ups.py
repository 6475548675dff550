"""What a baseline adds to a case: its old replies are graded by today's judge, and a new miss is asked again."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from pytest_cricket.core.comparison.pairing import counterparts, needs_regrading
from pytest_cricket.core.comparison.rechecks import max_trials
from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.core.records.result import Key, Outcome, Planned, Result, repeats
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import digest
from pytest_cricket.engine.answering import Answered, Steps, grading, ledger_of, under
from pytest_cricket.engine.cases import Case
from pytest_cricket.engine.fixtures import Fixtures
from pytest_cricket.engine.resources import Resources

_NOT_A_MISS = (Outcome.CORRECT, Outcome.UNGRADED, Outcome.ERROR)


@dataclass(frozen=True, slots=True)
class FollowUp:
    key: Key
    #: How many times in all the case is asked, for as long as it misses.
    max_trials: int = 0
    #: The baseline's replies that another judge graded.
    replies: tuple[str, ...] = ()


def plan_follow_ups(run: Run, cases: Collection[Planned], baseline: Run) -> list[FollowUp]:
    gates_breaks = any(threshold.name == "max-broken" for threshold in run.thresholds)
    regrading = needs_regrading(run.provenance.judge, baseline)
    trials = max_trials(cases, baseline, regrading=regrading) if gates_breaks else {}
    earlier = counterparts(cases, baseline) if regrading else {}
    follow_ups = []
    for key in {**trials, **earlier}:
        before = repeats(earlier[key]) if key in earlier else ()
        replies = tuple(dict.fromkeys(each.reply for each in before if each.reply and each.judged))
        may_be_always_right = all(each.judged or each.outcome in _NOT_A_MISS for each in before)
        follow_ups.append(FollowUp(key, trials.get(key, 0) if may_be_always_right else 0, replies))
    return [each for each in follow_ups if each.max_trials or each.replies]


def next_trials(case: Case, results: Sequence[Result], follow_up: FollowUp, planned: int) -> list[Case]:
    """The further trials to ask next, all at once, given the case's first result and those of its further trials.

    It is called until it returns nothing. A trial may be of any question, but needs a key and number of its own.
    """
    first, latest = results[0], results[-1]
    was_always_right = all(outcome is Outcome.CORRECT for outcome in first.regraded.values())
    trial = planned + len(results)
    if not (was_always_right and case.subject.traits.gives_new_replies) or latest.failed or not latest.missed:
        return []
    return [structs.replace(case, trial=trial, reason="recheck")] if trial <= follow_up.max_trials else []


def regrade_baseline(
    case: Case, answered: Answered, follow_up: FollowUp, fixtures: Fixtures, resources: Resources
) -> Steps[Answered]:
    """Add to a result what this run's judge says of the baseline's replies."""
    ledger = ledger_of(case)
    result = yield from under(ledger, _with_regraded(case, answered.result, follow_up.replies, fixtures, resources))
    return structs.replace(answered, result=replace(result, calls=(*result.calls, *ledger.calls)))


def _with_regraded(
    case: Case, result: Result, replies: Iterable[str], fixtures: Fixtures, resources: Resources
) -> Steps[Result]:
    regraded = {}
    for reply in replies:
        if reply == result.reply and result.judged and not result.error:
            regraded[digest(reply)] = result.outcome
            continue
        try:
            graded = yield from grading(case, Reply(reply), fixtures, resources)
        except CaseError as error:  # Leaving the case out of the comparison could hide a break.
            reason = f"The baseline had another judge, and its reply could not be graded again. {error.detail}"
            return result if result.error else replace(result, outcome=Outcome.ERROR, error=error.cause, reason=reason)
        regraded[digest(reply)] = graded["outcome"] or Outcome.CORRECT
    return replace(result, regraded=regraded)
