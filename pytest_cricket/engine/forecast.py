"""What a run would replay and call, found without calling anything: for a dry run, and to check its keys."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.steps import BilledModel, PendingCall
from pytest_cricket.core.text import plural
from pytest_cricket.engine.answering import Answered, answering
from pytest_cricket.engine.cases import Case, CaseId
from pytest_cricket.engine.fixtures import JUDGE_FIXTURE, OVERRIDABLE, Fixtures
from pytest_cricket.engine.resources import FAITHFULNESS, Resources
from pytest_cricket.models.providers.provider import ASSUMED_OUTPUT_TOKENS, Provider

_ASSUMED_JUDGE_TOKENS = 600
_ASSUMED_RETRIEVED_TOKENS = 2000
#: Cases, each with the names of the project's fixtures that it goes through.
Cases = Mapping[Case, Collection[str]]


@dataclass
class Forecast:
    #: The cases that are answered wholly from cassettes or an answers file.
    replayed: dict[CaseId, Answered] = field(default_factory=dict)
    #: The input tokens of each call that will be made.
    calls: dict[BilledModel, list[int]] = field(default_factory=dict)
    #: The same for calls that depend on what user code returns, and may turn out to be recorded or not needed.
    possible: dict[BilledModel, list[int]] = field(default_factory=dict)
    first_pending_call: dict[BilledModel, PendingCall] = field(default_factory=dict)
    #: Cases that run user code or call an endpoint, by model.
    user_code: Counter[str] = field(default_factory=Counter)


def paid_judges(case: Case, overrides: Collection[str], resources: Resources) -> list[BilledModel]:
    """The paid judges that may read this case's reply, once for each call."""
    grades = JUDGE_FIXTURE not in overrides and case.may_need_judge(resources.settings)
    scores = (FAITHFULNESS in resources.settings.wanted_scores) + bool(case.question.must_satisfy)
    return [*resources.judge.billed_models] * (grades + (scores if case.subject.source else 0))


def forecast(cases: Cases, resources: Resources) -> Forecast:
    expected = Forecast()
    for case, overrides in cases.items():
        model, retriever, judge = (_never_called if name in overrides else None for name in OVERRIDABLE[:3])
        try:
            step = next(answering(case, Fixtures(model, retriever, judge), resources))
        except StopIteration as done:
            expected.replayed[case.id] = done.value
            continue
        judges = paid_judges(case, overrides, resources)
        for need in step.needs:
            expected.first_pending_call.setdefault(need.billed_model, need)
            _count_calls(expected.calls, [need.billed_model], need.input_tokens)
            if need.billed_model.role == "model":
                _count_calls(expected.calls, judges, _ASSUMED_JUDGE_TOKENS)
        if not step.needs:
            expected.user_code[case.subject.name] += 1
            billed_model = case.subject.source and case.subject.source.billed_model
            if billed_model and (case.uses_retriever or case.subject.through_fixture):
                _count_calls(expected.possible, [billed_model], _ASSUMED_RETRIEVED_TOKENS)
            _count_calls(expected.possible, judges, _ASSUMED_JUDGE_TOKENS)
    return expected


def preflight(cases: Cases, resources: Resources) -> dict[CaseId, Answered]:
    """Raise one error with every problem, or return the answers that were replayed on the way."""
    sources = dict.fromkeys(case.subject.source for case in cases if case.subject.source)
    judged = {case: judges for case, overrides in cases.items() if (judges := paid_judges(case, overrides, resources))}
    billed_models = dict.fromkeys([*(source.billed_model for source in sources), *next(iter(judged.values()), ())])
    providers = [billed_model for billed_model in billed_models if isinstance(billed_model, Provider)]
    problems = [problem for each in dict.fromkeys([*sources, *providers]) for problem in each.problems()]
    built_in = (case for case, overrides in cases.items() if JUDGE_FIXTURE not in overrides)
    questions = [case.question for case in built_in if case.may_need_judge(resources.settings)]
    problems += [problem for judge in resources.judge.voters for problem in judge.problems(questions)]
    keyless = [provider for provider in providers if provider.missing_key]
    expected = forecast(cases, resources) if keyless and resources.settings.record != "none" else Forecast()
    # An app's reply to a choice or a number may well be JSON, so only free text is sure to reach the judge.
    sure_to_judge = any(case.question.kind == "text" or case.question.must_satisfy for case in judged)
    for provider in keyless:
        needed = provider.role == "model" or sure_to_judge or provider in expected.calls
        if problem := needed and _key_problem(provider, expected, resources):
            problems.append(problem)
    if problems:
        raise UsageError("\n".join(problems))
    return {} if any(cases.values()) else expected.replayed


def _key_problem(provider: Provider, expected: Forecast, resources: Resources) -> str | None:
    cassettes = resources.cassettes
    if cassettes.mode in ("all", "off") or not cassettes.holds_any(provider.folder):
        replays_suffice = (
            cassettes.mode != "none" and provider not in expected.calls and provider not in expected.possible
        )
        return None if replays_suffice else str(provider.no_key())
    if provider not in expected.calls:
        return None
    problem = (
        f"{provider.no_key()} The run needs {plural(len(expected.calls[provider]), 'call')} that no cassette holds."
    )
    if (first := expected.first_pending_call.get(provider)) and not resources.settings.redact:
        problem += f"\nFor example: {first.explain()}"
    return problem


def describe(expected: Forecast, mode: str) -> list[str]:
    results = [answered.result for answered in expected.replayed.values()]
    replayed = sum(len(result.calls) for result in results)
    lines = [f"{plural(len(results), 'case')} would replay, from {plural(replayed, 'recorded call')}."]
    if errors := Counter(result.error for result in results if result.outcome is Outcome.ERROR):
        lines += [f"  {count:,} of them would be errors: {cause}" for cause, count in errors.most_common()]
    total: float | None = 0
    for bound, calls in (("", expected.calls), ("up to ", expected.possible)):
        for billed_model, inputs in calls.items():
            who = f"{billed_model.name}{' (judge)' if billed_model.role == 'judge' else ''}"
            if mode == "none":
                lines.append(f"{who}: {bound}{plural(len(inputs), 'call')} not recorded, and so errors.")
                continue
            each = billed_model.price(sum(inputs) // len(inputs))
            cost = None if each is None else each * len(inputs)
            total = None if total is None or cost is None else total + cost
            key = f"; needs {billed_model.missing_key}, which is not set" if billed_model.missing_key else ""
            amount = f"{bound}{plural(len(inputs), 'live call')}, about {sum(inputs):,} input tokens"
            lines.append(f"{who}: {amount}, {_dollars(cost)}{key}.")
            if isinstance(billed_model, Provider) and (retired := billed_model.retirement()):
                lines.append(f"  {retired}")
    lines += [
        f"{name}: {plural(n, 'case')} would run your code, at a cost unknown here."
        for name, n in expected.user_code.items()
    ]
    if mode != "none":
        lines.append(f"Estimated cost: {_dollars(total)}.")
    if total:
        lines.append(f"That assumes {ASSUMED_OUTPUT_TOKENS} output tokens a call. Reasoning and web search cost more.")
    return lines


def _count_calls(calls: dict[BilledModel, list[int]], billed_models: Iterable[BilledModel], tokens: int) -> None:
    for billed_model in billed_models:
        calls.setdefault(billed_model, []).append(tokens)


def _never_called(*_: object) -> None:
    """Stands for a fixture's function. A forecast stops at the step before it."""


def _dollars(cost: float | None) -> str:
    return "price unknown" if cost is None else f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"
