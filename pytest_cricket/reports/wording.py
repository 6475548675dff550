"""The sentences that reports share. They are plain text that may quote a bank or a model: each report escapes them."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from pytest_cricket.core.gates import KINDS, title
from pytest_cricket.core.percentages import percent
from pytest_cricket.core.records.result import RAW, Outcome, Result, repeats
from pytest_cricket.core.records.run import Comparison, CostChange, Gate, MissScore, Provenance, Run, Summary, Usage
from pytest_cricket.core.text import one_line, plural
from pytest_cricket.reports.cases import disputed_questions

# GitHub acts on `::` at the start of a line and on `##[` anywhere in it, and Azure on `##vso[`.
_COMMAND = re.compile(r"(?<!\S):{2,}|##(?=(?:vso)?\[)")
WHOLE_RUN = "the whole run"
_WORST_FIRST = ("failed", "inconclusive", "passed")
UNSURE = "The judge only counted shared words. Check it by eye, or use a model judge or --cricket-judge=local."


def subject(of: Gate | Summary | Comparison | Result) -> str:
    return of.model if of.retrieval_only else f"{of.model} ({of.context})"


def gate_rows(run: Run) -> list[tuple[Gate, str, str]]:
    """Each gate, worst first, with its model and mode and its finding. An error limit that all met is one row."""
    shown_per_model = {title(gate) for gate in run.gates if gate.status != "passed" or gate.observed}
    rows: dict[tuple[str, str], tuple[Gate, str, str]] = {}
    for gate in run.gates:
        if not KINDS[gate.name].whole_run or gate.status != "passed" or gate.observed:
            rows[title(gate), subject(gate)] = (gate, subject(gate), gate.detail)
        elif title(gate) not in shown_per_model:
            rows[title(gate), ""] = (gate, WHOLE_RUN, "no errors")
    return sorted(rows.values(), key=lambda row: _WORST_FIRST.index(row[0].status))


def first_names(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(one_line(name, 80) for name in names[:most]) + rest


def calls(usage: Usage, *, in_full: bool = True) -> str:
    """How much was live and how much replayed, and what it cost."""
    if not usage.live + usage.replayed:
        return "none"
    parts = [f"{usage.live:,} live, {usage.replayed:,} replayed"]
    parts += filter(None, [tokens(usage) if in_full else None])
    costs = [] if not usage.live else ["cost unknown" if usage.spent is None else f"{money(usage.spent)} spent"]
    if in_full and usage.replayed and usage.cost is not None:
        costs.append(f"{money(usage.cost)} {'with the replayed calls' if usage.live else 'when recorded'}")
    parts.append(", ".join(costs) or "nothing spent")
    return "; ".join(parts)


def tokens(usage: Usage) -> str | None:
    if not usage.input_tokens and not usage.output_tokens:
        return None
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    return f"{usage.input_tokens or 0:,} tokens in{cached}, {usage.output_tokens or 0:,} out"


def latency(usage: Usage) -> str | None:
    if usage.latency_median is None:
        return None
    parts = [f"{seconds(usage.latency_median)} median, {seconds(usage.latency_p95)} p95"]
    parts += [] if usage.first_piece_median is None else [f"first piece after {seconds(usage.first_piece_median)}"]
    return "; ".join(parts + ["replayed calls count at their recorded time"] * bool(usage.replayed))


def cost_change(cost: CostChange) -> str | None:
    """A case's cost and time, before and after."""
    parts = []
    if cost.before is not None and cost.after is not None:
        show, unit = (_precise_money, "") if cost.unit == "dollars" else ("{:,.0f}".format, " tokens")
        growth = f" ({cost.after / cost.before - 1:+,.0%})" if cost.before else ""
        moved = "still" if show(cost.before) == show(cost.after) else f"{show(cost.before)} to"
        parts.append(f"{moved} {show(cost.after)}{unit} a case" + growth * (cost.before != cost.after))
    if None not in cost.latency_p95:
        parts.append("p95 latency {} to {}".format(*map(seconds, cost.latency_p95)))
    return "; ".join(parts) or None


