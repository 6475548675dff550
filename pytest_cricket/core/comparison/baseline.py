"""Whether a baseline can be trusted, and what a reader should know about it."""

from collections.abc import Collection, Iterator, Mapping

from pytest_cricket.core.comparison.pairing import Pairing, needs_regrading, pair, regraded_outcomes, same_grading
from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.measuring.groups import Pass, gated, graded, grouped
from pytest_cricket.core.measuring.measures import usable
from pytest_cricket.core.records.result import Outcome, Planned, Result, measure_of, repeats
from pytest_cricket.core.records.run import OWN_JUDGE, Run
from pytest_cricket.core.text import digest, plural


def check_baseline(run: Run, baseline: Run) -> None:
    """Refuse a baseline that is incomplete, or whose verdicts cannot be compared with this run's."""
    if baseline.cut_short:
        raise UsageError(f"The baseline was cut short ({baseline.cut_short}). Use the report of a finished run.")
    shard = baseline.provenance.shard
    if shard and shard[1] > 1 and shard != run.provenance.shard:
        raise UsageError(
            f"The baseline is only shard {shard[0]}/{shard[1]}. Join the shards with `pytest-cricket merge` first."
        )
    judged = (trial for result in baseline.results for trial in repeats(result) if trial.judged)
    if baseline.provenance.redacted and needs_regrading(run.provenance.judge, baseline) and any(judged):
        _refuse_other_judge(run, baseline)


def check_overlap(run: Run, cases: Collection[Planned], baseline: Run) -> None:
    """Refuse a baseline that shares no gated question with the run, with the likeliest reason."""
    groups, pairings = grouped(cases), pair(cases, baseline)
    sides = [(groups[key], pairings[key]) for key in gated(groups) if key in pairings]
    shared = [
        # A changed answer can still be compared, if the baseline holds the whole question to grade the reply by.
        same_grading(case, old, pairing.headline)
        or bool(pairing.headline == "accuracy" and old.question and old.grading_hash and case.question == old.question)
        for group, pairing in sides
        for case in _cases_to_match(group, pairing)
        if (old := pairing.matches.get(case.key)) and _has_verdict(old, pairing)
    ]
    if any(shared):
        return
    ours, theirs = run.provenance, baseline.provenance
    if not baseline.results:
        reason = "it has no results"
    elif not sides and "recall" in (measure_of(cases), baseline.measure):
        reason = "one run measures only retrieval, and the other has no retrieved ids"
    elif not sides:
        reason = f"it has {_names(grouped(baseline.results))}, and this run has {_names(groups)}"
    elif ours.redacted != theirs.redacted:
        reason = "only one of the two is redacted, which changes every id"
    elif not any(_has_verdict(old, pairing) for _, pairing in sides for old in pairing.before):
        reason = "every case in it is an error"
    elif not shared and (ours.sample or theirs.sample):
        reason = "the two drew different samples, so give both one bank, size, rotation and seed"
    else:
        reason = "no question has the same id and answer in both"
    raise UsageError(f"The baseline has nothing in common with this run: {reason}. Make it again with these settings.")


def caveats(run: Run, baseline: Run, pairings: Mapping[Pass, Pairing]) -> Iterator[str]:
    """Notes for the reader on what differs between the two runs, and on what was not compared."""
    ours, theirs = run.provenance, baseline.provenance
    if baseline.narrowed:
        yield f"The baseline ran only some questions ({baseline.narrowed}), so only those are compared."
    elif theirs.sample and (short := max(run.comparisons, key=lambda each: len(each.not_in_baseline), default=None)):
        why = "Editing a bank changes its sample" if ours.sample == theirs.sample else "The samples differ"
        if outside := len(short.not_in_baseline):
            yield (
                f"Only {short.pairs:,} of {short.pairs + outside:,} questions are compared: the other {outside:,} are "
                f"outside the baseline's sample. {why}. Make the baseline with no sample, to compare them all."
            )
    if run.measure == "recall":
        yield "Only retrieval is compared: no model answered in this run."
        return
    yield from _regrading_notes(run, baseline, pairings)
    if ours.prompt and theirs.prompt and ours.prompt.hash != theirs.prompt.hash:
        yield f"The prompt has changed since the baseline (then {theirs.prompt.name}, now {ours.prompt.name})."
    if run.narrowed or run.cut_short:
        return
    compared = {(each.baseline_model, each.context, each.measure) for each in run.comparisons}
    for (model, context), results in grouped(baseline.results).items():
        if (measure := measure_of(results)) == "recall":
            if not run.comparisons:
                yield "The baseline measured only recall, and this run has none to compare."
        elif measure == "accuracy" and (model, context, "accuracy") not in compared:
            yield f"The baseline's {model} ({context}) has no counterpart in this run."


