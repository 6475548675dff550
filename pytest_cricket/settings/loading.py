"""Merging the command line over `[tool.cricket]`, and giving the file and line of a bad value."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import one_line, suggestion
from pytest_cricket.files import read_text
from pytest_cricket.settings.schema import NamedModel, Price, ScopedGate, Settings, Table


def load_settings(options: Mapping[str, object], *, cwd: Path, root: Path | None = None) -> Settings:
    """`options` holds what the command line gave, by setting name; None means not given."""
    from_cli = {key: value for key, value in options.items() if value is not None}
    file, text, table = _find_table([root or cwd, cwd])
    try:
        settings = Settings.model_validate({**table, **from_cli, **_merged_tables(table, from_cli)})
    except ValidationError as error:
        raise UsageError("\n".join(_explain(found, from_cli, file, text) for found in error.errors())) from None
    settings._root, settings._cwd, settings._from_cli = file.parent if table else root or cwd, cwd, frozenset(from_cli)
    if settings.rotation is not None and settings.sample is None:
        raise UsageError(f"{settings.origin('rotation')} rotates a sample. Give its size with --cricket-sample=N.")
    scores_citations = any(name.startswith("citation-") for name in settings.wanted_scores)
    return settings.model_copy(update={"cite": True}) if scores_citations else settings


def read_table(cwd: Path) -> dict[str, Any]:
    """`[tool.cricket]` as it is written, for a run from this folder."""
    return _find_table([cwd])[2]


def _merged_tables(table: Mapping[str, Any], from_cli: Mapping[str, Any]) -> dict[str, list[str]]:
    """An entry on the command line replaces that entry of a configured table, and leaves the others."""
    both = (key for key in from_cli if isinstance(table.get(key), dict) and isinstance(from_cli[key], list))
    return {key: [*(f"{name}={value}" for name, value in table[key].items()), *from_cli[key]] for key in both}


def _find_table(starts: Sequence[Path]) -> tuple[Path, str, dict[str, Any]]:
    for start in starts:
        candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
        if file := next((candidate for candidate in candidates if candidate.is_file()), None):
            text = read_text(file)
            if table := _cricket_table(file, text):
                return file, text, table
    return starts[0] / "pyproject.toml", "", {}


def _cricket_table(file: Path, text: str) -> dict[str, Any]:
    try:
        tools = tomllib.loads(text).get("tool", {})
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file}: not valid TOML: {error}") from None
    # Gates in a misnamed table would never be judged, and the run would be green.
    for name in tools.keys() - {"cricket"}:
        if suggestion(re.sub("^pytest[-_]", "", name.lower()), ["cricket"], cutoff=0.8):
            raise UsageError(
                f"{_file_and_line(file, text, [], name)}: settings belong in [tool.cricket], not [tool.{name}]."
            )
    table = tools.get("cricket", {})
    if not isinstance(table, dict):
        raise UsageError(f"{file}: [tool.cricket] must be one table.")
    return table


def _explain(found: Mapping[str, Any], from_cli: Mapping[str, object], file: Path, text: str) -> str:
    path = [str(part) for part in found["loc"]]
    if found["type"] == "extra_forbidden":
        cause = f"unknown setting.{suggestion(path[-1], _known_keys(path))}"
    elif found["type"] == "string_pattern_mismatch":
        cause = "must start with http:// or https://."
    else:
        cause = found["msg"].removeprefix("Value error, ").replace("Input should", "must").rstrip(".")
        cause = cause.replace(", unable to parse string as an integer", "").replace("valid tuple", "list")
        cause = cause.replace(", unable to parse string as a number", "") + ("" if cause.endswith("?") else ".")
        if found["type"] == "literal_error":
            cause += suggestion(str(found["input"]), re.findall("'([^']+)'", found["msg"]))
    if path[0] in from_cli:
        given = found["input"][-1] if isinstance(found["input"], list) else found["input"]
        name = f"{path[1]}=" if path[1:] and not path[1].isdigit() else ""
        return f"--cricket-{path[0]}={one_line(f'{name}{given}')}: {cause}"
    return f"{_file_and_line(file, text, ['cricket', *path[:-1]], path[-1])}: tool.cricket.{'.'.join(path)}: {cause}"


def _known_keys(path: Sequence[str]) -> list[str]:
    table: type[Table] = Settings
    if len(path) > 1:
        table = ScopedGate if path[0] == "gates" else NamedModel if len(path) == 3 else Price
    return [field.alias or name for name, field in table.model_fields.items()]


def _file_and_line(file: Path, text: str, parents: Sequence[str], key: str) -> str:
    """The file and line of a key. tomllib keeps no positions, so this follows the names down the text."""
    position, previous = 0, ""
    for name in [*parents, key]:
        # A number picks one of several tables that share the name before it.
        word, repeats = (previous, int(name)) if name.isdigit() else (name, 1)
        pattern = re.compile(rf"""(?:^|[.{{,])[ \t]*["']?({re.escape(word)})["']?[ \t]*[=.\]]""", re.MULTILINE)
        for _ in range(repeats):
            if found := pattern.search(text, position):
                position = found.end(1)
        previous = name
    return f"{file}:{text.count(chr(10), 0, position) + 1}"
