"""What reports say about `pytest-cricket accept`: the commands to offer, and what was accepted."""

import shlex
from collections.abc import Sequence

from pytest_cricket.core.comparison.accepting import why_not_overrulable
from pytest_cricket.core.gates.kind import names_of
from pytest_cricket.core.records.accepted import AcceptedAs, Entry
from pytest_cricket.core.records.result import Planned, Result, repeats
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import digest, printable


def accept_commands(run: Run, case: Planned, *, trial: int | None = None, pin: bool = False) -> dict[AcceptedAs, str]:
    """The commands that would accept a failing, changed or removed case, by `right` and `intended`. It may be empty.

    `trial` is the one whose reply the report shows, by default the first miss. A report that may be read long after
    its run, or on another computer, should `pin` the reply, so that the command cannot accept a different one.
    """
    cases = [each for each in (*run.results, *run.outside_sample, *run.removed) if each.id == case.id]
    name = names_of(case)[0 if case.id.startswith("-") or any(each.bank != case.bank for each in cases) else 1]
    names: dict[AcceptedAs, str] = {}
    misses = [each for each in repeats(case) if each.missed] if isinstance(case, Result) else []
    shown = next((each for each in misses if trial in (None, each.trial)), None)
    if shown and (shown.judged or "tolerance" in shown.checks) and not why_not_overrulable(shown):
        results = (each for each in cases if isinstance(each, Result) and each.bank == case.bank)
        several = any(each.missed and each.reply != shown.reply for result in results for each in repeats(result))
        names["right"] = f"{name}@{reply_tag(shown)}" if pin or several else name
    # The `critical` gate is a floor, which `intended` does not lift.
    if differs_from_baseline(run, case) and not any(each.errored or each.critical for each in misses):
        names["intended"] = name
    return {kind: f"pytest-cricket accept {shlex.quote(printable(each))} --as {kind}" for kind, each in names.items()}


def as_one_command(commands: Sequence[str]) -> str:
    """Join commands that differ only in their question."""
    words = [shlex.split(command) for command in commands]
    return shlex.join([*words[0][:2], *dict.fromkeys(each[2] for each in words), *words[0][3:]])


def describe_accepted(accepted: Entry) -> str:
    """Such as `refund-days: its break is intended (Refunds were retired)`. The text is not yet escaped."""
    what = f"its {accepted.change} is intended" if accepted.change else f"a reply is {accepted.kind}"
    return f"{accepted.id}: {what}" + (f" ({accepted.note})" if accepted.note else "")


def reply_tag(trial: Result) -> str:
    """Follows an id and `@`, to choose one of a question's replies."""
    return digest(trial.reply, length=6)


def differs_from_baseline(run: Run, case: Planned) -> bool:
    """Whether the case broke, or was removed or changed in a way that did not pass by itself."""
    compared = [each for each in run.comparisons if (each.model, each.context) == (case.model, case.context)]
    broke = any((change.bank, change.id) == case.ref for each in compared for change in (*each.broke, *each.invented))
    return broke or any(edit.key == case.key and edit.kind != "added" and edit.status != "passed" for edit in run.edits)
