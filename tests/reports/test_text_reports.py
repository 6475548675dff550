"""The terminal and Markdown reports."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_cricket.core.records.result import RETRIEVER, Call, Outcome, fold
from pytest_cricket.core.text import printable
from pytest_cricket.reports.markdown import prose, render_markdown
from pytest_cricket.reports.terminal import render_terminal
from tests.support.reports import WRONG, hostile_bot, pull_request, ranked, screen
from tests.support.runs import hostile, provenance, result, results, retrieval_app, run

PYTEST_LINES = 6
APP = retrieval_app()
BASELINE = run(APP, min_accuracy=0.8, min_delta=0.2)
RETRIEVED = results(
    "w" * 8 + "c" * 112,
    model=RETRIEVER,
    retrieval_only=True,
    context="retrieval",
    reply=None,
    rank=lambda n: int(n >= 8),
    source=lambda n: f"matches/{n}",
    fingerprint=lambda n: f"f{n}",
    retrieved=lambda n: (f"matches/{max(n, 8)}",),
    type=lambda n: ("toss_winner", "team_total")[n % 2],
)
RUNS = {
    "passing": BASELINE,
    "keyless retrieval bug": run(retrieval_app(lost=range(9), errors=range(9), size=118), baseline=BASELINE),
    "retrieval only": run(RETRIEVED, baseline=BASELINE, min_recall=0.9, min_accuracy=0.8, answers_set_aside=True),
    "two models": run(APP + results("ccwai", model="claude-sonnet-5", context="raw", tier="T3"), min_accuracy=0.8),
    "cut short": run(results("cwe"), min_accuracy=0.5, planned=10, stopped="the budget of $5.00 is spent"),
    "empty shard": run([], narrowed="shard 3/3"),
}


@pytest.mark.parametrize("name", RUNS)
def test_terminal(name, snapshot):
    assert screen(RUNS[name]) == snapshot
    # A command is never wrapped, so that it can be copied.
    assert all(len(line) <= 80 or "pytest-cricket accept" in line for line in screen(RUNS[name]).splitlines())


@pytest.mark.parametrize("name", RUNS)
def test_markdown(name, snapshot):
    assert render_markdown(RUNS[name]) == snapshot


def test_verbose_shows_each_miss_with_expected_and_given(snapshot):
    assert screen(run(results("cwaie", reason=lambda n: f"Reason {n}.")), verbose=True) == snapshot


@pytest.mark.parametrize(
    ("name", "colour"), [("passing", "green"), ("keyless retrieval bug", "red"), ("empty shard", "yellow")]
)
def test_the_verdict_is_the_first_line_in_words_and_colour(name, colour):
    line, shown = render_terminal(RUNS[name], verbose=False, width=40)[0]
    assert (line.split(":")[0].lower(), shown) == (RUNS[name].status, colour)


def test_the_widest_table_fits_80_columns():
    cases = results("c" * 1000 + "wie", context="retrieval") + results("w" * 1003, context="raw")
    assert max(map(len, screen(run(cases, baseline=run(cases))).splitlines())) <= 80


def test_retrieval_is_never_shown_as_accuracy():
    judged = run(RETRIEVED, baseline=BASELINE)
    assert "accuracy" not in (screen(judged, verbose=True) + render_markdown(judged)).lower()


def test_an_unknown_cost_is_not_shown_as_zero():
    assert "cost unknown" in screen(run(results("c", calls=(Call(role="model", live=True),))))


def test_the_terminal_stays_one_screen_and_says_what_it_left_out():
    traceback = "\n".join(f"frame {n}" for n in range(99))
    judged = run(results("ce" * 200, type=lambda n: f"t{n}", error=lambda n: f"cause {n}", reason=traceback))
    short, full = screen(judged), screen(judged, verbose=True)
    assert len(short.splitlines()) <= 60
    assert all(words in short for words in ("197 more kinds of error", "frame 0", "frame 98"))
    assert all(words in full for words in ("t399", "cause 399", "frame 50"))


def test_one_wordy_break_with_caveats_keeps_to_the_limits_and_still_shows_its_reply_and_command():
    padding = "Thank you so much for getting in touch with us about this. " * 6

    def reply(days, n):
        said = {"question": padding, "reply": f"{padding}It takes {days} days. {padding}", "reason": padding}
        return said | {"replayed_services": ("qdrant:6333",), "unsure": n < 5, "partial": False}

    judged = pull_request(
        lambda n, _: reply(30, n) if n else WRONG | reply(14, n) | ranked(0, 7, 8),
        before=lambda n, _: reply(30, n),
        max_broken=0,
        min_accuracy=0.95,
    )
    terminal, comment = screen(judged), render_markdown(judged).partition("<details>")[0]
    assert len(terminal.splitlines()) <= 30 - PYTEST_LINES
    assert len(comment.split()) <= 200
    for text in (terminal, comment):
        order = [text.index(words) for words in ("broke", "qdrant", "14", "no longer retrieved", "accept q00 --as")]
        assert order == sorted(order)
        assert "too few" not in text


def test_a_bank_too_small_for_the_overall_test_gets_one_line_and_an_unmoved_score_none():
    judged = pull_request(lambda n, _: n == 0 and WRONG | ranked(0, 7, 8), min_accuracy=0.5)
    assert [line for line in screen(judged).splitlines() if "too few" in line] == [
        "12 questions are too few to detect a small overall drop."
    ]
    strict = [pull_request(lambda n, _: n == 0 and WRONG, inconclusive="fail", max_broken=most) for most in (0, 1)]
    assert [screen(each).count("too few") for each in strict] == [0, 1]
    unmoved = screen(pull_request(lambda n, _: n == 0 and WRONG), verbose=True)
    assert re.findall(r"app  (\w+) .*% +[-+]?\d+\.\d +[-+]", unmoved) == ["accuracy"]


def test_a_missing_cassette_is_called_an_error_and_not_a_break():
    missing = {"outcome": Outcome.ERROR, "error": "cassette miss", "reply": None, "retrieved": None, "rank": None}
    judged = pull_request(lambda n, _: n < 2 and missing)
    assert screen(judged).startswith("FAILED: 2 errors;")
    assert "Cause" not in screen(judged)


def assert_inert_in_a_log(text):
    assert printable(text) == text
    assert not re.search(r"^\s*::|##(vso)?\[", text, re.MULTILINE)


def assert_inert_as_markdown(text):
    """Outside code spans there is only the report's own markup, and nothing that GitHub would link."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    for token in [*blocks, *(child for block in blocks for child in block.children or ())]:
        assert token.type not in ("link_open", "image", "em_open", "s_open", "fence", "code_block", "ordered_list_open")
        if token.type.startswith("html"):
            assert re.fullmatch(
                r"</?(del|ins)>|<details><summary>[\w ,:.']+</summary>|</details>", token.content.strip()
            )
        if token.type == "text":
            assert not re.search(r"[@#`|\\&>\[*]|://|www\.|:\w+:|[a-z]\.[a-z]", token.content), token.content


