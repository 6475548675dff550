"""An app for each HTTP library. Each asks the upstream server for a number, and passes its reply on."""

import json
import os
from concurrent.futures import ThreadPoolExecutor


def _request(prompt):
    headers = {"Authorization": f"Bearer {os.environ['UPSTREAM_TOKEN']}", "Content-Type": "application/json"}
    return f"{os.environ['UPSTREAM']}/v1/responses", {"input": f"Context. {prompt.question}"}, headers


def _text(body):
    return json.loads(body)["output"][1]["content"][0]["text"]


def _through(client_class, streamed):
    def app(prompt):
        url, body, headers = _request(prompt)
        with client_class(verify=False) as client:
            if not streamed:
                return _text(client.post(url, json=body, headers=headers).raise_for_status().content)
            with client.stream("POST", url, json=body, headers=headers) as response:
                return _text("".join(response.iter_lines()))

    return app


def with_httpx(prompt):
    import httpx

    return _through(httpx.Client, streamed=False)(prompt)


def with_httpx2_streamed(prompt):
    import httpx2

    return _through(httpx2.Client, streamed=True)(prompt)


async def with_httpx2_async(prompt):
    import httpx2

    url, body, headers = _request(prompt)
    async with httpx2.AsyncClient(verify=False) as client:
        return _text((await client.post(url, json=body, headers=headers)).content)


def with_requests(prompt):
    import requests

    url, body, headers = _request(prompt)
    with requests.post(url, json=body, headers=headers, stream=True) as response:
        return _text(b"".join(response.iter_content(16)))


async def with_aiohttp(prompt):
    import aiohttp

    url, body, headers = _request(prompt)
    async with aiohttp.ClientSession() as session, session.post(url, json=body, headers=headers) as response:
        return _text(await response.content.read())


def with_urllib(prompt):
    import urllib.request

    url, body, headers = _request(prompt)
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return _text(response.read())


def with_urllib3(prompt):
    import urllib3

    url, body, headers = _request(prompt)
    return _text(
        urllib3.PoolManager()
        .urlopen("POST", url, body=json.dumps(body), headers={**headers, "Accept-Encoding": "gzip"})
        .data
    )


def from_its_own_thread(prompt):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(with_requests, prompt).result()
