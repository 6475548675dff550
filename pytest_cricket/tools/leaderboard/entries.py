"""What the leaderboard keeps of a run: one entry for each model, with no text from the bank or the replies."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.result import RAW, Outcome, Result, attempts, fold, repeats
from pytest_cricket.core.records.run import BankInfo, Identity, ModelInfo, Run, Sample
from pytest_cricket.core.text import digest, plural

LETTERS = {Outcome.CORRECT: "c", Outcome.WRONG: "w", Outcome.ABSTAINED: "a", Outcome.INVALID: "i", Outcome.ERROR: "e"}
NOT_ASKED = "-"
#: With a larger share of errors in a pass, a score would measure the outage and not the model.
MAX_ERROR_RATE = 0.02


class QuestionKey(NamedTuple):
    """A question, reduced to what pairing and clustering need. `key` and `cluster` are hashes."""

    key: str
    cluster: str
    tier: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Conditions:
    """What entries must share to be ranked together."""

    banks: tuple[BankInfo, ...] = ()
    judge: Identity | None = None
    prompt: Identity | None = None
    #: Redaction changes the questions' ids, so they cannot be paired with those of an open run.
    redacted: bool = False
    #: Some replies were made before the run, on a date that it does not know.
    replayed: bool = False

    @property
    def questions(self) -> int:
        return sum(bank.questions for bank in self.banks)

    @property
    def key(self) -> str:
        graded = [identity and identity.hash for identity in (self.judge, self.prompt)]
        return digest(sorted(bank.hash for bank in self.banks), graded, self.redacted, self.replayed)


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One model's part of one run."""

    date: datetime
    model: ModelInfo
    #: Why there is no score. A failed entry has no outcomes.
    failure: str | None = None
    conditions: Conditions
    versions: tuple[str, ...] = ()
    commit: str | None = None
    sample: Sample | None = None
    #: In US dollars, the judge's calls included; null when a price is unknown.
    cost: float | None = None
    #: For each context mode, one letter for each of `questions`.
    outcomes: dict[str, str] = field(default_factory=dict)
    #: The outcomes of each trial after the first.
    repeated: tuple[dict[str, str], ...] = ()
    questions: tuple[QuestionKey, ...] = ()

    @property
    def week(self) -> str:
        """The ISO week, which sorts as text. Near New Year its year is not the date's."""
        year, week, _ = self.date.astimezone(UTC).isocalendar()
        return f"{year}-W{week:02}"

    @property
    def key(self) -> str:
        """Equal for duplicate entries. A replayed run's date is left out, so replaying it again adds nothing."""
        when = "" if self.conditions.replayed else self.week if self.failure else self.date.timestamp()
        return digest(self.conditions.key, self.model.name, when, self.failure, self.trials, self.questions)

    @property
    def trials(self) -> tuple[dict[str, str], ...]:
        return (self.outcomes, *self.repeated)

    def results(self, only: str | None = None) -> list[Result]:
        """Rebuild the results of every mode, or of `only` one, with just the fields that the metrics need."""
        outcome = {letter: outcome for outcome, letter in LETTERS.items()}
        cases = defaultdict(list)
        for number, outcomes in enumerate(self.trials, 1):
            for mode, letters in outcomes.items():
                trial = partial(Result, model=self.model.name, context=mode, trial=number)
                for (key, cluster, tier), letter in zip(self.questions, letters, strict=True):
                    if letter != NOT_ASKED and only in (None, mode):
                        cases[mode, key].append(trial(id=key, source=cluster, tier=tier, outcome=outcome[letter]))
        return [fold(trials) for trials in cases.values()]


