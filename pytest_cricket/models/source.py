"""The interface of anything that answers a prompt: a provider, an endpoint, a function or an answers file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pytest_cricket.core.records.messages import APP, Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.core.steps import BilledModel, Step
from pytest_cricket.models.retrying import Retrier
from pytest_cricket.replay.pacing import CallLimits, Pacing
from pytest_cricket.replay.storage.cassettes import Cassettes
from pytest_cricket.replay.usercode import UserCode
from pytest_cricket.settings.schema import NamedModel, Settings


@dataclass(frozen=True, slots=True)
class SourceConfig:
    """Everything that a source is built from."""

    #: The SPEC as the user gave it, which stands for `prefix:target`.
    name: str
    prefix: str
    target: str
    #: Its table under [tool.cricket.models], which is empty if it has none.
    table: NamedModel
    settings: Settings
    cassettes: Cassettes
    pacer: Pacing
    user_code: UserCode
    #: Whether a host and port are in `live-hosts`.
    is_live: Callable[[str, int], bool]
    workers: int

    @property
    def timeout(self) -> float:
        return self.table.timeout or self.settings.timeout

    @property
    def setting(self) -> str:
        """The setting that named the target. A relative path starts from where that setting was given."""
        return "models" if self.name in self.settings.models else "model"

    @property
    def has_budget(self) -> bool:
        return (self.settings.budget, self.table.budget) != (None, None)

    def limits(self, default_concurrency: int | None, *, user_code: bool = False) -> CallLimits:
        table = self.table
        return CallLimits(self.name, table.concurrency or default_concurrency, table.rpm, table.budget, user_code)

    def retrier(self, default_concurrency: int | None = None) -> Retrier:
        return Retrier(self.pacer, self.limits(default_concurrency), self.settings.retries)


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    """How a kind of source is treated. The defaults are those of an app."""

    #: Choices and numbers are asked for in JSON, unless the settings say otherwise.
    replies_in_json: bool = False
    #: The `sources` of its replies are what it retrieved, and not merely what it cites.
    retrieves: bool = True
    #: The plugin finds a context for it. The replies in an answers file were made with their own.
    takes_context: bool = True
    #: What it answers may depend on the state of this process, which a test's fixtures can change.
    stateful: bool = True
    #: It is Python that the user wrote, whose calls are recorded as it runs.
    user_code: bool = False
    #: Asking again gives a new reply. Otherwise it is asked only once, since a copy of a reply proves nothing.
    gives_new_replies: bool = True


class Source:
    """A subclass sets `name`, and defines `prepare` and `info`."""

    name: str
    traits = Traits()
    #: The model that is billed, if it is the plugin that calls it.
    billed_model: BilledModel | None = None

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        """`question` is only for finding a stored reply: no model or app may see it."""
        raise NotImplementedError

    def info(self, modes: Sequence[str]) -> ModelInfo:
        raise NotImplementedError

    def default_modes(self, grounded: str | None) -> Sequence[str]:
        """`grounded` is the mode that the project has a context for: `retrieval`, `bank` or neither."""
        return [APP]

    def refuses(self, mode: str) -> str | None:
        """The reason why it cannot be asked in this mode, or None if it can."""
        return None

    def problems(self) -> Iterator[str]:
        """What would spoil the run, as far as can be told before any call. A model's key is checked elsewhere."""
        return iter(())

    def warnings(self, questions: Iterable[Question]) -> Iterator[str]:
        """What the user should be told about a run of these questions, though it can go on."""
        return iter(())

    def warm_up(self) -> None:
        """Load what a live call needs, if one is likely. It may run on any thread, and raises nothing."""

    def close(self) -> None:
        """Release its connections."""
