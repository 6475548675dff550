"""Applying cricket-accepted.yaml to a run and its baseline, before they are compared."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from pytest_cricket.core.comparison.changes import invents
from pytest_cricket.core.comparison.pairing import pair, same_grading
from pytest_cricket.core.records.accepted import ACCEPTED_FILE, Accepted, Entries, Entry, IntendedChange
from pytest_cricket.core.records.result import Key, Outcome, Planned, Result, attempts, fold, repeats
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
    if trial.failed:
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
        if not verdicts:
            return result
        return fold(
            replace(trial, **verdicts[trial.reply])
            if trial.reply in verdicts and not why_not_overrulable(trial)
            else trial
            for trial in attempts(result)
        )

    results, outside = (tuple(map(of_case, cases)) for cases in (run.results, run.outside_sample))
    return replace(run, results=results, outside_sample=outside)


def _overrulings(run: Run, entries: Entries) -> Iterator[Accepted]:
    for result in (*run.results, *run.outside_sample):
        for entry in entries.holding(result):
            trials = (trial for trial in attempts(result) if trial.overruled and trial.reply in (entry.reply, None))
            if entry.kind != "intended" and any(trial.correct == (entry.kind == "right") for trial in trials):
                yield _effect(entry, result)


def _lapsed(run: Run, entries: Entries) -> Iterator[str]:
    """Warn of each reply that has gone back to the judge, who may now pass one that was accepted as wrong."""
    for result in run.results:
        for entry in set(entries.naming(result)).difference(entries.holding(result)):
            if entry.reply and any(trial.reply == entry.reply and not trial.overruled for trial in attempts(result)):
                yield (
                    f"{ACCEPTED_FILE} has the reply to {result.id} as {entry.kind}, but that no longer holds, because "
                    "the question's answer or checks have changed. Accept it again, or delete the entry."
                )


def _with_intended(run: Run, baseline: Run, entries: Entries) -> tuple[Run, list[Accepted]]:
    """The baseline as if it had been made after each intended change, so that no comparison sees the change.

    The run itself is left alone, so a floor still counts the miss.
    """
    updated: dict[Key, Result | None] = {}
    excused, released = [], set()
    asked = (*run.results, *run.outside_sample)
    pairings = pair((*asked, *run.unasked), replace(baseline, results=(*baseline.results, *baseline.outside_sample)))
    for new in asked:
        old = pairing.matches.get(new.key) if (pairing := pairings.get((new.model, new.context))) else None
        for entry in entries.holding(new):
            if old and (change := _excused_change(entry, new, old)):
                names = {name: getattr(old, name) for name in ("bank", "model", "context", "retrieval_only")}
                updated[old.key] = fold(replace(trial, **names, partial=None) for trial in repeats(new))
                excused.append(_effect(replace(entry, change=change), new))
                released.add(old.ref)
    still_in_bank = {case.ref for case in (*asked, *run.unasked, *run.skipped)}
    still_in_bank |= {(bank, name) for bank, names in run.unsampled.items() for name in names}
    for old in (old for pairing in pairings.values() for old in pairing.unmatched if old.ref not in still_in_bank):
        for entry in entries.holding(old):
            if entry.change == "removal":
                updated[old.key] = None
                excused.append(_effect(entry, old))
                released.add(old.ref)
    results, outside = (
        tuple(filter(None, (updated.get(old.key, old) for old in cases)))
        for cases in (baseline.results, baseline.outside_sample)
    )
    planned = baseline.planned - len(baseline.results) + len(results)
    critical = tuple(ref for ref in baseline.critical if ref not in released)
    return replace(baseline, results=results, outside_sample=outside, planned=planned, critical=critical), excused


def _excused_change(entry: Entry, new: Result, old: Result) -> IntendedChange | None:
    """An error is never excused. Nor is a later break of a question whose new answer was accepted while it passed."""
    now, before = repeats(new), repeats(old)
    if entry.change not in ("break", "new answer") or any(trial.failed for trial in now):
        return None
    edited = not (same_grading(new, old) and same_grading(new, old, "recall"))
    if edited and not all(trial.missed for trial in now):
        return "new answer"
    broke = edited or any(
        (later.missed and not then.missed) or (later.rank == 0 and then.rank) or invents((then, later))
        for then, later in product(before, now)
    )
    return "break" if broke and entry.change == "break" else None


def _effect(entry: Entry, case: Planned) -> Accepted:
    return Accepted(bank=case.bank, id=case.id, kind=entry.kind, change=entry.change, note=entry.note)
