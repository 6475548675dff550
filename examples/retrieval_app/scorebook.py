"""A small retrieval app: full-text search over scorecards, and a language model that reads what it finds."""

import os
import re
import sqlite3
import threading
from functools import cache
from pathlib import Path

import openai

INSTRUCTIONS = "Answer the question from the scorecards, in one short sentence. If they do not say, say so."


class Index:
    def __init__(self, pages: Path) -> None:
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._lock = threading.Lock()  # Several threads may search at once, and they share this connection.
        self._db.execute("CREATE VIRTUAL TABLE pages USING fts5(id UNINDEXED, title, summary)")
        for path in sorted(pages.rglob("*.md")):
            lines = path.read_text(encoding="utf-8").splitlines()
            # The players' figures are left out, to keep a small model's prompt short.
            title, *summary = (line.lstrip("# ") for line in lines if line and not re.search(r"\(.*runs\):", line))
            page = path.relative_to(pages).with_suffix("").as_posix()
            self._db.execute("INSERT INTO pages VALUES (?, ?, ?)", (page, title, "\n".join(summary)))

    def search(self, question: str, limit: int = 2) -> list[dict[str, str]]:
        query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        with self._lock:
            rows = self._db.execute(
                "SELECT id, title, summary FROM pages WHERE pages MATCH ? ORDER BY bm25(pages, 0, 3, 1), id LIMIT ?",
                (query, limit),
            ).fetchall()
        return [{"id": page, "text": f"{title}\n{summary}"} for page, title, summary in rows]


@cache
def _client() -> openai.OpenAI:
    return openai.OpenAI(base_url=os.environ.get("SCOREBOOK_LLM", "http://127.0.0.1:8080/v1"), api_key="none")


def answer(question: str, scorecards: str | None) -> str:
    messages = [
        {"role": "system", "content": INSTRUCTIONS},
        {"role": "user", "content": f"{scorecards or 'No scorecard was found.'}\n\nQuestion: {question}"},
    ]
    completion = _client().chat.completions.create(model="smollm2-1.7b", messages=messages, temperature=0)
    return completion.choices[0].message.content or ""
