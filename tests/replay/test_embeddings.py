"""Embeddings are recorded for each text."""

import base64
import json
import random
import struct

import pytest

from pytest_cricket.cli import main
from tests.support.provider import Raw
from tests.support.replay import NONE, errors, stored


def vector(text, size=4):
    generator = random.Random(str(text))
    return [round(generator.uniform(-1, 1), 8) for _ in range(size)]


def as_openai(texts, body=None):
    texts = [texts] if isinstance(texts, str) else texts
    vectors = [vector(text, (body or {}).get("dimensions", 4)) for text in texts]
    if (body or {}).get("encoding_format") == "base64":
        vectors = [base64.b64encode(struct.pack(f"{len(each)}f", *each)).decode() for each in vectors]
    data = [{"object": "embedding", "index": n, "embedding": each} for n, each in enumerate(vectors)]
    tokens = 10 * len(texts)
    return {"data": data, "model": "text-embedding-3-small", "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


SHAPES = {
    "/v1/embeddings": ("input", as_openai),
    "/api/embed": ("input", lambda texts: {"embeddings": list(map(vector, texts)), "prompt_eval_count": len(texts)}),
    "/v2/embed": ("texts", lambda texts: {"embeddings": {"float": list(map(vector, texts))}, "texts": texts}),
    "/embed": ("inputs", lambda texts: list(map(vector, texts))),
    "/models/m:batchEmbedContents": ("requests", lambda texts: {"embeddings": [{"values": vector(t)} for t in texts]}),
}
POSTS = {
    "requests": "def app(p): return requests.post(URL, json=BODY).text",
    "httpx": "import httpx\ndef app(p): return httpx.post(URL, json=BODY, verify=False).text",
    "urllib": "import urllib.request\ndef app(p): return urllib.request.urlopen(URL, json.dumps(BODY).encode()).read().decode()",  # noqa: E501
    "aiohttp": "import aiohttp\nasync def app(p):\n"
    "    async with aiohttp.ClientSession() as s, s.post(URL, json=BODY) as r: return await r.text()",
}


@pytest.mark.parametrize(
    ("path", "client"), [*zip(SHAPES, ["requests", "httpx", "urllib", "aiohttp", "requests"], strict=True)]
)
def test_only_new_texts_are_asked_for_and_the_app_gets_the_whole_response(app, server, path, client):
    field, respond = SHAPES[path]
    server.reply = lambda seen: Raw(body=respond(seen.body[field]))

    def embed(texts, *words):
        source = f"URL, BODY = os.environ['UPSTREAM'] + {path!r}, {{{field!r}: {texts}}}\n{POSTS[client]}"
        return json.loads(app(source, *words).replies[0])

    assert embed(["a", "b", "c"]) == respond(["a", "b", "c"])
    assert embed(["d", "c", "a", "e", "d"]) == respond(["d", "c", "a", "e", "d"])
    assert embed(["e", "b"], NONE) == respond(["e", "b"])
    assert [seen.body[field] for seen in server.seen] == [["a", "b", "c"], ["d", "e"]]


INDEX = """
import openai, pytest

@pytest.fixture(scope="session")
def cricket_retriever():
    client = openai.OpenAI(max_retries=0)
    embed = lambda texts: client.embeddings.create(model={model!r}, input=texts, dimensions=1536).data
    assert len(embed({chunks})[-1].embedding) == 1536
    return lambda question: embed(question) and [{{"id": "pages/0", "text": "Twice 0 is 0."}}]
"""


@pytest.fixture
def index(project, app, server):
    server.reply = lambda seen: Raw(body=as_openai(seen.body["input"], seen.body))

    def run(chunks, *words, model="text-embedding-3-small"):
        project.conftest(INDEX.format(chunks=chunks, model=model))
        return project.run("--cricket", *words)

    return run


def test_an_edit_stores_one_small_file_and_prune_removes_the_old_one(project, index):
    chunks = [f"Chunk {n}." for n in range(20)]
    index(chunks)
    before = stored(project)
    missed = index(["Edited.", *chunks[1:]], NONE)
    assert "embed 1 text never recorded, such as: Edited." in missed.text
    (call,) = index(["Edited.", *chunks[1:]]).results[0]["calls"]
    assert (call["live"], call["input_tokens"], call["cost"]) == (False, 10, pytest.approx(2e-7))
    (added,) = stored(project).items() - before.items()
    assert len(added[1]) < 1536 * 4 + 600
    assert (main(["prune", "run.json", "--delete"]), len(stored(project))) == (0, len(before))
    assert index(["Edited.", *chunks[1:]], NONE).code == 0


def test_another_model_embeds_every_text_again(index, server):
    index(["a", "b"])
    index(["a", "b"], model="text-embedding-3-large")
    assert [seen.body["input"] for seen in server.seen[2:]] == [["a", "b"], "What is 0 plus 0?"]


def test_a_damaged_embedding_is_named(project, index):
    index(["a"])
    for path in project.path.glob("cassettes/_app/embeddings/*"):
        path.write_bytes(path.read_bytes()[:50])
    ran = index(["a"])
    assert (None in errors(ran), ".json.gz is damaged" in ran.text) == (False, True)
