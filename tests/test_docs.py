"""The docs' commands and examples work, and the reference is complete. Most blocks marked `sh` need outside files."""

import csv
import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

import pytest_cricket
from pytest_cricket.cli import COMMANDS, main
from pytest_cricket.plugin.options import OPTIONS
from pytest_cricket.settings.schema import NamedModel, Settings
from tests.support.project import PLUGINS, sums
from tests.support.provider import Raw

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md"), *ROOT.glob("examples/*/*.md")])
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]
SETTINGS = (ROOT / "pyproject.toml").read_text().partition("[tool.cricket]\n")[2]
SUPPORT = """
from collections import namedtuple

Page = namedtuple("Page", "id text")

def search(question):
    return [Page("help/returns", "You have 30 days.") if "return" in question else Page("help/shipping", "PostNord.")]

def answer(question, pages):
    return pages[0].text
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run_commands(project, page):
    lines = "".join(blocks(page, "bash")).replace("\\\n", " ").splitlines()
    commands = [words for line in lines if (words := shlex.split(line, comments=True))]
    ours = [words for words in commands if words[0] in ("pytest", "pytest-cricket")]
    assert ours
    for program, *words in ours:
        code = project.pytester.runpytest(*PLUGINS, *words).ret if program == "pytest" else main(words)
        assert code == 0, f"{page}: {program} {shlex.join(words)}"


def anchors(page):
    headings = re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_settings_are_valid(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    for block in blocks(page, "toml"):
        Settings.model_validate(tomllib.loads(block)["tool"]["cricket"])


def test_the_reference_names_everything_public():
    reference, models = ((ROOT / f"docs/{name}.md").read_text() for name in ("reference", "models"))
    settings = {field.alias for field in Settings.model_fields.values()}
    assert settings >= OPTIONS.keys()
    assert not [name for name in (*settings, *COMMANDS, *pytest_cricket.__all__) if f"`{name}" not in reference]
    assert not [field.alias for field in NamedModel.model_fields.values() if f"`{field.alias}`" not in models]


def test_the_page_of_messages_quotes_the_source():
    source = "".join(path.read_text() for path in (ROOT / "pytest_cricket").rglob("*.py"))
    messages = re.findall("^- `(.*?)`:", (ROOT / "docs/messages.md").read_text(), re.MULTILINE)
    assert len(messages) > 20
    assert not [part for message in messages for part in message.split("…") if part.strip(" ,") not in source]


def test_the_architecture_names_each_package_and_only_files_that_exist():
    package, page = ROOT / "pytest_cricket", (ROOT / "docs/architecture.md").read_text()
    assert not [path for path in re.findall(r"`(\w+/[\w/]+\.py)`", page) if not (package / path).exists()]
    assert not [path.parent.name for path in package.glob("*/__init__.py") if f"`{path.parent.name}`" not in page]


@pytest.fixture
def checkout(project):
    for folder in ("cassettes", "banks"):
        shutil.copytree(ROOT / folder, project.path / folder)
    project.settings(SETTINGS)
    return project


@pytest.mark.parametrize("page", ["docs/banks.md", "docs/judges.md", "docs/reports.md"])
def test_commands_that_run_in_a_checkout(checkout, page):
    checkout.settings(re.sub("^bank = .*", 'bank = "quickstart"\nmodel = "smollm2"\njudge = "rules"', SETTINGS))
    run_commands(checkout, page)


@pytest.mark.parametrize("page", ["docs/models.md", "docs/replay.md"])
def test_commands_that_call_a_model(project, server, page):
    project.bank(sums(2))
    project.settings('model = "gpt-5"')
    run_commands(project, page)


def test_the_examples_commands(project):
    shutil.copytree(ROOT / "examples/retrieval_app", project.path, dirs_exist_ok=True)
    run_commands(project, "examples/retrieval_app/README.md")


class TestGatingAnApp:
    PAGE = "docs/gating.md"

    @pytest.fixture
    def shop(self, project):
        project.write("banks/support.csv", blocks(self.PAGE, "csv")[0])
        project.write("support.py", SUPPORT)
        project.write("pyproject.toml", blocks(self.PAGE, "toml")[1])
        return project

    def test_the_endpoint(self, shop, server, monkeypatch):
        rows = {row["question"]: row for row in csv.DictReader(blocks(self.PAGE, "csv")[0].splitlines())}

        def reply(seen):
            row = rows[json.loads(seen.raw)["query"]]
            return Raw(body={"result": {"text": f"It is {row['answer']}.", "pages": [{"id": row["source"]}]}})

        server.reply = reply
        monkeypatch.setenv("BOT_TOKEN", "any")
        shop.write("pyproject.toml", blocks(self.PAGE, "toml")[0].replace("http://localhost:8000", server.url))
        assert shop.run("--cricket", "--cricket-judge=rules", "--cricket-min-recall=1").outcomes == ["correct"] * 2

    def test_the_function(self, shop):
        shop.write("evaluation.py", blocks(self.PAGE, "python")[0])
        assert shop.run("--cricket-model=app:evaluation:ask").report["status"] == "passed"

    def test_the_fixtures_the_marker_and_each_command(self, shop):
        _, model, retriever, scorers, marked = blocks(self.PAGE, "python")
        shop.write("conftest.py", model + retriever + scorers)
        run_commands(shop, self.PAGE)
        shop.write("test_tone.py", marked)
        assert shop.run("--cricket", "test_tone.py", "--cricket-min-score=brief=0.9").outcomes == ["correct"] * 4


