"""The report and the leaderboard in headless Chromium. Every test also fails on a console error or a request."""

from dataclasses import replace

import pytest

from pytest_cricket.cli import main
from pytest_cricket.core.records.run import BankInfo
from pytest_cricket.reports.html.report import render_html
from pytest_cricket.tools.leaderboard.views import leaderboard_html
from tests.reports.conftest import GATED
from tests.support.browser import chromium
from tests.support.reports import WRONG, hostile_bot, pull_request, ranked
from tests.support.runs import HOSTILE, hostile, provenance, results, retrieval_app, run
from tests.support.weeks import tables_of, weekly_run

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_page(permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(tab, tmp_path):
    path, problems = tmp_path / "page.html", []
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(error),
        "request": lambda request: request.url.startswith(path.as_uri()) or problems.append(request.url),
    }

    def visit(html, fragment="", *, size=None, scheme="light"):
        path.write_text(html, encoding="utf-8")
        tab.set_viewport_size(size or {"width": 1280, "height": 800})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(path.as_uri() + fragment)
        return tab

    visit.problems = problems
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


@pytest.fixture(scope="module")
def report():
    """120 questions. gpt-5 has lost the first ten sources since the baseline; the other model has not."""

    def cases(lost):
        both = retrieval_app(lost) + [replace(case, model="other") for case in retrieval_app()]
        return [replace(c, rerun=f"pytest -k {c.id}", context_text=None if c.context == "raw" else "k") for c in both]

    return render_html(run(cases(range(10)), baseline=run(cases(())), texts={"k": "India 144 for 3"}))


@pytest.fixture(scope="module")
def board():
    runs = [weekly_run("steady", "c" * 24 + "w", week=week) for week in range(4)]
    runs += [weekly_run("browsing", "c" * 23 + "ww", week=3, info={"searched": ("raw", "bank")})]
    return leaderboard_html(tables_of(*runs, weekly_run("down", "e" * 25, week=3)))


def count(page):
    return page.inner_text("#count")


def test_filters_combine_on_one_case_and_can_be_cleared(visit, report):
    page = visit(report)
    assert count(page) == "120 of 120 questions, 480 cases"
    steps = [
        ("model", "gpt-5", "120 of 120 questions, 240 cases"),
        ("mode", "retrieval", "120 of 120 questions, 120 cases"),
        ("outcome", "abstained", "16 of 120 questions, 16 cases"),
        ("change", "broke", "9 of 120 questions, 9 cases"),
        ("type", "team_total", "4 of 120 questions, 4 cases"),
        ("model", "other", "No question matches."),
    ]
    for name, value, expected in steps:
        page.select_option(f"[name={name}]", value)
        assert count(page) == expected
    page.click("#clear")
    assert count(page) == "120 of 120 questions, 480 cases"


def test_search_needs_every_word_and_survives_a_reload(visit, report):
    page = visit(report)
    page.fill("[name=search]", 'KNOW "match 17"')
    assert page.locator(".asked").all_inner_texts() == ["How many runs did the home side score in match 17?"]
    page.reload()
    assert count(page) == "1 of 120 questions, 2 cases"


def test_search_finds_names_and_phrases_however_they_are_typed(visit):
    asked = [
        "Did I Sharma bowl?",
        "Did RG Sharma bat in India?",
        "Was O\u2019Brien at Ch\u00e9nnai?",
        "Who won the toss?",
    ]
    asked += ["The toss: who won?", "\u8c01\u8d62\u4e86 (a+b)?"]
    asked += ["Did JJ Bumrah bowl?", "Is my bike covered by theft-0?"]
    page = visit(render_html(run(results("a" * len(asked), question=asked.__getitem__))))
    searches = {
        "I Sharma": [0],
        "sharm": [0, 1],
        "o'brien CHENNAI": [2],
        "don\u2019t b\u00f3wl": [0, 6],
        "won toss": [3, 4],
    }
    searches |= {'"won the  toss"': [3], "\u201ctoss: who\u201d": [4], '"sharm"': [], "\u8d62 (a+": [5]}
    searches |= {"Jasprit Bumrah": [6], "Ravi Bumrah": [], "theft-0.": [7], "a bike": [7], '"a bike"': []}
    for search, expected in searches.items():
        page.fill("[name=search]", search)
        assert page.locator(".asked").all_inner_texts() == [asked[n] for n in expected], search


