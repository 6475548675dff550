"""The cause of each break, from the cheapest evidence that settles it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product, starmap, takewhile
from operator import eq
from typing import Any, NamedTuple

from pytest_cricket.core.causes.passages import alike, answers_of, find_rewrite, passages_of
from pytest_cricket.core.comparison.pairing import counterparts, regraded
from pytest_cricket.core.measuring.measures import answering_calls
from pytest_cricket.core.records.messages import Passage
from pytest_cricket.core.records.redaction import HIDDEN
from pytest_cricket.core.records.result import Cause, Experiment, Outcome, Result, Variant, attempts
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.scores.retrieval import same_page
from pytest_cricket.core.text import digest, holds, one_line, parse_shallow, words_of


class Finding(NamedTuple):
    cause: Cause
    evidence: str
    tested: bool = False
    doubt: str | None = None


class Break:
    """A case that was right in the baseline and misses now, with a trial from each run to compare."""

    def __init__(self, result: Result, before: Result, run: Run, baseline: Run, *, confirmed: bool) -> None:
        self.result, self._confirmed, self._run, self._baseline = result, confirmed, run, baseline
        self._rights = [trial for trial in regraded(before, result) if not trial.missed] or [before]
        self._misses = [trial for trial in attempts(result) if trial.missed] or [result]
        known = {_request_of(trial): trial for trial in self._rights if trial.model_call}
        # Choose a miss with a request that the baseline never sent, and with a typical reply: any one may be a slip.
        words = Counter(word for trial in self._misses for word in set(words_of(trial.reply or "")))
        typical = sorted(self._misses, key=lambda trial: -sum(words[word] for word in set(words_of(trial.reply or ""))))
        self.new = min(typical, key=lambda trial: (trial.errored, _request_of(trial) in known))
        self.old = known.get(_request_of(self.new), self._rights[0])
        self._same_request = _request_of(self.new) in known
        self._before, self._after = passages_of(self.old, baseline.texts), passages_of(self.new, run.texts)
        self._old_request, self._new_request = _body(self.old, baseline), _body(self.new, run)
        self._old_parts = _split_request(self._old_request, self._before or ())
        self._new_parts = _split_request(self._new_request, self._after or ())
        self._evidence = (result.quote, *answers_of(result))
        self._passages_hold_evidence = holds((each.text for each in self._after or ()), self._evidence)

    @property
    def pattern(self) -> tuple[object, ...]:
        """Breaks with one pattern changed in the same way, so experiments on a few of them say much of the rest."""
        return (*self.result.key[2:], self._same_passages, self._same_request, bool(self._changes), *self.variants)

    @cached_property
    def variants(self) -> dict[Variant, str]:
        """The experiments that could settle the cause: a request to send, or a model's response to grade."""
        old, new = self.old.model_call, self.new.model_call
        if self._settled or self._obstacle or not (old and new):
            return {}
        found: dict[Variant, str] = {}
        if not (old.verbatim and new.verbatim):
            found["old response"], found["new response"] = _output(self.old), _output(self.new)
        if not self._same_request:
            found["old request"] = self._old_request
        if self._same_passages is False and self._changes and self._old_parts and self._new_parts:
            found["old passages"] = self._new_parts.around(self._old_parts.passages)
        return found

    @cached_property
    def experiments(self) -> dict[Variant, Experiment]:
        made = {each.variant: each for each in self.result.experiments}
        wanted = {variant: digest(text) for variant, text in self.variants.items()}
        return made if {variant: each.tried for variant, each in made.items()} == wanted else {}

    def finding(self) -> Finding:
        if self._settled:
            return self._settled
        failure = next((each.failure for each in self.experiments.values() if each.failure), None)
        found = self._obstacle or failure or self._from_experiments()
        return found if isinstance(found, Finding) else self._inferred()._replace(doubt=f"Not tested: {found}.")

    @cached_property
    def _settled(self) -> Finding | None:
        """What needs no experiment."""
        old, new = self.old.model_call, self.new.model_call
        if self.result.measure != "accuracy":
            return None if self.new.errored else Finding("retrieval", "The source is no longer retrieved.")
        if any(starmap(self._only_the_reply_changed, product(self._rights, self._misses))):
            return Finding("app", "The model responded as before, and the app's reply is different.", tested=True)
        if not self._same_request:
            return self._rewritten() or self._evidence_lost()
        if old and new and old.verbatim and new.verbatim and not self._obstacle:
            return Finding("provider", f"The baseline's own request now misses.{self._versions()}", tested=True)
        return None

    def _only_the_reply_changed(self, then: Result, now: Result) -> bool:
        old, new = then.model_call, now.model_call
        if not (old and new) or now.errored or (old.responses, then.tool_calls) != (new.responses, now.tool_calls):
            return False
        # With another request, the model may rightly repeat itself, as when it only chooses among the passages.
        return then.reply != now.reply and (old.verbatim or _request_of(then) == _request_of(now))

    def _rewritten(self) -> Finding | None:
        found = find_rewrite(self.old, self.new, self._before or (), self._after or ())
        # If either run retrieved both sentences, they are two parts of the page.
        if not found or _has_text(self._baseline, found.new) or _has_text(self._run, found.old):
            return None
        edit = f" In the bank, set `answer: {one_line(found.answer)}`." if found.answer else ""
        evidence = f'The page said "{one_line(found.old)}" and now says "{one_line(found.new)}", as the reply does.'
        doubt = None if found.exact else "It may be another part of the page, which cannot be tested."
        return Finding("document", evidence + edit, doubt=doubt)

    def _evidence_lost(self) -> Finding | None:
        before, after = self._on_source(self._before), self._on_source(self._after)
        if self._after is None or not holds(before, self._evidence) or self._passages_hold_evidence:
            return None
        if after and not holds(before, answers_of(self.new)):  # Only the quote is gone, so it may be split or reworded.
            return None
        # A rewritten page may have been renamed too, so a page that the baseline never had could be the source.
        known = {page for result in self._baseline.results for page in result.retrieved or ()}
        suspects = after or [each.text for each in self._after if each.id not in known]
        if self.new.outcome is Outcome.ABSTAINED:  # No new answer was given, but the old one may have been deleted.
            suspects = [text for text in after if any(alike(text, old) for old in before)]
        is_new = not all(_has_text(self._baseline, text) for text in suspects)
        doubt = "The page may have been rewritten, which cannot be tested." if is_new else None
        part = "with text that the baseline never saw" if is_new else "but not that part of it"
        how = f"The right page is retrieved, {part}. " if after and self.new.rank else ""
        return Finding("retrieval", f"{how}The answer was in the passages, and is in none of them now.", doubt=doubt)

    def _on_source(self, passages: list[Passage] | None) -> list[str]:
        """A short answer may be in another page's passage by chance."""
        sources = self.new.sources
        own = (
            each for each in passages or () if not (each.id and sources) or any(same_page(each.id, s) for s in sources)
        )
        return [each.text for each in own]

    @cached_property
    def _obstacle(self) -> str | None:
        """Why no experiment can be made."""
        old, new = self.old.model_call, self.new.model_call
        if self.new.errored:
            return "the case ended in an error"
        if not (old and new):
            return f"no call to a model was seen in {'the baseline' if new else 'this run'}"
        if not (old.repeatable and new.repeatable):
            return "the request has a hosted tool, a store or a shared context, or its host is not in replay-hosts"
        if old.address != new.address:
            return "the model's address, headers or settings are not the baseline's"
        if self.new.tool_calls != self.old.tool_calls and "tools" in self.new.checks:
            return "its tool calls changed, and an experiment runs no tool"
        if not self._confirmed:
            return "the break is not confirmed, which takes max-broken and a baseline with repeats"
        if self._run.provenance.redacted or not (self._same_request or (self._old_request and self._new_request)):
            return "the report does not hold the request, which is redacted, very long or has a secret in it"
        return None

    def _from_experiments(self) -> Finding | str:
        """The cause, or why the experiments do not show it."""
        if not (tried := self.experiments):
            return "experiments are made on a few questions of each kind"
        if "old response" in tried and not tried["old response"].right:
            return "the app rewrites the model's response, which cannot be graded alone"
        if "new response" in tried and tried["new response"].right:
            doubt = None if self._same_request else "The request changed too, which was not tested."
            return Finding("app", "The model's response is right, and the app's reply is not.", not doubt, doubt)
        if self._same_request:
            return Finding("provider", f"The baseline's own request now misses.{self._versions()}", tested=True)
        old_request = tried["old request"]
        # Where only the passages changed, the old request is the new prompt with the old passages.
        swapped = old_request if self._changes == [] and self._same_passages is False else tried.get("old passages")
        if swapped and swapped.is_right:
            return Finding("retrieval", f"With the old passages, the answer is {_tally(swapped)}.", tested=True)
        if old_request.is_right is False:
            evidence = f"The baseline's own request, sent again, is {_tally(old_request)}."
            return Finding("provider", evidence + self._versions(old_request), tested=True)
        if not old_request.is_right or (swapped and swapped.is_right is None):
            return "the model's replies varied too much to tell"
        if not (self._same_passages or swapped):
            return "the passages are not reported, or are not in the request word for word"
        also = f", and the new one with the old passages is {_tally(swapped)}" if swapped else ""
        evidence = f"{self._describe_changes()} The old request is still {_tally(old_request)}{also}."
        several = self.new.model_call and self.new.model_call.calls > 1
        doubt = "An earlier call to a model may have written that part, and was not tested." if several else None
        return Finding("prompt", evidence, not doubt, doubt)

    def _inferred(self) -> Finding:
        old, new, same_passages = self.old.model_call, self.new.model_call, self._same_passages
        if self.old.rank and self.new.rank == 0:
            return Finding("retrieval", "The source is no longer retrieved.")
        had, has = (holds([request], self._evidence) for request in (self._old_request, self._new_request))
        if had and not has and self._new_request:
            cause: Cause = "prompt" if self._passages_hold_evidence else "retrieval"
            return Finding(cause, "The answer was in the model's request, and is not in it now.")
        if self.new.errored:
            return Finding("unknown", "")
        if old and new and old.address != new.address:
            evidence = f"The model, its address or its settings changed.{self._versions()}"
            return Finding("unknown" if same_passages is False else "prompt", evidence)
        if (versions := self._versions()) and not self._changes:
            return Finding("provider", versions.strip())
        if old and new and self._same_request:
            is_direct = old.verbatim and new.verbatim and new.repeatable and self.old.tool_calls == self.new.tool_calls
            return Finding("provider" if is_direct else "unknown", "The request is as before.")
        if same_passages is False and self._changes == []:
            return Finding("retrieval", "The passages changed, and the rest of the request did not.")
        if old and new and (same_passages or (same_passages is None and self.old.retrieved == self.new.retrieved)):
            return Finding("prompt", self._describe_changes() + versions)
        if same_passages and (old or new) and not all(answering_calls([each]) for each in (self.old, self.new)):
            return Finding("app", f"The app {'now calls' if new else 'no longer calls'} a model for this question.")
        passages = {True: "The passages are as before.", False: "The passages changed.", None: ""}[same_passages]
        return Finding("unknown", f"{passages} {self._describe_changes() if self._changes else ''}".strip())

    @cached_property
    def _same_passages(self) -> bool | None:
        if self._before is not None and self._after is not None:
            return [each.text for each in self._before] == [each.text for each in self._after]
        hashes = self.old.passage_hashes, self.new.passage_hashes
        return hashes[0] == hashes[1] if all(hashes) else None

    @cached_property
    def _changes(self) -> list[str] | None:
        """How the request differs apart from its passages, or None if that is not known."""
        if self._old_parts and self._new_parts and not self._same_passages:
            return _differences(self._old_parts.around(""), self._new_parts.around(""))
        known = self._old_request and self._new_request and self._same_passages is not False
        return _differences(self._old_request, self._new_request) if known else None

    def _describe_changes(self) -> str:
        return f"In the request, {'; '.join(self._changes[:3])}." if self._changes else "The request changed."

    def _versions(self, resent: Experiment | None = None) -> str:
        now = (call for call in resent.calls if call.role != "judge") if resent else answering_calls([self.new])
        old, new = ({call.version for call in calls if call.version} for calls in (answering_calls([self.old]), now))
        changed = " to ".join(", ".join(sorted(side)) for side in (old, new))
        return f" The model's version went from {changed}." if old and new - old else ""


