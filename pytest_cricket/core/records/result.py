"""The result of one case. These fields are the `results` of the JSON report.

A new field needs no other change, beyond `pytest --snapshot-update tests/reports` for the published schema: it is
stored, sent between workers, scrubbed, redacted and put in the CSV report. `redaction` has the types that exempt one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Literal

from pytest_cricket.core.records.question import Kind, ToolCall, Turn
from pytest_cricket.core.records.redaction import BankId, FileName, PageIds, Public, Safe

RAW = "raw"
#: The model's name in a run that only retrieves. A real model may have it too, so test `measure` instead.
RETRIEVER = "retriever"
RETRIEVAL_SCORES = ("recall", "sources-found", "precision", "mrr", "ndcg")
#: Scores that are derived from the outcome: accuracy on answerable questions, and on unanswerable ones.
OUTCOME_SCORES = ("answerable", "unanswerable")
#: With repeats, it is 1 in each trial of a question that is right in all of them.
ALWAYS_RIGHT = "always-right"
#: Names that a user's scorer cannot take.
RESERVED_SCORES = (
    *("accuracy", *RETRIEVAL_SCORES, *OUTCOME_SCORES, ALWAYS_RIGHT),
    *("checks", "faithfulness", "citation-precision", "citation-trust"),
)


class Outcome(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    ABSTAINED = "abstained"
    INVALID = "invalid"
    ERROR = "error"
    #: The question has no expected answer and no check, so the reply is only scored.
    UNGRADED = "ungraded"


#: What a case is judged by. `accuracy`: its outcome says whether the reply is right. `recall`: no model answers, and
#: its outcome says whether a source was retrieved. `scores`: its reply is ungraded, and only its scores count.
Measure = Literal["accuracy", "recall", "scores"]
Cause = Literal["retrieval", "document", "prompt", "provider", "app", "unknown"]
#: What an experiment tries. `old passages` is the new request with the baseline's passages. A `response` is the model's
#: own text, which is graded without being asked for again.
Variant = Literal["old request", "old passages", "old response", "new response"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """One call made for a case. A replayed call keeps the tokens, cost and time of its recording."""

    #: `app` is the user's own code or endpoint, or an HTTP call that such code made.
    role: Safe[Literal["model", "judge", "app"]]
    live: bool
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    #: In US dollars; null when the price is unknown.
    cost: float | None = None
    #: The model that the provider says answered.
    version: Public[str | None] = None
    #: Relative to the cassette folder.
    cassette: FileName[str | None] = None
    #: A model answered without giving its tokens, so no sum of tokens that includes this call is known.
    unmetered: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelCall:
    """The call to a model that wrote a trial's reply."""

    #: The key, in the run's `texts`, of the request's body. No header is kept.
    request: Safe[str]
    #: A hash of what a cassette matches the request on.
    matched_on: Safe[str]
    #: A hash of the URL and of the headers that may choose a model.
    address: Safe[str]
    #: How many times the trial asked a model for text, and a hash of all that it got.
    calls: int
    responses: Safe[str]
    #: The reply is the model's text word for word. Otherwise that text is `output`.
    verbatim: bool
    output: str | None = None
    #: The response depends on the request alone, and sending that again has no side effect.
    repeatable: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Experiment:
    """A test of why a question broke. It counts in cost, and in no rate."""

    variant: Safe[Variant]
    #: A hash of the text that was tried, since a saved run may later be compared with another baseline.
    tried: Safe[str]
    right: int = 0
    trials: int = 0
    #: Why it could not be finished.
    failure: Public[str | None] = None
    calls: tuple[Call, ...] = ()

    @property
    def is_right(self) -> bool | None:
        """Whether it is nearly always right, or nearly never. None if the trials are mixed, or there are none."""
        clear = self.trials and min(self.right, self.trials - self.right) * 5 <= self.trials
        return self.right * 2 > self.trials if clear else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Closeness:
    """How near a wrong answer came, as far as the bank can tell."""

    #: For a number: given minus expected.
    off_by: int | None = None
    near: bool | None = None
    teammate: bool | None = None
    runner_up: bool | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Citations:
    """What a reply cited and how well. A dimension is null where it could not be checked."""

    cited: PageIds[tuple[str, ...]] = ()
    exists: bool | None = None
    canonical: bool | None = None
    supports: bool | None = None
    #: The share of the cited pages that bear on the answer.
    precision: float | None = None

    @property
    def trust(self) -> float:
        """The share of the checkable dimensions that are met, scaled by precision."""
        met = [each for each in (True, self.exists, self.canonical, self.supports) if each is not None]
        return sum(met) / len(met) * (1 if self.precision is None else self.precision) if self.cited else 0.0


