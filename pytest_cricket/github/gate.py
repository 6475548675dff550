"""Fetch the baseline, run pytest, publish its summary, and exit as it did."""

import argparse
import re
import shlex
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.records.run import Run
from pytest_cricket.github.api import Api, ApiError
from pytest_cricket.github.baseline import DEFAULT_NAME, REPORT, Baseline, fetch_baseline, introduces_gate, remedy
from pytest_cricket.github.command import Command
from pytest_cricket.github.job import Job, annotate, read_job, set_output, write_summary
from pytest_cricket.replay.storage.secrets import Secrets
from pytest_cricket.reports.json_report import read_run
from pytest_cricket.reports.markdown import prose, render_markdown
from pytest_cricket.settings.loading import read_table

_USAGE_ERROR = 4
_COMMENT_AUTHOR = "github-actions[bot]"


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    try:
        job = read_job()
    except UsageError as error:
        annotate("error", str(error))
        return _USAGE_ERROR
    with closing(Api(job)) as api:
        return _Gate(api, job, options).run()


class _Gate:
    def __init__(self, api: Api, job: Job, options: argparse.Namespace) -> None:
        self._api, self._job, self._options = api, job, options
        # A new folder, so that a report left by an earlier step is never taken for this run's.
        self._folder = Path(tempfile.mkdtemp(prefix="cricket-", dir=job.scratch))
        #: Shown above the verdict, since they limit how far it can be trusted.
        self._warnings: list[str] = []
        # GitHub masks secrets in the log, but not in a comment.
        self._secrets = Secrets(self._folder)

    def run(self) -> int:
        set_output("reports", self._folder)
        scrub = self._secrets.scrub
        try:
            code, summary = self._judge()
        except UsageError as error:
            annotate("error", reason := scrub(str(error)))
            code, summary = _USAGE_ERROR, _failure_summary(reason)
        warnings = list(map(scrub, self._warnings))
        for warning in warnings:
            annotate("warning", warning)
        alerts = [f"> [!WARNING]\n> **Note:** {prose(warning)}" for warning in warnings]
        markdown = "\n\n".join([*alerts, scrub(summary).strip(), f"[Log and full reports]({self._job.run_url})\n"])
        write_summary(markdown)
        if self._job.pull_request and self._options.comment == "true":
            _update_comment(self._api, self._job, self._options.name, markdown)
        return code

    def _judge(self) -> tuple[int, str]:
        """The exit code and the summary."""
        job, warn = self._job, self._warnings.append
        command = Command(job, self._options.args, self._options.baseline_args, read_table(Path.cwd()))
        self._secrets.declare(command.secret_variables)
        baseline = self._find_baseline(command) if job.base else None
        code = command.run_gate(baseline.path if baseline else None, self._folder)
        if not (self._folder / REPORT).exists():
            reason = f"pytest exited with code {code} and wrote no report. The log says why."
            return code or _USAGE_ERROR, _failure_summary(reason)
        run = read_run(self._folder / REPORT)
        if job.base and not run.baseline:
            warn(
                "Regressions were not checked, only the other gates. "
                f"The branch {job.base} gets its first baseline when this is merged."
            )
        if baseline and baseline.commit != baseline.base_commit:
            warn(
                f"Commit {baseline.base_commit[:7]} of {job.base} has no report, so the baseline is that of "
                f"{baseline.commit[:7]}. Differences may come from other commits."
            )
        if not command.has_secrets and any(summary.errors for summary in run.summaries):
            warn("This pull request gets no secrets, so calls that are not recorded could not be made.")
        if code and run.status != "failed":
            warn(f"No gate failed, but pytest exited with code {code}. The log says why.")
        if job.is_branch_run and _can_be_baseline(run):
            set_output("baseline", self._report_to_keep(command))
        elif job.is_branch_run:
            warn("This run had too many errors or was cut short, so it is not kept as the baseline.")
        return code, render_markdown(run)

    def _find_baseline(self, command: Command) -> Baseline | None:
        api, job, name = self._api, self._job, self._options.name
        if baseline := fetch_baseline(api, job, name, self._folder):
            return baseline
        if self._options.missing_baseline == "warn" and (command.has_own_baseline or introduces_gate(api, job, name)):
            return None
        raise UsageError(
            f"The branch {job.base} has no baseline, so regressions cannot be checked. "
            f"It has expired, or no run there has finished without errors. {remedy(job)}"
        )

    def _report_to_keep(self, command: Command) -> Path:
        """The repeats are a separate run, so that a branch with no key still gets a verdict from the first."""
        if not command.wants_repeats:
            return self._folder / REPORT
        report = self._folder / "repeats" / REPORT
        command.run_repeats(report)
        if report.exists() and _can_be_baseline(read_run(report)):
            return report
        self._warnings.append(
            "The questions could not be asked again, so the baseline has one trial of each, and a pull request cannot "
            "tell a flaky question from a broken one. Give this job the model's key, or commit the cassettes of a run "
            "with --cricket-repeats. The log has the cause."
        )
        return self._folder / REPORT


def _failure_summary(reason: str) -> str:
    """Posted when there is no report, so that an earlier commit's green comment does not stay."""
    return f"## \u274c pytest-cricket: not judged\n\n**Why:** {prose(reason)}"


def _update_comment(api: Api, job: Job, name: str, markdown: str) -> None:
    """A comment that cannot be written is a warning: the job's status stays pytest's."""
    if job.from_fork:
        annotate("notice", "A fork's token cannot comment. The result is in the job summary.")
        return
    marker = f"<!-- pytest-cricket: {name} -->"
    thread = f"issues/{job.pull_request}/comments"
    body = {"body": f"{marker}\n{markdown}"}
    try:
        for comment in api.items(thread):
            if (comment["user"] or {}).get("login") == _COMMENT_AUTHOR and comment["body"].startswith(marker):
                return api.send("PATCH", f"issues/comments/{comment['id']}", body)
        api.send("POST", thread, body)
    except ApiError as error:
        annotate("warning", f"The comment was not updated: {error}. It needs the permission `pull-requests: write`.")


def _can_be_baseline(run: Run) -> bool:
    """A run that missed a floor is still a true record of the branch. One that errored or stopped is not."""
    return not run.cut_short and not any(gate.name == "max-errors" and gate.status == "failed" for gate in run.gates)


def _gate_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]+([._-][A-Za-z0-9]+)*", text):
        raise argparse.ArgumentTypeError("use letters and digits, with single dots, hyphens or underscores between")
    return text


def _shell_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).lower()) from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m pytest_cricket.github", description=__doc__)
    add = parser.add_argument
    add("--name", type=_gate_name, default=DEFAULT_NAME, help="tells this gate's comment and baseline from another's")
    add("--args", type=_shell_words, default=[], help="pytest's arguments, as in --args='-n 4'")
    add("--baseline-args", type=_shell_words, default=[], help="more of them, given only when there is a baseline")
    add("--missing-baseline", choices=["warn", "fail"], default="warn", help="on the change that adds the gate")
    add("--comment", choices=["true", "false"], default="true", help="keep a comment on the pull request")
    return parser
