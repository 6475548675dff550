"""What all the calls that user code makes in one run have in common."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pytest_cricket.replay.cassettes import Cassettes
from pytest_cricket.replay.servers import Servers
from pytest_cricket.replay.tapes import Pace

#: From a model's address, request, response and response headers to a Struct of a Call's tokens, cost and version.
Meter = Callable[[str, bytes, bytes, Mapping[str, list[str]]], Any]


class Recording:
    def __init__(
        self,
        cassettes: Cassettes,
        *,
        live_hosts: Sequence[str] = (),
        replay_hosts: Sequence[str] = (),
        ignored_fields: Sequence[str] = (),
        secret_variables: Sequence[str] = (),
        provider_variables: Sequence[str] = (),
        meter: Meter | None = None,
    ) -> None:
        cassettes.secrets.declare(secret_variables)
        self.cassettes = cassettes
        self.servers = Servers(live_hosts, replay_hosts)
        self.ignored_fields = ignored_fields
        self.provider_variables = provider_variables
        self.meter = meter
        #: For the calls of a tape that has none of its own.
        self.pace: Pace | None = None
        self.lock = threading.Lock()
        #: What imports, fixtures and tests used, with each batch of embeddings, and what they had replayed untested.
        self.setup_cassettes: set[str] = set()
        self.setup_services: set[str] = set()
