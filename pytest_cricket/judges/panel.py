"""Several judges that vote."""

from collections import Counter
from collections.abc import Collection, Mapping

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import Verdict
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.records.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge, combined


class Panel(BuiltInJudge):
    """A reply is correct when more than half of the members say so, and a tie is never a pass.

    If a member fails, the case is an error, unless no vote of that member could have changed the outcome.
    """

    def __init__(self, judges: Mapping[str, BuiltInJudge]) -> None:
        self.members = dict(sorted(judges.items()))
        self.billed_models = [billed_model for judge in judges.values() for billed_model in judge.billed_models]
        hashes = [judge.identity.hash for judge in judges.values()]
        self.identity = Identity(name=" + ".join(self.members), hash=digest("panel-1", sorted(hashes)))

    @property
    def voters(self) -> Collection[BuiltInJudge]:
        return self.members.values()

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        steps = {name: judge.prepare(question, reply) for name, judge in self.members.items()}
        return combined(steps.values(), lambda: self._vote(steps))

    def _vote(self, steps: Mapping[str, Step[Verdict]]) -> Verdict:
        verdicts: dict[str, Verdict] = {}
        errors: dict[str, CaseError] = {}
        for name, step in steps.items():
            try:
                verdicts[name] = step.run()
            except CaseError as error:
                errors[name] = error
        counts = Counter(verdict.outcome for verdict in verdicts.values())
        outcomes = {_decide(counts + Counter({missing: len(errors)})) for missing in _VOTES}
        if len(outcomes) > 1:
            name, first_error = next(iter(errors.items()))
            raise CaseError(first_error.cause, f"the panel is undecided without {name}. {first_error.detail}".strip())
        (outcome,) = outcomes
        agreeing = [verdict for verdict in verdicts.values() if verdict.outcome is outcome]
        votes = {name: verdicts[name].outcome if name in verdicts else Outcome.ERROR for name in steps}
        reasons = {name: verdicts[name].reason if name in verdicts else errors[name].cause for name in steps}
        return Verdict(
            outcome,
            " ".join(f"{name} ({votes[name]}): {reasons[name].rstrip('.')}." for name in steps),
            partial=2 * sum(verdict.partial for verdict in agreeing) > len(agreeing),
            votes=votes,
            unsure=bool(agreeing) and all(verdict.unsure for verdict in agreeing),
        )


_VOTES = (Outcome.CORRECT, Outcome.WRONG, Outcome.ABSTAINED)


def _decide(counts: Counter[Outcome]) -> Outcome:
    if 2 * counts[Outcome.CORRECT] > counts.total():
        return Outcome.CORRECT
    return Outcome.ABSTAINED if counts[Outcome.ABSTAINED] > counts[Outcome.WRONG] else Outcome.WRONG