def test_the_address_and_the_list_always_agree(visit, report):
    page = visit(report)
    page.select_option("[name=change]", "broke")
    broke, every = "#count:text-is('9 of 120 questions, 9 cases')", "#count:text-is('120 of 120 questions, 480 cases')"
    for step, shown in [
        (lambda: page.click("nav >> text=Questions"), every),
        (page.go_back, broke),
        (page.go_back, every),
    ]:
        step()
        page.wait_for_selector(shown)
        assert page.input_value("[name=change]") == ("broke" if "change=broke" in page.url else "")


def test_an_open_question_has_a_link_that_opens_it(visit, report):
    page = visit(report, "#questions?search=q0110")
    page.click(".question > summary")
    page.wait_for_url("**#questions?search=q0110&open=q0110")
    page.click("text=Copy a link to this question")
    page.get_by_text("Copied").wait_for()
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    page.reload()
    assert page.url.endswith("#questions?open=q0110")
    assert "match 110?" in page.inner_text(".question[open] .asked")


def test_a_link_to_the_last_row_shows_its_reply(visit):
    page = visit(render_html(run(results("c" * 30))), "#questions?open=q0029")
    box = page.locator(".question[open] pre").first.bounding_box()
    assert 0 < box["y"] < 800 - box["height"]


def test_the_page_opens_on_the_break_its_cause_and_its_command(visit):
    broken = pull_request(lambda n, _: n == 5 and WRONG | ranked(5, 6, 7, 0))
    page = visit(render_html(replace(broken, texts={"page5a": "Refunds take 30 days."})))
    assert "Broke: 1 question. Cause:" in page.inner_text("#verdict h2")
    copy = page.locator("#verdict .offer button").last
    assert copy.bounding_box()["y"] < 800
    copy.click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "pytest-cricket accept q05 --as intended"
    term = page.locator("#verdict .term").first
    term.focus()
    assert "correct in the baseline" in term.evaluate("node => getComputedStyle(node, '::after').content")
    page.click("text=See its passages")
    page.click(".passages .gone summary")
    assert page.inner_text(".passages .gone pre") == "Refunds take 30 days."


def test_a_page_with_errors_leads_to_them(visit):
    page = visit(render_html(run(results("cceec"))))
    page.click("#verdict a:text-is('2 cases')")
    page.wait_for_selector("#count:text-is('2 of 5 questions, 2 cases')")
    page.click(".question > summary")
    assert "timed out" in page.inner_text(".question[open] .case")


def test_a_redacted_page_lists_ids_and_no_text(visit):
    bare = results("cwcc", question=None, expected=(), reply=None)
    page = visit(render_html(run(bare, provenance=provenance(redacted=True))), "#questions?open=q0001")
    assert page.inner_text(".question[open] .asked") == "q0001"
    assert "✕ wrong" in page.inner_text(".question[open] .case")
    assert not any(word in page.inner_text("main") for word in ("undefined", "None", "null"))


def test_with_several_banks_a_break_leads_to_its_own_banks_question(visit):
    before = run(results("ccc", bank="one") + results("ccc", bank="two"))
    page = visit(render_html(run(results("ccc", bank="one") + results("cwc", bank="two"), baseline=before)))
    page.click("text=See its passages")
    assert page.inner_text(".question[open] .labels").startswith("two")
    page.select_option("[name=bank]", "one")
    assert count(page) == "3 of 6 questions, 3 cases"


def test_a_critical_question_outside_the_sample_is_listed(visit):
    *sampled, outside = results("ccccw", critical=lambda n: n == 4)
    page = visit(render_html(run(sampled, outside_sample=(outside,))))
    assert "Critical, and missed" in page.inner_text("#verdict h2")
    page.click("text=1 critical case")
    page.wait_for_selector("#count:text-is('1 of 5 questions, 1 case')")
    assert "outside the sample" in page.inner_text(".labels")


