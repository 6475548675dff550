"""What the HTML report says for each kind of run. How it behaves is in test_pages_in_a_browser.py."""

import re
from dataclasses import replace

from pytest_cricket.core.records.result import Call, Citations, Outcome, fold
from pytest_cricket.reports.html.report import render_html
from tests.support.reports import WRONG, page_questions, page_words, pull_request, ranked
from tests.support.runs import provenance, result, results, retrieval_app, run


def passes(of):
    return {(question["id"], each["mode"]): each for question in page_questions(of) for each in question["passes"]}


def test_the_whole_report_against_a_baseline(snapshot):
    report = run(retrieval_app(lost=range(20), errors=[30]), baseline=run(retrieval_app()), min_accuracy=0.6)
    assert re.sub(r"(?<=\.) (?=[A-Z])", "\n", page_words(report)) == snapshot


def test_the_page_of_a_green_run_and_of_one_break(snapshot):
    changes = {"green": lambda n, _: {}, "one break": lambda n, _: n == 5 and WRONG | ranked(5, 6, 7, 0)}
    for name, change in changes.items():
        assert re.sub(r"(?<=\.) (?=[A-Z])", "\n", page_words(pull_request(change))) == snapshot(name=name)


def test_a_flaky_case_is_not_badged_by_its_one_miss_and_an_abstention_cites_nothing():
    outcomes = [Outcome.CORRECT] * 4 + [Outcome.ABSTAINED]
    trials = [result(trial=n, outcome=each, citations=Citations(cited=("a",))) for n, each in enumerate(outcomes, 1)]
    (case,) = passes(run([fold(trials)], provenance=provenance(repeats=5))).values()
    assert (case["tally"], case["remarks"]) == ("4 of 5 correct", ["flaky"])
    assert dict(case["facts"])["Shown"] == "trial 5, abstained"
    assert "Cited" not in dict(case["facts"])


def test_a_replayed_run_of_unknown_cost_shows_no_price():
    assert "$" not in page_words(run(results("cw", calls=(Call(role="model", live=False),))))


def test_points_that_overlap_stay_in_place_and_are_named():
    page = render_html(run(results("ccwa") + results("ccwa", model="other")))
    assert page.count('<circle cx="75.00%" cy="66.67%"') == 2
    assert "1, 2 overlap" in page
    assert "translate(" not in page


def test_failed_gates_come_first_and_in_plain_words():
    text = page_words(run(results("ccww"), min_accuracy=0.5, max_hallucination=0.1))
    assert text.index("✕ failed Hallucination rate at most 10%") < text.index("✓ passed Accuracy at least 50%")


def test_an_app_with_one_mode_has_no_delta():
    text = page_words(run(results("ccw", context="app")))
    assert "66.7%" in text
    assert "Raw against grounded" not in text
    assert "points" not in text


def test_a_retrieval_only_run_speaks_of_recall_and_not_of_answers():
    cases = results("cccw", retrieval_only=True, context="retrieval", source=str, rank=lambda n: int(n < 3))
    text = page_words(run(cases, min_recall=0.9))
    assert "Recall at least 90%" in text
    assert "not retrieved" in text
    assert not re.search("Accuracy|Hallucination|Citations|misread", text)


def test_a_model_with_only_errors_has_no_score_and_no_delta():
    text = page_words(run(results("eeee") + results("ccww", context="raw")))
    assert "4 cases ended in an error: timed out" in text
    assert "no score" in text
    assert "points" not in text


def test_part_of_a_run_is_not_passed_off_as_the_whole():
    assert "only the 2 of 10 cases that finished" in page_words(run(results("cc"), planned=10, stopped="budget spent"))
    assert "were run (-k toss), so the figures do not stand" in page_words(run(results("cc"), narrowed="-k toss"))
    assert "3 questions have no context." in page_words(run(results("cc"), omissions=("3 questions have no context.",)))


def test_a_run_with_no_results_still_gives_its_verdict():
    assert "Failed The run was cut short (the key was refused)" in page_words(run([], stopped="the key was refused"))


def test_what_was_not_measured_is_never_zero():
    text = page_words(run(results("cw", calls=(Call(role="model", live=True, input_tokens=5),))))
    assert "Citations were not measured" in text
    assert "cost unknown" in text
    assert "$0" not in text
    assert "Supports m (bank) not measured" in page_words(run(results("c", citations=Citations(cited=("a",)))))


def test_a_redacted_run_reads_well_without_its_text():
    bare = {"question": None, "expected": (), "reply": None}
    report = run(results("cw", **bare), provenance=provenance(redacted=True))
    assert "This run is redacted" in page_words(report)
    case = passes(report)["q0001", "bank"]
    assert (case["outcome"], case["facts"], "reply" in case) == ("wrong", [], False)


def test_a_judged_case_shows_its_reason_and_votes():
    votes = {"one": Outcome.CORRECT, "two": Outcome.WRONG}
    (case,) = passes(run([result(partial=True, reason="Gives no window.", votes=votes)])).values()
    assert dict(case["facts"]) == {
        "Judge's reason": "Gives no window.",
        "Completeness": "partial",
        "Votes": "one: correct, two: wrong",
    }


def test_each_kind_of_change_since_the_baseline_is_marked():
    before, now = results("cwccawc", answer_hash="a"), results("wcccwacc", answer_hash="a")
    now[2] = replace(now[2], fingerprint="new wording")
    now[3] = replace(now[3], fingerprint="new answer", expected=("145",), answer_hash="b")
    cases = [case for _, case in sorted(passes(run(now, baseline=run(before))).items())]
    words = ["broke", "fixed", "reworded", "answer changed", "new hallucination", "another miss", None, "added"]
    assert [case.get("remarks") for case in cases] == [word and [word] for word in words]
    assert ["any" in case["tags"].get("change", ()) for case in cases] == list(map(bool, words))


def test_a_case_shows_all_that_was_asked_and_all_that_came_back():
    asked = {"options": ("Yes", "No"), "inputs": {"plan": "pro"}, "history": ({"role": "user", "content": "Hi"},)}
    asked["checks"] = {"must_include": ["a", "b"], "tools": [{"name": "find"}], "tolerance": [0.01, True]}
    came = {"tool_calls": ({"name": "find", "arguments": {"id": 7}},), "reasoning": "Hmm.", "rank": 2}
    (question,) = page_questions(run([result(source="b", retrieved=("a", "b#2"), **asked, **came)]))
    assert dict(question["facts"]) == {
        "Earlier turns": "user: Hi",
        "Inputs": 'plan: "pro"',
        "Options": "Yes\nNo",
        "Expected answer": "144",
        "Checks": "must_include: \u201ca\u201d, \u201cb\u201d\ntools: find()\ntolerance: 1%",
        "Source": "b",
    }
    (case,) = question["passes"]
    assert (dict(case["making"])["Tools called"], case["reasoning"]) == ("find(id=7)", "Hmm.")
    assert case["passages"] == [[1, "a", []], [2, "b#2", [], ["good", "source"]]]


def test_the_page_says_what_a_mode_means():
    assert "bank is grounded in the context that the bank gives" in page_words(run(results("c")))


def test_a_shared_context_is_in_the_file_once():
    page = render_html(run(results("c" * 20, context_text="key"), texts={"key": "One long llms.txt"}))
    assert page.count("One long llms.txt") == 1
