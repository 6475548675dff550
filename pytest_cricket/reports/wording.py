"""The sentences that reports share. They are plain text that may quote a bank or a model: each report escapes them."""

import re
from collections import Counter

from pytest_cricket.core.assess import other_failures
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.gates import title as gate_title
from pytest_cricket.core.rates import percent
from pytest_cricket.core.result import Outcome, Result
from pytest_cricket.core.run import Comparison, Gate, MissScore, Provenance, Run, Summary, Usage
from pytest_cricket.core.text import one_line, plural

# GitHub acts on `::` at the start of a line and on `##[` anywhere in it, and Azure on `##vso[`.
_COMMAND = re.compile(r"(?<!\S):{2,}|##(?=(?:vso)?\[)")
WHOLE_RUN = "the whole run"


def subject(of: Gate | Summary | Comparison | Result) -> str:
    return of.model if of.retrieval_only else f"{of.model} ({of.context})"


def gate_rows(run: Run) -> list[tuple[Gate, str, str]]:
    """Each gate, with whom it judged and what it found. An error limit that everyone met is one row."""
    spoiled = {gate_title(gate) for gate in run.gates if gate.status != "passed" or gate.observed}
    rows: dict[tuple[str, str], tuple[Gate, str, str]] = {}
    for gate in run.gates:
        title = gate_title(gate)
        if not KINDS[gate.name].whole_run or gate.status != "passed" or gate.observed:
            rows[title, subject(gate)] = (gate, subject(gate), gate.detail)
        elif title not in spoiled:
            rows[title, ""] = (gate, WHOLE_RUN, "no errors")
    return list(rows.values())


def verdict(run: Run) -> str:
    """Why the run has its status."""
    counts = Counter(gate.status for gate, _, _ in gate_rows(run))
    gates = plural(counts.total(), "gate")
    if run.status == "failed":
        failed = [f"{counts['failed']} of {gates} failed"] if counts["failed"] else []
        return "; ".join(other_failures(run) + failed)
    if not run.gates:
        return "no case was run"
    if run.status == "inconclusive":
        return f"no gate failed, but {counts['inconclusive']} of {gates} could not be decided"
    if all(KINDS[gate.name].whole_run for gate in run.gates):
        return "errors are within the limit; no gate is set on the scores"
    return f"{counts['passed']} of {gates} passed"


def calls(usage: Usage) -> str:
    """How much was live and how much replayed, with tokens, cost and latency."""
    if not usage.live + usage.replayed:
        return "none"
    parts = [f"{usage.live:,} live, {usage.replayed:,} replayed"]
    if usage.input_tokens or usage.output_tokens:
        cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
        parts.append(f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out")
    costs = [] if not usage.live else ["cost unknown" if usage.spent is None else f"{money(usage.spent)} spent"]
    if usage.replayed and usage.cost is not None:
        costs.append(f"{money(usage.cost)} {'with the replayed calls' if usage.live else 'when recorded'}")
    parts.append(", ".join(costs) or "nothing spent")
    if usage.latency_median is not None:
        parts.append(f"latency {usage.latency_median:.2f} s median, {usage.latency_p95:.2f} s p95")
    return "; ".join(parts)


def money(dollars: float | None) -> str:
    if dollars is None:
        return "unknown"
    return f"${max(dollars, 0.0001):.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def observations(summary: Summary) -> list[tuple[str, str]]:
    """A label and a sentence for each further thing that was measured."""
    found = []
    if (score := summary.retrieval) and not summary.retrieval_only:
        right_raw = f"; {score.right_raw:,} of them right raw" if score.right_raw else ""
        misses = f"misses: {score.not_retrieved:,} not retrieved, {score.misread:,} misread{right_raw}"
        found.append(("Retrieval", f"recall {percent(score.recall)}, MRR {score.mrr:.2f}; {misses}"))
    if cited := summary.citations:
        shares = {"trust score": cited.trust, "verifiable answers": cited.verifiable, "cites": cited.cites}
        shares |= {"exists": cited.exists, "canonical": cited.canonical, "supports": cited.supports}
        said = [f"{name} {'not measured' if share is None else percent(share)}" for name, share in shares.items()]
        found.append(("Citations", f"{', '.join(said[:2])}; {', '.join(said[2:])}"))
    if degrees := _degrees(summary.misses):
        found.append(("How wrong", degrees))
    return found


def headline_comparisons(run: Run) -> list[Comparison]:
    """For each gated model and mode, the comparison whose questions are worth listing: answers, or else recall."""
    gated = {(gate.model, gate.context) for gate in run.gates if not KINDS[gate.name].whole_run}
    chosen: dict[tuple[str, str], Comparison] = {}
    for comparison in run.comparisons:
        chosen.setdefault((comparison.model, comparison.context), comparison)
    return [comparison for key, comparison in chosen.items() if key in gated]


def left_out(comparison: Comparison) -> dict[str, tuple[str, ...]]:
    """The questions that could not be paired, by reason."""
    reasons = {"added": comparison.added, "removed": comparison.removed, "reworded": comparison.reworded}
    reasons["errored in the baseline"] = comparison.baseline_errors
    return {reason: names for reason, names in reasons.items() if names}


def origin(provenance: Provenance) -> str:
    return provenance.date[:10] + (f", commit {provenance.commit[:7]}" if provenance.commit else "")


def baseline_name(run: Run, baseline: Provenance) -> str:
    """The baseline's date and commit, and its model where that is not the run's own."""
    others = sorted({each.baseline_model for each in run.comparisons if each.baseline_model != each.model})
    return ", ".join([*others, origin(baseline)])


def error_groups(run: Run) -> list[tuple[str, int, Result]]:
    """Each cause of errors, commonest first, with its count and an example."""
    errors = [result for result in run.results if result.outcome is Outcome.ERROR]
    examples = {result.error: result for result in reversed(errors)}
    counts = Counter(result.error for result in errors)
    return [(cause or "unknown cause", count, examples[cause]) for cause, count in counts.most_common()]


def expected_and_given(result: Result, *, retrieval: bool = False) -> tuple[str, str]:
    """What should have come back and what did. Both are empty in a redacted run."""
    if retrieval and result.retrieved is not None:
        return result.source or "", ", ".join(result.retrieved) or "nothing"
    expected = result.source or "" if retrieval else " or ".join(result.expected)
    return expected, (result.error if result.outcome is Outcome.ERROR else result.given or result.reply) or ""


def _degrees(misses: MissScore) -> str:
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
        parts.append(f"{percent(misses.partial_share, 0)} of judged right answers partial")
    if misses.split_votes:
        parts.append(f"the judges split on {plural(misses.split_votes, 'case')}")
    return "; ".join(parts)


def log_safe(text: str, width: int = 200) -> str:
    """One printable line that holds no command for a CI runner, wherever it is later wrapped or printed."""
    line = _COMMAND.sub(lambda found: " ".join(found[0]), one_line(text, 2 * width))
    return one_line(line, width)
