"""A whole run. These fields are the JSON report; `assess` fills in everything that is derived."""

from dataclasses import dataclass, field
from typing import Literal

from pytest_cricket.core.result import Planned, Result

Status = Literal["passed", "failed", "inconclusive"]
#: The ends of a 95% interval.
Interval = tuple[float, float]
GateName = Literal[
    "min-accuracy",
    "min-delta",
    "min-answer-rate",
    "max-hallucination",
    "min-recall",
    "min-verifiable",
    "max-drop",
    "max-errors",
    "regression",
    "recall-regression",
]


@dataclass(frozen=True, slots=True, kw_only=True)
class Threshold:
    """A gate as it was asked for. For `regression`, `limit` is the drop that a pass must rule out."""

    name: GateName
    limit: float
    tier: str | None = None
    type: str | None = None
    #: True covers the unanswerable questions alone, and False the rest.
    unanswerable: bool | None = None
    #: For `min-score`, which score.
    score: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Gate:
    """A threshold, judged for one model and context mode."""

    name: GateName
    model: str
    context: str
    status: Status
    limit: float
    tier: str | None = None
    type: str | None = None
    observed: float | None = None
    interval: Interval | None = None
    #: The finding in plain words, without the gate's name, model or mode.
    detail: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Score:
    """Counts and rates over some cases. Errors stay in `n`."""

    n: int
    correct: int
    wrong: int
    abstained: int
    invalid: int
    errors: int
    accuracy: float
    accuracy_interval: Interval
    answer_rate: float
    answer_rate_interval: Interval
    accuracy_when_answered: float | None
    hallucination_rate: float | None
    hallucination_interval: Interval | None
    wrong_per_100: float
    #: Accuracy minus the same model's raw accuracy on the same questions.
    delta: float | None = None
    delta_interval: Interval | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Totals over calls. Cost is null when the price of any model or judge call is unknown."""

    live: int = 0
    replayed: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    #: What the calls cost when they were made, replayed ones included.
    cost: float | None = None
    #: What this run's live calls cost.
    spent: float | None = None
    latency_median: float | None = None
    latency_p95: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class RetrievalScore:
    """How often the question's source was retrieved, and whose fault each miss was."""

    n: int
    recall: float
    recall_interval: Interval
    mrr: float
    #: Cases that are not correct and whose source was missing from what came back.
    not_retrieved: int
    #: Misses although the source was retrieved. Errors are not counted here.
    misread: int
    #: Misses that the same model got right with no context; null without a raw pass. Overlaps the two above.
    right_raw: int | None


@dataclass(frozen=True, slots=True, kw_only=True)
class CitationScore:
    """The share of answered cases that meet each dimension, and the two scores built on them."""

    n: int
    cites: float | None
    exists: float | None
    canonical: float | None
    supports: float | None
    trust: float | None
    verifiable: float | None
    verifiable_interval: Interval | None


@dataclass(frozen=True, slots=True, kw_only=True)
class MissScore:
    """Degrees of wrong. A share is null when no case could tell."""

    wrong_numbers: int = 0
    median_off_by: float | None = None
    near_share: float | None = None
    wrong_names: int = 0
    teammate_share: float | None = None
    runner_up_share: float | None = None
    #: Of the correct answers that a judge graded.
    partial_share: float | None = None
    #: Cases on which a panel of judges disagreed.
    split_votes: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary(Score):
    """Everything measured for one model in one context mode. Null means not measured."""

    model: str
    context: str
    by_tier: dict[str, Score] = field(default_factory=dict)
    by_type: dict[str, Score] = field(default_factory=dict)
    usage: Usage = Usage()
    misses: MissScore = MissScore()
    retrieval: RetrievalScore | None = None
    citations: CitationScore | None = None
    versions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """A case that is right in one run and not in the other."""

    bank: str
    id: str
    #: Outcomes, or for recall `retrieved`, `not retrieved` and `error`.
    before: str
    after: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """One model and mode, paired by question with a baseline."""

    model: str
    context: str
    baseline_model: str
    measure: Literal["accuracy", "recall"]
    pairs: int
    clusters: int
    before: float
    after: float
    #: Of `after` minus `before`.
    interval: Interval
    #: The exact one-sided chance of a drop this large if nothing had changed.
    p_value: float
    #: The smallest drop that these questions would reliably reveal; null when there are too few clusters.
    detectable: float | None
    broke: tuple[Change, ...] = ()
    fixed: tuple[Change, ...] = ()
    #: Ids left out of the pairs, by reason. Where several banks were run, each is `BANK:ID`.
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    reworded: tuple[str, ...] = ()
    baseline_errors: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Identity:
    """A prompt or a judge. Runs were graded alike only if the hashes are equal."""

    name: str
    hash: str


