"""Finding, for each case of a run, the baseline's case of the same question."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from pytest_cricket.core.measuring.groups import RETRIEVING, Groups, Pass, grouped, recall_trials
from pytest_cricket.core.records.result import RETRIEVAL_SCORES, Key, Outcome, Planned, Result, attempts, fold, repeats
from pytest_cricket.core.records.run import OWN_JUDGE, Identity, Run
from pytest_cricket.core.text import digest


@dataclass(frozen=True, slots=True)
class Pairing:
    """The baseline's cases that correspond to one model and mode of this run."""

    #: All the baseline's cases of the corresponding model and mode.
    before: list[Result]
    #: By the key of the run's case. What counts as right may differ: see `same_grading`.
    matches: dict[Key, Result]
    #: The baseline's cases that none of the run's matches.
    unmatched: list[Result]
    #: The main measure to compare: `accuracy`, or `recall` if either run only retrieves.
    headline: str


def pair(cases: Iterable[Planned], baseline: Run) -> dict[Pass, Pairing]:
    ours, theirs = grouped(cases), grouped(baseline.results)
    one_bank_each = all(len({c.bank for group in side.values() for c in group}) == 1 for side in (ours, theirs))
    pairings = {}
    for key, after in ours.items():
        if before := _counterpart(after, {model for model, _ in ours}, theirs):
            headline = "recall" if "recall" in (after[0].measure, before[0].measure) else "accuracy"
            before = recall_trials(before) if headline == "recall" else before
            pairings[key] = Pairing(before, *_match(after, before, one_bank_each), headline)
    return pairings


def counterparts(cases: Iterable[Planned], baseline: Run) -> dict[Key, Result]:
    """The baseline's result for each case that will be compared with one."""
    by_key = {case.key: case for case in cases}
    return {
        key: old
        for pairing in pair(by_key.values(), baseline).values()
        for key, old in pairing.matches.items()
        if same_grading(by_key[key], old, pairing.headline)
    }


def same_grading(new: Planned, old: Result, measure: str = "accuracy") -> bool:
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
    """Whether this run's judge must grade the baseline's replies again, so that both runs have one judge."""
    theirs = baseline.provenance.judge
    return (
        bool(judge and theirs and (judge == OWN_JUDGE or judge.hash != theirs.hash)) and baseline.measure == "accuracy"
    )


def regraded(old: Result, new: Result) -> Sequence[Result]:
    """The baseline's planned trials, with the verdicts of this run's judge where it gave any."""
    if not (verdicts := regraded_outcomes(new)):
        return repeats(old)
    return [
        replace(trial, outcome=outcome, unsure=False)
        if trial.judged and (outcome := verdicts.get(digest(trial.reply)))
        else trial
        for trial in repeats(old)
    ]


def regraded_outcomes(new: Result) -> dict[str, Outcome]:
    """What this run's judge said of the baseline's replies to a case, by the hash of each reply."""
    return {reply: outcome for attempt in (new, *new.trials) for reply, outcome in attempt.regraded.items()}


def graded_as_before(new: Result, old: Result) -> Result | None:
    """The result with the outcomes that the baseline's answer and checks gave it, if every reply was so graded."""
    trials = []
    for trial in attempts(new):
        if not (outcome := trial.outcome if trial.errored else trial.graded_as.get(old.grading_hash)):
            return None
        trials.append(
            replace(trial, outcome=outcome, graded=True, grading_hash=old.grading_hash, fingerprint=old.fingerprint)
        )
    return fold(trials)


def unchecked_by(run: Run) -> Callable[[Planned], bool]:
    """A test of whether a question may be in a run's bank even though the run has no result for it."""
    origin = run.provenance
    sampled = origin.sample and any(bank.questions > origin.sample.size for bank in origin.banks)
    # An older report does not list what it left out.
    if (sampled and not run.unsampled) or (run.narrowed and not run.unasked):
        return lambda case: True
    refs = {(bank, each) for bank, ids in run.unsampled.items() for each in ids}.union(c.ref for c in run.unasked)
    banks, ids = {bank.name for bank in origin.banks}, {each for _, each in refs}
    # The bank may have another name in the other run, and then only the id can be matched.
    return lambda case: case.ref in refs if case.bank in banks else case.id in ids


def _counterpart(after: Sequence[Planned], our_models: set[str], theirs: Groups) -> list[Result] | None:
    """The baseline's model and mode to compare `after` with, as a list of its cases."""
    model, context, retrieves_only = after[0].model, after[0].context, after[0].retrieval_only
    same_mode = {
        name: old for (name, mode), old in theirs.items() if (mode, old[0].retrieval_only) == (context, retrieves_only)
    }
    their_models = {name for name, _ in theirs}
    gone, new = their_models - our_models, our_models - their_models
    # If exactly one model was removed and one added, take it to have been renamed or replaced.
    if found := same_mode.get(min(gone) if len(gone) == 1 and new == {model} else model):
        return found
    # Recall does not depend on the model, so a run that only retrieves compares with any model or app that retrieved.
    others = [
        old
        for (_, mode), old in theirs.items()
        if old[0].retrieval_only != retrieves_only
        and (mode == context or {mode, context} <= set(RETRIEVING))
        and recall_trials(old)
    ]
    ids = {case.id for case in after}
    return max(others, key=lambda old: (sum(case.id in ids for case in old), old[0].context == context), default=None)


def _match(
    after: Sequence[Planned], before: Sequence[Result], one_bank_each: bool
) -> tuple[dict[Key, Result], list[Result]]:
    """Match by bank and id first. A bank may have been renamed or split, so match the rest by id and content."""
    left = {old.ref: old for old in before}
    matches = {new.key: old for new in after if (old := left.pop(new.ref, None))}
    fallbacks: list[tuple[Callable[[Planned], Hashable], bool]] = [
        (lambda case: (case.id, case.fingerprint), False),
        (lambda case: case.id, one_bank_each),
    ]
    for key_of, allow_other_answer in fallbacks if left else ():
        candidates = defaultdict(list)
        for old in left.values():
            candidates[key_of(old)].append(old)
        for new in (case for case in after if case.key not in matches):
            matching = (old for old in candidates[key_of(new)] if allow_other_answer or same_grading(new, old))
            if found := next((old for old in matching if old.ref in left), None):
                matches[new.key] = left.pop(found.ref)
    return matches, list(left.values())
