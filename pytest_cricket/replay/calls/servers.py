"""Which servers may be replayed: only those whose answer depends on nothing but the request.

That holds for a model. It does not hold for a vector store, a search service or the app under test, whose state is
the very thing that a change may break.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from urllib.parse import SplitResult

from pytest_cricket.replay.calls.request import AppRequest

_WRITES_TEXT = re.compile(
    r"/(?:completions|responses|v1/messages|converse(?:-stream)?|model/.+/invoke(?:-with-response-stream)?)/?$"
    r"|:(?:stream)?(?:generateContent|rawPredict)$",
    re.IGNORECASE,
)
#: Apps have these paths too, so they count as a model's only if the request names a model.
_MAY_WRITE_TEXT = re.compile(r"(?<!threads)/(?:api|v[0-9]|anthropic)/(?:messages|chat|generate)/?$")
_OTHER_MODEL = re.compile(
    r"/(?:\w*embeddings|embed|re-?rank(?:ing)?|moderations|count_tokens|(?:de)?tokenize|feature-extraction"
    r"|audio/(?:speech|transcriptions|translations)|images/generations)/?$"
    r"|/models/[^/]+:(?:\w*embedContents?|countTokens|predict)$",
    re.IGNORECASE,
)
#: With one of these, the model reads from a store or a server that the request only names.
_READS_A_STORE = re.compile(
    r'"(?:vector_store_ids|data_sources|file_?search_?store_?names|mcp_servers|server_url)"', re.I
)
#: tiktoken fetches its vocabulary only on a machine that has not cached it, and checks it against a known hash.
_CACHED_DOWNLOAD = re.compile(r"/encodings/(?:\w+\.tiktoken|main/vocab\.bpe|main/encoder\.json)$")
_FREE = re.compile(r"(?:moderations|count_?tokens|tokenize)/?$", re.IGNORECASE)
_READ_ONLY_PATH = re.compile(
    r"search|quer|retriev|scroll|count|recommend|fetch|get|list|ask|answer|chat|graphql|token|login"
)
_PROVIDER_HOST = re.compile(
    r"(?:^|\.)(?:(?:openai|anthropic|googleapis|groq|cohere|deepseek|deepinfra|voyageai|nvidia)\.com"
    r"|(?:openrouter|mistral|perplexity|together|fireworks|cerebras|sambanova|cohere|x|portkey|helicone|github|jina|nomic)\.ai"
    r"|together\.xyz|huggingface\.(?:co|cloud)|(?:openai|ai|cognitiveservices|ml)\.azure\.com"
    r"|bedrock[\w-]*\.[\w-]+\.(?:amazonaws\.com|api\.aws))$"
)
_PROVIDER_ADDRESSES = (
    *(
        f"{name}_BASE_URL"
        for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE_GEMINI", "PERPLEXITY", "GROQ", "OLLAMA")
    ),
    *("OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE", "OLLAMA_HOST", "LITELLM_PROXY_API_BASE"),
    *("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"),
)
_OLLAMA_PORT = 11434
_THIS_COMPUTER = re.compile(r"localhost|127\.[0-9.]+|::1|0\.0\.0\.0")


@dataclass(frozen=True, slots=True, kw_only=True)
class Server:
    """What is on the other end of one call."""

    name: str
    #: It has the path of a model's API, so its usage is read, and any 4xx response is a failure.
    model: bool
    #: It is a model that writes text, and not one that embeds, ranks or counts it.
    writes_text: bool
    #: Its answer depends on more than the request, so it is called whenever it can be.
    stateful: bool
    #: A replay of it may hide a change to the project, so it is named beside the verdict.
    warn_on_replay: bool
    #: The call costs money, so a response that gives no tokens makes the cost unknown.
    billed: bool
    #: It is a fixed file that libraries cache. It is fetched even under `none`, and never recorded.
    download: bool
    #: The code under test started it.
    own: bool
    #: It is in `live-hosts`.
    live: bool


class Servers:
    def __init__(self, live_hosts: Sequence[str], replay_hosts: Sequence[str]) -> None:
        self.live_hosts = live_hosts
        self.replay_hosts = replay_hosts
        #: The ports that user code has bound, or named to a process that it started.
        self.own_ports: set[int] = set()
        #: The services that have answered in this run. If one is now unreachable, it has failed.
        self.reached: set[str] = set()
        #: The services that were sent a write which is not recorded, and that write's error.
        self.missed_writes: dict[str, str] = {}

    def is_live(self, host: str, port: int | None) -> bool:
        return _listed(host, port, self.live_hosts)

    def is_left_alone(self, url: SplitResult) -> bool:
        """Whether a call is to a live host and not to a model. A model there is still metered and checked."""
        paths = _WRITES_TEXT, _MAY_WRITE_TEXT, _OTHER_MODEL
        return self.is_live(*address(url)) and not any(path.search(url.path) for path in paths)

    def of(self, sent: AppRequest) -> Server:
        host, port = address(sent.parts)
        path, posted = sent.parts.path, sent.method == "POST"
        writes = posted and bool(_WRITES_TEXT.search(path) or (_MAY_WRITE_TEXT.search(path) and "model" in sent.fields))
        model = writes or (posted and bool(_OTHER_MODEL.search(path)))
        listed = _listed(host, port, self.replay_hosts)
        # A path alone proves nothing, because the project's own app or reranker may have the same path as a model.
        trusted = listed or (model and _is_provider(host, port))
        own = port in self.own_ports and bool(_THIS_COMPUTER.fullmatch(host))
        reads_a_store = writes and bool(_READS_A_STORE.search(sent.text))
        stateful = not listed and (not model or reads_a_store or (own and not trusted))
        name = host if port in (80, 443) else f"{host}:{port}"
        warn_on_replay = stateful or not trusted
        return Server(
            name=name,
            model=model,
            writes_text=writes,
            stateful=stateful,
            warn_on_replay=warn_on_replay,
            own=own,
            billed=writes or (model and _is_provider(host, port) and not _FREE.search(path)),
            download=sent.method == "GET" and bool(_CACHED_DOWNLOAD.search(path)),
            live=self.is_live(host, port),
        )


def address(url: SplitResult) -> tuple[str, int]:
    return url.hostname or "", url.port or (443 if url.scheme == "https" else 80)


def may_write(sent: AppRequest) -> bool:
    """Whether a request may change a service's state, judged by its method and the last part of its path."""
    if sent.method == "POST":
        return not _READ_ONLY_PATH.search(sent.parts.path.lower().rstrip("/").rpartition("/")[2])
    return sent.method not in ("GET", "HEAD", "OPTIONS")


def _listed(host: str, port: int | None, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern.lower()) for pattern in patterns for name in (host, f"{host}:{port}"))


def _is_provider(host: str, port: int) -> bool:
    if port == _OLLAMA_PORT or _PROVIDER_HOST.search(host):
        return True
    netloc = re.compile(
        rf"(?:^|//|@)\[?{re.escape(host)}\]?{f'(?::{port})?' if port in (80, 443) else f':{port}'}(?:/|$)"
    )
    return any(netloc.search(os.environ.get(name, "").strip().lower()) for name in _PROVIDER_ADDRESSES)
