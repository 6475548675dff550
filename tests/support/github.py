"""A loopback stand-in for the parts of GitHub that the gate uses, and the environment of a job that talks to it."""

import base64
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "job-token"
BASE_COMMIT = "b" * 40
ROOT = "/repos/acme/app/"
GATE_STEP = "- run: python -m pytest_cricket.github"


def zipped(report, name="run.json"):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, report)
    return data.getvalue()


class FakeGitHub:
    """Lists come two to a page. Downloads redirect to a second port, which refuses a token as the real storage does."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.artifacts, self.archives, self.comments, self.requests = [], [], [], []
        #: The files in .github/workflows at each commit. To begin with, the pull request is the one that adds the gate.
        self.workflows = {BASE_COMMIT: {}, "merge": {"cricket.yml": GATE_STEP}}
        #: Statuses to answer with, in turn, to requests whose "METHOD path" holds the key. 0 drops the connection.
        self.faults = {}
        self.servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
        self.api, self.storage = (f"http://127.0.0.1:{server.server_port}" for server in self.servers)
        for server in self.servers:
            server.github = self
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def start_job(self, event="pull_request", *, fork=False, **variables):
        pull = {"number": 7, "base": {"ref": "main", "repo": {"id": 1}}, "head": {"repo": {"id": 2 if fork else 1}}}
        payload = {"pull_request": pull, "merge_group": {"base_ref": "refs/heads/main", "base_sha": BASE_COMMIT}}
        for name, text in {"event": json.dumps(payload), "output": "", "summary": ""}.items():
            (self.folder / name).write_text(text)
        defaults = {
            "GITHUB_API_URL": self.api,
            "GITHUB_SERVER_URL": self.api,
            "GITHUB_REPOSITORY": "acme/app",
            "GITHUB_RUN_ID": "99",
            "GITHUB_SHA": "merge",
            "GITHUB_ACTOR": "sam",
            "GITHUB_REF_TYPE": "branch",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_EVENT_PATH": self.folder / "event",
            "GITHUB_OUTPUT": self.folder / "output",
            "GITHUB_STEP_SUMMARY": self.folder / "summary",
            "RUNNER_TEMP": self.folder,
            "CRICKET_GITHUB_TOKEN": TOKEN,
        }
        for name, value in (defaults | variables).items():
            self.monkeypatch.setenv(name, str(value))

    @property
    def summary(self):
        return (self.folder / "summary").read_text(encoding="utf-8")

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.folder / "output").read_text().splitlines())

    def upload(self, archive, *, name="cricket-baseline", branch="main", commit=BASE_COMMIT, fork=False, expired=False):
        id_ = len(self.archives)
        run = {"id": id_, "repository_id": 1, "head_repository_id": 1 + fork, "head_branch": branch, "head_sha": commit}
        self.artifacts.append({"id": id_, "name": name, "expired": expired, "workflow_run": run})
        self.archives.append(archive)

    def add_comment(self, body, author="github-actions[bot]"):
        self.comments.append({"id": len(self.comments), "user": {"login": author}, "body": body})

    def answer(self, method, path, query, body):
        match method, *path.removeprefix(ROOT).split("/"):
            case "GET", "actions", "artifacts":
                named = [artifact for artifact in self.artifacts if artifact["name"] == query["name"]]
                page, headers = self._page(named, path, query)
                return 200, {"total_count": len(named), "artifacts": page}, headers
            case "GET", "actions", "artifacts", id_, "zip":
                return 302, b"", {"Location": f"{self.storage}/blob/{id_}?sig=signed"}
            case "GET", "git", "commits", "merge":
                return 200, {"parents": [{"sha": BASE_COMMIT}, {"sha": "head"}]}, {}
            case "GET", "contents", ".github", "workflows" if files := self.workflows[query["ref"]]:
                return 200, [{"type": "file", "name": name, "sha": f"{query['ref']}:{name}"} for name in files], {}
            case "GET", "git", "blobs", sha:
                commit, name = sha.split(":")
                return 200, {"content": base64.encodebytes(self.workflows[commit][name].encode()).decode()}, {}
            case "GET", "issues", "7", "comments":
                return 200, *self._page(self.comments, path, query)
            case "POST", "issues", "7", "comments":
                self.add_comment(body["body"])
                return 201, self.comments[-1], {}
            case "PATCH", "issues", "comments", id_:
                self.comments[int(id_)] |= body
                return 200, self.comments[int(id_)], {}
        return 404, {"message": "Not Found"}, {}

    def _page(self, items, path, query):
        page = int(query.get("page", 1))
        link = {"Link": f'<{self.api}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
        return items[page * 2 - 2 : page * 2], link if len(items) > page * 2 else {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, content, headers = self._answer(self.server.github, urlsplit(self.path))
        if not status:
            return
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_GET

    def _answer(self, github, url):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        github.requests.append(request := f"{self.command} {url.path}")
        for part, statuses in github.faults.items():
            if part in request and statuses:
                return statuses.pop(0), b"<html>Unicorn!</html>", {}
        if url.path.startswith("/blob/"):
            return (403, b"", {}) if "Authorization" in self.headers else (200, github.archives[int(url.path[6:])], {})
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, {}
        return github.answer(self.command, url.path, dict(parse_qsl(url.query)), body)

    def log_message(self, *_):
        pass
