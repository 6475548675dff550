"""What every report must say, in whatever form."""

import csv
import io
import re
from dataclasses import replace

import pytest

from pytest_cricket.core.records.redaction import redact
from pytest_cricket.core.records.result import Outcome
from pytest_cricket.core.records.run import BankInfo, Threshold
from pytest_cricket.reports.csv_report import render_csv
from pytest_cricket.reports.markdown import render_markdown
from tests.support.reports import (
    DECLINED,
    WRONG,
    bot,
    everything,
    page_questions,
    pull_request,
    ranked,
    screen,
    summaries,
)
from tests.support.runs import provenance, results, run


def rows(judged):
    return list(csv.DictReader(io.StringIO(render_csv(judged).removeprefix("\ufeff"))))


def says(judged, *phrases):
    for text in summaries(judged):
        for phrase in phrases:
            assert phrase in text


def test_what_was_not_tested_is_in_the_verdict_of_a_green_run():
    judged = run(
        bot(lambda n, trial: trial == 2 and {"replayed_services": ("qdrant:6333",), "unseen": n < 2}, repeats=2)
    )
    says(judged, "Not tested: qdrant:6333, replayed in 12 cases", "No HTTP call was seen in 2 cases")
    verdict, replayed, unseen = screen(judged).splitlines()[:3]
    assert (verdict[:6], "qdrant:6333" in replayed, "2 cases" in unseen) == ("PASSED", True, True)
    assert (rows(judged)[1]["replayed_services"], rows(judged)[1]["unseen"]) == ("qdrant:6333", "True")


def test_unsure_verdicts_are_counted_and_each_break_that_rests_on_one_says_so():
    before = results("cccccc", unsure=lambda n: n == 1)
    judged = run(results("wwwwwc", unsure=lambda n: n in (0, 4, 5)), baseline=run(before), max_broken=0)
    says(judged, "Unsure: 3 of 6 verdicts", "--cricket-judge=local")
    assert re.findall(r"(q\d+)(?:: wrong, | \()unsure", screen(judged)) == ["q0000", "q0001", "q0004"]
    assert set(re.findall(r"(q\d+)\W+wrong, unsure", render_markdown(judged))) == {"q0000", "q0001", "q0004"}
    marked = [each["id"] for each in page_questions(judged) if "unsure" in each["passes"][0].get("remarks", ())]
    assert marked == ["q0000", "q0001", "q0004", "q0005"]
    assert [row["unsure"] for row in rows(judged)[:2]] == ["True", "False"]
    assert not any("nsure" in text for text in summaries(run(results("cw"))))


def test_the_verdict_says_what_changed_in_the_bank():
    judged = run(bot()[:8], baseline=run(bot()), max_drop=0)
    says(judged, "could not be judged", "since the baseline: 4 removed")
    assert "4 removed" in screen(judged).partition("\n\n")[0]


def test_a_count_of_trials_says_when_it_counts_retrievals():
    judged = pull_request(lambda n, _: n == 0 and ranked(0, 1, 2))
    facts = dict(page_questions(judged)[0]["passes"][0]["facts"])
    assert facts["Trials"].startswith("source retrieved in 5 of 5 trials before")


def test_a_model_may_be_named_retriever():
    says(run(results("cccw", model="retriever", retrieval_only=False)), "Accuracy", "75.0%")


def test_a_score_that_no_report_knows_has_its_mean_its_change_and_its_notes():
    def scored(value):
        return lambda n, _: {
            "scores": {"manners": value if n < 6 else 1.0},
            "score_notes": {"manners": ("No please.",)},
        }

    floor = Threshold(name="min-score", score="manners", limit=0.9)
    judged = run(bot(scored(0.5)), floor, baseline=run(bot(scored(1.0))))
    says(judged, "manners", "75.0%", "-25.0")
    assert all("manners: No please." in text for text in summaries(judged)[:2])
    assert ["manners", "\u2022 No please."] in page_questions(judged)[0]["passes"][0]["facts"]
    assert (rows(judged)[0]["score:manners"], rows(judged)[0]["score_notes"]) == ("0.5", "manners: No please.")


