"""The bot behind HTTP: `uvicorn server:app`. Pieces of the answer come first, then its sources and tool calls."""

import json
from collections.abc import Iterator

from bot import graph
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

app = FastAPI()


class Message(BaseModel):
    question: str
    history: list[dict[str, str]] = []
    inputs: dict[str, str] = {}


def events(message: Message) -> Iterator[dict]:
    for mode, value in graph.stream(message.model_dump(), stream_mode=["custom", "values"]):
        if mode == "custom":
            yield {"text": value}
        elif "answer" in value:
            yield {"sources": value["sources"], "tool_calls": value["tool_calls"]}


@app.post("/chat")
def chat(message: Message) -> StreamingResponse:
    lines = (f"data: {json.dumps(event)}\n\n" for event in events(message))
    return StreamingResponse(lines, media_type="text/event-stream")
