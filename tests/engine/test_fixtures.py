"""What reaches a project's own functions, and what is made of what they return."""

import pytest

from tests.support.project import sums

RULES = "--cricket-judge=rules"
SCORED = """
import pytest
from pytest_cricket import Passage, Reply

@pytest.fixture(scope="session")
def cricket_model():
    return lambda prompt: Reply(str(2 * int(prompt.question.split()[2])), [Passage("A page.", "pages/0")])

@pytest.fixture(scope="session")
def cricket_scorers():
    return {scorers}
"""


def scored(project, scorers, *words):
    project.bank(sums(4))
    project.conftest(SCORED.format(scorers=scorers))
    return project.run("--cricket", RULES, *words)


def test_a_score_of_ones_own_has_a_mean_a_floor_and_a_place_in_every_report(project):
    scorers = (
        "{'brief': lambda q, reply, pages: None if q.id == 'q0' else reply.text < '5' and pages[0].id == 'pages/0'}"
    )
    reports = [f"--cricket-{kind}=report.{kind}" for kind in ("html", "markdown", "csv")]
    ran = scored(project, scorers, "--cricket-min-score=brief=70%", *reports)
    assert [result["scores"]["brief"] for result in ran.results] == [None, 1, 1, 0]
    assert (ran.code, ran.summary("app")["scores"]["brief"]["mean"]) == (1, 2 / 3)
    assert ran.junit_failures == ["min-score[app-app-brief]"]
    assert all("brief" in text for text in [ran.output, *(path.read_text() for path in project.path.glob("report.*"))])
    project.settings("[tool.cricket.min-score]\nbrief = 0.9\nrecall = 0.2")
    lower = project.run("--cricket", RULES, "--cricket-min-score=brief=0.6")
    assert [gate["status"] for gate in lower.report["gates"] if gate["name"] == "min-score"] == ["passed", "passed"]


def test_built_in_scores_can_be_gated_beside_ones_own(project):
    ran = scored(project, "{'mine': lambda *_: 1}", "--cricket-min-score=citation-precision=0.9")
    assert (ran.code, ran.summary("app")["scores"]["mine"]["mean"], ran.gates["min-score", "app"]) == (1, 1, "failed")


@pytest.mark.parametrize("value", ["1 / 0", "7", "float('nan')"])
def test_a_scorer_that_fails_is_an_error_that_stays_in_the_mean(project, value):
    ran = scored(project, f"{{'mine': lambda question, reply, passages: 1 if question.answer else {value}}}")
    assert (ran.code, ran.outcomes[0], ran.summary("app")["scores"]["mine"]["mean"]) == (1, "error", 0.75)


@pytest.mark.parametrize(
    ("scorers", "words", "message"),
    [
        ("[len]", [], "must return a dict"),
        ("{'recall': max}", [], "is a built-in score"),
        ("{'checks': max}", [], "is a built-in score"),
        ("{'brief': max}", ["--cricket-min-score=breif=0.5"], "Did you mean 'brief'?"),
        ("{}", ["--cricket-score=faithfullness"], "Did you mean 'faithfulness'?"),
        ("{}", ["--cricket-min-score=0.5"], "--cricket-min-score=0.5: must be a name, `=` and a value"),
        ("{}", ["--cricket-min-score=recall=80"], "--cricket-min-score=recall=80: 80 is not between"),
    ],
)
def test_scores_that_cannot_be_measured_are_refused(project, scorers, words, message):
    ran = scored(project, scorers, *words)
    assert (ran.code, message in ran.text) == (4, True), ran.text


def test_inputs_and_history_reach_the_app_and_a_retriever_that_asks_and_run_concurrently(project):
    turns = [{"role": "user", "content": "Hello"}]
    row = {"question": "Where am I?", "history": turns}
    project.bank([{**row, "inputs": {"locale": name}, "answer": f"{name} Hello"} for name in ("Norway", "Peru")])
    project.conftest(
        """
        import pytest, threading
        both = threading.Barrier(2, timeout=30)

        @pytest.fixture(scope="session")
        def cricket_retriever():
            return lambda question, inputs: [inputs.pop("locale")]

        @pytest.fixture(scope="session")
        def cricket_model():
            def ask(prompt):
                both.wait()
                assert prompt.inputs["locale"] == prompt.context
                return f"{prompt.context} {prompt.history[0]['content']}"
            return ask
        """
    )
    ran = project.run("--cricket", RULES, "--cricket-context=retrieval", "--cricket-concurrency=2")
    assert (ran.outcomes, ran.results[0]["history"]) == (["correct"] * 2, turns)


def test_a_wrapper_that_replaces_the_context_sends_the_new_one(project, server):
    project.bank(sums(1))
    project.conftest(
        "import dataclasses, pytest\n@pytest.fixture\ndef cricket_model(cricket_model):\n"
        "    return lambda prompt: cricket_model(dataclasses.replace(prompt, context='Shortened.'))"
    )
    project.run("--cricket-model=gpt-5", "--cricket-context=bank")
    assert server.seen[0].prompt.startswith("Context:\nShortened.\n\nQuestion: What is 0 plus 0?")


def test_a_model_may_be_named_retriever(project, server):
    project.bank(sums(2))
    project.settings('[tool.cricket.models.retriever]\nmodel = "gpt-5"')
    ran = project.run("--cricket-model=retriever", "--cricket-min-accuracy=1", "--cricket-html=report.html")
    assert (ran.code, ran.gates["min-accuracy", "bank"], "2 correct" in ran.output) == (0, "passed", True)


def test_a_breach_of_a_check_makes_a_right_answer_wrong(project):
    project.bank([*sums(2, must_not_include=["internal"]), {"question": "What is 2 or so?", "must_include": "four"}])
    project.write("mine.py", "def app(p): return {'0': '0.', '1': '2. INTERNAL', '2': 'Four'}[p.question.split()[2]]")
    ran = project.run("--cricket-model=app:mine:app", RULES)
    assert (ran.outcomes, "internal" in ran.results[1]["reason"].lower()) == (["correct", "wrong", "correct"], True)


@pytest.mark.parametrize(
    ("row", "right", "wrong"),
    [
        ({"answer": "12.5", "tolerance": "2%"}, "It is about 12.6 km.", "It is about 13.1 km."),
        ({"options": ["Lead", "Tin"], "answer": "Tin"}, "B", "A"),
        ({"kind": "json", "answer": {"priority": "high"}}, {"id": 1, "priority": "high"}, {"priority": "low"}),
        ({"unanswerable": True}, "Sorry, I couldn't find that.", "I couldn't find that, but it is 200 km."),
        ({"tools": ["look_up"]}, {"text": "Done.", "tool_calls": ["look_up"]}, {"text": "Done.", "tool_calls": []}),
    ],
)
def test_each_kind_of_demand_is_graded_with_no_model_judge(project, row, right, wrong):
    project.bank([{"id": name, "question": f"How far is {name}?", **row} for name in "ab"])
    project.write("mine.py", f"def app(prompt): return {right!r} if 'is a?' in prompt.question else {wrong!r}")
    assert project.run("--cricket-model=app:mine:app", RULES).outcomes == ["correct", "wrong"]
