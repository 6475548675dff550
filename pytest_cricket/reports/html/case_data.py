"""What the HTML report says of one question and of one case, as the data that templates/cases.js draws."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pytest_cricket.core.measuring import measures
from pytest_cricket.core.measuring.metrics import usage
from pytest_cricket.core.records.result import Citations, Closeness, Outcome, Result, attempts
from pytest_cricket.core.records.run import Earlier
from pytest_cricket.core.scores.retrieval import same_page
from pytest_cricket.core.text import plural
from pytest_cricket.reports import passages, wording
from pytest_cricket.reports.cases import Case, outcome_word, tool_calls, trials_by_reply, value
from pytest_cricket.reports.causes import explain
from pytest_cricket.reports.html.page import page_text
from pytest_cricket.reports.word_diff import mark_differences

Facts = Iterable[tuple[str, str | None]]


def fields(**given: object) -> dict[str, Any]:
    return {
        name: page_text(each) if isinstance(each, str) else each for name, each in given.items() if each is not None
    }


def question_facts(result: Result) -> list[tuple[str, str]]:
    sources = result.sources or tuple(filter(None, [result.source]))
    facts = [
        ("Earlier turns", "\n".join(f"{turn['role']}: {turn['content']}" for turn in result.history)),
        ("Inputs", "\n".join(f"{name}: {value(each)}" for name, each in result.inputs.items())),
        ("Options", "\n".join(result.options)),
        ("Expected answer", "none: it should decline" if result.unanswerable else " or ".join(result.expected)),
        ("Checks", "\n".join(_checks(result.checks))),
        ("Sources" if len(sources) > 1 else "Source", "\n".join(sources)),
    ]
    return _with_values(facts)


def case_data(case: Case, texts: Mapping[str, str]) -> dict[str, Any]:
    trial, earlier = case.trial, case.earlier
    before: object = earlier and earlier.reply
    reply: object = None if trial.measure == "recall" else trial.reply
    if isinstance(before, str) and isinstance(reply, str):
        before, reply = mark_differences(page_text(before), page_text(reply))
    standing, kinds = case.standing or ("flaky" if case.flaky else None), trials_by_reply(case.result)
    tried, success = attempts(case.result), "retrieved" if trial.measure == "recall" else "correct"
    notes = [case.unsure and "unsure", any(each.overruled for each in tried) and "accepted"]
    return fields(
        name=wording.subject(trial),
        outcome=trial.outcome.value,
        tally=f"{sum(not each.missed for each in tried)} of {len(tried)} {success}"
        if standing == "flaky" and case.flaky
        else None,
        remarks=[*case.changes, *filter(None, [standing, case.edit, *notes])] or None,
        before=before,
        reply=reply,
        facts=_with_values([*_against_baseline(case), *_grading(trial), *_scores(case), *_retrieval(trial)]),
        passages=_passages(case, texts) or None,
        making=_with_values(_call_facts(case)),
        trials=[_trials(alike) for alike in kinds] if len(kinds) > 1 else None,
        traceback=trial.reason if trial.outcome is Outcome.ERROR else None,
        reasoning=trial.reasoning,
        rerun=case.result.rerun,
    )


def _with_values(facts: Facts) -> list[tuple[str, str]]:
    return [(label, page_text(text)) for label, text in facts if text]


def _checks(checks: dict[str, Any]) -> Iterator[str]:
    for name, demand in checks.items():
        if name == "tools":
            yield f"tools: {tool_calls(demand)}"
        elif name == "tolerance":
            amount, relative = demand
            yield f"tolerance: {amount * 100:g}%" if relative else f"tolerance: {amount:g}"
        elif isinstance(demand, list | tuple):
            yield f"{name}: " + ", ".join(f"\u201c{each}\u201d" for each in demand)


def _against_baseline(case: Case) -> Facts:
    yield "Was", ", ".join(change.before for change in case.changes.values())
    yield "Trials", case.evidence
    yield "Shown", f"trial {case.trial.trial}, {outcome_word(case.trial)}" if case.flaky else None
    if cause := explain(case.result):
        yield "Cause", f"{cause.heading}. {cause.evidence}"


def _grading(result: Result) -> Facts:
    yield "Read as", result.given
    yield "Error", result.error
    if result.outcome is not Outcome.ERROR:
        yield "Judge's reason" if result.judged else "Why", result.reason
    yield "Unsure", wording.UNSURE if result.unsure else None
    yield "Completeness", "partial" if result.partial else None
    yield "Votes", ", ".join(f"{judge}: {vote}" for judge, vote in (result.votes or {}).items())
    yield "How near", _nearness(result.closeness) if result.closeness else None
    # An app reports the pages that it retrieved even when it abstains, and that is no citation.
    yield "Cited", _cited(result.citations) if result.citations and result.outcome is not Outcome.ABSTAINED else None


def _scores(case: Case) -> Facts:
    said = []
    for name, score in case.trial.scores.items():
        _, change = case.scores.get(name, (None, None))
        was = f" (was {change.before})" if change and change.trial == case.trial.trial else ""
        said.append(f"{name} does not apply" if score is None else f"{name} {score:.2f}{was}")
    yield "Scores", " · ".join(said)
    for name, notes in case.trial.score_notes.items():
        yield name, "\n".join(f"\u2022 {note}" for note in notes)


def _retrieval(trial: Result) -> Facts:
    if trial.rank is not None:
        yield "Source", f"retrieved at rank {trial.rank}" if trial.rank else "not retrieved"
    yield "Retrieved", "nothing" if trial.retrieved == () else None


def _call_facts(case: Case) -> Facts:
    """The tool calls, model calls, cost and time behind the reply."""
    trial, earlier = case.trial, case.earlier
    if earlier and earlier.tool_calls is not None and earlier.tool_calls != trial.tool_calls:
        yield "Tools before", tool_calls(earlier.tool_calls)
    yield "Tools called", None if trial.tool_calls is None else tool_calls(trial.tool_calls)
    used = usage([case.result])
    calls = [f"{count} {how}" for count, how in ((used.live, "live"), (used.replayed, "replayed")) if count]
    cost = None if used.cost is None else wording.money(used.cost)
    yield "Calls", " · ".join(filter(None, [*calls, wording.tokens(used), cost]))
    times = {"": measures.seconds(trial), "first piece after ": trial.first_piece_seconds}
    yield "Time", ", ".join(words + wording.seconds(time) for words, time in times.items() if time is not None)
    yield "Not tested", ", ".join(f"{service} (replayed)" for service in trial.replayed_services)
    yield "Ran unseen", "the app made no call that could be seen" if trial.unseen else None


def _passages(case: Case, texts: Mapping[str, str]) -> list[list[object]]:
    """A row for each passage: its rank, its id, the keys of its text, and the colour and text of each badge on it."""
    trial = case.trial
    unmoved = [passages.Move(id, rank, rank) for rank, id in enumerate(passages.ids(trial) or (), 1)]
    sources = set(filter(None, (*trial.sources, trial.source)))
    rows: list[list[object]] = []
    for move in passages.moves(case.earlier, trial) or unmoved:
        remarks = {
            ("good", "source"): any(same_page(source, move.id) for source in sources),
            ("warn", "came"): not move.before,
            ("bad", f"went, was {move.before}"): not move.after,
            ("warn", f"moved from {move.before}"): move.before and move.after and move.before != move.after,
            ("warn", "text changed"): move.new_text,
        }
        keys = [("Now", _text_key(trial, move.after))] if move.after else []
        if case.earlier and move.before and (move.new_text or not move.after):
            keys.insert(0, ("In the baseline", _text_key(case.earlier, move.before)))
        keys = [(when, key) for when, key in keys if key in texts]
        rows.append([move.after, page_text(move.id), keys, *(remark for remark, fits in remarks.items() if fits)])
    return rows


def _text_key(side: Result | Earlier, rank: int) -> str | None:
    hashes = side.passage_hashes or ()
    return hashes[rank - 1] if len(hashes) == len(passages.ids(side) or ()) else None


def _trials(alike: list[Result]) -> dict[str, Any]:
    first = alike[0]
    numbers = ", ".join(str(each.trial) for each in alike)
    again = sum(each.recheck for each in alike)
    return fields(
        outcome=first.outcome.value,
        which=f"trial{'s' * (len(alike) > 1)} {numbers}" + (f" ({plural(again, 'recheck')})" if again else ""),
        reply=first.reply,
        why=first.error or (None if first.correct else first.reason),
    )


def _nearness(closeness: Closeness) -> str:
    kinds = {"a near miss": closeness.near, "a teammate": closeness.teammate, "the runner-up": closeness.runner_up}
    distance = [] if closeness.off_by is None else [f"off by {closeness.off_by:+,}"]
    return ", ".join(distance + [kind for kind, found in kinds.items() if found])


def _cited(citations: Citations) -> str:
    if not citations.cited:
        return "nothing"
    checks = {"exists": citations.exists, "canonical": citations.canonical, "supports": citations.supports}
    found = (f"{name}: {'not checked' if met is None else 'yes' if met else 'no'}" for name, met in checks.items())
    return f"{', '.join(citations.cited)} ({', '.join(found)})"
