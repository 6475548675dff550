import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pytest_cricket.cli import main
from pytest_cricket.tools.cricsheet import download
from tests.support.scorecards import card, rows, zipped

ZIP = zipped({"1.json": card()})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hits += 1
        status, headers, body = (302, {"Location": "/a.zip"}, b"") if self.path == "/moved" else self.server.reply
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.hits, server.reply, server.url = 0, (200, {}, ZIP), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def generate(url, *more):
    return main(["generate", url, "-o", "bank.jsonl", *more])


def test_a_url_is_fetched_once_until_refreshed(server, tmp_path, capsys):
    assert generate(f"{server.url}/a.zip") == 0
    server.reply = 200, {}, zipped({"2.json": card()})
    assert generate(f"{server.url}/a.zip") == 0
    assert (server.hits, rows(tmp_path / "bank.jsonl")[0]["source"]) == (1, "matches/1")
    assert "--refresh fetches it again" in capsys.readouterr().out
    assert generate(f"{server.url}/a.zip", "--refresh") == 0
    assert (server.hits, rows(tmp_path / "bank.jsonl")[0]["source"]) == (2, "matches/2")


def test_a_redirect_is_followed_and_a_terminal_sees_progress(server, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    assert generate(f"{server.url}/moved") == 0
    progress = capsys.readouterr().err
    assert "download.zip: 100%" in progress
    assert "Reading:" in progress


@pytest.mark.parametrize(
    ("name", "reply", "message"),
    [
        ("a.zip", (404, {}, b""), "answered 404"),
        ("a.zip", (200, {}, b"<html>Sign in</html>"), "not a zip"),
        ("1.json", (200, {"Content-Type": "text/html"}, b"<html>"), "a web page"),
        ("a.zip", (200, {"Content-Length": len(ZIP)}, ZIP[:50]), "complete message body"),
        ("a.zip", (200, {"Content-Length": download.MAX_DOWNLOAD_BYTES + 1}, ZIP), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_download_is_explained_and_not_cached(server, tmp_path, capsys, name, reply, message):
    server.reply = reply
    assert generate(f"{server.url}/{name}?token=hush") == 4
    error = capsys.readouterr().err
    assert message in error
    assert "hush" not in error
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_failed_refresh_keeps_the_earlier_copy(server):
    generate(f"{server.url}/a.zip")
    server.reply = 500, {}, b""
    assert generate(f"{server.url}/a.zip", "--refresh") == 4
    assert download.cached_path(f"{server.url}/a.zip").read_bytes() == ZIP