def breaks_of(run: Run, baseline: Run) -> Iterator[Break]:
    """The cases that broke, apart from the flaky ones. The run must have been compared with the baseline."""
    results = {result.key: result for result in run.results}
    broke = {
        key: change
        for comparison in run.comparisons
        for change in comparison.broke
        if (key := (change.bank, change.id, comparison.model, comparison.context)) in results
        if change.standing != "flaky" and (comparison.measure == "accuracy") == (results[key].measure == "accuracy")
    }
    earlier = counterparts(run.results, baseline) if broke else {}
    for key in sorted(broke.keys() & earlier.keys()):
        yield Break(results[key], earlier[key], run, baseline, confirmed=broke[key].standing == "confirmed")


def with_causes(run: Run, baseline: Run) -> Run:
    breaks = list(breaks_of(run, baseline))
    findings = {each.result.key: each.finding() for each in breaks}
    tested: dict[object, set[Cause]] = {}
    for each in (each for each in breaks if each.experiments and findings[each.result.key].tested):
        tested.setdefault(each.pattern, set()).add(findings[each.result.key].cause)
    for each in (each for each in breaks if not each.experiments and each.variants):
        if len(causes := tested.get(each.pattern, set())) == 1:
            evidence = "Experiments found this cause for others that changed in the same way."
            findings[each.result.key] = findings[each.result.key]._replace(cause=min(causes), evidence=evidence)
    return replace(run, results=tuple(_with_finding(result, findings.get(result.key)) for result in run.results))


