"""What an edited bank adds to a run: a removed question is asked once more, and a changed one is graded both ways."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from msgspec import structs

from pytest_cricket.core.comparison.pairing import unchecked_by
from pytest_cricket.core.comparison.rechecks import ratio_to_confirm
from pytest_cricket.core.edits import NOT_ASKED, answer_changed, asks_the_same, could_break, pair_for_edits
from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.measuring.groups import grouped
from pytest_cricket.core.records.messages import BANK, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Key, Outcome, Planned, Result
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.records.stored_question import QuestionLost, question_of
from pytest_cricket.core.scores.checks import measure_checks
from pytest_cricket.engine.answering import Answered, Steps, answering, grading, ledger_of, under
from pytest_cricket.engine.cases import Case
from pytest_cricket.engine.fixtures import Fixtures
from pytest_cricket.engine.follow_ups import FollowUp, OldQuestion, next_trials
from pytest_cricket.engine.resources import Resources
from pytest_cricket.engine.selection import Selection
from pytest_cricket.replay.storage.cassettes import HIDDEN_VALUE, MISS


def plan_edits(
    follow_ups: dict[Key, FollowUp], run: Run, cases: Collection[Planned], baseline: Run, other_banks: Collection[str]
) -> None:
    """Add the baseline's removed and changed questions to `follow_ups`, apart from those of `other_banks`.

    A removed question has no test, so it borrows the fixtures of another case. Every shard chooses the same one.
    """
    rechecks, ratio = any(each.name == "max-broken" for each in run.thresholds), ratio_to_confirm(baseline)
    groups, left_out = grouped(cases), unchecked_by(run)

    def rebuilt(old: Result) -> OldQuestion | None:
        texts = {
            key: baseline.texts[key] for key in [old.context_text] if old.context == BANK and key in baseline.texts
        }
        try:
            question_of(old, texts)
        except QuestionLost:
            return None
        return OldQuestion(old, texts, rechecks)

    def follow_up(case: Planned) -> FollowUp:
        return follow_ups.get(case.key) or FollowUp(case.key, ratio_to_confirm=ratio)

    for key, pairing in pair_for_edits(cases, baseline).items():
        for case in groups[key]:
            old = pairing.matches.get(case.key)
            if old and answer_changed(case, old, pairing) and could_break(old) and (found := rebuilt(old)):
                follow_ups[case.key] = replace(follow_up(case), changed=found, before=old if rechecks else None)
        gone = (old for old in pairing.unmatched if not left_out(old) and old.bank not in other_banks)
        for host, old in _with_hosts(gone if run.provenance.shard or not run.narrowed else (), groups[key]):
            if could_break(old) and (found := rebuilt(old)):
                follow_ups[host.key] = replace(follow_up(host), removed=(*follow_up(host).removed, found))


def _with_hosts(removed: Iterable[Result], cases: Sequence[Planned]) -> Iterator[tuple[Planned, Result]]:
    """Deal the questions among the cases of their own bank or, if it is gone, among all the cases."""
    by_bank = defaultdict(list)
    for case in cases:
        by_bank[case.bank].append(case)
    hosts, anywhere = {bank: cycle(each) for bank, each in by_bank.items()}, cycle(cases)
    return ((next(hosts.get(old.bank, anywhere)), old) for old in removed)


def next_former_trials(host: Case, results: Sequence[Result], follow_up: FollowUp, planned: int) -> list[Case]:
    """The next wave of trials of the baseline's questions that this case hosts, given their results so far."""
    olds, wave = list(follow_up.removed), []
    if follow_up.changed and not asks_the_same(host.question, _question(follow_up.changed)):
        olds.append(follow_up.changed)
    for old in olds:
        bank = replace(host.selection.bank, name=old.result.bank, questions=(_question(old),))
        case = Case(Selection(bank, ()), bank.questions[0], host.subject, host.mode, host.position, former=True)
        if so_far := [each for each in results if each.former and each.key == case.key]:
            own = FollowUp(case.key, old.result if old.rechecks else None, follow_up.ratio_to_confirm)
            asked = [each for each in so_far if each.trial == 1 or each.recheck]
            wave += next_trials(case, asked, own, planned)
        else:
            trials = range(1, planned + 1 if host.subject.traits.gives_new_replies else 2)
            wave += [structs.replace(case, trial=trial, reason="removed") for trial in trials]
    return wave


def answer_former(case: Case, fixtures: Fixtures, resources: Resources) -> Steps[Answered]:
    """A missing key or recording must not stop the run, or count as a break, for a question that is not in it."""
    try:
        answered = yield from answering(case, fixtures, resources)
    except UsageError as error:
        return Answered(case.result(Outcome.ERROR, error=NOT_ASKED, reason=str(error)))
    if answered.result.error in (MISS, HIDDEN_VALUE):
        return structs.replace(answered, result=replace(answered.result, error=NOT_ASKED))
    return answered


def grade_as_before(
    case: Case, answered: Answered, old: OldQuestion, fixtures: Fixtures, resources: Resources
) -> Steps[Answered]:
    """Add to a result the outcome that the baseline's answer and checks give its reply."""
    result, question, ledger = answered.result, _question(old), ledger_of(case)
    if result.reply is None or result.errored or not asks_the_same(case.question, question):
        return answered
    reply = Reply(result.reply, tool_calls=result.tool_calls)
    try:
        graded = yield from under(ledger, grading(structs.replace(case, question=question), reply, fixtures, resources))
        breach = measure_checks(question, reply).breach
        outcomes = {question.grading_hash: Outcome.WRONG if breach else graded["outcome"] or Outcome.CORRECT}
    except (CaseError, UsageError):
        outcomes = {}
    return structs.replace(answered, result=replace(result, graded_as=outcomes, calls=(*result.calls, *ledger.calls)))


def _question(old: OldQuestion) -> Question:
    return question_of(old.result, old.texts)
