"""Where a provider's model is served, and which key and headers may be sent there."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pytest_cricket.core.errors import UsageError
from pytest_cricket.core.text import digest
from pytest_cricket.models.providers.services import Service
from pytest_cricket.replay.storage.credentials import HIDDEN, header_credentials, is_credential_header
from pytest_cricket.replay.storage.secrets import MARK, Secrets, real_key
from pytest_cricket.settings.schema import NamedModel

VARIABLE = re.compile(r"\$\{(\w+)\}")
_CHOOSES_MODEL = re.compile("model|deployment", re.IGNORECASE)
_DEPLOYMENT = re.compile("/deployments/([^/?]+)")


@dataclass(frozen=True, slots=True)
class Access:
    url: str = field(repr=False)
    #: The address of a call without any password, query or variable's value, so it can be printed and stored.
    safe_url: str
    #: The variable that the key came from, and the key. Both are None for a server that needs none.
    variable: str | None = None
    key: str | None = field(default=None, repr=False)
    #: A variable that a live call needs and that is not set.
    missing: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: The values of the variables in the address and the headers.
    values: Collection[str] = field(default=(), repr=False)

    @property
    def credentials(self) -> list[str]:
        return [*filter(None, [self.key]), *header_credentials(self.headers)]


def find_access(name: str, service: Service, table: NamedModel) -> Access:
    where, template = f"[tool.cricket.models.{name}]", table.base_url or ""
    address = template or os.environ.get(service.url_variable, "").strip() or service.url
    if not address:
        raise UsageError(f"{name} needs your project's address as 'base-url', in [tool.cricket.models.NAME].")
    safe_url = re.sub("//[^/]*@", "//", address).partition("?")[0].rstrip("/") + service.api.path
    values = {each: real_key(each) for each in VARIABLE.findall(" ".join([template, *table.headers.values()]))}
    if unset := [variable for variable, value in values.items() if not value]:
        return Access(service.url, safe_url, missing=" and ".join(unset))  # A replay needs no address.
    url, headers = expand(address), {header: expand(value) for header, value in table.headers.items()}
    if not (origin := _origin(url)):
        setting = f"'base-url' in {where}" if template else service.url_variable
        raise UsageError(f"{setting} is not an address such as https://host:8080/v1.")
    for header, value in headers.items():
        _check_characters(f"The header {header!r} in {where}", header + value)
    # A provider's key is never sent to an address from the settings unless they name the key too.
    in_headers = [header for header in headers if header.lower() in ("authorization", "api-key", "x-api-key")]
    withheld = in_headers or (template and origin != _origin(service.url))
    variables = (table.key_env,) if table.key_env else () if withheld else service.key_variables
    found = [*filter(None, values.values())]
    for variable in variables:
        if key := real_key(variable):
            _check_characters(variable, key)
            return Access(url, safe_url, variable, key, headers=headers, values=found)
    return Access(url, safe_url, missing=next(iter(variables), None), headers=headers, values=found)


def expand(template: str) -> str:
    return VARIABLE.sub(lambda found: real_key(found[1]) or found[0], template)


def hide(text: str, values: Collection[str], secrets: Secrets) -> str:
    return MARK.sub(HIDDEN, secrets.conceal(text, values))


def header_details(headers: Mapping[str, str]) -> list[str]:
    """The headers' part of a cassette's key, since any header but a credential may change the answer.

    A replay runs without the variables, so a variable's value counts only where it names the model.
    """
    return [
        f"header {name.lower()}: {digest(expand(value) if _CHOOSES_MODEL.search(name + value) else value, length=8)}"
        for name, value in sorted(headers.items())
        if not is_credential_header(name)
    ]


def deployment_details(url: str) -> list[str]:
    """The address's part of a cassette's key, since Azure's older addresses name the model."""
    return [f"deployment: {digest(expand(name), length=8)}" for name in _DEPLOYMENT.findall(url)]


def _check_characters(what: str, value: str) -> None:
    if not (value.isascii() and value.isprintable()):
        raise UsageError(f"{what} holds a character that no key has, such as a curly quote. Copy it again.")


def _origin(url: str) -> tuple[str, str, int | None] | None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and url.isprintable() and " " not in parts.netloc
        return (parts.scheme, parts.hostname, parts.port) if valid and parts.hostname else None
    except ValueError:
        return None
