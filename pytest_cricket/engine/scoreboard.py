"""Holds a run's plan, pacer and results. Under xdist it lives on the controller."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version

from pytest_cricket.banks.locating import banks_under
from pytest_cricket.core.assess import assess
from pytest_cricket.core.comparison.accepting import overruled
from pytest_cricket.core.comparison.rechecks import MAX_TRIALS
from pytest_cricket.core.errors import RunStopped, UsageError
from pytest_cricket.core.gates import KINDS
from pytest_cricket.core.gates.validation import check_judgeable
from pytest_cricket.core.records.accepted import Entries
from pytest_cricket.core.records.redaction import redact, scrubbed, without_http_error_body
from pytest_cricket.core.records.result import Key, Result, fold
from pytest_cricket.core.records.run import Provenance, Run
from pytest_cricket.core.text import plural, suggestion
from pytest_cricket.engine.bank_edits import plan_edits
from pytest_cricket.engine.cases import CaseId
from pytest_cricket.engine.experiments import with_experiments
from pytest_cricket.engine.follow_ups import FollowUp, plan_follow_ups
from pytest_cricket.engine.plan import Plan
from pytest_cricket.engine.resources import Resources, run_limits
from pytest_cricket.engine.selection import sample_of
from pytest_cricket.engine.subjects import NO_MODEL
from pytest_cricket.files import check_writable
from pytest_cricket.replay.calls.ledger import Route
from pytest_cricket.replay.pacing import CallLimits, Pacer, Release, Stop
from pytest_cricket.reports.json_report import read_run
from pytest_cricket.reports.last_run import current_commit
from pytest_cricket.settings.accepted_file import read_entries
from pytest_cricket.settings.schema import Settings

ENDED = RunStopped("the run has ended")


class Scoreboard:
    #: Which of the session's tests this process will run, in order; None for all of them.
    share: Sequence[int] | None = None

    def __init__(self, settings: Settings, now: datetime, scrub: Callable[[str], str]) -> None:
        self.settings = settings
        self.now = now
        self.pacer = Pacer(run_limits(settings))
        self.plan: Plan | None = None
        #: Known once the plan is accepted.
        self.follow_ups: dict[Key, FollowUp] = {}
        #: By case and trial, so that one which is run twice counts once.
        self.results: dict[CaseId, Result] = {}
        self.setup_cassettes: set[str] = set()
        self.routes: dict[str, Route] = {}
        self.went_live = False
        self._scrub = scrub
        self._texts: dict[str, str] = {}
        self._skipped: dict[CaseId, Result] = {}
        entries = (scrubbed(entry, scrub) for entry in read_entries(settings.root))
        self._entries = tuple(map(redact, entries) if settings.redact else entries)
        self._baseline = self._read_baseline()
        self.critical_in_baseline = self._baseline.marked_critical if self._baseline else set()
        for path in () if settings.dry_run else settings.reports.values():
            check_writable(path)

    @property
    def stopped(self) -> Stop | None:
        return None if self.pacer.stopped is ENDED else self.pacer.stopped

    def enter(self, limits: CallLimits, estimate: float = 0) -> Release:
        return self.pacer.enter(limits, estimate)

    def stop(self, reason: Stop) -> None:
        said = self._scrub(str(reason))
        self.pacer.stop(type(reason)(without_http_error_body(said) if self.settings.redact else said))

    def submit(self, plan: Plan) -> None:
        run = self._run(plan)
        if plan.cases or not plan.narrowed:
            check_judgeable(run, {each.case: each.scores for each in plan.cases}, self._baseline)
        if self._baseline:
            follow_ups = plan_follow_ups(run, [each.case for each in plan.cases], self._baseline)
            self.follow_ups = {each.key: each for each in follow_ups}
            in_project = {path.stem for path in banks_under(self.settings.root / "banks")}
            other_banks = in_project - {bank.name for bank in plan.banks}
            cases = [each.case for each in (*plan.cases, *plan.outside_sample)]
            plan_edits(self.follow_ups, run, cases, self._baseline, other_banks)
            plan.forecast += _forecast(list(self.follow_ups.values())) if plan.forecast else []
        self.plan = plan

    def refuse(self, problem: str) -> None:
        """End the run before it starts."""
        raise UsageError(problem)

    def record(self, results: Sequence[Result], texts: Mapping[str, str]) -> None:
        for result in results:
            self.results[result.key, result.trial, result.former] = result
            self.went_live = self.went_live or any(call.live for call in result.calls)
        self._texts |= texts

    def skip(self, result: Result) -> None:
        """The user's own test skipped this case."""
        self._skipped[result.key, result.trial, False] = result

    def leave(self, setup_cassettes: Iterable[str], routes: Mapping[str, Route]) -> None:
        """This process has run its last test, and starts no further call."""
        self.setup_cassettes.update(setup_cassettes)
        self.routes |= routes
        self.pacer.stop(ENDED)

    def finish(self, plan: Plan, *, stopped: str | None, failed_tests: int) -> Run:
        trials, former = defaultdict[Key, list[Result]](list), defaultdict[Key, list[Result]](list)
        for result in self.results.values():
            (former if result.former else trials)[result.key].append(result)
        outside = {each.case.key for each in plan.outside_sample}
        skipped = {
            key: result for (key, *_), result in self._skipped.items() if key not in trials and key not in outside
        }
        due = plan.trials - len(self._skipped.keys() - self.results.keys())
        done = sum(not (result.recheck or result.former) for result in self.results.values())
        run = self._run(plan)
        origin = replace(run.provenance, version=version("pytest-cricket"), commit=current_commit(self.settings.root))
        run = replace(
            run,
            provenance=origin,
            planned=run.planned - len(skipped),
            skipped=tuple(skipped.values()),
            stopped=stopped or (f"only {done:,} of {due:,} cases have a result" if done < due else None),
            failed_tests=failed_tests,
            results=tuple(fold(each) for key, each in trials.items() if key not in outside),
            outside_sample=tuple(fold(each) for key, each in trials.items() if key in outside),
            former=tuple(map(fold, former.values())),
            setup_cassettes=tuple(sorted(self.setup_cassettes)),
            texts=dict(self._texts),
        )
        return assess(run, self._baseline)

    def explain(self, run: Run, resources: Resources) -> Run:
        """Make experiments on the breaks of a finished run. What stops them, such as the budget, stops only them."""
        if not self._baseline or run.cut_short or not any(result.cause_doubt for result in run.results):
            return run
        self.pacer.stopped = None
        try:
            return assess(with_experiments(run, self._baseline, self.routes, resources), self._baseline)
        finally:
            self.pacer.stopped = ENDED

    def _run(self, plan: Plan) -> Run:
        """The run as it stands before any result."""
        settings = self.settings
        provenance = Provenance(
            date=self.now.isoformat(),
            record=settings.record,
            banks=tuple(sorted(plan.banks, key=lambda bank: bank.name)),
            models=tuple(plan.models),
            prompt=plan.prompt,
            judge=plan.judge,
            sample=sample_of(settings, self.now.date()),
            shard=settings.shard,
            redacted=settings.redact,
            repeats=settings.repeats,
        )
        # `--cricket-model=none` sets the configured gates on answers aside, unless the command line names one too.
        gates_on_cli = any(kind.needs_answers and settings.given_on_cli(kind.option or "") for kind in KINDS.values())
        return Run(
            provenance=provenance,
            planned=sum(each.trials > 0 for each in plan.cases),
            narrowed=plan.narrowed,
            unasked=tuple(each.case for each in plan.cases if not each.trials),
            unsampled=plan.unsampled,
            critical=tuple(plan.critical),
            strict=settings.strict,
            inconclusive=settings.inconclusive,
            omissions=tuple(plan.omissions),
            entries=self._entries,
            answers_set_aside=settings.given_on_cli("model") and NO_MODEL in settings.model and not gates_on_cli,
            thresholds=settings.thresholds,
        )

    def _read_baseline(self) -> Run | None:
        settings = self.settings
        if not settings.baseline:
            return None
        path = settings.path("baseline", settings.baseline)
        remake = f"pytest --cricket --cricket-baseline= --cricket-json={settings.baseline}"
        if not path.exists():
            hint = suggestion(path.name, (other.name for other in path.parent.glob("*.json")), cutoff=0.8)
            raise UsageError(f"The baseline {path} does not exist.{hint} To make it, run on a good commit: {remake}")
        if path.resolve() in (report.resolve() for report in settings.reports.values()):
            raise UsageError(
                f"The report would overwrite its own baseline, {path}. To move the baseline, run: {remake}"
            )
        baseline = overruled(read_run(path), Entries(self._entries))
        # Reports quote it, and the first release did not scrub replies.
        texts = {key: self._scrub(text) for key, text in baseline.texts.items()}
        return replace(baseline, results=tuple(scrubbed(each, self._scrub) for each in baseline.results), texts=texts)


def _forecast(follow_ups: Sequence[FollowUp]) -> list[str]:
    replies = sum(len(each.replies) for each in follow_ups)
    extra = [f"a question that now misses is asked up to {MAX_TRIALS} times"] * any(each.before for each in follow_ups)
    extra += [f"the judge grades {plural(replies, 'answer')} of the baseline again"] if replies else []
    if removed := sum(len(each.removed) for each in follow_ups):
        extra.append(f"the run asks {plural(removed, 'removed question')} once more")
    return [f"Not counted: {', and '.join(extra)}."] if extra else []