def bank_changes(run: Run) -> str | None:
    """How the questions differ from the baseline's, in a few words."""
    kinds = {
        "removed": "removed",
        "changed": "with a changed answer",
        "sources": "with changed sources",
        "added": "added",
    }
    counts = {what: len({each.key[:2] for each in run.edits if each.kind == kind}) for kind, what in kinds.items()}
    for what, field in (("reworded", "rephrased"), ("not asked in the baseline", "not_in_baseline")):
        counts[what] = len({name for each in run.comparisons or run.score_comparisons for name in getattr(each, field)})
    failing = len({each.key[:2] for each in run.edits if each.status == "failing"})
    notes = {"added": f" of which {failing:,} failing"} if failing else {}
    return ", ".join(f"{number:,} {what}{notes.get(what, '')}" for what, number in counts.items() if number) or None


def _regrading_notes(run: Run, baseline: Run, pairings: Mapping[Pass, Pairing]) -> Iterator[str]:
    ours, theirs = run.provenance.judge, baseline.provenance.judge
    if not (ours and theirs and needs_regrading(ours, baseline)):
        return
    verdicts: list[tuple[Outcome, Outcome | None]] = []
    for new in run.results:
        pairing = pairings.get((new.model, new.context))
        # Skip a case that errored: it may have stopped before regrading, and it is a miss in any event.
        if pairing and (old := pairing.matches.get(new.key)) and same_grading(new, old) and not new.errored:
            new_outcomes = regraded_outcomes(new)
            verdicts += [(each.outcome, new_outcomes.get(digest(each.reply))) for each in repeats(old) if each.judged]
    if kept := sum(now is None for _, now in verdicts):
        _refuse_other_judge(run, baseline)
        why = "it is redacted" if baseline.provenance.redacted else "only a run under pytest can ask the judge"
        yield (
            f"The baseline keeps {plural(kept, 'verdict')} of its own {theirs.name}, which may grade differently from "
            f"this run's: it cannot be regraded, as {why}."
        )
    elif (changed := sum(then != now for then, now in verdicts)) or (verdicts and ours != OWN_JUDGE):
        yield (
            f"The baseline was graded by another judge ({theirs.name}), so this run's judge graded its replies again: "
            f"{changed:,} of {plural(len(verdicts), 'verdict')} changed."
        )


def _refuse_other_judge(run: Run, baseline: Run) -> None:
    """Refuse a baseline that another judge graded. Other versions of `rules` or of the user's own judge pass."""
    ours, theirs = run.provenance.judge, baseline.provenance.judge
    if not ours or not theirs or (ours.name == theirs.name and ours.name in ("rules", OWN_JUDGE.name)):
        return
    remedy = (
        "It is redacted, so it has no replies to regrade. Make it again with this judge"
        if baseline.provenance.redacted
        else "Give it to pytest as --cricket-baseline, which regrades its replies, or make it again with this judge"
    )
    raise UsageError(
        f"The baseline was graded by a different judge or rubric: {theirs.name} ({theirs.hash}), not {ours.name} "
        f"({ours.hash}). {remedy}: recorded replies are regraded, not asked again."
    )


def _cases_to_match(cases: list[Planned], pairing: Pairing) -> list[Planned]:
    """If the baseline has graded questions, one must still be graded, or deleting every answer would pass."""
    return graded(cases) if pairing.headline == "accuracy" and graded(pairing.before) else cases


def _has_verdict(old: Result, pairing: Pairing) -> bool:
    return bool(usable(repeats(old), pairing.headline))


def _names(passes: Collection[Pass]) -> str:
    return ", ".join(f"{model} ({context})" for model, context in passes)
