"""Fetching the report that the base branch's own run left as an artifact."""

import base64
import io
import re
import zipfile
import zlib
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from pytest_cricket.core.errors import UsageError
from pytest_cricket.files import decode, write_atomically
from pytest_cricket.github.api import Api, ApiError
from pytest_cricket.github.job import Job

REPORT = "run.json"
DEFAULT_NAME = "cricket"
_RUNS_GATE = re.compile(rb"^[^#\n]*(pytest_cricket\.github|actions/gate)\b", re.MULTILINE)
_MAX_BYTES = 1_000_000_000


class Baseline(NamedTuple):
    path: Path
    commit: str
    #: The commit that the change was merged onto for this run. Its own report may not be ready yet.
    base_commit: str


def fetch_baseline(api: Api, job: Job, name: str, folder: Path) -> Baseline | None:
    """None only where GitHub lists no report of the base branch. Every failure to get one is a UsageError."""
    try:
        listed = api.items("actions/artifacts", "artifacts", name=f"{name}-baseline")
        if not (kept := [each for each in listed if _is_of_base_branch(job, each) and not each["expired"]]):
            return None
        base = _base_commit(api, job)
        best = max(kept, key=lambda each: (each["workflow_run"]["head_sha"] == base, each["workflow_run"]["id"]))
        report = _unzip(api.download(f"actions/artifacts/{best['id']}/zip"))
    except ApiError as error:
        raise _fetch_error(error) from error
    if report is None:
        raise UsageError(f"The baseline of {job.base} is damaged, holds no {REPORT} or is over 1 GB. {remedy(job)}")
    write_atomically(folder / "baseline.json", report)
    return Baseline(folder / "baseline.json", best["workflow_run"]["head_sha"], base)


def introduces_gate(api: Api, job: Job, name: str) -> bool:
    """GitHub stops listing an artifact that has expired, so only the workflows show that there never was one."""
    try:
        return not _has_gate(api, _base_commit(api, job), name) and _has_gate(api, job.commit, name)
    except ApiError as error:
        raise _fetch_error(error) from error


def remedy(job: Job) -> str:
    return f"Run this workflow on {job.base} (Actions, then Run workflow), then run this job again."


def _fetch_error(error: ApiError) -> UsageError:
    advice = "The job needs the permissions `actions: read` and `contents: read`. If it has them, run it again."
    return UsageError(f"The baseline could not be fetched: {error}. {advice}")


def _base_commit(api: Api, job: Job) -> str:
    """A pull request's own base.sha can lag behind the merge commit that is being tested."""
    return job.base_commit or str(api.get(f"git/commits/{job.commit}")["parents"][0]["sha"])


def _has_gate(api: Api, commit: str, name: str) -> bool:
    """Whether any workflow of a commit runs the command or the action, and mentions this gate's name."""
    try:
        files = api.get(f"contents/.github/workflows?ref={commit}")
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return False
        raise
    workflows = (each for each in files if each["type"] == "file" and each["name"].endswith((".yml", ".yaml")))
    texts = (base64.b64decode(api.get(f"git/blobs/{each['sha']}")["content"]) for each in workflows)
    return any(_RUNS_GATE.search(text) and (name == DEFAULT_NAME or name.encode() in text) for text in texts)


def _is_of_base_branch(job: Job, artifact: Any) -> bool:
    """A fork can call its branch `main` too, and its pull request can upload anything under any name."""
    run = artifact.get("workflow_run")
    return bool(run and run["head_branch"] == job.base and run["head_repository_id"] == run["repository_id"])


def _unzip(data: bytes) -> str | None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return decode(archive.read(REPORT), REPORT)[0] if archive.getinfo(REPORT).file_size <= _MAX_BYTES else None
    except (zipfile.BadZipFile, zlib.error, KeyError, UsageError):
        return None