def test_a_filter_that_the_run_lacks_is_said_and_not_dropped(visit, report):
    page = visit(report, "#questions?bank=gone&colour=red")
    assert count(page) == "No question matches."
    assert all(
        words in page.inner_text("#lacking") for words in ("bank \u201cgone\u201d", "no filter \u201ccolour\u201d")
    )
    page.select_option("[name=bank]", "")
    assert page.is_hidden("#lacking")


def test_the_questions_on_which_two_models_differ_show_their_replies_side_by_side(visit, report):
    page = visit(report)
    page.click("p:has-text('The models differ on 10 questions (retrieval)') a")
    page.wait_for_selector("#count:text-is('10 of 120 questions, 20 cases')")
    page.click(".question > summary")
    ours, theirs = (page.locator("#rows .case", has_text=f"{model} (retrieval)") for model in ("gpt-5", "other"))
    assert ours.bounding_box()["y"] == theirs.bounding_box()["y"]


def test_a_failed_gate_leads_to_the_old_reply_beside_the_new(visit):
    page = visit(render_html(pull_request(lambda n, _: n == 5 and WRONG | ranked(5, 6, 5, 0))))
    page.click(".gates li:has-text('failed') a")
    page.wait_for_selector("#count:text-is('1 of 12 questions, 1 case')")
    page.click(".question > summary")
    assert (page.inner_text("#rows del"), page.inner_text("#rows ins")) == ("30", "14")
    assert page.locator("#rows del").bounding_box()["y"] == page.locator("#rows ins").bounding_box()["y"]
    assert [" ".join(row.split()) for row in page.locator(".passages li").all_inner_texts()] == [
        "1. page6 moved from 2",
        "2. page5 source moved from 1",
        "3. page0 came",
        "\u2013 page7 went, was 3",
    ]


def test_a_count_against_the_baseline_leads_to_its_questions(visit, report):
    page = visit(report)
    page.click("#baseline a:text-is('9 questions')")
    page.wait_for_selector("#count:text-is('9 of 120 questions, 9 cases')")
    assert page.evaluate("document.activeElement.id") == "questions"


def test_a_row_opens_by_keyboard_to_the_passes_side_by_side(visit, report):
    page = visit(report, "#questions?model=gpt-5&search=q0001")
    page.focus("#clear")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.inner_text(".opened > dl").split("\n") == ["Expected answer", "144", "Source", "matches/1"]
    raw, grounded = page.locator("#rows .case").all()
    assert raw.bounding_box()["y"] == grounded.bounding_box()["y"]
    assert "✕ wrong" in raw.inner_text()
    assert "I don't know." in grounded.inner_text()
    grounded.get_by_text("Context given").press("Enter")
    assert grounded.locator(".context pre").inner_text() == "India 144 for 3"
    grounded.get_by_text("Copy").press("Enter")
    grounded.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "pytest -k q0001"


def test_rows_are_drawn_a_page_at_a_time(visit, report):
    page = visit(report)
    for shown in (50, 100):
        assert page.locator(".question").count() == shown
        page.click("#more")
    assert page.locator(".question").count() == 120
    assert page.is_hidden("#more")


def test_hostile_text_stays_text_in_the_report(visit):
    attack = hostile()
    cases = [replace(case, context_text="k", rerun=HOSTILE) for case in attack.results]
    page = visit(render_html(replace(attack, results=tuple(cases), texts={"k": f"<!--<script>{HOSTILE}"})), size=PHONE)
    page.click(".question > summary")
    page.click(".context > summary")
    for text in (page.inner_text("#rows .case pre"), page.inner_text(".context pre"), page.inner_text(".gates")):
        assert "</script></details><img src=x onerror=alert(1)>" in text
        assert r"&amp; \x1b[31m\x00\ud800\u202e" in text
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_hostile_text_stays_text_in_trials_scores_and_passages(visit):
    page = visit(render_html(hostile_bot()), size=PHONE)
    page.click(".gates li:has-text('onerror') a")
    page.wait_for_selector("#count:text-is('2 of 2 questions, 2 cases')")
    page.click(".question > summary")
    for part in (".listed", ".sides", ".passages", ".trial", ".opened > .facts"):
        assert "<img src=x onerror=alert(1)>" in page.inner_text(part)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_hostile_text_stays_text_in_the_leaderboard(visit):
    made = {"banks": (BankInfo(name=HOSTILE, hash=HOSTILE, questions=4),)}
    page = visit(leaderboard_html(tables_of(weekly_run(HOSTILE, "ccww", made=made))))
    assert "<img src=x onerror=alert(1)>" in page.inner_text(".ranking tbody th")
    assert page.locator("img, script").count() == 0


