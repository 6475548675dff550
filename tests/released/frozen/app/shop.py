"""A shop's assistant: hosted embeddings, a vector store over HTTP, and a model that streams."""

import os

import openai
import requests

from pytest_cricket import Passage, Reply

PAGES = {
    "help/returns": "Returns are free for 30 days.",
    "help/shipping": "Shipping to Norway is by PostNord.",
    "help/warranty": "The warranty lasts 24 months.",
    "help/showroom": "The showroom is in Bergen.",
    "help/gifts": "Presents are packed for 3 euros.",
}
URL = os.environ["FAKE_URL"]


def client():
    return openai.OpenAI(base_url=f"{URL}/v1", api_key=os.environ["FAKE_API_KEY"], max_retries=0)


def embed(texts):
    made = client().embeddings.create(model="fake-embedding", input=texts, encoding_format="float")
    return [each.embedding for each in made.data]


def index():
    vectors = embed(list(PAGES.values()))
    points = [{"id": page, "text": text, "vector": vector} for (page, text), vector in zip(PAGES.items(), vectors)]
    requests.post(f"{URL}/fake-store/points", json={"points": points}).raise_for_status()


def search(question):
    found = requests.post(f"{URL}/fake-store/search", json={"vector": embed([question])[0], "limit": 2})
    found.raise_for_status()
    return [Passage(hit["text"], id=hit["id"]) for hit in found.json()["hits"]]


def answer(question, context):
    messages = [{"role": "user", "content": f"{context}\n\n{question}"}]
    stream = client().chat.completions.create(model="fake-chat", messages=messages, stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream)


def ask(prompt):
    passages = search(prompt.question)
    return Reply(answer(prompt.question, passages[0].text), sources=passages)
