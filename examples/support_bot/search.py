"""The help pages, cut into chunks and indexed in Qdrant."""

import re
import zlib
from collections import Counter
from pathlib import Path

from qdrant_client import QdrantClient, models

PAGES = Path(__file__).with_name("pages")
CHUNK_CHARACTERS = 200
DIMENSIONS = 65536
STOP_WORDS = "a an and are be can do does for how i if in is it many much my of on or the to what when which who you"


def chunks(page: str) -> list[str]:
    """A chunk for each paragraph, under the page's title. Notes for staff are left out."""
    public = re.sub(r"<!--.*?-->", "", page, flags=re.DOTALL)
    title, *paragraphs = public.removeprefix("# ").strip().split("\n\n")
    return [
        f"{title}: {paragraph[start : start + CHUNK_CHARACTERS]}"
        for paragraph in paragraphs
        for start in range(0, len(paragraph), CHUNK_CHARACTERS)
    ]


def embed(text: str) -> models.SparseVector:
    """Hashed word stems, which need no model and no key. Qdrant weighs each by its rarity."""
    stems = {word.rstrip("s")[:5] for word in re.findall(r"\w+", text.lower()) if word not in STOP_WORDS.split()}
    counts = Counter(zlib.crc32(stem.encode()) % DIMENSIONS for stem in sorted(stems))
    return models.SparseVector(indices=list(counts), values=list(counts.values()))


class Index:
    def __init__(self) -> None:
        self._store = QdrantClient(":memory:")
        weighed = models.SparseVectorParams(modifier=models.Modifier.IDF)
        self._store.create_collection("help", vectors_config={}, sparse_vectors_config={"words": weighed})
        passages = [
            {"id": path.stem, "text": text}
            for path in sorted(PAGES.glob("*.md"))
            for text in chunks(path.read_text(encoding="utf-8"))
        ]
        points = [
            models.PointStruct(id=number, vector={"words": embed(passage["text"])}, payload=passage)
            for number, passage in enumerate(passages)
        ]
        self._store.upload_points("help", points)

    def search(self, query: str, limit: int) -> list[dict[str, str]]:
        hits = self._store.query_points("help", embed(query), using="words", limit=100).points
        # Ties go to the earlier chunk, so that the prompt is the same on every machine.
        hits.sort(key=lambda hit: (-round(hit.score, 3), hit.id))
        return [hit.payload for hit in hits[:limit]]
