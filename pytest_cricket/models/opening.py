"""What a source is opened with."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_cricket.models.pacing import Lane, Pacing
from pytest_cricket.models.retrying import Retrier
from pytest_cricket.models.usercode import UserCode
from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.settings.models import NamedModel
from pytest_cricket.settings.schema import Settings


@dataclass(frozen=True, slots=True)
class Opening:
    #: The SPEC as it was given, and what it comes to: `prefix:target`.
    name: str
    prefix: str
    target: str
    #: Its table, which is empty if it has none.
    config: NamedModel
    settings: Settings
    cassettes: Cassettes
    pacer: Pacing
    user_code: UserCode
    is_live: Callable[[str, int], bool]
    workers: int

    @property
    def timeout(self) -> float:
        return self.config.timeout or self.settings.timeout

    @property
    def setting(self) -> str:
        """The one that named the target, and so says where a relative path starts."""
        return "models" if self.name in self.settings.models else "model"

    @property
    def budgeted(self) -> bool:
        return (self.settings.budget, self.config.budget) != (None, None)

    def lane(self, concurrency: int | None, *, user_code: bool = False) -> Lane:
        """`concurrency` applies unless its table has one."""
        config = self.config
        return Lane(self.name, config.concurrency or concurrency, config.rpm, config.budget, user_code)

    def retrier(self, concurrency: int | None = None) -> Retrier:
        return Retrier(self.pacer, self.lane(concurrency), self.settings.retries)
