"""The few calls to GitHub's REST API that the gate makes."""

import time
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

import httpx2

from pytest_cricket.github.job import TOKEN_VARIABLE, Job

#: Seconds to wait before each further attempt.
PAUSES = (1, 4)


class ApiError(Exception):
    """A call failed. The message holds no URL, since a download's is signed."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """Paths are relative to the job's repository."""

    def __init__(self, job: Job) -> None:
        self._root = f"{job.api_url}/repos/{job.repository}"
        self._token = job.token
        # An artifact redirects to a storage host, and httpx2 does not take the token there.
        self._client = httpx2.Client(follow_redirects=True, timeout=60)

    def close(self) -> None:
        self._client.close()

    def get(self, path: str) -> Any:
        return _json(self._request("GET", f"{self._root}/{path}"))

    def download(self, path: str) -> bytes:
        return self._request("GET", f"{self._root}/{path}").content

    def items(self, path: str, key: str | None = None, **query: str) -> Iterator[Any]:
        """Every item of a list, page by page. `key` names the list where GitHub wraps it in an object."""
        url: str | None = str(httpx2.URL(f"{self._root}/{path}", params={**query, "per_page": 100}))
        while url:
            response = self._request("GET", url)
            yield from _json(response)[key] if key else _json(response)
            url = response.links.get("next", {}).get("url")

    def send(self, method: str, path: str, body: dict[str, str]) -> None:
        self._request(method, f"{self._root}/{path}", body)

    def _request(self, method: str, url: str, body: dict[str, str] | None = None) -> httpx2.Response:
        if not self._token:
            raise ApiError(f"{TOKEN_VARIABLE} is not set")
        headers = {"Authorization": f"Bearer {self._token}", "Accept": "application/vnd.github+json"}
        # A POST that seemed to fail may have made its comment, so it is not repeated.
        for pause in (0,) if method == "POST" else (0, *PAUSES):
            time.sleep(pause)
            try:
                response = self._client.request(method, url, json=body, headers=headers)
            except httpx2.RequestError as error:
                failure = ApiError(f"the connection to GitHub failed with {type(error).__name__}")
                continue
            if response.is_success:
                return response
            failure = ApiError(f"GitHub answered {response.status_code} {response.reason_phrase}", response.status_code)
            if not response.is_server_error and response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                break
        raise failure


def _json(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise ApiError("GitHub's answer was not JSON") from None
