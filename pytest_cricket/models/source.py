"""The one protocol of whatever answers: providers, endpoints, functions, fixtures and answer files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pytest_cricket.core.exchange import APP, Prompt, Reply
from pytest_cricket.core.question import Question
from pytest_cricket.core.run import ModelInfo
from pytest_cricket.core.steps import Payee, Step


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    """How a kind of source is treated. The defaults are those of an app."""

    #: Choices and numbers are asked for in JSON, unless the settings say otherwise.
    replies_in_json: bool = False
    #: The `sources` of its replies are what it retrieved, and not merely what it cites.
    retrieves: bool = True
    #: The context of a mode is found for it. Replies made elsewhere have had theirs.
    takes_context: bool = True
    #: What it answers may depend on the state of this process, which a test's fixtures can change.
    stateful: bool = True
    #: It is Python that the user wrote, whose calls are recorded as it runs.
    user_code: bool = False
    #: Asking again gives a new reply. One that does not is asked once, since a copy of a reply is no more evidence.
    answers_afresh: bool = True


class Source:
    """A subclass sets `name`, and defines `prepare` and `info`."""

    name: str
    traits = Traits()
    #: The model that it calls, where the plugin makes that call.
    payee: Payee | None = None

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        """`question` is only for finding a stored reply: no model or app may see it."""
        raise NotImplementedError

    def info(self, modes: Sequence[str]) -> ModelInfo:
        raise NotImplementedError

    def default_modes(self, grounded: str | None) -> Sequence[str]:
        """`grounded` is the mode that the project has a context for: `retrieval`, `bank` or neither."""
        return [APP]

    def refuses(self, mode: str) -> str | None:
        """Why it cannot be asked in this mode."""
        return None

    def problems(self) -> Iterator[str]:
        """What would spoil the run, as far as can be told before any call. A payee's key is checked elsewhere."""
        return iter(())

    def warnings(self, questions: Iterable[Question]) -> Iterator[str]:
        """What a run of these questions should say about it, though it can go on."""
        return iter(())

    def warm_up(self) -> None:
        """Load what a live call needs, if one is likely. It may run on any thread, and raises nothing."""

    def close(self) -> None:
        """Release its connections."""