@pytest.mark.parametrize("width", [40, 61, 80, 200])
def test_hostile_text_cannot_act_in_a_terminal_or_a_ci_log(width):
    assert_inert_in_a_log(screen(hostile(), verbose=True, width=width))


def test_hostile_text_cannot_act_in_markdown_and_is_still_shown():
    text = render_markdown(hostile())
    assert_inert_in_a_log(text)
    assert_inert_as_markdown(text)
    assert "@octocat" in text


PIECES = [
    *"`|\\@#<>[]()*_~$&:!-+=. \n\r\t\x1b\x85\u2028a1",
    "::",
    "##[",
    "##vso[",
    "http://a.b",
    "www.a.b",
    "</details>",
    ":x:",
]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join))
def test_no_text_can_act_anywhere(text):
    for judged in (hostile(text), hostile_bot(text)):
        markdown = render_markdown(judged)
        assert_inert_in_a_log(screen(judged, verbose=True, width=40) + "\n" + markdown)
        assert_inert_as_markdown(markdown)


@pytest.mark.parametrize(("models", "questions"), [(1, 500), (6, 60), (150, 8)])
def test_markdown_fits_a_comment_at_any_size(models, questions):
    long = "\U0001f3cf`" * 300
    fields = {"question": long, "reply": long, "expected": (long,), "type": lambda n: f"{n}{long}"}
    before, after = (
        [case for n in range(models) for case in results(letter * questions, model=f"{n}{long}", **fields)]
        for letter in "cw"
    )
    text = render_markdown(run(after, baseline=run(before)))
    assert len(text.encode()) < 65_536
    assert text.startswith("## \u274c pytest-cricket: failed")
    assert text.count("<details") == text.count("</details>")
    assert re.search(r" and [\d,]+ more", text)


def test_a_comment_with_many_groups_still_shows_the_first_break(edited_shop):
    comment = render_markdown(edited_shop).partition("<details>")[0]
    assert len(comment.split()) <= 200
    assert all(words in comment for words in ("short of twenty", "accept stool --as", "sofa", "vase", "chair"))


def test_a_fields_name_in_the_advice_is_a_plain_code_span():
    assert prose("Update the `answer`, not `@it`.") == "Update the `answer`, not `` `@it` ``."


def test_a_wrong_trial_is_not_said_to_count_against_the_limit_on_errors():
    trials = [result(trial=1, outcome=Outcome.WRONG), result(trial=2, outcome=Outcome.ERROR, error="timed out")]
    shown = screen(run([fold(trials)], provenance=provenance(repeats=2)))
    assert ("1 error: timed out" in shown, "Against a failed gate" in shown) == (True, False)