def test_trials_give_their_shares_and_the_differing_replies():
    judged = run(bot(lambda n, trial: (n == 0 or (n, trial) == (1, 2)) and WRONG, repeats=3))
    says(judged, "88.9%", "83.3%", "91.7%")
    for text in summaries(judged)[:2]:
        flaky = text[text.index("Flaky: 1 question") :]
        assert all(words in flaky for words in ("q01", "correct in 2 of 3 trials", "take 14 days", "take 30 days"))
    assert [each["which"] for each in page_questions(judged)[1]["passes"][0]["trials"]] == ["trials 1, 3", "trial 2"]
    assert [row["outcome"] for row in rows(judged) if row["id"] == "q01"] == ["correct", "wrong", "correct"]


def test_a_confirmed_break_is_told_from_a_flaky_miss(snapshot):
    judged = pull_request(lambda n, trial: {0: WRONG | ranked(0, 1, 0, 7), 1: trial < 3 and DECLINED}.get(n))
    assert screen(judged) == snapshot
    assert render_markdown(judged) == snapshot
    case = page_questions(judged)[0]["passes"][0]
    assert (case["remarks"], case["before"][1::2], case["reply"][1::2]) == (["broke", "confirmed"], ["30"], ["14"])
    assert ["Trials", "correct in 5 of 5 trials before, 0 of 12 now"] in case["facts"]
    assert rows(judged)[0]["change"] == "broke | confirmed"


def test_a_critical_miss_is_named_first():
    judged = pull_request(lambda n, _: {"critical": n == 9} | (WRONG if n in (2, 9) else {}))
    assert all(text.index("q09") < text.index("q02") for text in (screen(judged), render_markdown(judged)))
    assert page_questions(judged)[0]["id"] == "q09"


def test_unanswerable_questions_stand_apart():
    judged = run(bot(lambda n, _: n < 4 and {"unanswerable": True, "outcome": Outcome.WRONG if n else Outcome.CORRECT}))
    terminal, markdown, page = summaries(judged)
    assert all(
        "1 of 4 rightly abstained, 3 answered; the rest: 8 of 8 correct" in text for text in (terminal, markdown)
    )
    assert "25.0% 1 of 4 3 100.0% 8 of 8 0" in page


def test_time_is_said_to_be_that_of_the_recording():
    says(run(bot(lambda n, _: {"first_piece_seconds": 0.25})), "0.50 s", "0.25 s", "record")


@pytest.mark.parametrize(("mode", "shown"), [("raw", True), ("app", False)])
def test_the_guessing_floor_stands_beside_raw_accuracy(mode, shown):
    origin = provenance(banks=(BankInfo(name="quiz", hash="b", questions=3, guess_rate=0.226),))
    for text in summaries(run(results("cccw", context=mode), provenance=origin)):
        assert ("commonest answer would score 22.6%" in text) is shown


def test_a_right_answer_that_is_too_slow_is_listed_with_its_time():
    judged = run(bot(lambda n, _: n == 3 and {"seconds": 9}), max_latency=2)
    assert all("q03" in text and "9.00 s; 400 tokens in" in text for text in summaries(judged)[:2])


def test_two_models_are_said_to_differ():
    says(run(results("ccwa") + results("cwww", model="other")), "models differ on 2 questions (bank)")


def test_redaction_keeps_both_replies_and_all_else_out():
    private = {"inputs": {"tenant": "Refunds"}, "reasoning": "Refunds", "score_notes": {"checks": ("Refunds",)}}
    private |= {"tool_calls": ({"name": "Refunds"},), "history": ({"role": "user", "content": "Refunds"},)}
    before, after = bot(lambda n, _: private, repeats=2), bot(lambda n, _: private | WRONG | ranked(n, 1), repeats=2)
    origin = provenance(redacted=True)
    baseline = run([redact(case) for case in before], provenance=origin)
    judged = run([redact(case) for case in after], baseline=baseline, provenance=origin)
    assert "2 of 2 trials before, 0 of 2 now" in everything(judged)
    assert not any(word in everything(judged) for word in ("Refunds", "page1", "q01", "30 days"))
    assert "Refunds" in everything(replace(judged, results=tuple(after)))