def entries_of(run: Run) -> list[Entry]:
    """Raises UsageError for a run that could not be ranked fairly."""
    if run.provenance.shard not in (None, (1, 1)):
        raise UsageError("It is one shard of a run. Join the shards with `pytest-cricket merge` and add the result.")
    if narrowed := run.narrowed or (run.skipped and "skipped tests"):
        raise UsageError(f"it ran only some questions ({narrowed}). Add a run of the whole bank, or of a sample.")
    models = {result.model: ModelInfo(name=result.model, provider="") for result in run.results}
    models |= {model.name: model for model in run.provenance.models}
    if not models or run.measure == "recall":
        raise UsageError("It asked no model. Add a run made with --cricket-model.")
    if not all(result.graded for result in run.results):
        raise UsageError("It has questions with no expected answer. Add a run of a bank in which each is graded.")
    return [_entry(run, model) for _, model in sorted(models.items())]


def missing_run_entry(model: str, date: datetime, known: Sequence[Entry]) -> Entry:
    """A failed entry for a model that left no report. Its conditions are unknown, so it takes the newest live ones."""
    live = [entry for entry in known if not entry.conditions.replayed and entry.conditions.banks]
    conditions = max(reversed(live), key=lambda entry: entry.date).conditions if live else Conditions()
    info = ModelInfo(name=model, provider="")
    return Entry(date=date, model=info, conditions=conditions, failure="the run ended without a report")


def parse_date(text: str) -> datetime:
    try:
        date = datetime.fromisoformat(text)
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a date. Write it like 2026-12-28 or 2026-12-28T06:00:00Z.") from None


def _entry(run: Run, model: ModelInfo) -> Entry:
    results = [result for result in run.results if result.model == model.name]
    made = run.provenance
    conditions = Conditions(
        banks=made.banks,
        judge=made.judge,
        prompt=made.prompt,
        redacted=made.redacted,
        replayed=made.record == "none" or model.provider == "answers" or any(map(_replayed, results)),
    )
    entry = Entry(
        date=parse_date(made.date), model=model, conditions=conditions, commit=made.commit, sample=made.sample
    )
    if failure := _failure(run, results):
        return replace(entry, failure=failure)
    modes = sorted({result.context for result in results})
    if modes == [RAW]:
        raise UsageError(f"{model.name} has only a raw pass, and ranks are by grounded accuracy. Add a grounded mode.")
    letters = {
        (_question_key(result), result.context, number): LETTERS[trial.outcome]
        for result in results
        for number, trial in enumerate(repeats(result))
    }
    questions = sorted({asked for asked, _, _ in letters}, key=lambda asked: asked.key)
    first, *later = (
        {mode: "".join(letters.get((asked, mode, number), NOT_ASKED) for asked in questions) for mode in modes}
        for number in sorted({number for _, _, number in letters})
    )
    summaries = [summary for summary in run.summaries if summary.model == model.name]
    costs = [summary.usage.cost for summary in summaries]
    return replace(
        entry,
        versions=tuple(sorted({version for summary in summaries for version in summary.versions})),
        cost=None if None in costs else round(sum(filter(None, costs)), 6),
        outcomes=first,
        repeated=tuple(later),
        questions=tuple(questions),
    )


def _question_key(result: Result) -> QuestionKey:
    return QuestionKey(digest(result.bank, result.id, length=12), digest(result.cluster, length=8), result.tier)


def _replayed(result: Result) -> bool:
    return any(not call.live for trial in attempts(result) for call in trial.calls if call.role != "judge")


def _failure(run: Run, results: list[Result]) -> str | None:
    # The run's own reason can quote a provider's message, which does not belong in a published history.
    if run.cut_short or not results:
        return f"the run was cut short after {len(run.results):,} of {plural(run.planned, 'case')}"
    trials = [trial for result in results for trial in repeats(result)]
    errors = [trial for trial in trials if trial.outcome is Outcome.ERROR]
    sizes, failed = (Counter(trial.context for trial in some) for some in (trials, errors))
    if all(failed[mode] / size <= MAX_ERROR_RATE for mode, size in sizes.items()):
        return None
    ((cause, _),) = Counter(result.error or "unknown cause" for result in errors).most_common(1)
    asked = plural(len(trials), "trial" if len(trials) > len(results) else "case")
    return f"{len(errors):,} of {asked} ended in an error ({cause})"
