"""`pytest-cricket init`"""

import tomllib

import pytest

from pytest_cricket.cli import main
from tests.support.project import sums
from tests.support.provider import Raw


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_empty_folder_runs_green_with_no_key(project):
    (project.path / "pyproject.toml").unlink()
    assert main(["init"]) == 0
    ran = project.run("--cricket")
    assert (ran.code, ran.report["status"], ran.report["usage"]["live"]) == (0, "passed", 0)
    assert (project.path / ".github/workflows/cricket.yml").exists()


def test_an_existing_project_loses_nothing(tmp_path):
    (tmp_path / "pyproject.toml").write_bytes(b'[project]\r\nname = "mine" # no newline at the end')
    (tmp_path / "conftest.py").write_text("MINE = 1\n")
    before = contents(tmp_path)
    assert main(["init", str(tmp_path)]) == 0
    after = contents(tmp_path)
    assert all(after[path].startswith(text) for path, text in before.items())
    assert after[tmp_path / "conftest.py"] == b"MINE = 1\n"
    assert tomllib.loads((tmp_path / "pyproject.toml").read_text()).keys() == {"project", "tool"}
    assert (main(["init", str(tmp_path)]), contents(tmp_path)) == (0, after)


def test_broken_settings_are_left_as_they_are(tmp_path, capsys):
    (tmp_path / "pyproject.toml").write_text("[project\n")
    assert main(["init", str(tmp_path)]) == 4
    assert "line 1" in capsys.readouterr().err
    assert contents(tmp_path) == {tmp_path / "pyproject.toml": b"[project\n"}


@pytest.mark.parametrize("app", ["bot:ask", "app:bot:ask", "{url}/ask?to=all"])
def test_an_app_is_set_up_with_no_starter(project, server, app):
    (project.path / "pyproject.toml").unlink()
    project.write("bot.py", "def ask(prompt): return 'It is 0.'")
    project.write(".gitattributes", "*.png binary")
    server.reply = lambda seen: Raw(body={"answer": "It is 0."})
    assert main(["init", "--app", app.format(url=server.url)]) == 0
    assert not [*project.cassettes, *project.path.glob("banks/*")]
    assert (project.path / ".gitattributes").read_text().split("\n\n") == [
        "*.png binary",
        "cassettes/** linguist-generated\n",
    ]
    project.bank(sums(2))
    assert project.run("--cricket").outcomes == ["correct", "wrong"]


@pytest.mark.parametrize("app", ["", "localhost:8000", "bot.py:ask", "bot", "app:bot:ask\nrecord = 'off'"])
def test_an_app_that_cannot_be_one_changes_nothing(tmp_path, capsys, app):
    assert (main(["init", str(tmp_path), "--app", app]), contents(tmp_path)) == (4, {})
    assert "package.module:function" in capsys.readouterr().err