def seconds(time: float | None) -> str:
    return "unknown" if time is None else f"{time:,.{3 if time < 0.1 else 2}f} s"


def _precise_money(dollars: float) -> str:
    """One case can cost too little for `money` to show a change."""
    return f"${Decimal(f'{dollars:.2g}'):f}" if 0 < dollars < 0.01 else money(dollars)


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return f"${max(dollars, 0.0001):.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def observations(summary: Summary) -> list[tuple[str, str]]:
    """A label and a sentence for each measurement that has no column in the table of scores."""
    found = []
    if trials := summary.trials:
        shares = f"{percent(trials.always_right)} always correct, {percent(trials.ever_right)} ever correct"
        asked = f"{plural(trials.questions, 'question')} asked {trials.repeats} times"
        found.append(("Trials", f"{asked}: {shares}, {len(trials.flaky):,} flaky"))
    if parts := answerability(summary):
        found.append(("Abstaining", parts))
    score = summary.retrieval if summary.measure == "accuracy" else None
    if score and score.not_retrieved + score.wrong_chunk + score.misread:
        chunks = f", {score.wrong_chunk:,} with the right page's wrong passage" if score.wrong_chunk else ""
        right_raw = f"; {score.right_raw:,} of them correct with no context" if score.right_raw else ""
        misread = f"{score.misread:,} missed with the right page"
        found.append(("Misses", f"{score.not_retrieved:,} not retrieved{chunks}, {misread}{right_raw}"))
    if cited := summary.citations:
        rates = {"trust score": cited.trust, "verifiable answers": cited.verifiable, "cites": cited.cites}
        rates |= {"exists": cited.exists, "canonical": cited.canonical, "supports": cited.supports}
        said = [f"{name} {'not measured' if share is None else percent(share)}" for name, share in rates.items()]
        found.append(("Citations", f"{', '.join(said[:2])}; {', '.join(said[2:])}"))
    if how_wrong := near_misses(summary.misses):
        found.append(("How wrong", how_wrong))
    return found


def guessing(run: Run) -> str | None:
    """What blind guessing would score, for a run that asks questions with no context."""
    banks = run.provenance.banks if any(summary.context == RAW for summary in run.summaries) else ()
    rates = [(bank.name, bank.guess_rate) for bank in banks if bank.guess_rate is not None]
    scores = [percent(rate) + (f" on {name}" if len(banks) > 1 else "") for name, rate in rates]
    return f"always giving a type's commonest answer would score {', '.join(scores)}" if scores else None


def answerability(summary: Summary) -> str | None:
    """Count both invented answers and needless refusals, since an app can avoid one by doing more of the other."""
    parts = []
    if none := summary.by_answerability.get("unanswerable"):
        parts.append(f"unanswerable: {none.correct:,} of {none.n:,} rightly abstained, {none.wrong:,} answered")
    if rest := summary.by_answerability.get("answerable"):
        parts.append(f"the rest: {rest.correct:,} of {rest.n:,} correct, {rest.abstained:,} abstained")
    return "; ".join(parts) or None


def disagreements(run: Run) -> list[tuple[str, int, str]]:
    """Each mode in which several models ran, on how many questions they differ in it, and the words for that."""
    found = disputed_questions(run.results) if len({summary.model for summary in run.summaries}) > 1 else {}
    counts = sorted((mode, len(questions)) for mode, questions in found.items())
    return [(mode, count, f"the models differ on {plural(count, 'question')} ({mode})") for mode, count in counts]


