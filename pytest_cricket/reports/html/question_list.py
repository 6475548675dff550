"""The HTML report's list of questions, as the data that templates/questions.js filters."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pytest_cricket.core import gates
from pytest_cricket.core.measuring.groups import grouped
from pytest_cricket.core.records.result import Key, Outcome, Result, attempts, repeats
from pytest_cricket.core.records.run import Earlier, Edit, Run
from pytest_cricket.reports.cases import BROKE, INVENTED, LOST, Case, cases_of, disputed_questions
from pytest_cricket.reports.html.case_data import case_data, fields, question_facts
from pytest_cricket.reports.html.page import page_text

#: The colour, symbol and label of each outcome. The symbol and label serve readers who cannot see the colour.
_BADGES = {
    Outcome.CORRECT: ("good", "✓", "correct"),
    Outcome.WRONG: ("bad", "✕", "wrong"),
    Outcome.ABSTAINED: ("plain", "○", "abstained"),
    Outcome.INVALID: ("warn", "?", "invalid"),
    Outcome.ERROR: ("warn", "!", "error"),
    Outcome.UNGRADED: ("plain", "·", "ungraded"),
}
_RETRIEVAL_BADGES = {Outcome.CORRECT: ("good", "✓", "retrieved"), Outcome.WRONG: ("bad", "✕", "not retrieved")}
#: The label of each filter, by its name in the page's URL.
_FILTERS = {name: name.capitalize() for name in ("model", "mode", "bank", "tier", "type", "outcome", "only", "gate")}
_FILTERS |= {"change": "Since baseline", "score": "Short of 100% in"}
#: The filters whose one value is a field of the case, and so is not repeated in its tags.
_FIELDS = {"model": "model", "mode": "context", "bank": "bank", "tier": "tier", "type": "type"}
#: Choices whose label differs from their value in the URL.
_WORDS = {
    ("outcome", "missed"): "any miss",
    ("change", "any"): "any change",
    ("only", "differ"): "models differ",
    ("only", "outside"): "outside the sample",
    ("only", "untested"): "replayed or unseen",
}


class Filter(NamedTuple):
    label: str
    choices: dict[str, str]
    #: Every case has the same value for it, so it is hidden unless the URL sets it.
    redundant: bool


class QuestionList:
    """Each question with its cases, the texts that they refer to, and the choices of the filters."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._texts = run.baseline_texts | run.texts
        self._cases = cases_of(run, also=(*run.missed_former, *run.outside_sample))
        self._results = [case.result for case in self._cases.values()]
        self._outside = {result.key for result in run.outside_sample}
        self._several_banks = len({result.bank for result in self._results}) > 1
        self._badges = _BADGES | _RETRIEVAL_BADGES if run.measure == "recall" else _BADGES
        self._differing = disputed_questions(run.results)
        self._any_unanswerable = any(result.unanswerable for result in run.results)
        self._gates = defaultdict[Key, list[str]](list)
        for gate in run.gates:
            title = gates.title(gate)
            for question in gate.questions:
                self._gates[(*question, gate.model, gate.context)].append(title)
        self._tags = {key: self._tags_of(case) for key, case in self._cases.items()}
        self.filters = {name: self._filter(name) for name in _FILTERS}

    def data(self) -> dict[str, object]:
        passes = defaultdict(list)
        for results in grouped(self._results).values():
            for result in results:
                passes[result.bank, result.id].append(self._cases[result.key])
        ordered = sorted(passes.items(), key=lambda item: (min(map(_sort_rank, item[1])), item[0]))
        return {"questions": [self._question(cases) for _, cases in ordered], "looks": self._badges}

    def texts(self) -> dict[str, str]:
        """The contexts and passages that the cases show."""
        cases = self._cases.values()
        sides: list[Result | Earlier] = [side for case in cases for side in (case.trial, case.earlier) if side]
        shown = {case.trial.context_text for case in cases}
        shown.update(key for side in sides for key in side.passage_hashes or ())
        return {key: page_text(text) for key, text in self._texts.items() if key in shown}

    def key_of(self, case: Result | Edit) -> str | None:
        """What opens its question in the page's URL. A removed question is in the list only if it missed."""
        return None if case.key not in self._cases else f"{case.bank}:{case.id}" if self._several_banks else case.id

    def _filter(self, name: str) -> Filter:
        if name in _FIELDS:
            counts = Counter(page_text(v) for result in self._results if (v := getattr(result, _FIELDS[name])))
        else:
            counts = Counter(value for tags in self._tags.values() for value in tags.get(name, ()))
        words = {outcome.value: word for outcome, (_, _, word) in self._badges.items()} if name == "outcome" else {}
        values = sorted(counts, key=lambda value: ((name, value) not in _WORDS, value))
        choices = {value: _WORDS.get((name, value)) or words.get(value, value) for value in values}
        redundant = all(count == len(self._cases) for count in counts.values())
        return Filter(_FILTERS[name], choices, redundant=redundant and name != "outcome")

    def _tags_of(self, case: Case) -> dict[str, list[str]]:
        """For each filter, the values that the case has."""
        trials = repeats(case.result)
        changes = [
            *case.changes,
            *filter(None, [case.standing, case.edit]),
            *(word for word, _ in case.scores.values()),
        ]
        tags = {
            "outcome": {trial.outcome.value for trial in trials} | ({"missed"} if case.missed else set()),
            "only": set(self._kinds(case)),
            "gate": set(self._gates.get(case.result.key, ())),
            "change": {"any", *changes} if changes else set(),
            "score": {name for trial in trials for name, score in trial.scores.items() if score not in (None, 1)},
        }
        return {name: sorted(map(page_text, values)) for name, values in tags.items() if values}

    def _kinds(self, case: Case) -> Iterator[str]:
        result = case.result
        kinds = {
            "differ": result.key[:2] in self._differing.get(result.context, ()),
            "flaky": case.flaky,
            "unsure": any(trial.unsure for trial in repeats(result)),
            "critical": result.critical,
            "outside": result.key in self._outside,
            "accepted": any(trial.overruled for trial in attempts(result)),
            "unanswerable": result.unanswerable,
            "answerable": self._any_unanswerable and not result.unanswerable,
            "untested": any(trial.replayed_services or trial.unseen for trial in attempts(result)),
        }
        return (kind for kind, fits in kinds.items() if fits)

    def _question(self, cases: list[Case]) -> dict[str, Any]:
        first = cases[0].result
        labels: list[object] = [first.critical and "critical", first.unanswerable and "unanswerable"]
        labels += [first.key in self._outside and "outside the sample", first.former and "removed"]
        labels += [self._several_banks and first.bank, first.tier, first.type, first.question and first.id]
        return fields(
            id=first.id,
            key=self.key_of(first),
            text=first.question or None,
            bank=first.bank,
            tier=first.tier,
            type=first.type,
            labels=" · ".join(label for label in labels if isinstance(label, str) and label),
            facts=question_facts(first),
            passes=[self._pass(case) for case in cases],
        )

    def _pass(self, case: Case) -> dict[str, Any]:
        return case_data(case, self._texts) | fields(
            model=case.result.model,
            mode=case.result.context,
            tags=self._tags[case.result.key],
            context=case.trial.context_text if case.trial.context_text in self._texts else None,
        )


def _sort_rank(case: Case) -> int:
    """The list opens with the critical misses, and then what got worse."""
    return 0 if case.result.critical and case.missed else 1 if case.changes.keys() & {BROKE, INVENTED, LOST} else 2
