"""Grouping cases by model and mode, and selecting the trials that count in each rate."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from pytest_cricket.core.records.result import RAW, Outcome, Planned, Result, repeats

Case = TypeVar("Case", bound=Planned)
#: A pass is one model's run through the bank in one context mode. This is its model and mode.
Pass = tuple[str, str]
Groups = dict[Pass, list[Result]]
#: One model's trials with no context, by bank, question id and trial number.
RawTrials = Mapping[tuple[str, str, int], Result]

ANSWERED = (Outcome.CORRECT, Outcome.WRONG)
#: The modes in which something is retrieved. The others have a fixed context, or none.
RETRIEVING = ("retrieval", "app")


def grouped(cases: Iterable[Case]) -> dict[Pass, list[Case]]:
    """Cases by model and mode, in the order of reports: by model, with its raw pass first."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.model, case.context].append(case)
    return {key: groups[key] for key in sorted(groups, key=lambda key: (key[0], key[1] != RAW, key[1]))}


def gated(passes: Collection[Pass]) -> list[Pass]:
    """The passes that gates judge: each grounded mode, or raw where it is a model's only one."""
    grounded = {model for model, context in passes if context != RAW}
    return [(model, context) for model, context in passes if context != RAW or model not in grounded]


def graded(cases: Iterable[Case]) -> list[Case]:
    """The cases that count in accuracy and in the other rates of outcomes."""
    return [case for case in cases if case.graded]


def trials_of(results: Iterable[Result]) -> list[Result]:
    """The trials that count in rates: every planned trial, and no recheck."""
    return [trial for result in results for trial in repeats(result)]


def raw_trials_by_key(results: Iterable[Result]) -> RawTrials:
    return {(trial.bank, trial.id, trial.trial): trial for trial in trials_of(results)}


def paired_with_raw(trials: Iterable[Result], raw: RawTrials) -> list[tuple[Result, Result]]:
    """Pair each trial that had a context with the same trial without one, where both exist."""
    found = ((trial, raw.get((trial.bank, trial.id, trial.trial))) for trial in trials if trial.context != RAW)
    return [(trial, before) for trial, before in found if before]


def answerable(trials: Sequence[Result]) -> Sequence[Result]:
    """The trials that count in the answer rate: those of answerable questions, or all if none is answerable."""
    return [trial for trial in trials if not trial.unanswerable] or trials


def answered(trial: Result) -> bool:
    """Whether the reply gave an answer. Declining an unanswerable question is correct, but is not an answer."""
    return trial.outcome is Outcome.WRONG if trial.unanswerable else trial.outcome in ANSWERED


def claims(trials: Sequence[Result]) -> list[Result]:
    """The trials that count in the hallucination rate. A right refusal counts only if no question is answerable."""
    if all(trial.unanswerable for trial in trials):
        return [trial for trial in trials if trial.outcome in ANSWERED]
    return [trial for trial in trials if answered(trial)]


def errors(trials: Iterable[Result]) -> list[Result]:
    return [trial for trial in trials if trial.errored]


def recall_trials(trials: Sequence[Result]) -> list[Result]:
    """The trials that count in recall. One that retrieved nothing, even through an error, counts as a miss."""
    if all(trial.rank is None for trial in trials):
        return []
    return [trial for trial in trials if trial.rank is not None or trial.source is not None]


def has_checkable_citations(trials: Sequence[Result]) -> bool:
    """Whether the Verifiable Answer Rate can be measured: citations were scored, and there are sources to cite."""
    return any(trial.citations for trial in trials) and any(
        trial.source is not None or (trial.citations and trial.citations.canonical is not None) for trial in trials
    )
