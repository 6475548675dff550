"""Mistakes are refused with exit code 4, before any call, in words that say what to do."""

import pytest

from tests.support.project import sums

MODEL = "--cricket-model=gpt-5"


def refusal(project, server, *words):
    ran = project.run(*words)
    assert (ran.code, server.seen) == (4, [])
    assert "Traceback" not in ran.output
    return ran.text


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--cricket-modle=gpt-5", "Did you mean '--cricket-model'?"),
        ("--cricket-min-accuracy=0.8", "would check nothing, because pytest-cricket is not enabled"),
        ("--cricket-strict", "would check nothing"),
        ("--cricket", "There is nothing to test"),
        ("--cricket-model=gtp-5", "Did you mean 'gpt-5'?"),
        ("--cricket-model=opnai:x", "Did you mean 'openai'?"),
        ("--cricket-model=app:absent:f", "there is no module 'absent'"),
        ("--cricket-model=app:json:dump_s", "Did you mean 'dumps'?"),
        ("--cricket-model=answers:absent.csv", "absent.csv"),
        (f"{MODEL} --cricket-bank=t20", "Did you mean 't20i'?"),
        (f"{MODEL} banks/absent.jsonl", "banks/absent.jsonl"),
        (f"{MODEL} --cricket-min-accuracy=80", "80%"),
        (f"{MODEL} --cricket-record=nome", "Did you mean 'none'?"),
        (f"{MODEL} --cricket-shard=3/2", "--cricket-shard=3/2: must be K/N"),
        (f"{MODEL} --cricket-concurrency=0", "--cricket-concurrency=0: must be greater than or equal to 1"),
        (f"{MODEL} --cricket-budget=nan", "--cricket-budget=nan"),
        (f"{MODEL} --cricket-rotation=1", "Give its size with --cricket-sample"),
        (f"{MODEL} --cricket-context=bnak", "Did you mean 'bank'?"),
        (f"{MODEL} --cricket-context=file:absent.txt", "Cannot read"),
        (f"{MODEL} --cricket-context=retrieval", "needs a cricket_retriever fixture"),
        (f"{MODEL} --cricket-prompt=cautios", "Did you mean 'cautious'?"),
        (f"{MODEL} --cricket-judge=rule", "Did you mean 'rules'?"),
        (f"{MODEL} --cricket-context=raw --cricket-min-delta=0.1", "min-delta cannot be judged"),
        (f"{MODEL} --cricket-min-recall=0.9", "min-recall cannot be judged"),
        (f"{MODEL} --cricket-min-verifiable=0.9", "min-verifiable cannot be judged"),
        (f"{MODEL} --cricket-max-drop=0.1", "max-drop cannot be judged"),
        (f"{MODEL} --cricket-baseline=absent.json", "absent.json does not exist"),
        (f"{MODEL} --cricket-html=banks", "it is a folder"),
        (f"{MODEL} --cricket-min-recall=0.9 -n 2", "min-recall cannot be judged"),
        (f"{MODEL} --cricket-bank=absent -n 2", "There is no bank 'absent'"),
        (f"{MODEL} --dist=each --tx=popen", "would ask every question on every worker"),
        ("--cricket-model=gemini-3.1-flash-lite --cricket-context=search", "has no web search"),
    ],
)
def test_options(project, server, words, message):
    project.bank(sums(1))
    assert message in refusal(project, server, *words.split())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            "min-acuracy = 0.8",
            "pyproject.toml:3: tool.cricket.min-acuracy: unknown setting. Did you mean 'min-accuracy'?",
        ),
        ("seed = 1\nmin_accuracy = 0.8", "pyproject.toml:4: tool.cricket.min_accuracy: unknown setting. Did you mean"),
        ("min-accuracy = 80", "pyproject.toml:3: tool.cricket.min-accuracy:"),
        ("sample = true", "must be a number"),
        (
            "[tool.cricket.models.a]\nrpm = 1\n[tool.cricket.models.b]\nrpm = -1",
            "pyproject.toml:6: tool.cricket.models.b",
        ),
        ("[tool.cricket.models.a]\nbase_url = 'x'", "Did you mean 'base-url'?"),
        ("[tool.cricket.models.a]\nurl = 'localhost:8000'", "must start with http://"),
        ("[[tool.cricket.gates]]\ntier = 'T3'\nmin-delta = 0\n[[tool.cricket.gates]]\ntype = 'a'", "pyproject.toml:6"),
        ("[[tool.cricket.gates]]\ntier = 'T3'\nmin-accuracy = 0.5", "on tier T3 cannot be judged"),
        ("[tool.pytest-cricket]\nmin-accuracy = 0.5", "settings belong in [tool.cricket]"),
    ],
)
def test_settings(project, server, settings, message):
    project.bank(sums(1))
    project.settings(settings)
    assert message in refusal(project, server, MODEL)


