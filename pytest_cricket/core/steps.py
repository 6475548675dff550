"""A unit of work that lists its calls before it makes them, so that a dry run can count and price them."""

from collections.abc import Callable, Iterable
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

T = TypeVar("T", covariant=True)


class BilledModel(Protocol):
    """A model that is paid by the call."""

    @property
    def name(self) -> str: ...

    @property
    def role(self) -> str: ...

    @property
    def missing_key(self) -> str | None:
        """The variable to set before it can be called."""

    def price(self, input_tokens: int) -> float | None: ...

    def problems(self) -> Iterable[str]:
        """Why it cannot be called as configured, such as a budget with no price to check it against."""


class PendingCall(Struct, frozen=True):
    """A call that no cassette holds."""

    billed_model: BilledModel
    input_tokens: int
    #: Says how the request differs from the nearest recorded one.
    explain: Callable[[], str] = str


class Step(Struct, Generic[T], frozen=True):
    """Making one has no side effect. `run` does the work, and raises CaseError if it fails."""

    run: Callable[[], T]
    needs: tuple[PendingCall, ...] = ()
    #: It runs the user's code, an endpoint or a model on this computer, so its cost is not known in advance.
    cost_unknown: bool = False

    @property
    def instant(self) -> bool:
        """It only replays or computes."""
        return not (self.needs or self.cost_unknown)
