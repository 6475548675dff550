"""Starting the plugin: read the settings, start recording, and register the parts that this process needs."""

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from pytest_cricket.core.errors import UsageError
from pytest_cricket.engine.channel import Board, RemoteBoard
from pytest_cricket.engine.resources import Resources, open_recorder
from pytest_cricket.engine.scoreboard import Scoreboard
from pytest_cricket.engine.selection import Selections
from pytest_cricket.plugin import commands, garbage, options, process
from pytest_cricket.plugin.collection import Collection
from pytest_cricket.plugin.fixtures import RUNNER
from pytest_cricket.plugin.internals import make_thread_safe
from pytest_cricket.plugin.outcomes import usage_error
from pytest_cricket.plugin.reporting import Reporter
from pytest_cricket.plugin.running import Runner
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.patches.interception import intercepting
from pytest_cricket.replay.storage.secrets import placeholders
from pytest_cricket.settings.loading import load_settings
from pytest_cricket.settings.schema import Settings

_PREPARED = pytest.StashKey[tuple[Settings, Recorder]]()


def prepare(config: pytest.Config, namespace: argparse.Namespace) -> Recorder:
    """Set up what must be in place before any of the project's code is imported."""
    with _as_usage_error():
        # With no configuration file, pytest's root is a guess, and a bank in another folder misleads it.
        root = config.rootpath if config.inipath else None
        settings = load_settings(options.given(namespace), cwd=config.invocation_params.dir, root=root)
    recorder = open_recorder(settings, commands.record_command(config))
    config.stash[_PREPARED] = settings, recorder
    stack = config.stash[garbage.UNDO] = ExitStack()
    config.add_cleanup(stack.close)
    stack.enter_context(intercepting(recorder))
    # An app that loads its keys from .env would keep the placeholders instead.
    if settings.record == "none" or (settings.record == "missing" and not _has_dotenv(settings.root)):
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        for name, value in placeholders(recorder.cassettes.root, settings.secret_env).items():
            environment.setenv(name, value)
    return recorder


def activate(config: pytest.Config) -> None:
    if _PREPARED not in config.stash:
        prepare(config, config.option)
    settings, recorder = config.stash[_PREPARED]
    register = config.pluginmanager.register
    config.add_cleanup(lambda: process.set_guards(on=False))
    board: Board
    with _as_usage_error():
        if worker := getattr(config, "workerinput", None):
            board = RemoteBoard(make_thread_safe(worker["cricket"]["channel"]))
            recorder.cassettes.run_id = worker["cricket"]["run_id"]
            critical = {(bank, name) for bank, name in json.loads(worker["cricket"]["critical"])}
            now = datetime.fromisoformat(worker["cricket"]["now"])
        else:
            config.add_cleanup(recorder.cassettes.settle)
            now = _now()
            board = Scoreboard(settings, now, recorder.scrub)
            critical = board.critical_in_baseline
    resources = Resources(settings, recorder, board, worker["workercount"] if worker else 1)
    config.add_cleanup(resources.close)
    if isinstance(board, Scoreboard):
        register(Reporter(config, board, resources), "cricket-reporter")
        if _distributes(config, settings):
            from pytest_cricket.plugin.distribution import Distribution

            with _as_usage_error():
                register(Distribution(config, board, recorder.cassettes.run_id), "cricket-distribution")
            process.set_guards(on=True)  # The controller must write the reports when it is stopped.
            return
    register(process, "cricket-process")
    collection = Collection(config, resources, Selections(settings, now.date(), critical), board)
    register(collection, "cricket-collection")
    register(Runner(collection, resources, board), RUNNER)


def _has_dotenv(root: Path) -> bool:
    return any((folder / name).is_file() for folder in (root, *root.parents) for name in (".env", ".env.local"))


def _distributes(config: pytest.Config, settings: Settings) -> bool:
    if settings.dry_run and hasattr(config.option, "dist"):
        config.option.dist = "no"
    return getattr(config.option, "dist", "no") != "no" and bool(config.option.tx) and not config.option.collectonly


def _now() -> datetime:
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    return datetime.fromtimestamp(int(fixed), UTC) if fixed.isdecimal() else datetime.now(UTC).replace(microsecond=0)


@contextmanager
def _as_usage_error() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise usage_error(error) from None
