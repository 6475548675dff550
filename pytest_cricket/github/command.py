"""The runs of pytest that a job makes: what each is told, and how it is started."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_cricket.github.baseline import REPORT
from pytest_cricket.github.job import TOKEN_VARIABLE, Job, commands_stopped
from pytest_cricket.replay.storage.credentials import is_key_variable

#: Every job has GitHub's own tokens, so they do not show that it was given a model's key.
_RUNNERS_OWN = re.compile("GITHUB|^GH_|^ACTIONS_")
_REPEATS = 5
_MAX_BROKEN = 0
_REPORTS = {
    "--cricket-json": REPORT,
    "--cricket-html": "report.html",
    "--cricket-markdown": "summary.md",
    "--junitxml": "junit.xml",
}


@dataclass(frozen=True, slots=True)
class Command:
    job: Job
    args: Sequence[str]
    baseline_args: Sequence[str]
    #: The project's `[tool.cricket]`, as written. It is not validated here, since pytest will do that.
    table: Mapping[str, Any]

    @property
    def has_own_baseline(self) -> bool:
        return bool(self._setting("baseline"))

    @property
    def wants_repeats(self) -> bool:
        return self._setting("repeats") != "1"

    @property
    def secret_variables(self) -> list[str]:
        names = self.table.get("secret-env", [])
        return list(map(str, names if isinstance(names, list) else [names]))

    @property
    def has_secrets(self) -> bool:
        """A fork gets none. Dependabot gets only its own, which a repository may or may not have set."""
        if not self.job.from_dependabot:
            return not self.job.from_fork
        models = self.table.get("models")
        tables = models.values() if isinstance(models, dict) else ()
        declared = [*self.secret_variables, *(each.get("key-env") for each in tables if isinstance(each, dict))]
        keys = (name for name in os.environ if name in declared or is_key_variable(name))
        return any(os.environ[name].strip() for name in keys if not _RUNNERS_OWN.search(name))

    def run_gate(self, baseline: Path | None, folder: Path) -> int:
        """Ask each question once, and write every report."""
        against = []
        if baseline:
            against = [f"--cricket-baseline={baseline}", *self._default("max-broken", _MAX_BROKEN), *self.baseline_args]
        reports = (f"{option}={folder / name}" for option, name in _REPORTS.items())
        return self._run("--cricket-repeats=1", *against, *reports)

    def run_repeats(self, report: Path) -> None:
        """Ask each question several times, so that a pull request can tell which ones are always right."""
        self._run(*self._default("repeats", _REPEATS), f"--cricket-json={report}")

    def _setting(self, name: str) -> str | None:
        value, option = self.table.get(name), f"--cricket-{name}"
        for word, following in zip(self.args, [*self.args[1:], ""], strict=False):
            given, equals, rest = word.partition("=")
            if given == option:
                value = rest if equals else following
        return None if value is None else str(value)

    def _default(self, name: str, value: int) -> list[str]:
        return [f"--cricket-{name}={value}"] if self._setting(name) is None else []

    def _run(self, *words: str) -> int:
        arguments = [
            "--cricket",
            # With no key, a cassette miss then costs one case and not the run, so the report can still blame retrieval.
            *([] if self.has_secrets else ["--cricket-record=none"]),
            # Until a later argument gives a baseline, this turns off the settings' gates that need one.
            *([] if self.has_own_baseline else ["--cricket-baseline="]),
            *self.args,
            *words,
        ]
        environment = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        with commands_stopped():
            print(shlex.join(["pytest", *arguments]), flush=True)
            # One stream, so that nothing on stderr can reach the runner after commands are obeyed again.
            command = [sys.executable, "-m", "pytest", *arguments]
            code = subprocess.run(command, env=environment, stderr=subprocess.STDOUT, check=False).returncode
        return code if code >= 0 else 128 - code
