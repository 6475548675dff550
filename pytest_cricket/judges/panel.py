"""Several judges that vote."""

from collections import Counter
from collections.abc import Mapping

from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.exchange import Verdict
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Outcome
from pytest_cricket.core.run import Identity
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import digest
from pytest_cricket.judges.base import BuiltInJudge


class Panel(BuiltInJudge):
    """A reply is correct when more than half of the members say so, and a tie is never a pass.

    A member's error is the case's error unless the others decide it whatever that member would have said.
    """

    def __init__(self, judges: Mapping[str, BuiltInJudge]) -> None:
        self.members = dict(sorted(judges.items()))
        self.payees = [payee for judge in judges.values() for payee in judge.payees]
        hashes = [judge.identity.hash for judge in judges.values()]
        self.identity = Identity(name=" + ".join(self.members), hash=digest("panel-1", sorted(hashes)))

    def prepare(self, question: Question, reply: str) -> Step[Verdict]:
        steps = {name: judge.prepare(question, reply) for name, judge in self.members.items()}
        needs = tuple(need for step in steps.values() for need in step.needs)
        return Step(lambda: self._vote(steps), needs, any(step.opaque for step in steps.values()))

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
            name, error_ = next(iter(errors.items()))
            raise CaseError(error_.cause, f"the panel is undecided without {name}. {error_.detail}".strip())
        (outcome,) = outcomes
        agreeing = [verdict for verdict in verdicts.values() if verdict.outcome is outcome]
        votes = {name: verdicts[name].outcome if name in verdicts else Outcome.ERROR for name in steps}
        reasons = {name: verdicts[name].reason if name in verdicts else errors[name].cause for name in steps}
        return Verdict(
            outcome,
            " ".join(f"{name} ({votes[name]}): {reasons[name].rstrip('.')}." for name in steps),
            partial=2 * sum(verdict.partial for verdict in agreeing) > len(agreeing),
            votes=votes,
        )


_VOTES = (Outcome.CORRECT, Outcome.WRONG, Outcome.ABSTAINED)


def _decide(counts: Counter[Outcome]) -> Outcome:
    if 2 * counts[Outcome.CORRECT] > counts.total():
        return Outcome.CORRECT
    return Outcome.ABSTAINED if counts[Outcome.ABSTAINED] > counts[Outcome.WRONG] else Outcome.WRONG
