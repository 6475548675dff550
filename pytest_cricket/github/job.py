"""Reading the job's context from GitHub's runner, and writing outputs, summaries and annotations."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pytest_cricket.core.errors import UsageError
from pytest_cricket.reports.wording import log_safe

#: A name of our own, so that it can be kept from pytest while an app's GITHUB_TOKEN gets through.
TOKEN_VARIABLE = "CRICKET_GITHUB_TOKEN"


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    api_url: str
    token: str = field(repr=False)
    repository: str
    #: For a pull request, the commit that merges it into its base.
    commit: str
    run_url: str
    scratch: Path
    #: The run tests a branch and not a proposed change, so its report can be that branch's baseline.
    is_branch_run: bool = False
    #: The branch that the change would be merged into.
    base: str | None = None
    #: The base branch's commit. Only a merge queue's event reports it reliably.
    base_commit: str | None = None
    pull_request: int | None = None
    from_fork: bool = False
    from_dependabot: bool = False


def read_job() -> Job:
    repository, server, run = map(_variable, ("GITHUB_REPOSITORY", "GITHUB_SERVER_URL", "GITHUB_RUN_ID"))
    return Job(
        api_url=_variable("GITHUB_API_URL"),
        token=os.environ.get(TOKEN_VARIABLE, ""),
        repository=repository,
        commit=_variable("GITHUB_SHA"),
        run_url=f"{server}/{repository}/actions/runs/{run}",
        scratch=Path(_variable("RUNNER_TEMP")),
        **_trigger(_variable("GITHUB_EVENT_NAME")),
    )


def set_output(name: str, path: Path) -> None:
    _append("GITHUB_OUTPUT", f"{name}={path}\n")


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def annotate(level: Literal["notice", "warning", "error"], message: str) -> None:
    print(f"::{level} title=pytest-cricket::{log_safe(message, 1000).replace('%', '%25')}", flush=True)


@contextmanager
def commands_stopped() -> Iterator[None]:
    """An app may print what a model wrote, and the runner obeys commands that it finds in the log."""
    token = uuid.uuid4().hex
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{token}::", flush=True)


def _trigger(event: str) -> dict[str, Any]:
    if event in ("push", "schedule", "workflow_dispatch"):
        return {"is_branch_run": os.environ.get("GITHUB_REF_TYPE") == "branch"}
    if event == "merge_group":
        group = _payload()[event]
        return {"base": group["base_ref"].removeprefix("refs/heads/"), "base_commit": group["base_sha"]}
    if event != "pull_request":
        # The others check out the default branch, so a pull request would pass without being tested.
        raise UsageError(
            f"The gate does not run on {event}. Use pull_request, merge_group, push, schedule or workflow_dispatch."
        )
    pull = _payload()[event]
    from_fork = (pull["head"]["repo"] or {}).get("id") != pull["base"]["repo"]["id"]
    return {
        "base": pull["base"]["ref"],
        "pull_request": pull["number"],
        "from_fork": from_fork,
        "from_dependabot": os.environ.get("GITHUB_ACTOR") == "dependabot[bot]",
    }


def _payload() -> Any:
    return json.loads(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())


def _variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise UsageError(f"{name} is not set. This is a step for GitHub Actions; elsewhere, run `pytest --cricket`.")


def _append(variable: str, text: str) -> None:
    with Path(_variable(variable)).open("a", encoding="utf-8", newline="") as file:
        file.write(text)
