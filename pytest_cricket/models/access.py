"""Where a provider's model is served, and which key may be sent there."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from pytest_cricket.core.errors import UsageError
from pytest_cricket.models.services import Service
from pytest_cricket.replay.secrets import real_key
from pytest_cricket.settings.models import NamedModel

_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Access:
    url: str
    #: The variable that the key came from, and the key. Both are None for a server that needs none.
    variable: str | None = None
    key: str | None = field(default=None, repr=False)
    #: A variable that a live call needs and that is not set.
    missing: str | None = None


def find_access(name: str, service: Service, config: NamedModel) -> Access:
    template = config.base_url or ""
    if unset := [variable for variable in _VARIABLE.findall(template) if not real_key(variable)]:
        return Access(service.url, missing=unset[0])  # A replay needs no address.
    configured = _VARIABLE.sub(lambda found: real_key(found[1]) or "", template)
    url = configured or os.environ.get(service.url_variable, "").strip() or service.url
    if not (origin := _origin(url)):
        where = f"'base-url' in [tool.cricket.models.{name}]" if configured else service.url_variable
        raise UsageError(f"{where} is not an address such as https://host:8080/v1.")
    # A provider's key is never sent to an address from the settings unless they name the key too.
    foreign = configured and origin != _origin(service.url)
    variables = (config.key_env,) if config.key_env else () if foreign else service.key_variables
    for variable in variables:
        if key := real_key(variable):
            if not (key.isascii() and key.isprintable()):
                raise UsageError(f"{variable} holds a character that no key has, such as a curly quote. Copy it again.")
            return Access(url, variable, key)
    return Access(url, missing=next(iter(variables), None))


def _origin(url: str) -> tuple[str, str, int | None] | None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and url.isprintable() and " " not in parts.netloc
        return (parts.scheme, parts.hostname, parts.port) if valid and parts.hostname else None
    except ValueError:
        return None