def test_the_command_line_wins(project, server):
    project.bank(sums(1))
    project.settings('model = "claude-sonnet-5"\ncontext = "raw"\nmin-accuracy = 1.0')
    assert project.run(MODEL, "--cricket-min-accuracy=0").code == 0
    assert server.seen[0].body["model"] == "gpt-5"


def test_no_bank(project, server):
    assert "There is no bank to run" in refusal(project, server, MODEL)


def test_a_malformed_bank_names_its_file_line_and_field(project, server):
    project.bank([*sums(1), {"question": "Which?", "options": ["a", "b"], "answer": "c"}])
    text = refusal(project, server, MODEL)
    assert "sums.jsonl:2" in text
    assert "answer" in text


def test_every_missing_key_is_named_the_judges_too(project, server, forget_keys):
    project.bank([{"question": "Capital of France?", "answer": "Paris"}])
    project.run("--cricket-model=sonar", "--cricket-judge=rules")
    server.seen.clear()
    forget_keys()
    text = refusal(project, server, MODEL)
    assert "gpt-5 needs OPENAI_API_KEY" in text
    assert "Recorded there: sonar" in text
    assert "needs ANTHROPIC_API_KEY" in text
    assert "--cricket-judge=rules" in text


def test_a_run_does_not_overwrite_its_own_baseline(project, server):
    project.bank(sums(1))
    project.run(MODEL, "--cricket-json=main.json")
    server.seen.clear()
    project.settings('baseline = "main.json"')
    assert "overwrite its own baseline" in refusal(project, server, MODEL, "--cricket-json=main.json")
    assert project.run(MODEL, "--cricket-json=main.json", "--cricket-baseline=").code == 0


def test_a_gate_in_the_environment_is_refused_while_asleep(project, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "--cricket-min-accuracy=0.8")
    assert project.run().code == 4


@pytest.mark.parametrize(
    ("variable", "value"), [("OPENAI_API_KEY", "pasted-with-a-\u201d"), ("OPENAI_BASE_URL", "127.0.0.1/v1")]
)
def test_a_mangled_variable_is_named_and_not_shown(project, server, monkeypatch, variable, value):
    project.bank(sums(1))
    monkeypatch.setenv(variable, value)
    ran = project.run("--cricket-model=gpt-5")
    assert (ran.code, variable in ran.text, value in ran.text, server.seen) == (4, True, False, [])


def test_gates_on_answers_cannot_be_configured_beside_no_model(project):
    project.bank(sums(1))
    project.settings('model = "none"\nmin-accuracy = 0.5')
    project.conftest("import pytest\n@pytest.fixture\ndef cricket_retriever(): return lambda question: []")
    assert project.run("--cricket").code == 4


def test_a_forgotten_key_under_xdist_gives_one_message_and_no_warning(project):
    project.bank(sums(1))
    ran = project.run("--cricket-model=gpt-5", "-n", "2")
    assert (ran.code, ran.text.count("needs OPENAI_API_KEY"), "syrupy:" in ran.text) == (4, 1, False)


def test_a_mistyped_baseline_suggests_its_neighbour(project):
    project.write("main.json", "{}")
    assert "Did you mean 'main.json'?" in project.run("--cricket", "--cricket-baseline=mian.json").text
