"""What a run is about to ask, in the form that the scoreboard needs and that a worker can send."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.measuring.groups import gated, grouped
from pytest_cricket.core.measuring.metrics import guess_rate
from pytest_cricket.core.records.redaction import redact
from pytest_cricket.core.records.result import ALWAYS_RIGHT, RAW, Planned, Ref
from pytest_cricket.core.records.run import OWN_JUDGE, BankInfo, Identity, ModelInfo
from pytest_cricket.engine.cases import Case
from pytest_cricket.engine.fixtures import JUDGE_FIXTURE, SCORERS_FIXTURE, check_wanted_scores
from pytest_cricket.engine.forecast import Cases
from pytest_cricket.engine.resources import FAITHFULNESS, Resources
from pytest_cricket.engine.selection import Selection, reported_id
from pytest_cricket.engine.subjects import Subject
from pytest_cricket.judges.sentences.must_satisfy import criteria_checkers
from pytest_cricket.settings.schema import Settings


@dataclass(frozen=True, slots=True)
class PlannedCase:
    case: Planned
    #: The scores that it can get. None where the project has scorers of its own, whose names are not yet known.
    scores: tuple[str, ...] | None
    #: How many of its trials this run asks.
    trials: int


@dataclass(kw_only=True)
class Plan:
    #: Every case of the banks, selected or not.
    cases: list[PlannedCase]
    narrowed: str | None
    banks: list[BankInfo]
    unsampled: dict[str, tuple[str, ...]]
    critical: list[Ref]
    #: The cases of critical questions that the sample did not draw. They are not in `cases`.
    outside_sample: list[PlannedCase]
    models: list[ModelInfo]
    prompt: Identity
    judge: Identity | None
    #: Warnings about what the gates skip, which every report shows beside its verdict.
    omissions: list[str]
    #: What the terminal says before the summary.
    notices: list[str] = field(default_factory=list)
    #: How to ask several cases at once, if the project's code or endpoint is asked one at a time.
    how_to_overlap: str | None = None
    forecast: list[str] = field(default_factory=list)
    #: Each snapshot file beside the tests, with the names of the snapshots to delete from it.
    pins: dict[str, list[str]] = field(default_factory=dict)
    #: For each test that shares its case with an earlier test, the indexes of the two.
    same_case: list[tuple[int, int]] = field(default_factory=list)
    #: The indexes of the tests that run none of the project's code, and only wait for a provider.
    only_waiting: list[int] = field(default_factory=list)

    @property
    def trials(self) -> int:
        """How many results are due, apart from further trials."""
        return sum(each.trials for each in (*self.cases, *self.outside_sample))


def make_plan(
    selections: Collection[Selection],
    cases: Cases,
    selected: Iterable[Case],
    narrowed: str | None,
    resources: Resources,
) -> Plan:
    settings, trials = resources.settings, Counter(case.key for case in selected)
    first = {case: overrides for case, overrides in cases.items() if case.trial == 1}
    modes: dict[Subject, dict[str, None]] = {}
    for case in first:
        modes.setdefault(case.subject, {})[case.mode] = None
    described = {
        case: PlannedCase(
            redact(case.planned()) if settings.redact else case.planned(),
            None if SCORERS_FIXTURE in overrides else _score_names(case, resources),
            trials[case.key],
        )
        for case, overrides in first.items()
    }
    in_sample = [case for case in first if case.in_sample]
    planned = [described[case] for case in in_sample]
    if planned and all(each.scores is not None and each.case.measure != "recall" for each in planned):
        check_wanted_scores({name for each in planned for name in each.scores or ()}, settings.score)
    _check_measurable(planned)
    return Plan(
        cases=planned,
        narrowed=narrowed,
        banks=[_bank_info(selection) for selection in selections],
        unsampled={each.bank.name: ids for each in selections if (ids := _unsampled(each, settings))},
        critical=sorted(
            (each.bank.name, reported_id(question.id, settings))
            for each in selections
            for question in each.bank.questions
            if question.critical
        ),
        outside_sample=[each for case, each in described.items() if not case.in_sample],
        models=[subject.info(list(used)) for subject, used in modes.items()],
        prompt=resources.template.identity,
        judge=_judge_identity(first, resources),
        omissions=[
            *_skipped_question_warnings(selections, in_sample),
            *_ungraded_question_warnings(planned),
            *_bank_warnings(selections, modes),
        ],
        notices=[
            f"{subject.name} was read once, because its stored replies would be the same in every trial."
            for subject in modes
            if settings.repeats > 1 and not subject.traits.gives_new_replies
        ],
    )


def _score_names(case: Case, resources: Resources) -> tuple[str, ...]:
    """The built-in scores that a case can get."""
    retrieves = case.uses_retriever or case.subject.traits.retrieves
    scorers = resources.scorers(case.measure)
    names = tuple(name for scorer in scorers for name in scorer.names(case.question, retrieves=retrieves))
    repeated = resources.settings.repeats > 1 and case.measure == "accuracy" and case.subject.traits.gives_new_replies
    return (*names, ALWAYS_RIGHT) if repeated else names


def _check_measurable(planned: Sequence[PlannedCase]) -> None:
    """Refuse a model and mode in which no case could be graded or scored."""
    measured = {each.case.key[2:] for each in planned if _is_measured(each)}
    for model, mode in gated(grouped(each.case for each in planned)):
        if (model, mode) not in measured:
            raise UsageError(
                f"This run would measure nothing for {model} ({mode}): no question has an expected answer or a check, "
                "and no score applies. Add `answer` or `must_satisfy` to the bank; or add `source`, with a retriever "
                "or an app that returns its sources; or use --cricket-score=faithfulness or a cricket_scorers fixture."
            )


def _is_measured(planned: PlannedCase) -> bool:
    if planned.case.graded or planned.scores is None:
        return True
    # A reply in raw mode has no passages to be faithful to.
    return any(name != FAITHFULNESS or planned.case.context != RAW for name in planned.scores)


def _ungraded_question_warnings(planned: Sequence[PlannedCase]) -> Iterator[str]:
    """Name the ungraded questions of a run that also has graded ones, since their answers may have been forgotten."""
    questions = {each.case.ref: each.case.graded for each in planned}
    ids = [id_ for (_, id_), graded in questions.items() if not graded]
    if 0 < len(ids) < len(questions):
        named = ", ".join(ids[:3]) + (" and more" if ids[3:] else "")
        yield (
            f"Accuracy leaves out {len(ids):,} of the {len(questions):,} questions, "
            f"for having no expected answer and no check: {named}."
        )


def _bank_info(selection: Selection) -> BankInfo:
    bank = selection.bank
    graded = [question for question in bank.questions if question.graded]
    guessed = guess_rate(graded) if graded else None
    return BankInfo(name=bank.name, hash=bank.hash, questions=len(bank.questions), guess_rate=guessed)


def _unsampled(selection: Selection, settings: Settings) -> tuple[str, ...]:
    drawn = {question.id for question in selection.questions}
    return tuple(reported_id(each.id, settings) for each in selection.bank.questions if each.id not in drawn)


def _judge_identity(cases: Cases, resources: Resources) -> Identity | None:
    default = resources.judge.identity  # A mistyped judge is refused even where none is needed.
    with_criteria = next((c.question for c in cases if c.question.must_satisfy and c.measure == "accuracy"), None)
    if with_criteria:
        criteria_checkers(resources.judge, with_criteria)  # It refuses a judge that cannot check them.
    own = {JUDGE_FIXTURE in overrides for case, overrides in cases.items() if case.may_need_judge(resources.settings)}
    if len(own) > 1:
        raise UsageError("The banks of this run see different cricket_judge fixtures. Run them separately.")
    if own:
        return OWN_JUDGE if own.pop() else default
    scores_replies = FAITHFULNESS in resources.settings.wanted_scores and any(c.measure == "scores" for c in cases)
    return default if scores_replies or with_criteria else None


def _bank_warnings(selections: Collection[Selection], subjects: Iterable[Subject]) -> Iterator[str]:
    for selection in selections:
        yield from selection.bank.warnings
    for source in filter(None, (subject.source for subject in subjects)):
        yield from source.warnings([question for each in selections for question in each.questions])


def _skipped_question_warnings(selections: Iterable[Selection], cases: Sequence[Case]) -> Iterator[str]:
    """Warn of questions that have no case with a context, since the gates then skip them."""
    asked = {case.selection for case in cases}
    grounded = Counter(bank for bank, _ in {(case.selection, case.question.id) for case in cases if case.mode != RAW})
    for each in selections:
        if grounded and each in asked and (left := len(each.questions) - grounded[each]):
            lacking = "context" if any(case.subject.source for case in cases) else "source"
            share = f"{left:,} of the {len(each.questions):,} questions in {each.bank.name}"
            yield f"{share} have no {lacking}, so the gates do not cover them."
