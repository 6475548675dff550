"""Applying cricket-accepted.yaml to a run and its baseline, before they are compared."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product

from pytest_cricket.core.comparison.changes import invents
from pytest_cricket.core.comparison.pairing import pair, same_grading
from pytest_cricket.core.records.accepted import ACCEPTED_FILE, Entries, Entry, IntendedChange
from pytest_cricket.core.records.result import Key, Outcome, Result, attempts, fold, repeats
from pytest_cricket.core.records.run import Run


def with_accepted(run: Run, baseline: Run | None) -> tuple[Run, Run | None]:
    """Both runs as the run's entries leave them. The run lists in `accepted` the entries that had an effect."""
    if not run.entries or (baseline is None and run.baseline):  # A saved run keeps the comparisons that it has.
        return run, baseline
    spent = {entry.key for entry in baseline.entries if entry.key} if baseline else set()
    run = replace(run, entries=tuple(dict.fromkeys(replace(each, spent=each.key in spent) for each in run.entries)))
    entries = Entries(entry for entry in run.entries if not entry.spent)
    run = overruled(run, entries)
    accepted = list(_overrulings(run, entries))
    if baseline:
        baseline = overruled(baseline, entries)
        # A redacted run must not gain the baseline's plain ids.
        accepted += _overrulings(baseline, entries) if run.provenance.redacted == baseline.provenance.redacted else ()
        baseline, excused = _with_intended(run, baseline, entries)
        accepted += excused
    warnings = dict.fromkeys((*run.omissions, *_lapsed(run, entries)))
    return replace(run, accepted=tuple(dict.fromkeys(accepted)), omissions=tuple(warnings)), baseline


def why_not_overrulable(trial: Result) -> str | None:
    """Why a reply cannot be accepted as right or wrong, in words that can follow "because"."""
    if trial.errored:
        return f"it ended in an error ({trial.error})"
    if trial.measure != "accuracy":
        return "its reply is not graded"
    if trial.reply is None:
        return "the run is redacted, and so has no replies. Run it again without redaction"
    if trial.scores.get("checks") == 0:
        return f"it fails a check of the bank's ({trial.reason}). Edit that check, or accept it as intended"
    if trial.outcome is Outcome.INVALID or not trial.reply.strip():
        return "its reply is empty or in the wrong form"
    return None


def overruled(run: Run, entries: Entries) -> Run:
    """The run with each accepted reply's verdict in place of the judge's."""

    def of_case(result: Result) -> Result:
        verdicts = {entry.reply: entry.verdict for entry in entries.holding(result) if entry.reply}
        if result.reply in verdicts and not why_not_overrulable(result):
            result = replace(result, **verdicts[result.reply])
        return replace(result, trials=tuple(map(of_case, result.trials))) if verdicts else result

    return _with_cases(run, of_case) if entries else run


def _with_cases(run: Run, update: Callable[[Result], Result | None]) -> Run:
    """The run with each case updated, or dropped where `update` gives None."""
    results, outside = (tuple(filter(None, map(update, cases))) for cases in (run.results, run.outside_sample))
    return replace(run, results=results, outside_sample=outside, planned=run.planned - len(run.results) + len(results))


def _overrulings(run: Run, entries: Entries) -> Iterator[Entry]:
    for result in (*run.results, *run.outside_sample, *run.former):
        for entry in entries.holding(result):
            trials = (trial for trial in attempts(result) if trial.overruled and trial.reply in (entry.reply, None))
            if entry.kind != "intended" and any(trial.correct == (entry.kind == "right") for trial in trials):
                yield replace(entry, id=result.id)


def _lapsed(run: Run, entries: Entries) -> Iterator[str]:
    """Warn of an entry that would have applied, since the judge may now pass a reply that was accepted as wrong."""
    for result in run.results:
        judged = {trial.reply for trial in attempts(result) if trial.reply and not trial.overruled}
        for entry in entries.naming(result):
            if entry not in entries.holding(result) and (entry.reply in judged or entry.kind == "intended"):
                yield (
                    f"{ACCEPTED_FILE} has {result.id} as {entry.kind}, which no longer holds, because its answer or "
                    "checks have changed since. Accept it again, or delete the entry."
                )


def _with_intended(run: Run, baseline: Run, entries: Entries) -> tuple[Run, list[Entry]]:
    """The baseline as if it had been made after each intended change, so that no comparison sees the change.

    The run itself is left alone, so a floor still counts the miss.
    """
    updated: dict[Key, Result | None] = {}
    excused = []
    asked = (*run.results, *run.outside_sample)
    pairings = pair((*asked, *run.unasked), replace(baseline, results=(*baseline.results, *baseline.outside_sample)))
    for new in asked:
        old = pairing.matches.get(new.key) if (pairing := pairings.get((new.model, new.context))) else None
        for entry in entries.holding(new):
            if old and (change := _excused_change(entry, new, old)):
                names = {name: getattr(old, name) for name in ("bank", "model", "context", "retrieval_only")}
                updated[old.key] = fold(replace(trial, **names, partial=None) for trial in repeats(new))
                excused.append(replace(entry, id=new.id, change=change))
    still_in_bank = {case.ref for case in (*asked, *run.unasked, *run.skipped)}
    still_in_bank |= {(bank, name) for bank, names in run.unsampled.items() for name in names}
    for old in (old for pairing in pairings.values() for old in pairing.unmatched if old.ref not in still_in_bank):
        for entry in entries.holding(old):
            if entry.change == "removal":
                updated[old.key] = None
                excused.append(replace(entry, id=old.id))
    critical = tuple(ref for ref in baseline.critical if ref not in {key[:2] for key in updated})
    return _with_cases(replace(baseline, critical=critical), lambda old: updated.get(old.key, old)), excused


def _excused_change(entry: Entry, new: Result, old: Result) -> IntendedChange | None:
    """An error is never excused. Nor is a later break of a question whose edit was accepted while it passed."""
    now, before = repeats(new), repeats(old)
    if entry.change not in ("break", "edit") or any(trial.errored for trial in now):
        return None
    edited = not (same_grading(new, old) and same_grading(new, old, "recall"))
    if edited and not all(trial.missed for trial in now):
        return "edit"
    broke = edited or any(
        (later.missed and not then.missed) or (later.rank == 0 and then.rank) or invents((then, later))
        for then, later in product(before, now)
    )
    return "break" if broke and entry.change == "break" else None
