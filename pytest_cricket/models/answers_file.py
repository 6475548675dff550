"""Replies that were made elsewhere, as `answers:FILE`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pytest_cricket.banks.answers import read_answers
from pytest_cricket.core.errors import CaseError
from pytest_cricket.core.records.messages import APP, Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.core.steps import Step
from pytest_cricket.models.replies import to_reply
from pytest_cricket.models.source import Source, SourceConfig, Traits


class AnswersFile(Source):
    traits = Traits(replies_in_json=True, takes_context=False, stateful=False, gives_new_replies=False)

    def __init__(self, config: SourceConfig) -> None:
        settings = config.settings
        self.name = config.name
        self.answers = read_answers(settings.path(config.setting, config.target), redact=settings.redact)

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        return Step(partial(self._find, question, prompt.mode))

    def info(self, modes: Sequence[str]) -> ModelInfo:
        return ModelInfo(name=self.name, provider="answers")

    def default_modes(self, grounded: str | None) -> Sequence[str]:
        return self.answers.modes or [APP]

    def refuses(self, mode: str) -> str | None:
        modes = self.answers.modes
        absent = modes and mode not in modes
        return f"{self.name} has no rows in mode {mode!r}, only {', '.join(modes)}." if absent else None

    def warnings(self, questions: Iterable[Question]) -> Iterator[str]:
        return iter(self.answers.warnings)

    def _find(self, question: Question, mode: str) -> Reply:
        if reply := self.answers.find(question, mode):
            return to_reply(reply)
        raise CaseError("no reply in the answers file", "No row with a reply has this question's id or text.")
