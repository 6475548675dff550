"""An endpoint's request, with its placeholders filled in from a prompt and from the environment."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from pytest_cricket.core.errors import CaseError, UsageError
from pytest_cricket.core.records.messages import Prompt
from pytest_cricket.core.text import encodable, suggestion
from pytest_cricket.settings.schema import NamedModel

_FIELDS = ("question", "options", "mode", "context", "text", "history", "inputs", "session")
_NAME = r"(inputs\.[^{}]+?|\w+)"
_PLACEHOLDER = re.compile(rf"\$\{{(\w+)\}}|\{{\{{ ?{_NAME} ?\}}\}}|\{{{_NAME}\}}")
_NOT_FROM_THE_PROMPT = re.compile(r"\$\{|\{+ ?session ?\}")


class FilledRequest(NamedTuple):
    url: str
    headers: dict[str, str]
    #: The JSON body or, for GET, the query.
    fields: dict[str, Any]


class Template:
    def __init__(self, table: NamedModel, where: str) -> None:
        self._where = where
        self._url, self._headers = table.url or "", table.headers
        self._is_default = table.request is None and "{" not in _NOT_FROM_THE_PROMPT.sub("", self._url)
        self.request = {"question": "{question}"} if self._is_default else table.request or {}
        found = _PLACEHOLDER.findall(" ".join([self._url, *self._headers.values(), *_strings(self.request)]))
        self.variables = sorted({variable for variable, *_ in found if variable})
        used = {(double or single).partition(".")[0] for _, double, single in found} - {""}
        for field in sorted(used - set(_FIELDS)):
            raise UsageError(f"{where}: {{{field}}} is not one of {', '.join(_FIELDS)}.{suggestion(field, _FIELDS)}")
        if not used & {"question", "text"}:
            raise UsageError(f"{where}: the request must hold {{question}} or {{text}}.")
        sent = used | ({"inputs", "history"} if self._is_default else {"inputs"} if "text" in used else set())
        #: The fields of a question that the request has no placeholder for.
        self.unsent = [field for field in ("inputs", "history") if field not in sent]

    def fill(self, prompt: Prompt, environment: Mapping[str, str], session: str) -> FilledRequest:
        """A variable that `environment` lacks stays as it is written."""

        def text(template: str, escape: Callable[[str, str], str]) -> str:
            def filled(found: re.Match[str]) -> str:
                if found[1]:
                    return environment.get(found[1], found[0])
                field = found[2] or found[3]
                return session if field == "session" else escape(field, as_text(self._value(field, prompt)))

            return _PLACEHOLDER.sub(filled, template)

        # The parsed template is filled in, never its JSON text, so that no question can break out of its string.
        def structure(template: Any) -> Any:
            if isinstance(template, dict):
                return {name: structure(inner) for name, inner in template.items()}
            if isinstance(template, list):  # In a list of messages, each turn of the history is an item.
                return [
                    each
                    for inner in template
                    for each in (prompt.history if _whole_field(inner) == "history" else [structure(inner)])
                ]
            if (field := _whole_field(template)).startswith(("history", "inputs")) or template == "{options}":
                value = self._value(field, prompt)
                return list(value) if isinstance(value, tuple) else value
            return text(template, lambda _, value: value) if isinstance(template, str) else template

        extra = {
            field: f"{{{field}}}" for field in ("inputs", "history") if self._is_default and getattr(prompt, field)
        }
        headers = {name: text(value, _in_header) for name, value in self._headers.items()}
        return FilledRequest(
            text(self._url, lambda _, value: quote(value, safe="")), headers, structure(self.request | extra)
        )

    def _value(self, field: str, prompt: Prompt) -> Any:
        if "." not in field:
            return list(prompt.history) if field == "history" else getattr(prompt, field)
        name = field.removeprefix("inputs.")
        value: Any = prompt.inputs
        for step in [name] if name in value else name.split("."):
            if not isinstance(value, Mapping) or step not in value:
                hint = suggestion(name, map(str, prompt.inputs)) or " Give it one, or take it out of the request."
                raise CaseError("missing input", f"{self._where} sends {{{field}}}, which this question lacks.{hint}")
            value = value[step]
        return value


def as_text(value: Any) -> str:
    if isinstance(value, tuple):
        value = ", ".join(value)
    return encodable(value or "" if value is None or isinstance(value, str) else as_json(value))


def as_json(value: Any) -> str:
    return encodable(json.dumps(value, ensure_ascii=False, default=str))


def _in_header(field: str, value: str) -> str:
    plain = field.startswith("inputs.") and value.isascii() and value.isprintable() and value == value.strip()
    return value if plain else quote(value, safe="")


def _whole_field(template: Any) -> str:
    """The name of the field, if the string is one placeholder and nothing else."""
    found = _PLACEHOLDER.fullmatch(template) if isinstance(template, str) else None
    return (found and (found[2] or found[3])) or ""


def _strings(template: object) -> Iterator[str]:
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for inner in template.values() if isinstance(template, dict) else template:
            yield from _strings(inner)