def _with_finding(result: Result, finding: Finding | None) -> Result:
    if finding and not finding.evidence and result.errored:  # Its error says more than "unknown" would.
        finding = None
    if not (finding or result.cause):
        return result
    cause, evidence, tested, doubt = finding or (None, None, False, None)
    marked = partial(replace, cause=cause, cause_evidence=evidence, cause_tested=tested, cause_doubt=doubt)
    return marked(result, trials=tuple(map(marked, result.trials)))


def _request_of(trial: Result) -> tuple[str, str] | None:
    return (trial.model_call.address, trial.model_call.matched_on) if trial.model_call else None


def _body(trial: Result, run: Run) -> str:
    body = run.texts.get(trial.model_call.request, "") if trial.model_call else ""
    return "" if HIDDEN in body else body


def _output(trial: Result) -> str:
    return (trial.model_call.output if trial.model_call and not trial.model_call.verbatim else trial.reply) or ""


def _has_text(run: Run, text: str) -> bool:
    return any(text in each for each in run.texts.values())


def _tally(experiment: Experiment) -> str:
    return f"right in {experiment.right} of {experiment.trials} trials"


class RequestParts(NamedTuple):
    """The JSON text of a model's request, split around its passages."""

    before: str
    #: From the start of the first passage to the end of the last, with whatever the app puts between them.
    passages: str
    after: str

    def around(self, passages: str) -> str:
        return self.before + passages + self.after


