"""What the HTML report says for each kind of run. How it behaves is in test_pages_in_a_browser.py."""

import json
import re
from dataclasses import replace

from markupsafe import Markup

from pytest_cricket.core.result import Call, Citations, Outcome
from pytest_cricket.reports.html import render_html
from tests.support.runs import provenance, result, results, retrieval_app, run


def words(of):
    """The text that a reader sees before the script has run."""
    return Markup(
        re.sub(r"<(script|style)\b.*?</\1>", "", render_html(of), flags=re.S).replace("><", "> <")
    ).striptags()


def passes(of):
    data = json.loads(re.search(r'id="questions-data">(.*?)</script>', render_html(of))[1])
    return {(question["id"], each["mode"]): each for question in data["questions"] for each in question["passes"]}


def test_the_whole_report_against_a_baseline(snapshot):
    report = run(retrieval_app(lost=range(20), errors=[30]), baseline=run(retrieval_app()), min_accuracy=0.6)
    assert re.sub(r"(?<=\.) (?=[A-Z])", "\n", words(report)) == snapshot


def test_failed_gates_come_first_and_in_plain_words():
    text = words(run(results("ccww"), min_accuracy=0.5, max_hallucination=0.1))
    assert text.index("✕ failed Hallucination rate at most 10%") < text.index("✓ passed Accuracy at least 50%")


def test_an_app_with_one_mode_has_no_delta():
    text = words(run(results("ccw", context="app")))
    assert "66.7%" in text
    assert "Raw against grounded" not in text
    assert "points" not in text


def test_a_retrieval_only_run_speaks_of_recall_and_not_of_answers():
    cases = results("cccw", retrieval_only=True, context="retrieval", source=str, rank=lambda n: int(n < 3))
    text = words(run(cases, min_recall=0.9))
    assert "Recall at least 90%" in text
    assert "not retrieved" in text
    assert not re.search("Accuracy|Hallucination|Citations|misread", text)


def test_a_model_with_only_errors_has_no_score_and_no_delta():
    text = words(run(results("eeee") + results("ccww", context="raw")))
    assert "4 cases ended in an error: timed out" in text
    assert "no score" in text
    assert "points" not in text


def test_part_of_a_run_is_not_passed_off_as_the_whole():
    assert "only the 2 of 10 cases that finished" in words(run(results("cc"), planned=10, stopped="budget spent"))
    assert "narrowed (-k toss), so its figures do not stand" in words(run(results("cc"), narrowed="-k toss"))
    assert "3 questions have no context." in words(run(results("cc"), omissions=("3 questions have no context.",)))


def test_a_run_with_no_results_still_gives_its_verdict():
    assert "Failed The run was cut short (the key was refused)" in words(run([], stopped="the key was refused"))


def test_what_was_not_measured_is_never_zero():
    text = words(run(results("cw", calls=(Call(role="model", live=True, input_tokens=5),))))
    assert "Citations were not measured" in text
    assert "Spent unknown" in text
    assert "$0" not in text
    assert "Supports m (bank) not measured" in words(run(results("c", citations=Citations(cited=("a",)))))


def test_a_redacted_run_reads_well_without_its_text():
    bare = {"question": None, "expected": (), "reply": None}
    report = run(results("cw", **bare), provenance=provenance(redacted=True))
    assert "This run is redacted" in words(report)
    assert passes(report)["q0001", "bank"] == {"model": "m", "mode": "bank", "outcome": "wrong", "facts": []}


def test_a_judged_case_shows_its_reason_and_votes():
    votes = {"one": Outcome.CORRECT, "two": Outcome.WRONG}
    (case,) = passes(run([result(partial=True, reason="Gives no window.", votes=votes)])).values()
    assert dict(case["facts"]) == {
        "Judge's reason": "Gives no window.",
        "Completeness": "partial",
        "Votes": "one: correct, two: wrong",
    }


def test_each_kind_of_change_since_the_baseline_is_marked():
    now = results("wcccc")
    now[2] = replace(now[2], fingerprint="new wording")
    changes = [each.get("changes") for each in passes(run(now, baseline=run(results("cwcc")))).values()]
    assert changes == [["broke"], ["fixed"], ["reworded"], None, ["added"]]


def test_a_shared_context_is_in_the_file_once():
    page = render_html(run(results("c" * 20, context_text="key"), texts={"key": "One long llms.txt"}))
    assert page.count("One long llms.txt") == 1
