"""The models, judge, scorers, prompt and contexts that a run's settings name."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.prompts import BUILT_IN, Template, parse_template
from pytest_cricket.core.records.accepted import Entries
from pytest_cricket.core.records.messages import Passage
from pytest_cricket.core.records.result import Measure
from pytest_cricket.core.scores import FREE
from pytest_cricket.core.scores.scorer import Scorer
from pytest_cricket.core.text import suggestion
from pytest_cricket.files import read_text
from pytest_cricket.judges.base import BuiltInJudge
from pytest_cricket.judges.choosing import open_judge
from pytest_cricket.models.catalog import Catalog
from pytest_cricket.models.costs.usage import meter
from pytest_cricket.models.providers.services import KEY_VARIABLES
from pytest_cricket.replay.calls.recorder import Recorder
from pytest_cricket.replay.pacing import CallLimits, Pacer, Pacing
from pytest_cricket.replay.storage.cassettes import Cassettes
from pytest_cricket.replay.usercode import UserCode
from pytest_cricket.settings.accepted_file import read_entries
from pytest_cricket.settings.loading import load_settings
from pytest_cricket.settings.schema import Settings

FAITHFULNESS = "faithfulness"


def open_recorder(settings: Settings, record_command: str = "the same command") -> Recorder:
    root = settings.path("cassettes", settings.cassettes)
    return Recorder(
        Cassettes(root, settings.record, record_command, ignored_text=settings.ignore_text),
        live_hosts=settings.live_hosts,
        replay_hosts=settings.replay_hosts,
        ignored_fields=settings.ignore_fields,
        secret_variables=settings.secret_env,
        provider_variables=KEY_VARIABLES,
        meter=meter(settings.models),
    )


def run_limits(settings: Settings) -> CallLimits:
    return CallLimits("the run", settings.total_concurrency, settings.rpm, settings.budget)


class Resources:
    def __init__(self, settings: Settings, recorder: Recorder, pacer: Pacing, workers: int = 1) -> None:
        self.settings = settings
        self.recorder = recorder
        self.cassettes = recorder.cassettes
        self.user_code = UserCode(recorder, pacer, run_limits(settings))
        self.catalog = Catalog(settings, self.cassettes, pacer, self.user_code, recorder.servers.is_live, workers)
        self._files: dict[str, tuple[Passage]] = {}

    @cached_property
    def template(self) -> Template:
        name = self.settings.prompt
        if name in BUILT_IN:
            return BUILT_IN[name]
        path = self.settings.path("prompt", name)
        if not path.is_file():
            raise UsageError(
                f"{self.settings.origin('prompt')}: {name!r} is not default, cautious or bold, and {path} "
                f"does not exist.{suggestion(name, BUILT_IN)}"
            )
        try:
            return parse_template(path.name, read_text(path))
        except ValueError as error:
            raise UsageError(f"{path}: {error}.") from None

    @cached_property
    def judge(self) -> BuiltInJudge:
        rubric = self._text("rubric", self.settings.rubric) if self.settings.rubric else None
        return open_judge(self.settings.judge, rubric, self.catalog.judge, self.cassettes)

    @cached_property
    def accepted(self) -> Entries:
        return Entries(read_entries(self.settings.root))

    @cached_property
    def reply_scorers(self) -> tuple[Scorer, ...]:
        """The built-in scorers that the settings turn on. They all read the reply."""
        scorers: list[Scorer] = []
        if self.settings.cite:
            from pytest_cricket.judges.citations import CitationScorer

            scorers.append(CitationScorer())
        if FAITHFULNESS in self.settings.wanted_scores:
            from pytest_cricket.judges.sentences.faithfulness import Faithfulness

            scorers.append(Faithfulness(self.judge))
        return tuple(scorers)

    def scorers(self, measure: Measure) -> tuple[Scorer, ...]:
        return FREE if measure == "recall" else (*FREE, *self.reply_scorers)

    def file_context(self, mode: str) -> tuple[Passage]:
        if mode not in self._files:
            self._files[mode] = (Passage(self._text("context", mode.removeprefix("file:"))),)
        return self._files[mode]

    def fixture_limits(self, role: str) -> CallLimits:
        return CallLimits(f"the {role} fixture", self.settings.concurrency, user_code=True)

    def close(self) -> None:
        self.user_code.shut_down()
        self.catalog.close()

    def _text(self, key: str, name: str) -> str:
        path = self.settings.path(key, name)
        if not (text := read_text(path).strip()):
            raise UsageError(f"{self.settings.origin(key)}: {path} is empty.")
        return text


@contextmanager
def open_resources(options: Mapping[str, object]) -> Iterator[Resources]:
    """The resources of a run with these options, for a command outside pytest."""
    settings = load_settings(options, cwd=Path.cwd())
    with closing(Resources(settings, open_recorder(settings), Pacer(run_limits(settings)))) as resources:
        try:
            yield resources
        finally:
            resources.cassettes.settle()
