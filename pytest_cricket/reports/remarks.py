"""What every report says beside its verdict: what the run did not test, and what the reader may want to check."""

from collections.abc import Iterator
from typing import NamedTuple

from pytest_cricket.core.measuring.groups import trials_of
from pytest_cricket.core.records.result import attempts
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import plural
from pytest_cricket.reports.accepting import describe_accepted
from pytest_cricket.reports.causes import page_notes
from pytest_cricket.reports.wording import first_names


class Caveat(NamedTuple):
    fact: str
    #: More about it, which a short report leaves out.
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.fact} {self.advice}".strip()


def caveats(run: Run) -> list[Caveat]:
    """What a reader should know before trusting the verdict, whatever it is."""
    return [*_untested(run), *_unsure(run), *map(Caveat, (*page_notes(run), *run.omissions, *run.notes))]


def _untested(run: Run) -> Iterator[Caveat]:
    cases = [attempts(result) for result in run.results]
    services = [{service for trial in trials for service in trial.replayed_services} for trials in cases]
    if replayed := sum(map(bool, services)):
        yield Caveat(
            f"Not tested: {first_names(sorted(set().union(*services)))}, replayed in {plural(replayed, 'case')}.",
            "To test a service, run where it can be reached. "
            "If its answers depend only on the request, list it in replay-hosts.",
        )
    if unseen := sum(any(trial.unseen for trial in trials) for trials in cases):
        yield Caveat(f"No HTTP call was seen in {plural(unseen, 'case')}, so nothing shows that a recording answered.")
    if run.skipped:
        yield Caveat(f"Not tested: {plural(len(run.skipped), 'case')} that the project's tests skipped.")
    if accepted := [describe_accepted(each) for each in run.accepted]:
        yield Caveat(f"Accepted: {'; '.join(accepted)}.")
    if run.bank_changes:
        yield Caveat(f"Questions edited since the baseline: {run.bank_changes}.")


def _unsure(run: Run) -> Iterator[Caveat]:
    verdicts = [trial for trial in trials_of(run.results) if trial.measure == "accuracy" and not trial.errored]
    if unsure := sum(trial.unsure for trial in verdicts):
        yield Caveat(
            f"Unsure: {unsure:,} of {len(verdicts):,} verdicts rest on shared words. Try --cricket-judge=local.",
            "The judge could only count the words that the reply shares with the expected answer, so it may be wrong "
            "either way. A model can judge too: --cricket-judge=MODEL.",
        )
