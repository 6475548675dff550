"""What every report says beside its verdict: what failed and why, and what the verdict does not cover."""

from pytest_cricket.core.gates.critical import critical_results, missed
from pytest_cricket.core.records.run import Run
from pytest_cricket.core.text import plural
from pytest_cricket.reports.causes import causes
from pytest_cricket.reports.wording import first_names, unsure_verdicts, untested


def findings(run: Run) -> list[str]:
    """Why the run is red, with the critical questions first."""
    return [*_critical(run), *causes(run)]


def caveats(run: Run) -> list[str]:
    """What a reader should know before trusting the verdict, whatever it is."""
    services, replayed, unseen = untested(run)
    said = []
    unsure, verdicts = unsure_verdicts(run)
    if unsure:
        said.append(
            f"Unsure: in {unsure:,} of {plural(verdicts, 'verdict')} the judge could only count the words that the "
            "reply shares with the expected answer, so they may be wrong either way. For answers in sentences, use a "
            "model judge (--cricket-judge=MODEL) or, with no key, --cricket-judge=local."
        )
    if services:
        said.append(
            f"Replayed, and so not tested: {first_names(services)}, in {plural(replayed, 'case')}. To test a service, "
            "run where it can be reached. If its answers depend only on the request, list it in replay-hosts."
        )
    if unseen:
        said.append(
            f"Ran unseen: in {plural(unseen, 'case')} the app made no call that could be seen, "
            "so nothing shows what answered, or that it was a recording."
        )
    said += run.omissions
    if run.skipped:
        said.append(f"The project's tests skipped {plural(len(run.skipped), 'case')}, which the gates pass over.")
    return [*said, *run.notes]


def _critical(run: Run) -> list[str]:
    ids = list(dict.fromkeys(result.id for result in missed(critical_results(run))))
    return [f"{plural(len(ids), 'critical question')} missed: {first_names(ids)}."] if ids else []
