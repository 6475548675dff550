"""The app under test, which is copied into each project. It searches a store, and calls a model twice."""

import json
import os
from pathlib import Path

import httpx2
import requests
import urllib3

from pytest_cricket import Passage, Reply


def post_with_requests(path, body):
    response = requests.post(os.environ["OPENAI_BASE_URL"] + path, json=body)
    return response.json() if response.ok else None


def post_with_urllib3(path, body):
    response = urllib3.PoolManager().request("POST", os.environ["OPENAI_BASE_URL"] + path, json=body, retries=False)
    return response.json() if response.status == 200 else None


def search(question, post=post_with_requests):
    return [Passage(hit["text"], id=hit["id"]) for hit in post("/store", {"query": question})["hits"]]


def chat(*turns):
    system = {"role": "system", "content": Path("prompt.txt").read_text().partition("\n")[0]}
    return {"model": "fake-chat", "messages": [system, *({"role": "user", "content": turn} for turn in turns)]}


class Conversation:
    """When the model fails it quotes the page, which is right, so only the failed call can reveal an outage."""

    def __init__(self, post=post_with_requests):
        self.post = post
        self.turns = []

    def ask(self, prompt):
        pages = search(prompt.question, self.post)
        self.post("/chat/completions", chat(f"Is this polite? {prompt.question}"))
        self.turns.append(f"{pages[0].text}\n{prompt.question}")
        found = self.post("/chat/completions", chat(*self.turns))
        return Reply(found["choices"][0]["message"]["content"] if found else pages[0].text, sources=pages)


def ask(prompt):
    return Conversation().ask(prompt)


async def ask_streaming(prompt):
    pages = search(prompt.question)
    body = chat(f"{pages[0].text}\n{prompt.question}") | {"stream": True}
    async with httpx2.AsyncClient(base_url=os.environ["OPENAI_BASE_URL"]) as client:
        await client.post("/chat/completions", json=chat(f"Is this polite? {prompt.question}"))
        async with client.stream("POST", "/chat/completions", json=body) as response:
            events = [json.loads(line[6:]) async for line in response.aiter_lines() if line.startswith("data: {")]
    text = "".join(choice["delta"].get("content", "") for event in events for choice in event["choices"])
    return Reply(text or pages[0].text, sources=pages)
