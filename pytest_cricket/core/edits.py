"""Whether an edit of a bank hides a break, judged by how the baseline's own question fares in this run."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pytest_cricket.core.causes.passages import answers_of, find_rewrite, passages_of
from pytest_cricket.core.comparison.changes import Paired
from pytest_cricket.core.comparison.pairing import Pairing, graded_as_before, pair, same_grading, unchecked_by
from pytest_cricket.core.comparison.rechecks import ratio_to_confirm, rechecked_measure
from pytest_cricket.core.gates.kind import names_of
from pytest_cricket.core.measuring.groups import Pass, gated, grouped
from pytest_cricket.core.measuring.measures import score_names, usable
from pytest_cricket.core.records.messages import BANK
from pytest_cricket.core.records.result import Outcome, Planned, Result, attempts, repeats
from pytest_cricket.core.records.run import Edit, Run
from pytest_cricket.core.records.stored_question import QuestionLost, question_of
from pytest_cricket.core.text import holds

#: The error of a removed question that needs a call which this run cannot make. Any other error counts as a miss.
NOT_ASKED = "it is not recorded, and this run has no key or may not record"
#: An edit's status and finding.
_Found = tuple[Any, str]
_MEETS_NEW = (Outcome.CORRECT, Outcome.UNGRADED)
_WHEN_ASKED_AGAIN = {
    "passed": "still works",
    "broken": "is broken",
    "flaky": "did worse, but is not shown to be broken",
    "undecided": "missed, and the baseline has no verdict on it",
}


def pair_for_edits(cases: Iterable[Planned], baseline: Run) -> dict[Pass, Pairing]:
    """The pairings of the gated passes, with the critical questions that the baseline asked outside its sample."""
    cases = list(cases)
    pairings = pair(cases, replace(baseline, results=(*baseline.results, *baseline.outside_sample)))
    return {key: pairings[key] for key in gated(grouped(cases)) if key in pairings}


def could_break(old: Result) -> bool:
    """A question that the baseline always missed has no break to hide, unless it has scores or must be right."""
    return old.critical or not old.graded or not all(each.missed and not each.errored for each in repeats(old))


def answer_changed(new: Planned, old: Result, pairing: Pairing) -> bool:
    return pairing.headline == "accuracy" and old.graded and not same_grading(new, old)


def asks_the_same(new: Any, old: Any) -> bool:
    """Whether two questions, or their results, put the same thing to the app."""
    return all(getattr(new, name) == getattr(old, name) for name in ("question", "options", "inputs", "history"))


def find_edits(run: Run, baseline: Run) -> tuple[Edit, ...]:
    if run.provenance.redacted and not baseline.provenance.redacted:  # It must not pick up the baseline's text.
        return ()
    return tuple(_EditFinder(run, baseline).edits())


def edits_of_older_report(run: Run) -> tuple[Edit, ...]:
    """A report of an earlier release lists its removed and changed questions, and found out nothing about them."""
    judged = gated(grouped(run.results))
    lost: list[tuple[str, Planned]] = [("removed", case) for case in run.removed if case.key[2:] in judged]
    for each in (each for each in run.comparisons if (each.model, each.context) in judged):
        names, kind = set(each.reworded), "changed" if each.measure == "accuracy" else "sources"
        cases = (case for case in run.results if case.key[2:] == (each.model, each.context))
        lost += [(kind, case) for case in cases if names.intersection(names_of(case))]
    found = "undecided", "was removed or changed, and the release that made this report did not check it"
    return tuple(_edit(kind, case, found, None, None) for kind, case in lost)


class _EditFinder:
    def __init__(self, run: Run, baseline: Run) -> None:
        self._run, self._baseline, self._ratio = run, baseline, ratio_to_confirm(baseline)
        self._former = {result.key: result for result in run.former}

    def edits(self) -> Iterator[Edit]:
        run, asked = self._run, (*self._run.results, *self._run.outside_sample)
        groups, left_out, not_in_baseline = grouped(asked), unchecked_by(run), unchecked_by(self._baseline)
        for key, pairing in pair_for_edits((*asked, *run.unasked), self._baseline).items():
            for new in groups.get(key, ()):
                if old := pairing.matches.get(new.key):
                    yield from self._kept(new, old, pairing)
                elif not not_in_baseline(new):
                    yield _added(new)
            if not (run.narrowed or run.cut_short):
                yield from (self._removed(old, key) for old in pairing.unmatched if not left_out(old))

    def _kept(self, new: Result, old: Result, pairing: Pairing) -> Iterator[Edit]:
        if answer_changed(new, old, pairing):
            if not asks_the_same(new, old):  # Its reply says nothing of the old question, which is asked itself.
                yield from (self._removed(old, new.key[2:], "was replaced by another question"), _added(new))
                return
            yield _edit("changed", new, self._changed(new, old), old, new)
        elif new.measure == "accuracy" and not old.graded:
            yield _added(new)
        if any(trial.rank for trial in repeats(old)) and not same_grading(new, old, "recall"):
            edit = _edit("sources", new, _sources_changed(new, old), old, new)
            yield replace(edit, old_expected=old.sources, new_expected=new.sources)

    def _removed(self, old: Result, key: Pass, how: str = "was removed") -> Edit:
        case = replace(old, model=key[0], context=key[1])
        new = self._former.get(case.key)
        if new and (new.fingerprint, new.grading_hash) != (old.fingerprint, old.grading_hash):
            new = None  # It was asked for another baseline.
        if not could_break(old):
            status, found = "passed", "the baseline never got it right"
        elif not new or new.error == NOT_ASKED:
            why = NOT_ASKED if new else self._why_not_asked(case, "skipped the test whose fixtures it needs")
            status, found = "undecided", f"could not be asked again, because {why}"
        else:
            status = self._status(new, old)
            found = _WHEN_ASKED_AGAIN[status] + (f" (it ends in an error: {new.error})" if new.error else "")
        return replace(_edit("removed", case, (status, f"{how}, and {found}"), old, new), new_expected=())

    def _changed(self, new: Result, old: Result) -> _Found:
        how = "has a new answer" if new.expected != old.expected else "has new checks"
        if not could_break(old):
            return "passed", f"{how}, and the baseline never got it right"
        if not (before := graded_as_before(new, old)):
            why = self._why_not_asked(old, "its judge could not be asked")
            return "undecided", f"{how}, and could not be graded as before, because {why}"
        meets = [
            (then.correct, now.outcome in _MEETS_NEW) for then, now in zip(attempts(before), attempts(new), strict=True)
        ]
        if (False, True) in meets:
            if self._page_has_new_answer(attempts(new)[meets.index((False, True))], _right_trial(old)):
                return "passed", f"{how}, which its page was changed to say"
            return "undecided", f"{how}, and the reply is right only because of that edit"
        if (True, False) in meets and (True, True) not in meets:
            return "undecided", f"{how}, and the reply was right before that edit but now misses"
        status = self._status(before, old)
        verdict = "is right" if status == "passed" else "misses"
        return status, f"{how}, and the reply {verdict} with or without that edit"

    def _page_has_new_answer(self, new: Result, old: Result) -> bool:
        """Whether the text that gave the old answer now gives the new one, and the edit went no further than that."""
        before, after = passages_of(old, self._baseline.texts) or (), passages_of(new, self._run.texts) or ()
        if new.context == BANK and before and after:
            was, now = before[0].text, after[0].text
        elif found := find_rewrite(old, new, before, after):
            was, now = found.old, found.new
            # A like sentence may be another part of the page, unless only the answer in it, or only it, has changed.
            rewritten = {each.text.replace(was, now) for each in before if was in each.text and was != each.text}
            if not (found.exact or rewritten.intersection(each.text for each in after)):
                return False
            if any(now in text for text in self._baseline.texts.values()):
                return False
        else:
            return False
        added = [word for each in answers_of(new) for word in each.split() if not holds(answers_of(old), [word])]
        unrequired = set(old.checks.get("must_include", ())) - set(new.checks.get("must_include", ()))
        other_checks = replace(old, expected=(), checks={k: v for k, v in old.checks.items() if k != "must_include"})
        return (
            all(holds([now], [word]) for word in added)
            and not all(holds([was], [word]) for word in added)
            and all(holds([was], [each]) and not holds([now], [each]) for each in unrequired)
            and set(_expected(other_checks)) <= set(_expected(new))
        )

    def _status(self, new: Result, old: Result) -> str:
        """How a result compares with the baseline's result of the same question."""
        measure = rechecked_measure(new)
        olds = usable(repeats(old), measure)
        paired = Paired(olds, new, measure, self._ratio)
        if paired.trials and paired.fell and paired.change(quote=False).standing != "flaky":
            return "broken"
        if any(trial.missed for trial in repeats(new)):
            return "flaky" if olds else "undecided"
        scores = score_names(olds) if new.measure == "scores" else ()
        return "flaky" if any(Paired(olds, new, name, self._ratio).fell for name in scores) else "passed"

    def _why_not_asked(self, old: Result, failure: str) -> str:
        try:
            question_of(old, self._baseline.texts)
        except QuestionLost as reason:
            return str(reason).replace("its report", "the baseline")
        if any(case.key == old.key for case in self._run.skipped):
            return "its test was skipped"
        if old.bank not in {bank.name for bank in self._run.provenance.banks}:
            return f"its bank, {old.bank}, was left out of this run"
        return f"the run was not made against this baseline, or {failure}"