def _split_request(request: str, passages: Sequence[Passage]) -> RequestParts | None:
    """None unless each passage is in the request word for word."""
    texts = [json.dumps(passage.text.strip(), ensure_ascii=False)[1:-1] for passage in passages]
    starts = [request.find(text) for text in texts]
    if not texts or -1 in starts:
        return None
    start, end = min(starts), max(start + len(text) for start, text in zip(starts, texts, strict=True))
    parts = RequestParts(request[:start], request[start:end], request[end:])
    return parts if parse_shallow(parts.around("")) else None


def _differences(old_request: str, new_request: str) -> list[str]:
    """A phrase for each field that differs: the model, a parameter or the text."""
    old, new = parse_shallow(old_request) or {}, parse_shallow(new_request) or {}
    return [
        _difference(name, old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name)
    ]


def _difference(name: str, old: Any, new: Any) -> str:
    if name == "model" or not any(isinstance(value, str | list | dict) for value in (old, new)):
        return f"`{name}` went from {'unset' if old is None else old} to {'unset' if new is None else new}"
    sides = [_words(old), _words(new)]
    for _ in ("start", "end"):  # Drop the words that both begin with, and then those that both end with.
        shared = len(list(takewhile(bool, map(eq, *sides))))
        sides = [side[shared:][::-1] for side in sides]
    gone, came = (f'"{one_line(" ".join(side), 120).rstrip(".")}"' if side else "" for side in sides)
    if gone and came:
        return f"`{name}` has {came} in place of {gone}"
    return f"`{name}` gained {came}" if came else f"`{name}` lost {gone}" if gone else f"`{name}` changed"


def _words(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [word for inner in (value.values() if isinstance(value, dict) else value) for word in _words(inner)]
    return [] if value is None else str(value).split()
