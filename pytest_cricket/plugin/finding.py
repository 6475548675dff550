"""Which banks a run asks."""

from functools import cached_property
from pathlib import Path

import pytest

from pytest_cricket.banks.locating import BANK_SUFFIXES, banks_under, find_bank, unread_files
from pytest_cricket.core.errors import UsageError
from pytest_cricket.settings.schema import Settings


class BankFinder:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self._config = config
        self._settings = settings

    @cached_property
    def chosen(self) -> dict[Path, str]:
        """The banks that become tests, each with a value of --cricket-bank that finds it again."""
        settings = self._settings
        named = [bank for path in self._named_paths for bank in self._banks_at(path)]
        by_option = self._configured() if settings.given_on_cli("bank") else {}
        if named or by_option or any(path.is_file() for path in self._named_paths):
            return {**{path.resolve(): str(path) for path in named}, **by_option}
        return self.defaults

    @cached_property
    def defaults(self) -> dict[Path, str]:
        start = self._config.invocation_params.dir
        ignored = {(start / path).resolve() for path in self._config.option.ignore or ()}
        found = self._configured() or {path.resolve(): str(path) for path in banks_under(self._settings.root / "banks")}
        return {path: name for path, name in found.items() if ignored.isdisjoint([path, *path.parents])}

    @cached_property
    def unread(self) -> list[str]:
        """A sentence for each file in the banks' folders that is not read as a bank."""
        folders = [path for path in self._named_paths if path.is_dir() and self._banks_at(path)]
        if not (folders or self._settings.bank or any(path.is_file() for path in self._named_paths)):
            folders = [self._settings.root / "banks"]
        return [sentence for folder in folders for sentence in unread_files(folder)]

    def arguments(self) -> list[str]:
        """What pytest is to collect. The project's own banks are collected in place, so that conftest.py applies."""
        config = self._config
        banks = [path for path in self.chosen if path.is_relative_to(config.rootpath)]
        # With --cricket-bank and no path, the user asked for those banks and for nothing else.
        words = [] if self._settings.given_on_cli("bank") and not self._named_paths else config.args
        named = {(config.invocation_params.dir / word.partition("::")[0]).resolve() for word in words}
        # Given a folder and a file in it, pytest 8 would collect that file alone.
        unnamed = (path for path in banks if named.isdisjoint([path, *path.parents]))
        return [*words, *(str(path) for path in unnamed if "site-packages" not in path.parts)]

    def marked(self, marker: pytest.Mark, test_file: Path) -> list[Path]:
        """The banks that a `cricket` marker names: beside the test, in the project, or shipped."""
        if len(marker.args) + len(marker.kwargs) > 1 or marker.kwargs.keys() - {"bank"}:
            raise UsageError(f"{test_file}: the cricket marker takes one argument, `bank`.")
        named = next(iter([*marker.args, *marker.kwargs.values()]), None)
        if named is None and not (self.chosen or self.defaults):
            raise UsageError(f"{test_file}: the cricket marker names no bank, and the project has none in banks/.")
        if named is None:
            return list(self.chosen or self.defaults)
        beside = test_file.parent
        names = map(str, named if isinstance(named, list | tuple) else [named])
        return [find_bank(name, beside if (beside / name).is_file() else self._settings.root) for name in names]

    @cached_property
    def _named_paths(self) -> list[Path]:
        config = self._config
        words = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
        return [config.invocation_params.dir / word.partition("::")[0] for word in words]

    def _configured(self) -> dict[Path, str]:
        return {find_bank(name, self._settings.base("bank")).resolve(): name for name in self._settings.bank}

    def _banks_at(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path] if path.suffix.lower() in BANK_SUFFIXES and path.exists() else []
        # The data files in a project's root, or among its tests, are not banks.
        is_root = path.resolve() in (self._settings.root.resolve(), self._config.rootpath)
        holds_tests = is_root or any(any(path.rglob(pattern)) for pattern in self._config.getini("python_files"))
        return [] if holds_tests else banks_under(path)