#: A `cricket_judge` fixture. Nothing can tell whether it has changed, so its baselines are always regraded.
OWN_JUDGE = Identity(name="cricket_judge fixture", hash="own")


@dataclass(frozen=True, slots=True, kw_only=True)
class BankInfo:
    name: str
    hash: str
    #: In the whole bank, before any sampling.
    questions: int
    #: The accuracy, on the questions asked, of always giving the commonest answer of a question's type.
    guess_rate: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelInfo:
    name: str
    #: A provider's name, or `app`, `http`, `answers` or `retriever`.
    provider: str
    #: The modes in which the model could search the web.
    searched: tuple[str, ...] = ()
    #: A hash of its id and parameters.
    hash: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    size: int
    rotation: int
    seed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Provenance:
    """What was run, with what, and when."""

    #: When the run started, in UTC, as ISO 8601.
    date: str
    #: Of pytest-cricket.
    version: str = ""
    commit: str | None = None
    record: str = "missing"
    banks: tuple[BankInfo, ...] = ()
    models: tuple[ModelInfo, ...] = ()
    prompt: Identity | None = None
    #: Null when no case could need a judge.
    judge: Identity | None = None
    sample: Sample | None = None
    #: K and N of `--cricket-shard=K/N`.
    shard: tuple[int, int] | None = None
    redacted: bool = False
    #: How many times each case was asked, apart from rechecks.
    repeats: int = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """A finished or interrupted run."""

    schema: Literal[1] = 1
    #: `failed` if a gate or a test failed or the run was cut short, else `inconclusive` if a gate is.
    status: Status = "inconclusive"
    provenance: Provenance
    #: How many cases were selected to run. Fewer results than this means the run was cut short.
    planned: int
    #: Cases that the project's own tests skipped, each as an error. They are not planned, and are in no score.
    skipped: tuple[Result, ...] = ()
    #: Why only some cases were selected, such as `-k` or `shard 1/4`.
    narrowed: str | None = None
    #: The cases that a narrowed run left out.
    unasked: tuple[Planned, ...] = ()
    #: By bank, the ids of the questions that this run has no case for because they are outside its sample.
    unsampled: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: Why the run was cut short.
    stopped: str | None = None
    #: Tests, other than gates and errored cases, that failed: the project's own, or snapshots.
    failed_tests: int = 0
    strict: bool = False
    #: What a gate that cannot be decided does to the run.
    inconclusive: Literal["pass", "fail"] = "pass"
    #: A model is configured but only retrieval was run, so the gates on answers are inconclusive.
    answers_set_aside: bool = False
    thresholds: tuple[Threshold, ...] = ()
    usage: Usage = Usage()
    summaries: tuple[Summary, ...] = ()
    gates: tuple[Gate, ...] = ()
    #: Of the run that `comparisons` were made against.
    baseline: Provenance | None = None
    #: A sentence for each bank with questions that the gates pass over, because they lack a context or a source.
    omissions: tuple[str, ...] = ()
    #: What a reader should know before trusting the comparisons.
    notes: tuple[str, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    results: tuple[Result, ...] = ()
    #: The cassettes that imports, fixtures and the project's own tests used, outside any case.
    setup_cassettes: tuple[str, ...] = ()
    #: Each distinct context, once.
    texts: dict[str, str] = field(default_factory=dict)

    @property
    def cut_short(self) -> str | None:
        """Why the run lacks results that it should have; None when it is whole."""
        if self.stopped or len(self.results) >= self.planned:
            return self.stopped or None
        return f"only {len(self.results):,} of {self.planned:,} cases have a result"
