"""An app that is a Python function: one named as `app:package.module:function`, or the `cricket_model` fixture."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.records.messages import APP, Prompt, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.run import ModelInfo
from pytest_cricket.core.steps import Step
from pytest_cricket.core.text import suggestion
from pytest_cricket.models.replies import to_reply
from pytest_cricket.models.source import Source, SourceConfig, Traits
from pytest_cricket.replay.pacing import CallLimits
from pytest_cricket.replay.storage.cassettes import HIDDEN_VALUE
from pytest_cricket.replay.storage.credentials import HIDDEN
from pytest_cricket.replay.usercode import UserCode, format_traceback


@dataclass(eq=False)
class Function(Source):
    name: str
    function: Callable[[Prompt], Any]
    call_limits: CallLimits
    timeout: float
    user_code: UserCode

    traits = Traits(user_code=True)

    def prepare(self, prompt: Prompt, question: Question) -> Step[Reply]:
        work, read = partial(self.function, prompt), partial(_read_reply, wants_structure=question.kind == "json")
        return Step(partial(self.user_code.call, APP, self.call_limits, self.timeout, work, read), cost_unknown=True)

    def info(self, modes: Sequence[str]) -> ModelInfo:
        return ModelInfo(name=self.name, provider=APP)


def _read_reply(returned: object, *, wants_structure: bool) -> Reply:
    reply = to_reply(returned, wants_structure=wants_structure)
    if HIDDEN in reply.text:
        raise CaseError(
            HIDDEN_VALUE,
            "The answer quotes a value that a recording hides, such as a field named password, so it cannot be graded. "
            "Add the service that gave the value to live-hosts in [tool.cricket].",
        )
    return reply


def open_function(config: SourceConfig) -> Function:
    settings = config.settings
    function = _import(config.target, [settings.base(config.setting), settings.root])
    call_limits = config.limits(settings.concurrency, user_code=True)
    return Function(config.name, function, call_limits, config.timeout, config.user_code)


def _import(target: str, folders: Iterable[Path]) -> Callable[[Prompt], Any]:
    module, _, name = target.partition(":")
    if not module or not name:
        raise UsageError(f"app:{target} must name a module and a function: app:package.module:function.")
    sys.path += [str(folder) for folder in dict.fromkeys(folders) if str(folder) not in sys.path]
    try:
        loaded = import_module(module)
    except (Exception, SystemExit) as error:
        absent = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}.")
        cause = f"there is no module {module!r}." if absent else f"importing it failed.\n{format_traceback(error)}"
        raise UsageError(f"app:{target}: {cause}") from None
    try:
        function: Callable[[Prompt], Any] = reduce(getattr, name.split("."), loaded)  # type: ignore[assignment]
    except AttributeError:
        raise UsageError(f"app:{target}: {module} has no {name!r}.{suggestion(name, dir(loaded))}") from None
    if not callable(function):
        raise UsageError(f"app:{target}: {name!r} cannot be called.")
    return function
