"""Sorting cases into passes, each of one model in one mode, and choosing those that a figure is taken over."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from pytest_cricket.core.result import RAW, Outcome, Planned, Result, repeats

Case = TypeVar("Case", bound=Planned)
#: A model and a mode.
Pass = tuple[str, str]
Groups = dict[Pass, list[Result]]
#: One model's trials with no context, by bank, id and number.
RawPass = Mapping[tuple[str, str, int], Result]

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
    """What accuracy and the other rates of outcomes are taken over."""
    return [case for case in cases if case.graded]


def trials_of(results: Iterable[Result]) -> list[Result]:
    """What rates are taken over: every planned trial, and no recheck."""
    return [trial for result in results for trial in (repeats(result) if result.trials else (result,))]


def raw_pass(results: Iterable[Result]) -> RawPass:
    return {(trial.bank, trial.id, trial.trial): trial for trial in trials_of(results)}


def with_raw(trials: Iterable[Result], raw: RawPass) -> list[tuple[Result, Result]]:
    """Each grounded trial beside its raw one, where there is one."""
    found = ((trial, raw.get((trial.bank, trial.id, trial.trial))) for trial in trials if trial.context != RAW)
    return [(trial, before) for trial, before in found if before]


def answerable(trials: Sequence[Result]) -> Sequence[Result]:
    """What the answer rate is taken over: the questions that have an answer, or the others if there is none."""
    return [trial for trial in trials if not trial.unanswerable] or trials


def answered(trial: Result) -> bool:
    """Rightly declining is correct, but it is no answer."""
    return trial.outcome is Outcome.WRONG if trial.unanswerable else trial.outcome in ANSWERED


def claims(trials: Sequence[Result]) -> list[Result]:
    """What the hallucination rate is taken over. Right refusals count only among unanswerable questions alone."""
    if all(trial.unanswerable for trial in trials):
        return [trial for trial in trials if trial.outcome in ANSWERED]
    return [trial for trial in trials if answered(trial)]


def errors(trials: Iterable[Result]) -> list[Result]:
    return [trial for trial in trials if trial.failed]


def retrievals(trials: Sequence[Result]) -> list[Result]:
    """What recall is taken over. A trial that returned nothing, by error or not, stays in as a miss."""
    if all(trial.rank is None for trial in trials):
        return []
    return [trial for trial in trials if trial.rank is not None or trial.source is not None]


def citable(trials: Sequence[Result]) -> bool:
    """Whether the Verifiable Answer Rate can be measured: citations were scored, and there are sources to cite."""
    return any(trial.citations for trial in trials) and any(
        trial.source is not None or (trial.citations and trial.citations.canonical is not None) for trial in trials
    )
