"""A whole run. These fields are the JSON report; `assess` fills in everything that is derived."""

from dataclasses import dataclass, field
from typing import Literal

from pytest_cricket.core.records.accepted import Entry
from pytest_cricket.core.records.question import ToolCall
from pytest_cricket.core.records.result import Key, Measure, Planned, Ref, Result, measure_of
from pytest_cricket.core.statistics import Interval

Status = Literal["passed", "failed", "inconclusive"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Threshold:
    """A gate as it was asked for. For `regression`, `limit` is the drop that a pass must rule out."""

    name: str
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

    name: str
    model: str
    context: str
    status: Status
    limit: float
    tier: str | None = None
    type: str | None = None
    unanswerable: bool | None = None
    score: str | None = None
    retrieval_only: bool = False
    observed: float | None = None
    interval: Interval | None = None
    #: The finding in plain words, without the gate's name, model or mode.
    detail: str = ""
    #: The questions that count against the gate. It is empty if the gate passed.
    questions: tuple[Ref, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Score:
    """Counts and rates over some cases. `n` is the planned trials, errors included, of the graded questions."""

    n: int
    correct: int
    wrong: int
    abstained: int
    invalid: int
    errors: int
    accuracy: float | None
    accuracy_interval: Interval | None
    answer_rate: float | None
    answer_rate_interval: Interval | None
    accuracy_when_answered: float | None
    hallucination_rate: float | None
    hallucination_interval: Interval | None
    wrong_per_100: float | None
    #: Accuracy minus the same model's raw accuracy on the same questions.
    delta: float | None = None
    delta_interval: Interval | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    """Totals over calls. Cost and tokens are each null if they are unknown for any call to a model."""

    live: int = 0
    replayed: int = 0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    #: What the calls cost when they were made, replayed ones included.
    cost: float | None = None
    #: What this run's live calls cost.
    spent: float | None = None
    latency_median: float | None = None
    latency_p95: float | None = None
    #: The median time until a streamed answer's first piece.
    first_piece_median: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class RetrievalScore:
    """How often the question's source was retrieved, and whether each miss was the retriever's or the model's."""

    n: int
    recall: float
    recall_interval: Interval
    mrr: float
    #: Cases that are not correct and whose source was missing from what came back.
    not_retrieved: int
    #: Misses although the source was retrieved. Errors are not counted here.
    misread: int
    #: Misses that had the source, but not the part of it with the question's `quote`. They are not in `misread`.
    wrong_chunk: int = 0
    #: How many of the misses above the same model got right with no context. Null if it was not asked without one.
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
    """How far off the wrong answers were. A share is null if the bank lacks what it needs."""

    wrong_numbers: int = 0
    median_off_by: float | None = None
    near_share: float | None = None
    wrong_names: int = 0
    teammate_share: float | None = None
    runner_up_share: float | None = None
    #: The share of partial answers among the correct ones that a judge graded.
    partial_share: float | None = None
    #: Cases on which a panel of judges disagreed.
    split_votes: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Mean:
    """One score, over the trials that it applies to."""

    n: int
    mean: float
    interval: Interval
    #: How many of the `n` trials ended in an error before the score was measured. Each counts as 0.
    errors: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Steadiness:
    """How consistent each question's outcome was over its planned trials."""

    questions: int
    repeats: int
    #: Shares of the questions.
    always_right: float
    ever_right: float
    #: Right in some trials and not in others.
    flaky: tuple[Ref, ...] = ()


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
    retrieval_only: bool = False
    scores: dict[str, Mean] = field(default_factory=dict)
    #: Null unless the cases were repeated.
    trials: Steadiness | None = None
    #: `answerable` and `unanswerable`, where there is a question of the second kind.
    by_answerability: dict[str, Score] = field(default_factory=dict)
    #: Trials of the questions that have no expected answer and no check. They are in `scores`, and not in `n`.
    ungraded: int = 0

    @property
    def measure(self) -> Measure:
        return "recall" if self.retrieval_only else "accuracy" if self.n else "scores"


@dataclass(frozen=True, slots=True, kw_only=True)
class Earlier:
    """What the baseline has for a case that changed. A redacted run keeps only the rank and the hashes."""

    reply: str | None = None
    tool_calls: tuple[ToolCall, ...] | None = field(default=None, hash=False)
    retrieved: tuple[str, ...] | None = None
    passage_hashes: tuple[str, ...] | None = None
    rank: int | None = None
    unsure: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """A case that did better or worse than in the baseline."""

    bank: str
    id: str
    #: For the trial that moved most: its outcome, `retrieved` or `not retrieved`, or its score, as the measure has it.
    before: str
    after: str
    #: Which of this run's trials that was.
    trial: int = 1
    #: The absolute change in the mean of the paired trials.
    size: float = 1.0
    #: How many trials were right, and of how many. Those after include the rechecks.
    right_before: tuple[int, int] | None = None
    right_after: tuple[int, int] | None = None
    #: How sure a break is. `confirmed`: it has now missed too often for chance. `flaky`: chance could explain the miss.
    #: `unconfirmed`: it was always right and now never is, but it was asked too seldom to tell.
    standing: Literal["confirmed", "unconfirmed", "flaky"] = "unconfirmed"
    earlier: Earlier | None = None

    @property
    def steady(self) -> bool:
        """The baseline had it right every time."""
        return self.right_before is None or self.right_before[0] == self.right_before[1]


@dataclass(frozen=True, slots=True, kw_only=True)
class CostChange:
    """The mean cost of asking a paired question once, without the judge. Null where the calls did not tell."""

    unit: Literal["dollars", "tokens"]
    before: float | None
    after: float | None
    #: Possible causes of a change in cost, each as (before, after).
    input_tokens: tuple[float | None, float | None] = (None, None)
    output_tokens: tuple[float | None, float | None] = (None, None)
    latency_p95: tuple[float | None, float | None] = (None, None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """One model and mode, paired by question with a baseline."""

    model: str
    context: str
    baseline_model: str
    #: `accuracy` or `recall`; in a run's `score_comparisons`, the name of a score.
    measure: str
    pairs: int
    clusters: int
    before: float
    after: float
    #: The 95% interval of `after` minus `before`.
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
    #: What counts as right was changed: the answer, facts or checks or, for retrieval, the sources. A change of
    #: wording alone is in `rephrased`.
    reworded: tuple[str, ...] = ()
    baseline_errors: tuple[str, ...] = ()
    #: Outside the baseline's sample or selection.
    not_in_baseline: tuple[str, ...] = ()
    #: The score applies in only one of the two runs.
    inapplicable: tuple[str, ...] = ()
    #: These are compared, although their wording has changed.
    rephrased: tuple[str, ...] = ()
    #: Paired, but right too seldom in the baseline for `max-broken` to see a break. Null in older reports.
    unguarded: tuple[str, ...] | None = None
    #: Declined in the baseline and wrong now: new hallucinations, which leave accuracy as it was.
    invented: tuple[Change, ...] = ()
    #: The other misses that are now misses of another kind.
    shifted: tuple[Change, ...] = ()
    #: For recall. Of the passages from pages that both runs retrieved, the share whose text the baseline never had.
    new_text: float | None = None
    #: By id, the change if a removed or re-answered question had broken (below 0), or an unasked one was fixed.
    at_stake: dict[str, float] = field(default_factory=dict, hash=False)
    cost: CostChange | None = None
    retrieval_only: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    """A question that was removed, changed or added since the baseline, and what was found out about it."""

    bank: str
    id: str
    model: str
    context: str
    #: `changed` is a change to its answer or checks, and `sources` a change to the pages that should be retrieved.
    kind: Literal["removed", "changed", "sources", "added"]
    #: `broken` and `flaky` count in the gates as any such miss does. `undecided` makes a gate inconclusive if a break
    #: of this question would fail it. `failing` is an added question that misses, which only the floors see.
    status: Literal["passed", "broken", "flaky", "undecided", "failing"]
    #: What was found, in words that can follow the question's id.
    finding: str
    question: str | None = None
    #: The answer and each check or, for `sources`, the sources.
    old_expected: tuple[str, ...] = ()
    new_expected: tuple[str, ...] = ()
    old_reply: str | None = None
    new_reply: str | None = None

    @property
    def key(self) -> Key:
        return (self.bank, self.id, self.model, self.context)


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
    #: How many questions the whole bank has, before any sampling.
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
    #: The version of pytest-cricket.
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
    #: The questions that the banks mark as critical, whether or not they were asked.
    critical: tuple[Ref, ...] = ()
    #: The questions that the baseline's banks marked so. The `critical` gate covers them too.
    critical_in_baseline: tuple[Ref, ...] = ()
    #: Critical questions that were asked although the sample did not draw them. They count in cost, and in no rate.
    outside_sample: tuple[Result, ...] = ()
    #: Why the run was cut short.
    stopped: str | None = None
    #: Tests, other than gates and errored cases, that failed: the project's own, or snapshots.
    failed_tests: int = 0
    #: Why pytest failed for a reason that is neither a gate nor a test, such as another plugin's.
    failed_elsewhere: str | None = None
    strict: bool = False
    #: What a gate that cannot be judged does to the run.
    inconclusive: Literal["pass", "fail"] = "pass"
    #: A model is configured but only retrieval was run, so the gates on answers are inconclusive.
    answers_set_aside: bool = False
    thresholds: tuple[Threshold, ...] = ()
    usage: Usage = Usage()
    summaries: tuple[Summary, ...] = ()
    gates: tuple[Gate, ...] = ()
    #: The provenance of the run that `comparisons` were made against.
    baseline: Provenance | None = None
    #: Warnings about the banks, such as which questions the gates skip for lack of a context, a source or an answer.
    omissions: tuple[str, ...] = ()
    #: Everything in cricket-accepted.yaml. A later run with this as its baseline finds the `intended` ones spent.
    entries: tuple[Entry, ...] = ()
    #: The entries that had an effect, each with the `change` that it excused.
    accepted: tuple[Entry, ...] = ()
    #: What a reader should know before trusting the comparisons.
    notes: tuple[str, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    score_comparisons: tuple[Comparison, ...] = ()
    #: How the questions differ from the baseline's, such as `100 removed, 3 with a changed answer`.
    bank_changes: str | None = None
    #: The baseline's cases that this run no longer has.
    removed: tuple[Planned, ...] = ()
    #: The baseline's questions that the bank no longer has, asked once more. They count in cost, and in no summary.
    former: tuple[Result, ...] = ()
    #: What was found out about each edit of the banks, for the models and modes that the gates judge.
    edits: tuple[Edit, ...] = ()
    #: The models and modes whose recall the baseline measured, and this run could not.
    lost_recall: tuple[tuple[str, str], ...] = ()
    results: tuple[Result, ...] = ()
    #: The cassettes that imports, fixtures and the project's own tests used, outside any case.
    setup_cassettes: tuple[str, ...] = ()
    #: Each distinct context, passage and request to a model, once.
    texts: dict[str, str] = field(default_factory=dict)
    #: The passages that the changed cases had in the baseline, so that a report can show one that went.
    baseline_texts: dict[str, str] = field(default_factory=dict)

    @property
    def measure(self) -> Measure:
        return measure_of(self.results)

    @property
    def missed_former(self) -> list[Result]:
        """The removed questions that missed when asked again, which the gates therefore still count."""
        missed = {each.key for each in self.edits if each.kind == "removed" and each.status in ("broken", "flaky")}
        return [result for result in self.former if result.key in missed]

    @property
    def marked_critical(self) -> set[Ref]:
        """A report of version 0.1.0 has no `critical` list, and marks only its cases."""
        return {*self.critical, *(case.ref for case in (*self.results, *self.unasked) if case.critical)}

    @property
    def cut_short(self) -> str | None:
        """Why the run lacks results that it should have; None when it is whole."""
        if self.stopped or len(self.results) >= self.planned:
            return self.stopped or None
        return f"only {len(self.results):,} of {self.planned:,} cases have a result"
