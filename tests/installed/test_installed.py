"""The package as users get it: installed in a new environment, outside the checkout, beside other plugins."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.provider import KEY, FakeProvider

pytestmark = pytest.mark.skipif(
    not os.environ.get("CRICKET_TEST_INSTALL"), reason="it downloads packages: run `make test-installed`"
)
ROOT = Path(__file__).parents[2]
NEIGHBOURS = ("pytest-recording", "pytest-asyncio", "pytest-rerunfailures", "pytest-randomly", "pytest-cov")
#: What an app's environment holds, and how the app imports and calls it.
FRAMEWORKS = {
    "langchain": (
        "langchain-openai==0.3.35 langchain-anthropic==0.3.22 pytest==8.4.2",
        "from langchain_openai import ChatOpenAI",
        "ChatOpenAI(model='gpt-4.1').invoke(text).content",
    ),
    "llama-index": (
        "llama-index-core>=0.14 llama-index-llms-openai>=0.6",
        "from llama_index.llms.openai import OpenAI",
        "OpenAI(model='gpt-4.1').complete(text).text",
    ),
    "litellm": (
        "litellm>=1.77",
        "from litellm import completion",
        "completion('openai/gpt-4.1', [{'role': 'user', 'content': text}]).choices[0].message.content",
    ),
}
# pytest-asyncio warns unless this is set, whatever else is installed.
WARNINGS_FAIL = "-W error -o asyncio_default_fixture_loop_scope=function"


def run(*command, cwd=ROOT, code=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def uv(*words):
    return run(sys.executable, "-m", "uv", "--quiet", *words)


def environment(folder, *requirements):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder / "bin/python", *requirements)
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--python", sys.executable, "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def crowded(tmp_path_factory, wheel):
    return environment(tmp_path_factory.mktemp("crowded") / "env", wheel, *NEIGHBOURS)


def quickstart(scripts, folder, *words):
    run(scripts / "pytest-cricket", "init", cwd=folder)
    run(scripts / "pytest", "--cricket", "--cricket-json=run.json", *words, cwd=folder)
    report = json.loads((folder / "run.json").read_text())
    return report["status"], report["usage"]["live"], len(report["results"])


def test_the_wheel_holds_its_types_licence_credit_and_banks(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {Path(name).name for name in archive.namelist()}
    assert {"py.typed", "LICENSE", "NOTICE", "t20i.jsonl", "ipl.jsonl", "renew.yml", "run.schema.json"} <= names
    assert {"app.py.txt", "hotel.csv", "endpoint.toml"} <= names


def test_a_git_url_installs_a_working_quickstart(tmp_path):
    scripts = environment(tmp_path / "env", f"git+{ROOT.as_uri()}")
    (tmp_path / "project").mkdir()
    assert quickstart(scripts, tmp_path / "project") == ("passed", 0, 144)


@pytest.mark.parametrize(
    "words",
    [
        f"{WARNINGS_FAIL} --cov=. --reruns=1 --asyncio-mode=auto --block-network --cricket-html=report.html",
        f"{WARNINGS_FAIL} -n 2 -p randomly",
        "-p no:xdist -p no:cacheprovider",
    ],
)
def test_the_wheel_runs_the_quickstart_beside_other_plugins(crowded, tmp_path, words):
    assert quickstart(crowded, tmp_path, *words.split()) == ("passed", 0, 144)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_an_app_on_a_framework_is_recorded_and_replayed(wheel, tmp_path, monkeypatch, framework):
    requirements, imports, reply = FRAMEWORKS[framework]
    scripts = environment(tmp_path / "env", wheel, *requirements.split())
    (tmp_path / "bank.csv").write_text("question,answer\nWhich city?,Paris\n")
    (tmp_path / "bot.py").write_text(f"{imports}\ndef ask(prompt):\n    text = prompt.question\n    return {reply}\n")
    # Otherwise LiteLLM downloads its prices as it is imported.
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")

    def ask(*words):
        app = ("bank.csv", "--cricket-model=app:bot:ask", "--cricket-judge=rules", "--cricket-min-accuracy=1")
        run(scripts / "pytest", *app, "--cricket-json=run.json", *words, cwd=tmp_path)
        usage = json.loads((tmp_path / "run.json").read_text())["usage"]
        return usage["live"], usage["replayed"]

    with FakeProvider(lambda seen: "Paris.") as provider:
        monkeypatch.setenv("OPENAI_API_BASE", f"{provider.url}/v1")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        assert ask() == (1, 0)
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask("--cricket-record=none") == (0, 1)


def test_the_shipped_banks_are_found_by_name(crowded, tmp_path):
    words = ("--cricket-model=gpt-5", "--cricket-bank=t20i", "--cricket-bank=ipl", "--cricket-sample=5")
    assert "gpt-5: 20 live calls" in run(crowded / "pytest", *words, "--cricket-dry-run", cwd=tmp_path)


def test_a_rerun_case_counts_once(crowded, tmp_path):
    (tmp_path / "bank.csv").write_text("question,answer\nOne?,1\nOne again?,1\n")
    (tmp_path / "flaky.py").write_text(
        "seen = set()\n"
        "async def app(prompt):\n"
        "    if prompt.question in seen: return 'It is 1.'\n"
        "    seen.add(prompt.question)\n"
        "    raise OSError\n"
    )
    words = ("bank.csv", "--cricket-model=app:flaky:app", "--cricket-judge=rules", "--cricket-json=run.json")
    assert "2 rerun" in run(crowded / "pytest", *words, "--reruns=2", *WARNINGS_FAIL.split(), cwd=tmp_path)
    (summary,) = json.loads((tmp_path / "run.json").read_text())["summaries"]
    assert (summary["n"], summary["correct"]) == (2, 2)
