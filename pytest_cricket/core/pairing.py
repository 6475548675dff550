"""Finding, for each case of a run, the baseline's case of the same question."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from pytest_cricket.core.groups import RETRIEVING, Groups, Pass, grouped, retrievals
from pytest_cricket.core.result import RETRIEVAL_SCORES, Key, Outcome, Planned, Result, repeats
from pytest_cricket.core.run import OWN_JUDGE, Identity, Run
from pytest_cricket.core.text import digest


@dataclass(frozen=True, slots=True)
class Pairing:
    """One pass of a run, beside the baseline's."""

    #: The baseline's pass.
    before: list[Result]
    #: By the key of the run's case. What counts as right may differ: see `same_target`.
    matches: dict[Key, Result]
    #: The baseline's cases that none of the run's matches.
    unmatched: list[Result]
    #: `accuracy`, or `recall` where one side only retrieves.
    headline: str


def pair(cases: Iterable[Planned], baseline: Run) -> dict[Pass, Pairing]:
    ours, theirs = grouped(cases), grouped(baseline.results)
    one_bank_each = all(len({c.bank for group in side.values() for c in group}) == 1 for side in (ours, theirs))
    pairings = {}
    for key, after in ours.items():
        if before := _counterpart(after, {model for model, _ in ours}, theirs):
            headline = "recall" if "recall" in (after[0].measure, before[0].measure) else "accuracy"
            before = retrievals(before) if headline == "recall" else before
            pairings[key] = Pairing(before, *_match(after, before, one_bank_each), headline)
    return pairings


def counterparts(cases: Iterable[Planned], baseline: Run) -> dict[Key, Result]:
    """The baseline's result for each case that will be compared with one."""
    by_key = {case.key: case for case in cases}
    return {
        key: old
        for pairing in pair(by_key.values(), baseline).values()
        for key, old in pairing.matches.items()
        if same_target(by_key[key], old, pairing.headline)
    }


def same_target(new: Planned, old: Result, measure: str = "accuracy") -> bool:
    """Whether the same thing counts as right, however the question is worded."""
    if measure in RETRIEVAL_SCORES:
        if isinstance(new, Result):
            return {new.source, *new.sources} == {old.source, *old.sources}
        return new.source in (old.source, *old.sources)
    if new.grading_hash and old.grading_hash:
        return new.grading_hash == old.grading_hash
    # Each older release stored less, so compare the most that both sides have.
    if new.answer_hash and old.answer_hash:
        return new.answer_hash == old.answer_hash
    if new.expected and old.expected:
        return sorted(new.expected) == sorted(old.expected)
    return new.fingerprint == old.fingerprint


def needs_regrading(judge: Identity | None, baseline: Run) -> bool:
    """Whether the baseline's replies must go before this judge, for both sides to be graded alike."""
    theirs = baseline.provenance.judge
    return (
        bool(judge and theirs and (judge == OWN_JUDGE or judge.hash != theirs.hash)) and baseline.measure == "accuracy"
    )


def regraded(old: Result, new: Result) -> Sequence[Result]:
    """The baseline's planned trials, with the verdicts of this run's judge where it gave any."""
    if not (verdicts := verdicts_of(new)):
        return repeats(old)
    return [
        replace(trial, outcome=outcome, unsure=False)
        if trial.judged and (outcome := verdicts.get(digest(trial.reply)))
        else trial
        for trial in repeats(old)
    ]


def verdicts_of(new: Result) -> dict[str, Outcome]:
    if not new.trials:
        return new.regraded
    return {reply: outcome for attempt in (new, *new.trials) for reply, outcome in attempt.regraded.items()}


def _counterpart(after: Sequence[Planned], our_models: set[str], theirs: Groups) -> list[Result] | None:
    model, context, retrieves_only = after[0].model, after[0].context, after[0].retrieval_only
    alike = {
        name: old for (name, mode), old in theirs.items() if (mode, old[0].retrieval_only) == (context, retrieves_only)
    }
    their_models = {name for name, _ in theirs}
    gone, new = their_models - our_models, our_models - their_models
    # One model that went and one that came are one model, renamed or replaced.
    if found := alike.get(min(gone) if len(gone) == 1 and new == {model} else model):
        return found
    # Every model reads what the one retriever returns, and a whole app is built on it, so any of them can stand in.
    others = [
        old
        for (_, mode), old in theirs.items()
        if old[0].retrieval_only != retrieves_only
        and (mode == context or {mode, context} <= set(RETRIEVING))
        and retrievals(old)
    ]
    ids = {case.id for case in after}
    return max(others, key=lambda old: (sum(case.id in ids for case in old), old[0].context == context), default=None)


def _match(
    after: Sequence[Planned], before: Sequence[Result], one_bank_each: bool
) -> tuple[dict[Key, Result], list[Result]]:
    """By bank and id. Then, since a bank may be renamed or split, by id and what is asked or expected."""
    left = {old.ref: old for old in before}
    matches = {new.key: old for new in after if (old := left.pop(new.ref, None))}
    steps: list[tuple[Callable[[Planned], Hashable], bool]] = [
        (lambda case: (case.id, case.fingerprint), False),
        (lambda case: case.id, one_bank_each),
    ]
    for key_of, whatever_the_answer in steps if left else ():
        waiting = defaultdict(list)
        for old in left.values():
            waiting[key_of(old)].append(old)
        for new in (case for case in after if case.key not in matches):
            fitting = (old for old in waiting[key_of(new)] if whatever_the_answer or same_target(new, old))
            if found := next((old for old in fitting if old.ref in left), None):
                matches[new.key] = left.pop(found.ref)
    return matches, list(left.values())