def assert_shown(shown, printed):
    """The lines that a page shows were printed, in that order."""
    lines = iter(printed.splitlines())
    for line in shown.splitlines():
        assert line in ("", "...") or line in lines, f"{line!r} is not in:\n{printed}"


@pytest.mark.slow
def test_the_tutorial_and_the_readmes_demo_show_real_output(project, capfd, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # Bytecode would outlive an edit made in the same second.
    app = project.path / "cricket-demo/app.py"
    for block in blocks("docs/tutorial.md", "(?:console|diff)"):
        if block.startswith("-"):
            old, new = (line[1:] for line in block.splitlines())
            assert old in app.read_text()
            app.write_text(app.read_text().replace(old, new))
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", block, re.MULTILINE):
            program, *words = shlex.split(command)
            if program == "cd":
                monkeypatch.chdir(*words)
            elif program == "pytest":
                assert_shown(shown, project.pytester.runpytest(*PLUGINS, *words).stdout.str())
            else:
                assert main(words) == 0
                assert_shown(shown, printed := capfd.readouterr().out)
                if words == ["demo"]:
                    assert_shown(blocks("README.md", "console")[0], printed)


def test_the_readmes_steps_gate_an_app(project, server):
    replies = dict(csv.reader(blocks("README.md", "csv")[0].splitlines()))
    server.reply = lambda seen: Raw(body={"answer": replies[json.loads(seen.raw)["question"]]})
    _, (_, init), (baseline, gate), _ = (block.splitlines() for block in blocks("README.md", "sh"))
    settings = project.write("pyproject.toml", "")
    assert main(shlex.split(init)[1:]) == 0
    assert tomllib.loads(settings.read_text()) == tomllib.loads(blocks("README.md", "toml")[0])
    settings.write_text(settings.read_text().replace("http://localhost:8000", server.url))
    project.write("banks/questions.csv", blocks("README.md", "csv")[0])
    assert project.pytester.runpytest(*PLUGINS, *shlex.split(baseline)[1:], "--cricket-judge=rules").ret == 0
    replies["How many days do I have to return an item?"] = "You have 14 days."
    assert project.run(*shlex.split(gate)[1:], "--cricket-judge=rules").gates["max-broken", "app"] == "failed"


def test_the_readme_shows_the_benchmarks_real_output(checkout):
    demo = shlex.split(blocks("README.md", "bash")[0].replace("\\\n", " ").splitlines()[0])[1:]
    ran = checkout.run(*demo)
    assert ran.code == 0
    assert_shown(blocks("README.md", "text")[0], ran.output)
    assert [word for word in demo if word not in (ROOT / "Makefile").read_text()] == []


def test_a_gate_a_score_and_a_source_are_added_as_the_architecture_says(project):
    """In a copy of the package, with a file and a line in a list for each."""
    package = shutil.copytree(ROOT / "pytest_cricket", project.path / "pytest_cricket")
    lists = [
        ("core/gates", "__init__.py", "MAX_INVALID", "KINDS[MAX_INVALID.name] = MAX_INVALID"),
        ("core/scores", "__init__.py", "Brevity", "FREE += (Brevity(),)"),
        ("models", "catalog.py", "Echo", "OPENERS['echo'] = Echo"),
    ]
    for source, (folder, file, name, line) in zip(blocks("docs/architecture.md", "python"), lists, strict=True):
        (package / folder / "added.py").write_text(source)
        with (package / folder / file).open("a") as listing:
            listing.write(f"from .added import {name}\n{line}\n")
    project.bank(sums(2))
    words = ("--cricket-model=echo:it", "--cricket-replies=json", "--cricket-min-score=brief=1")
    ran = project.run(*words, "--cricket-max-invalid=50%", process=True)
    assert (ran.gates["max-invalid", "app"], ran.gates["min-score", "app"]) == ("failed", "passed")
    assert "max-invalid 50% failed" in ran.text
