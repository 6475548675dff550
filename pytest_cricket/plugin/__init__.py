"""The pytest entry point. Every pytest run imports it, so it imports no more until an option enables it.

It has no assert to rewrite. PYTEST_DONT_REWRITE tells pytest so, which otherwise warns if it was imported earlier.
"""

import os
from collections.abc import Generator, Sequence

import pytest

from pytest_cricket.core.text import suggestion
from pytest_cricket.plugin import options
from pytest_cricket.plugin.fixtures import *  # noqa: F403  # pytest finds fixtures as attributes of the plugin.
from pytest_cricket.plugin.fixtures import DISABLED_MESSAGE
from pytest_cricket.plugin.garbage import collecting_rarely
from pytest_cricket.plugin.internals import without_assert_rewriting


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, object, object]:
    namespace = early_config.known_args_namespace
    if options.is_enabled(namespace) and not namespace.help:
        with without_assert_rewriting(early_config), collecting_rarely():
            from pytest_cricket.plugin.startup import prepare

        # A conftest.py may build its clients, or call them, as it is imported.
        with prepare(early_config, namespace).recording(setup="conftest"):
            result = yield
    else:
        result = yield
    _refuse_mistyped_options(parser, args)
    return result


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "cricket(bank): run this test once for each case of a bank")
    if config.option.help:
        return
    if options.is_enabled(config.option):
        from pytest_cricket.plugin.startup import activate

        activate(config)
        return
    # A disabled plugin would ignore a gate, and the run would be green. `addopts` is exempt, as plain runs share it.
    for word in [*map(str, config.invocation_params.args), *os.environ.get("PYTEST_ADDOPTS", "").split()]:
        if word.startswith(options.PREFIX) and _name(word) in options.CHECKS:
            raise pytest.UsageError(f"{word.partition('=')[0]} would check nothing, because {DISABLED_MESSAGE}.")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if not options.is_enabled(config.option):
        for item in items:
            if item.get_closest_marker("cricket"):
                item.add_marker(pytest.mark.skip(DISABLED_MESSAGE))


def _name(word: str) -> str:
    return word.partition("=")[0].removeprefix(options.PREFIX)


def _refuse_mistyped_options(parser: pytest.Parser, args: Sequence[str]) -> None:
    suspects = [
        word for word in args if word.startswith("--cri") and _name(word) not in (*options.OPTIONS, "--cricket")
    ]
    unknown = parser.parse_known_and_unknown_args(args)[1] if suspects else []
    for word in (word.partition("=")[0] for word in suspects if word in unknown):
        if hint := suggestion(word, ["--cricket", *(options.PREFIX + name for name in options.OPTIONS)]):
            raise pytest.UsageError(f"unrecognized option {word}.{hint}")