def _added(new: Result) -> Edit:
    fails = all(trial.missed for trial in repeats(new))
    return _edit("added", new, ("failing", "is new, and fails") if fails else ("passed", "is new"), None, new)


def _sources_changed(new: Result, old: Result) -> _Found:
    """The passage that the baseline counted as the source is known by its id or, once renamed, by its text."""
    then = next(trial for trial in repeats(old) if trial.rank)
    place = (then.rank or 1) - 1
    marks = {each[place] for each in (then.retrieved, then.passage_hashes) if each and each[place:]}
    if all(trial.rank and marks & {*(trial.retrieved or ()), *(trial.passage_hashes or ())} for trial in repeats(new)):
        return "passed", "has new sources, and the old one is still retrieved"
    return "undecided", "has new sources, and the passage that the baseline retrieved no longer counts as found"


def _edit(kind: Any, case: Planned, found: _Found, old: Result | None, new: Result | None) -> Edit:
    return Edit(
        bank=case.bank,
        id=case.id,
        model=case.model,
        context=case.context,
        kind=kind,
        status=found[0],
        finding=found[1],
        question=case.question,
        old_expected=_expected(old),
        new_expected=_expected(new),
        old_reply=_right_trial(old).reply if old else None,
        new_reply=new.reply if new else None,
    )


def _right_trial(old: Result) -> Result:
    return next((trial for trial in repeats(old) if trial.succeeded), old)


def _expected(result: Result | None) -> tuple[str, ...]:
    if result is None:
        return ()
    checks = (f"{name}: {json.dumps(value, ensure_ascii=False, default=str)}" for name, value in result.checks.items())
    return tuple(filter(None, [" or ".join(result.expected), *checks]))
