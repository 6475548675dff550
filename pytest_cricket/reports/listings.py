"""What the reports say of each case or edit that they list."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from pytest_cricket.core.measuring.metrics import usage
from pytest_cricket.core.records.result import Planned, Result
from pytest_cricket.core.records.run import Edit, Run
from pytest_cricket.reports import passages, wording
from pytest_cricket.reports.accepting import accept_commands, as_one_command
from pytest_cricket.reports.cases import FOUND, LOST, Case, outcome_word, tool_calls, trials_by_reply
from pytest_cricket.reports.causes import explain
from pytest_cricket.reports.outline import Group
from pytest_cricket.reports.word_diff import Marked, excerpt, mark_differences

#: The labels of the two lines whose marked parts were taken out and put in.
BEFORE, NOW = "before", "now"
_NOTES = _REPLIES = 3
#: At the narrow width there is little room, so a case's less telling lines are left out.
NARROW, _FULL_WIDTH = 50, 4000
#: Each command takes a pass over the run, so a longer list goes without.
_MOST_COMMANDS, _FEW_BREAKS = 100, 10
_WHEN = {"right": "If the reply is right", "intended": "If you meant it"}


class Item(NamedTuple):
    id: str
    finding: str
    lines: list[tuple[str, Marked]]
    #: Each command that would accept it, by when to use it.
    commands: dict[str, str]


def items(
    run: Run, group: Group, most: int, width: int | None, reply_width: int | None = None, *, pin: bool = False
) -> list[Item]:
    """The first few of a group. Its texts are cut to about these widths or, with none, given in full.

    A report that is read away from its run should `pin` each command to the reply that it shows.
    """
    listed: list[Item] = []

    def add(case: Planned, finding: str, said: list[tuple[str, Marked]], trial: int | None = None) -> None:
        commands = accept_commands(run, case, trial=trial, pin=pin) if len(listed) < _MOST_COMMANDS else {}
        listed.append(Item(case.id, finding, said, {_WHEN[kind]: each for kind, each in commands.items()}))

    for case in group.cases[:most]:
        said = lines(case, width, reply_width) if width else _in_full(case, run.texts)
        add(case.result, finding(case), said, case.trial.trial)
    edited = {case.key: case for case in (*run.removed, *run.results)} if group.edits else {}
    for edit in group.edits[:most]:
        whose = f" for {edit.model} ({edit.context})" if len(run.summaries) > 1 else ""
        case_now = edited.get(edit.key) or Planned(bank=edit.bank, id=edit.id, model=edit.model, context=edit.context)
        add(case_now, edit.finding + whose, _cut(_edit_lines(edit), width or _FULL_WIDTH, reply_width))
    return listed


def commands(run: Run, group: Group, most: int, *, pin: bool = False) -> list[tuple[str, str]]:
    """The commands for the first few of a group. One `intended` covers every edit, or all of a few breaks."""
    when_right, when_meant = _WHEN["right"], _WHEN["intended"]
    covered = items(run, group, _MOST_COMMANDS if group.edits or group.size <= _FEW_BREAKS else most, 1, pin=pin)
    found = [(when_right, item.commands[when_right]) for item in covered[:most] if when_right in item.commands]
    meant = [item.commands[when_meant] for item in covered if when_meant in item.commands]
    return [*found, (when_meant, as_one_command(meant))] if meant else found


def ids(group: Group) -> list[str]:
    return [case.result.id + " (unsure)" * case.unsure for case in group.cases] + [edit.id for edit in group.edits]


def finding(case: Case) -> str:
    """Its outcome, and the evidence: `wrong (correct in 5 of 5 trials before, 0 of 12 now)`."""
    trial, change = case.trial, case.change
    was = change.before if change and case.changes.keys() - {LOST, FOUND} else None
    remarks = {
        "source not retrieved": trial.rank == 0 and trial.measure == "accuracy" and not case.result.cause,
        "unsure": case.unsure,
        "asked too seldom to confirm": case.standing == "unconfirmed" and not trial.errored,
    }
    words = ", ".join([outcome_word(trial), *filter(remarks.get, remarks)])
    evidence = case.evidence or (was and f"{was} before")
    return f"{words} ({evidence})" if evidence else words


def lines(case: Case, width: int, reply_width: int | None = None) -> list[tuple[str, Marked]]:
    """What a reviewer needs of a case, as labelled texts of about `width` characters at most."""
    said = (line for line in _lines(case) if width > NARROW or line[0] not in ("reason", "passages"))
    cut, cause = _cut(said, width, reply_width), explain(case.result)
    return [*cut, ("why", excerpt([cause.evidence], 4 * width))] if cause and cause.evidence else cut


def _in_full(case: Case, texts: Mapping[str, str]) -> list[tuple[str, Marked]]:
    """The lines of a case, with the reason for a correct reply too, and the passages that it was given."""
    said, trial = lines(case, _FULL_WIDTH), case.trial
    more = {"reason": None if trial.errored else trial.reason, "retrieved": ", ".join(trial.retrieved or ())}
    more["context"] = texts.get(trial.context_text or "")
    return said + _cut(((label, text) for label, text in more.items() if label not in dict(said)), _FULL_WIDTH)


def _cut(
    said: Iterable[tuple[str, Marked | str | None]], width: int, reply_width: int | None = None
) -> list[tuple[str, Marked]]:
    widths = dict.fromkeys((BEFORE, NOW, "reply"), reply_width or width)
    marked = ((label, [text] if isinstance(text, str) else text) for label, text in said if text)
    return [(label, excerpt(parts, widths.get(label, width))) for label, parts in marked if any(parts)]


def _edit_lines(edit: Edit) -> Iterator[tuple[str, Marked | str | None]]:
    old, new = "; ".join(edit.old_expected), "; ".join(edit.new_expected)
    went = [each for each in edit.old_expected if each not in edit.new_expected]
    came = [each for each in edit.new_expected if each not in edit.old_expected]
    if went and came:  # The checks that stayed would hide what changed.
        old, new = "; ".join(went), "; ".join(came)
    yield "question", edit.question
    yield "expected", f"{new} (was {old})" if old and new and old != new else new or old
    if edit.old_reply is not None and edit.new_reply is not None:
        yield from zip((BEFORE, NOW), mark_differences(edit.old_reply, edit.new_reply), strict=True)
    else:
        yield from ((BEFORE, edit.old_reply), ("reply", edit.new_reply))


def _lines(case: Case) -> Iterator[tuple[str, Marked | str | None]]:
    trial, earlier = case.trial, case.earlier
    expected, given = wording.expected_and_given(trial)
    yield "question", trial.question
    yield "expected", expected
    if case.flaky:
        kinds = sorted(trials_by_reply(case.result), key=len, reverse=True)
        # One reply of each outcome comes before a second of any.
        firsts = {alike[0].outcome: alike for alike in reversed(kinds)}.values()
        for alike in [*firsts, *(alike for alike in kinds if alike not in firsts)][:_REPLIES]:
            yield outcome_word(alike[0]), alike[0].error or alike[0].reply
    elif earlier and earlier.reply is not None and trial.reply is not None:
        yield from zip((BEFORE, NOW), mark_differences(earlier.reply, trial.reply), strict=True)
    else:
        yield BEFORE, earlier.reply if earlier else None
        label = "error" if trial.error else "retrieved" if trial.measure == "recall" else "reply"
        yield label, trial.error or trial.reply or given
    if not (trial.correct or trial.error or case.flaky):
        yield "reason", trial.reason
    recheck_errors = (each.error for each in case.result.trials if each.recheck and each.error)
    yield "recheck", None if trial.errored else next(recheck_errors, None)
    if earlier and trial.reply is not None and earlier.tool_calls != trial.tool_calls:
        yield "tools", f"{tool_calls(earlier.tool_calls or ())} before, {tool_calls(trial.tool_calls or ())} now"
    elif "tools" in trial.checks and trial.tool_calls is not None:
        yield "tools", tool_calls(trial.tool_calls)
    if (moved := passages.moves(earlier, trial)) and any(move.changed for move in moved):
        yield "passages", passages.describe_moves(moved)
    if not case.changes and not case.flaky:
        yield from _right_answer_details(trial)
    for name, notes in trial.score_notes.items():
        more = [f"and {len(notes) - _NOTES:,} more"] if len(notes) > _NOTES else []
        yield from (("score", f"{name}: {note}") for note in [*notes[:_NOTES], *more])


def _right_answer_details(trial: Result) -> Iterator[tuple[str, str]]:
    """A right answer can count against a gate too: by a score, its time or its cost."""
    if not trial.missed:
        short = (f"{name} {score:.2f}" for name, score in trial.scores.items() if score is not None and score < 1)
        yield "scores", ", ".join(short)
        used = usage([replace(trial, trials=())])
        time = None if used.latency_median is None else wording.seconds(used.latency_median)
        yield "took", "; ".join(filter(None, [time, wording.tokens(used)]))
