"""Building the judge that the `judge` setting names."""

from collections.abc import Callable, Sequence

from pytest_cricket.core.errors import UsageError
from pytest_cricket.judges.base import BuiltInJudge
from pytest_cricket.judges.panel import Panel
from pytest_cricket.judges.sentences.model import ModelJudge
from pytest_cricket.models.providers.provider import Provider
from pytest_cricket.models.providers.services import DEFAULT_JUDGE
from pytest_cricket.replay.storage.cassettes import Cassettes

RULES, LOCAL = "rules", "local"


def open_judge(
    specs: Sequence[str], rubric: str | None, provider_of: Callable[[str], Provider], cassettes: Cassettes
) -> BuiltInJudge:
    """One judge, or a panel of several. `rubric` is the text that replaces a model judge's criteria."""
    members: dict[str, BuiltInJudge] = {}
    for spec in dict.fromkeys(specs or [DEFAULT_JUDGE]):
        if spec == RULES:
            from pytest_cricket.judges.rules.judge import RulesJudge

            members[spec] = RulesJudge()
        elif spec == LOCAL:
            from pytest_cricket.judges.sentences.entailment import Entailment
            from pytest_cricket.judges.sentences.local import LocalJudge

            members[spec] = LocalJudge(Entailment(cassettes))
        else:
            members[spec] = ModelJudge(provider_of(spec), rubric)
    judge = Panel(members) if len(members) > 1 else members.popitem()[1]
    if rubric and not judge.billed_models:
        raise UsageError(f"--cricket-rubric instructs a model judge, and the judge is `{judge.identity.name}`.")
    return judge
