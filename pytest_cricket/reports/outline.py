"""What every report of a run says, in order: whether it passed, what broke, why, and what to do.

The texts are plain, and may quote a bank or a model. Each report escapes them and lays them out.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from pytest_cricket.core.assess import other_failures
from pytest_cricket.core.gates import KINDS, title
from pytest_cricket.core.gates.critical import critical_results, missed
from pytest_cricket.core.measuring.groups import RETRIEVING, gated
from pytest_cricket.core.records.result import RAW
from pytest_cricket.core.records.run import Edit, Gate, Run, Status
from pytest_cricket.core.text import plural
from pytest_cricket.reports import wording
from pytest_cricket.reports.cases import BROKE, FIXED, FOUND, INVENTED, LOST, Case, cases_of
from pytest_cricket.reports.causes import causes, explain
from pytest_cricket.reports.remarks import Caveat, caveats

#: A run with no more cases than this shows each in full, and no statistics.
_FEW_CASES = 3
_INTERVAL = re.compile(r"; 95% interval [^)]*| \(95% interval [^)]*\)")
#: The group of edits says the same, in full.
_BANK_EDIT = re.compile(r"(?<=^a bank edit could hide a break): .*?(?=; inconclusive fails|$)")
#: The titles of the groups that a short report does not even name.
MISSED_RAW, CHECKED_EDITS = UNNAMED = "Missed with no context", "Edited in the bank, and breaking nothing"


class GateLine(NamedTuple):
    status: Status
    #: The gates that have this finding, with their model and mode if the run has several.
    names: str
    finding: str


class Group(NamedTuple):
    """Cases that are listed together, for having the same cause or the same kind of change."""

    #: It is not escaped, so it must hold no text from a user or a model.
    title: str
    whose: str
    cases: list[Case]
    #: Such as "probably the prompt". Like the title, it is in our own words.
    cause: str = ""
    #: What to do about them.
    advice: str = ""
    #: In a group of edits to the bank, these take the place of `cases`.
    edits: Sequence[Edit] = ()

    @property
    def size(self) -> int:
        return len(self.cases) + len(self.edits)

    @property
    def heading(self) -> str:
        return f"{self.title}: {plural(self.size, 'question')}" + (self.cause and f". Cause: {self.cause}")


class Outline(NamedTuple):
    status: Status
    verdict: str
    #: What the verdict does not cover. They stay beside it.
    caveats: list[Caveat]
    #: The gates that the reader needs to know about. For a benchmark, that is all of them.
    gates: list[GateLine]
    #: What lies behind the failure of the run as a whole.
    causes: list[str]
    #: What broke, or counts against a failed gate.
    groups: list[Group]
    #: Cases that are worth naming, but fail nothing.
    others: list[Group]
    #: The run measures models, so its table of scores is the point. Any other run guards one app.
    benchmark: bool
    #: The run has so few cases that `groups` holds them all, to be shown in full and with no statistics.
    in_full: bool


def outline(run: Run) -> Outline:
    in_full = max(len(run.results), run.planned) <= _FEW_CASES
    groups, others = _groups(run, every_case=in_full)
    verdict, benchmark = _verdict(run, groups), not in_full and _is_benchmark(run)
    if in_full:
        groups, others = [*groups, *others], []
    # Advice is given once, though a critical question and others may share their cause.
    first_with = {group.advice: group for group in reversed(groups)}
    groups = [group if first_with[group.advice] is group else group._replace(advice="") for group in groups]
    gates, said = gate_lines(run, every=benchmark), caveats(run)
    too_few = next(filter(_has_too_few_questions, run.gates), None)
    if too_few and run.status != "failed" and not benchmark:
        said.insert(0, Caveat(f"{_first_clause(too_few.detail).capitalize()}."))
    return Outline(run.status, verdict, said, gates, causes(run), groups, others, benchmark, in_full)


def _is_benchmark(run: Run) -> bool:
    has_app = any(model.provider in ("app", "http") for model in run.provenance.models)
    modes = [mode for _, mode in gated({(each.model, each.context) for each in run.summaries})]
    return len(modes) > 1 or not (has_app or set(modes) <= set(RETRIEVING))


def _verdict(run: Run, groups: Sequence[Group]) -> str:
    """Why the run has its status, and how many cases were correct."""
    statuses = [gate.status for gate, _, _ in wording.gate_rows(run)]
    broke = {case.result.ref for group in groups for case in group.cases if _broke(case)}
    parts = other_failures(run)
    if broke := broke | {edit.key[:2] for edit in run.edits if edit.status == "broken"}:
        parts.append(f"{plural(len(broke), 'question')} broke")
    if errors := sum(summary.errors for summary in run.summaries):
        parts.append(plural(errors, "error"))
    if "failed" in statuses:
        parts += [] if broke or errors else [f"{statuses.count('failed')} of {plural(len(statuses), 'gate')} failed"]
    elif "inconclusive" in statuses and not run.cut_short:
        parts.append(f"{plural(statuses.count('inconclusive'), 'gate')} could not be judged")
    elif run.status == "passed":
        ungated = all(KINDS[gate.name].whole_run for gate in run.gates)
        parts.append("no gate is set on the answers" if ungated else "every gate passed")
    return "; ".join([*parts, *_tally(run)]) or "no case was run"


def _tally(run: Run) -> Iterator[str]:
    summaries = {(each.model, each.context): each for each in run.summaries}
    if len(passes := gated(summaries)) == 1 and (summary := summaries[passes[0]]).n:
        counted = "trials " if run.provenance.repeats > 1 else ""
        outcome = "retrieved their source" if summary.retrieval_only else "correct"
        raw = summaries.get((summary.model, RAW), summary)
        unaided = "" if raw is summary else f" ({raw.correct:,} with no context)"
        yield f"{summary.correct:,} of {summary.n:,} {counted}{outcome}{unaided}"


def gate_lines(run: Run, *, every: bool) -> list[GateLine]:
    """The gates, worst first. Those with the same finding share a line."""
    several = len({subject for _, subject, _ in wording.gate_rows(run)} - {wording.WHOLE_RUN}) > 1
    failed = sum(gate.status == "failed" and not _has_too_few_questions(gate) for gate in run.gates)
    lines = defaultdict[tuple[Status, str, str], list[str]](list)
    for gate, subject, finding in wording.gate_rows(run):
        if _has_too_few_questions(gate):
            if failed or (gate.status == "inconclusive" and not every):
                continue
            finding = finding if every else f"{_first_clause(finding)}, and an inconclusive gate fails this run"
        finding = finding.removeprefix("not judged: ") if gate.status == "inconclusive" else finding
        if not every:  # Where several gates failed, the tests for an overall drop share a line.
            finding = finding.partition(" (")[0] if "drop (" in finding and failed > 1 else finding
            finding = _BANK_EDIT.sub("", _INTERVAL.sub("", finding))
        # A pass is news only where it says how many questions are guarded.
        if every or gate.status != "passed" or gate.name == "max-broken":
            lines[gate.status, f" for {subject}" * several, finding].append(title(gate))
    return [GateLine(status, ", ".join(names) + whose, finding) for (status, whose, finding), names in lines.items()]


def _has_too_few_questions(gate: Gate) -> bool:
    return "too few" in gate.detail.partition(";")[0] and gate.name.endswith("regression")


def _first_clause(finding: str) -> str:
    return re.split("[:;(]", finding)[0].strip()


def _broke(case: Case) -> bool:
    """An error, such as a missing cassette, does not show that a question broke, unless its source was lost too."""
    if case.trial.errored:
        return LOST in case.changes and case.trial.retrieved is not None
    lost_source = LOST in case.changes and case.result.measure != "accuracy"
    return lost_source or (BROKE in case.changes and case.standing != "flaky")


_WORSE: dict[str, Callable[[Case], bool]] = {
    "Broke": lambda case: BROKE in case.changes and _broke(case),
    "Abstained before, and wrong now": lambda case: INVENTED in case.changes,
    "Source lost": _broke,
}
#: The edits that are always shown, by their status: a title, and what to do.
_EDITS = {
    "broken": ("Broke, and edited in the bank", ""),
    "undecided": ("Edited in the bank, which could hide a break", "Check that each edit was meant, and accept it."),
    "failing": ("Added, and failing", ""),
}
_HARMLESS: dict[str, Callable[[Case], bool]] = {
    "Flaky": lambda case: case.flaky_in_either_run,
    "Fixed": lambda case: FIXED in case.changes,
    "Source found": lambda case: FOUND in case.changes and case.result.measure != "accuracy",
    "Missed": lambda case: case.missed and not case.trial.errored,
}


def _groups(run: Run, *, every_case: bool) -> tuple[list[Group], list[Group]]:
    """The cases that may be why the run failed, and the others. Each is in the first group that fits it."""
    cases = cases_of(run)
    judged = set(gated({key[2:] for key in cases}))
    several = len(run.summaries if every_case else judged) > 1
    left = {key: case for key, case in cases.items() if key[2:] in judged}

    def take(title: str, chosen: list[Case], gate: str = "") -> list[Group]:
        alike = defaultdict(list)
        for case in chosen:
            subject = wording.subject(left.pop(case.result.key).result)
            whose = ", ".join(filter(None, [gate, subject if several else ""]))
            cause, _, advice = explain(case.result) or ("", "", "")
            alike[whose, cause.lower().removeprefix("cause "), advice].append(case)
        return [Group(title, whose, own, cause, advice) for (whose, cause, advice), own in alike.items()]

    def take_each(kinds: dict[str, Callable[[Case], bool]]) -> list[Group]:
        return [group for title, fits in kinds.items() for group in take(title, list(filter(fits, left.values())))]

    # A critical question counts even where it is outside the sample, or could only be asked raw.
    critical = [cases.get(result.key) or Case(result) for result in missed(critical_results(run))]
    left |= {case.result.key: case for case in critical}
    groups = take("Critical, and missed", critical)
    edits = {status: [edit for edit in run.edits if edit.status == status] for status in _EDITS}
    # The reply to an edited question may be correct by its new answer, so the edit is shown in place of its case.
    for edit in () if every_case else chain(*edits.values()):
        left.pop(edit.key, None)
    groups += take_each(_WORSE)
    groups += [
        Group(name, "", [], "", advice, edits[status]) for status, (name, advice) in _EDITS.items() if edits[status]
    ]
    checked = [edit for edit in run.edits if edit.status not in _EDITS]
    others = [Group(CHECKED_EDITS, "", [], edits=checked)] if checked else []
    for gate in (gate for gate in run.gates if gate.status == "failed" and gate.name != "max-errors"):
        named = (left.get((*question, gate.model, gate.context)) for question in gate.questions)
        # Flaky questions have their own group, and errors are grouped by their message.
        against = [case for case in named if case and not case.flaky_in_either_run and not case.trial.errored]
        (others if groups else groups).extend(take("Against a failed gate", against, title(gate)))
    others += take_each(_HARMLESS)
    taken = {case.result.key for case in critical}
    raw = {key: case for key, case in cases.items() if key[2:] not in judged and key not in taken}
    left |= raw
    others += take(MISSED_RAW, list(filter(_HARMLESS["Missed"], raw.values())))
    return groups, [*others, *take("Asked", list(left.values()) if every_case else [])]
