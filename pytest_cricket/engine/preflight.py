"""Everything that can be found wrong before the first paid call."""

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import plural
from pytest_cricket.engine.answering import Answered
from pytest_cricket.engine.cases import CaseId
from pytest_cricket.engine.forecast import Cases, Forecast, forecast, judges_of
from pytest_cricket.engine.resources import Resources
from pytest_cricket.models.provider import Provider


def preflight(cases: Cases, resources: Resources) -> dict[CaseId, Answered]:
    """Raise one error with every problem, or return the answers that were replayed on the way."""
    sources = dict.fromkeys(case.subject.source for case in cases if case.subject.source)
    judged = {case: judges for case, overrides in cases.items() if (judges := judges_of(case, overrides, resources))}
    payees = dict.fromkeys([*(source.payee for source in sources), *next(iter(judged.values()), ())])
    providers = [payee for payee in payees if isinstance(payee, Provider)]
    problems = [problem for each in dict.fromkeys([*sources, *providers]) for problem in each.problems()]
    keyless = [provider for provider in providers if provider.missing_key]
    seen = forecast(cases, resources) if keyless and resources.settings.record != "none" else Forecast()
    # An app's reply to a choice or a number may well be JSON, so only free text is sure to reach the judge.
    sure_to_judge = any(case.question.kind == "text" or case.question.must_satisfy for case in judged)
    for provider in keyless:
        needed = provider.role == "model" or sure_to_judge or provider in seen.calls
        if problem := needed and _key_problem(provider, seen, resources):
            problems.append(problem)
    if problems:
        raise UsageError("\n".join(problems))
    return {} if any(cases.values()) else seen.replayed


def _key_problem(provider: Provider, seen: Forecast, resources: Resources) -> str | None:
    cassettes = resources.cassettes
    if cassettes.mode in ("all", "off") or not cassettes.holds_any(provider.folder):
        replays_suffice = cassettes.mode != "none" and provider not in seen.calls and provider not in seen.possible
        return None if replays_suffice else str(provider.no_key())
    if provider not in seen.calls:
        return None
    problem = f"{provider.no_key()} The run needs {plural(len(seen.calls[provider]), 'call')} that no cassette holds."
    if (first := seen.first_need.get(provider)) and not resources.settings.redact:
        problem += f"\nFor example: {first.explain()}"
    return problem