#: Bank, id, model and mode. Ids are unique only within their bank.
Key = tuple[str, str, str, str]
#: A question's bank and id.
Ref = tuple[str, str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Planned:
    """What is known of a case before it is asked: one question, for one model in one context mode."""

    id: BankId[str]
    model: Safe[str]
    context: Safe[str]
    bank: Safe[str] = ""
    question: str | None = None
    expected: tuple[str, ...] = ()
    kind: Safe[Kind] = "text"
    type: Safe[str | None] = None
    tier: Safe[str | None] = None
    source: BankId[str | None] = None
    #: A hash of the question's wording, options and answer.
    fingerprint: Safe[str] = ""
    #: A hash of the answer and the checks.
    answer_hash: Safe[str] = ""
    #: A hash of everything that grading reads. Older reports lack it.
    grading_hash: Safe[str] = ""
    critical: bool = False
    unanswerable: bool = False
    #: No model answers. The outcome says whether a source was retrieved.
    retrieval_only: bool = False
    #: False where there is nothing to grade the reply against. Such a case is in no rate of outcomes.
    graded: bool = True

    @property
    def measure(self) -> Measure:
        return "recall" if self.retrieval_only else "accuracy" if self.graded else "scores"

    @property
    def key(self) -> Key:
        return (self.bank, self.id, self.model, self.context)

    @property
    def ref(self) -> Ref:
        return (self.bank, self.id)

    @property
    def cluster(self) -> str:
        """Questions about one source tend to fail together, so the statistics count them together."""
        return self.source or f"{self.bank}:{self.id}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Result(Planned):
    """A case, asked and graded. One that was asked several times has its first trial's fields, and `trials`."""

    outcome: Safe[Outcome]
    reply: str | None = None
    #: The choice or number read from the reply.
    given: str | None = None
    #: Why it was graded so; for an error, the detail or traceback.
    reason: str | None = None
    #: For an error, its cause in a few words.
    error: Public[str | None] = None
    #: Correct in its core fact, but incomplete. Null unless a judge decided the outcome: see `judged`.
    partial: bool | None = None
    #: The verdict is a guess: it rests only on the words that the reply shares with the expected answer.
    unsure: bool = False
    #: The verdict is the user's, from cricket-accepted.yaml.
    overruled: bool = False
    votes: Public[dict[str, Outcome] | None] = None
    closeness: Closeness | None = None
    #: The key, in the run's `texts`, of the context that the model was given.
    context_text: str | None = None
    #: The ids that the retriever or the app returned, best first.
    retrieved: PageIds[tuple[str, ...] | None] = None
    #: The rank of the first source in `retrieved`, from 1. It is 0 when absent, and null when not measured.
    rank: int | None = None
    citations: Citations | None = None
    calls: tuple[Call, ...] = ()
    #: The shell command that runs this case alone.
    rerun: Public[str | None] = None
    # The rest of the question.
    options: tuple[str, ...] = ()
    sources: BankId[tuple[str, ...]] = ()
    quote: str | None = None
    inputs: dict[str, Any] = field(default_factory=dict, hash=False)
    history: tuple[Turn, ...] = field(default=(), hash=False)
    checks: dict[str, Any] = field(default_factory=dict, hash=False)
    #: The question's fields that have no key of their own, such as `facts`.
    question_details: dict[str, Any] = field(default_factory=dict, hash=False)
    # The rest of the reply.
    tool_calls: tuple[ToolCall, ...] | None = field(default=None, hash=False)
    reasoning: str | None = None
    #: The key, in the run's `texts`, of each passage that was retrieved, in order. Null where the texts are not known.
    passage_hashes: Safe[tuple[str, ...] | None] = None
    #: From 0 to 1, or null for "does not apply". A score that an error prevented is absent.
    scores: Safe[dict[str, float | None]] = field(default_factory=dict, hash=False)
    #: Why a score fell short, a line for each cause, such as the claims that no passage supports.
    score_notes: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    #: How long the answer took, with replayed calls at their recorded time, and without the judge or our queueing.
    seconds: float | None = None
    #: For a streamed answer, how long its first piece took.
    first_piece_seconds: float | None = None
    #: The hosts of the services that were replayed from recordings, and so were not tested.
    replayed_services: Public[tuple[str, ...]] = ()
    #: Under `record=none`, no HTTP call by the app was intercepted, so its reply may not have come from a recording.
    unseen: bool = False
    #: If the baseline had another judge: this run's judge's outcome for each of its replies, by `digest(reply)`.
    regraded: dict[str, Outcome] = field(default_factory=dict, hash=False)
    #: Whether the passages hold the question's `quote` or its answer. Null without a quote, or without their text.
    evidence_retrieved: bool | None = None
    #: For each id under which the baseline's passage of a source came back, that source's name in the bank.
    renamed: dict[str, str] = field(default_factory=dict, hash=False)
    model_call: ModelCall | None = None
    experiments: tuple[Experiment, ...] = ()
    #: If the answer or checks have changed: this reply's outcome by the baseline's, under their `grading_hash`.
    graded_as: Safe[dict[str, Outcome]] = field(default_factory=dict, hash=False)
    #: The question is the baseline's, and the bank no longer has it.
    former: bool = False
    #: Why the question broke. Null unless it was right in the baseline and misses now.
    cause: Safe[Cause | None] = None
    #: An experiment or identical requests showed the cause. Otherwise it is inferred.
    cause_tested: bool = False
    #: What the cause rests on, in a sentence or two.
    cause_evidence: str | None = None
    #: A sentence on why the cause is not certain. Null if the evidence settles it.
    cause_doubt: Public[str | None] = None
    #: Counted from 1.
    trial: int = 1
    #: It was asked only because earlier trials missed. It would bias any rate, so it counts in none.
    recheck: bool = False
    #: Every time that the case was asked, the first included. Empty if it was asked once. In the report, a trial
    #: leaves out the keys in which it is the same as its result.
    trials: tuple["Result", ...] = ()

    @property
    def correct(self) -> bool:
        return self.outcome is Outcome.CORRECT

    @property
    def succeeded(self) -> bool:
        """It is correct or, with nothing to grade, its source was retrieved."""
        return bool(self.rank) if self.outcome is Outcome.UNGRADED else self.correct

    @property
    def missed(self) -> bool:
        """An ungraded reply with no source to retrieve has neither succeeded nor missed."""
        return self.rank == 0 if self.outcome is Outcome.UNGRADED else not self.correct

    @property
    def judged(self) -> bool:
        """A judge decided the outcome, so another judge might decide otherwise. Stored reports say so in `partial`."""
        return self.partial is not None

    @property
    def errored(self) -> bool:
        return self.outcome is Outcome.ERROR

    #: Its name in version 0.1.0, which users' tests may read.
    failed = errored


def measure_of(cases: Iterable[Planned]) -> Measure:
    """What a group of cases is judged by: accuracy, unless none of them has a reply that is graded."""
    found = {case.measure for case in cases}
    return found.pop() if len(found) == 1 else "accuracy"


def as_planned(case: Planned) -> Planned:
    """A case without its result."""
    return Planned(**{each.name: getattr(case, each.name) for each in fields(Planned)})


def attempts(result: Result) -> tuple[Result, ...]:
    """Every trial of a case, rechecks included."""
    return result.trials or (result,)


def calls_of(result: Result) -> list[Call]:
    """Every call that was made for a case: those of its trials, and those of the experiments on it."""
    return [call for each in attempts(result) for call in each.calls] + [
        call for each in result.experiments for call in each.calls
    ]


def repeats(result: Result) -> tuple[Result, ...]:
    """The planned trials of a case, without rechecks. Rates are computed over these."""
    return tuple(each for each in result.trials if not each.recheck) if result.trials else (result,)


def fold(trials: Iterable[Result]) -> Result:
    """Combine a case's trials into one result: the first trial, with all of them in `trials`."""
    trials = sorted(trials, key=lambda each: each.trial)
    correct = [each.correct for each in trials if not each.recheck and each.measure == "accuracy"]
    if len(correct) > 1:
        trials = [replace(each, scores=each.scores | {ALWAYS_RIGHT: float(all(correct))}) for each in trials]
    first, *later = trials
    return replace(first, trials=(first, *later)) if later else first
