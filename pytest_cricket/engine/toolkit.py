"""What a run's settings come to: its models, judge, prompt and contexts."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.exchange import Passage, Verdict
from pytest_cricket.core.prompts import BUILT_IN, Template, parse_template
from pytest_cricket.core.question import Question
from pytest_cricket.core.run import Identity
from pytest_cricket.core.text import suggestion
from pytest_cricket.files import read_text
from pytest_cricket.judges.model import ModelJudge
from pytest_cricket.judges.panel import Panel
from pytest_cricket.models.catalog import Catalog
from pytest_cricket.models.pacing import Lane, Pacer, Turnstile
from pytest_cricket.models.provider import Provider
from pytest_cricket.models.services import DEFAULT_JUDGE, KEY_VARIABLES
from pytest_cricket.models.usercode import UserCode
from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.replay.recorder import Recorder
from pytest_cricket.settings.loading import load_settings
from pytest_cricket.settings.schema import Settings

RULES = "rules"


class NamedJudge(Protocol):
    identity: Identity

    def __call__(self, question: Question, reply: str) -> Verdict: ...


def open_recorder(settings: Settings, record_command: str = "the same command") -> Recorder:
    return Recorder(
        Cassettes(settings.path("cassettes", settings.cassettes), settings.record, record_command),
        live_hosts=settings.live_hosts,
        ignored_fields=settings.ignore_fields,
        secret_variables=settings.secret_env,
        provider_variables=KEY_VARIABLES,
    )


def open_pacer(settings: Settings) -> Pacer:
    return Pacer(Lane("the run", settings.total_concurrency, settings.rpm, settings.budget))


class Toolkit:
    def __init__(self, settings: Settings, recorder: Recorder, turnstile: Turnstile, workers: int = 1) -> None:
        self.settings = settings
        self.recorder = recorder
        self.cassettes = recorder.cassettes
        self.catalog = Catalog(settings, self.cassettes, turnstile, workers)
        self.user_code = UserCode(recorder, turnstile)
        self._files: dict[str, tuple[Passage]] = {}
        if settings.rpm:
            recorder.pace = self.user_code.await_turn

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
    def judge_models(self) -> list[Provider]:
        specs = dict.fromkeys(self.settings.judge or [DEFAULT_JUDGE])
        return [self.catalog.judge(spec) for spec in specs if spec != RULES]

    @cached_property
    def judge(self) -> NamedJudge:
        rubric = self._text("rubric", self.settings.rubric) if self.settings.rubric else None
        if rubric and not self.judge_models:
            raise UsageError(f"{self.settings.origin('rubric')} instructs a model judge, and the judge is `rules`.")
        members: dict[str, NamedJudge] = {model.name: ModelJudge(model, rubric) for model in self.judge_models}
        if RULES in self.settings.judge:
            from pytest_cricket.judges.rules.judge import RulesJudge

            members[RULES] = RulesJudge()
        return Panel(members) if len(members) > 1 else members.popitem()[1]

    def file_context(self, mode: str) -> tuple[Passage]:
        if mode not in self._files:
            self._files[mode] = (Passage(self._text("context", mode.removeprefix("file:"))),)
        return self._files[mode]

    def fixture_lane(self, role: str) -> Lane:
        return Lane(f"the {role} fixture", self.settings.concurrency, user_code=True)

    def check_price(self, provider: Provider) -> None:
        if provider.budgeted and self.settings.record != "none" and provider.price(1) is None:
            raise UsageError(
                f"A budget cannot be kept, because the price of {provider.name} is unknown. Define it under "
                "[tool.cricket.models.NAME] with price = { input = 1.0, output = 4.0 }, in dollars a million tokens."
            )

    def close(self) -> None:
        self.user_code.shut_down()
        self.catalog.close()

    def _text(self, key: str, name: str) -> str:
        path = self.settings.path(key, name)
        if not (text := read_text(path).strip()):
            raise UsageError(f"{self.settings.origin(key)}: {path} is empty.")
        return text


@contextmanager
def open_judge(options: Mapping[str, object]) -> Iterator[NamedJudge]:
    """The judge that a run with these options would use, for use outside pytest."""
    settings = load_settings(options, cwd=Path.cwd())
    with closing(Toolkit(settings, open_recorder(settings), open_pacer(settings))) as toolkit:
        for model in toolkit.judge_models:
            toolkit.check_price(model)
        yield toolkit.judge