def headline_comparisons(run: Run) -> list[Comparison]:
    """For each gated model and mode, the comparison whose questions are worth listing: answers, or else recall."""
    gated = {(gate.model, gate.context) for gate in run.gates if not KINDS[gate.name].whole_run}
    chosen: dict[tuple[str, str], Comparison] = {}
    for comparison in run.comparisons:
        chosen.setdefault((comparison.model, comparison.context), comparison)
    return [comparison for key, comparison in chosen.items() if key in gated]


def unpaired(comparison: Comparison) -> dict[str, tuple[str, ...]]:
    """The questions that could not be paired, by reason."""
    reasons = {"added": comparison.added, "removed": comparison.removed, "with a changed answer": comparison.reworded}
    reasons["with an error in the baseline"] = comparison.baseline_errors
    reasons["not asked in the baseline"] = comparison.not_in_baseline
    return {reason: names for reason, names in reasons.items() if names}


def date_and_commit(provenance: Provenance) -> str:
    return provenance.date[:10] + (f", commit {provenance.commit[:7]}" if provenance.commit else "")


def baseline_name(run: Run, baseline: Provenance) -> str:
    """The baseline's date and commit, and its model where that differs from the run's. It says which trials pair."""
    others = sorted({each.baseline_model for each in run.comparisons if each.baseline_model != each.model})
    ours, theirs = run.provenance.repeats, baseline.repeats
    first = "trial" if min(ours, theirs) == 1 else f"{min(ours, theirs)} trials"
    whose = f"its {theirs}" if theirs > ours else f"this run's {ours}"
    trials = "" if ours == theirs else f" (the first {first} of {whose})"
    return ", ".join([*others, date_and_commit(baseline)]) + trials


def error_groups(run: Run) -> list[tuple[str, int, Result]]:
    """Each cause of errors, commonest first, with its count and an example of its commonest detail."""
    errors = [trial for result in run.results for trial in repeats(result) if trial.outcome is Outcome.ERROR]
    details = Counter((result.error, result.reason) for result in errors)
    examples: dict[str | None, Result] = {}
    for result in sorted(errors, key=lambda each: -details[each.error, each.reason]):
        examples.setdefault(result.error, result)
    counts = Counter(result.error for result in errors)
    return [(cause or "unknown cause", count, examples[cause]) for cause, count in counts.most_common()]


def expected_and_given(result: Result) -> tuple[str, str]:
    """What should have come back and what did. Both are empty in a redacted run."""
    retrieval = result.measure == "recall" or (result.outcome is Outcome.UNGRADED and result.missed)
    sources = " or ".join(result.sources) or result.source or ""
    if retrieval and result.retrieved is not None:
        return sources, ", ".join(result.retrieved) or "nothing"
    expected = sources if retrieval else "to abstain" if result.unanswerable else " or ".join(result.expected)
    return expected, (result.error if result.outcome is Outcome.ERROR else result.given or result.reply) or ""


def near_misses(misses: MissScore) -> str:
    parts = []
    if misses.median_off_by is not None:
        near = f", {percent(misses.near_share, 0)} near" if misses.near_share is not None else ""
        parts.append(
            f"{plural(misses.wrong_numbers, 'wrong number')}, off by a median of {misses.median_off_by:g}{near}"
        )
    names = {"a teammate": misses.teammate_share, "the runner-up": misses.runner_up_share}
    if known := [f"{percent(share, 0)} {name}" for name, share in names.items() if share is not None]:
        parts.append(f"{plural(misses.wrong_names, 'wrong choice')}, {' and '.join(known)} where known")
    if misses.partial_share:
        parts.append(f"{percent(misses.partial_share, 0)} of judged correct answers are partial")
    if misses.split_votes:
        parts.append(f"the judges split on {plural(misses.split_votes, 'case')}")
    return "; ".join(parts)


def log_safe(text: str, width: int = 200) -> str:
    """One printable line that holds no command for a CI runner, wherever it is later wrapped or printed."""
    line = _COMMAND.sub(lambda found: " ".join(found[0]), one_line(text, 2 * width))
    return one_line(line, width)