def test_markup_that_got_past_the_escaping_could_still_not_run(visit, report):
    page = visit(report.replace("<main>", "<main><script>document.title = 'ran'</script>"))
    assert page.title() != "ran"
    assert "Content Security Policy" in visit.problems.pop()


def test_the_leaderboard_marks_close_ranks_search_and_failure(visit, board):
    page = visit(board)
    first, second, third = (" ".join(row.split()) for row in page.locator(".ranking tbody tr").all_inner_texts())
    assert first.startswith("≈1 1 to 2 steady 96.0%")
    assert first.endswith("since 14 Dec")
    assert second.startswith("≈2 1 to 2 browsing web search 92.0%")
    assert third == "down ✕ failed 25 of 50 cases ended in an error (timed out)"
    assert (
        page.inner_text(".leader")
        == "steady leads with 96.0%, ahead of browsing with 92.0%. That lead could be chance."
    )
    assert page.locator(".plot .trend").count() == 3


@pytest.mark.parametrize(
    ("other", "sentence"), [("w" * 25, "That lead is real"), ("c" * 25, "one and two share the lead, at 100.0%.")]
)
def test_the_leaderboard_says_whether_a_lead_is_real(other, sentence):
    assert sentence in leaderboard_html(tables_of(weekly_run("one", "c" * 25), weekly_run("two", other)))


@pytest.mark.parametrize("width", [360, 768, 970])
def test_the_leaderboard_shows_the_delta_and_the_newest_week_without_scrolling(visit, board, width):
    page = visit(board, size={"width": width, "height": 800})
    assert page.locator("[aria-label=Ranking]").evaluate("box => box.scrollWidth - box.clientWidth") == 0
    newest = page.locator(".weeks thead th", has_text="4 Jan").bounding_box()
    assert newest["x"] + newest["width"] < width


@pytest.mark.parametrize("name", ["report", "board"])
def test_a_page_fits_a_phone_in_the_dark(visit, request, name):
    page = visit(request.getfixturevalue(name), size=PHONE, scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"


def test_each_edit_of_the_bank_is_shown_and_a_link_to_the_breaks_finds_the_removed_one(visit, edited_shop):
    page = visit(render_html(edited_shop))
    assert [heading.strip() for heading in page.locator("section.listed h2").all_inner_texts()] == [
        "Broke: 1 question. Cause: unknown",
        "Broke, and edited in the bank: 1 question",
        "Edited in the bank, which could hide a break: 1 question",
        "Added, and failing: 1 question",
    ]
    assert "pytest-cricket accept sofa --as intended" in page.locator(".offer pre").all_inner_texts()
    page.click("details.listed summary")
    assert "25 (was 11)" in page.inner_text("details.listed")
    for link in ("#gates li:first-child a", "#baseline tbody tr:first-child a"):
        page.click("#clear")
        assert "2 questions" in page.inner_text(link)
        page.click(link)
        page.locator("#count", has_text="2 of").wait_for()
        assert page.locator(".labels").all_inner_texts() == ["removed · sofa", "stool"]


def test_what_was_accepted_is_named_beside_the_verdict_and_can_be_listed(visit, project, edited_shop):
    assert main(["accept", "sofa", "vase", "--as=intended", "--note=Retired <b>"]) == 0
    assert main(["accept", "stool", "--as=right"]) == 0
    assert project.run(*GATED, "--cricket-html=report.html").code == 0
    page = visit((project.path / "report.html").read_text(encoding="utf-8"), "#questions?only=accepted")
    verdict = page.inner_text("#verdict")
    assert all(words in verdict for words in ("stool: a reply is right", "sofa: its removal is intended (Retired <b>)"))
    assert page.locator(".outcomes").all_inner_texts() == ["app ✓ correct · accepted"]
