import json
import re
from pathlib import Path

import pytest

from pytest_cricket.banks.reading import read_bank
from pytest_cricket.cli import main
from tests.support.banks import save
from tests.support.provider import Raw

SHARED = "Support opens at 9 am."
PAGES = {
    "fees.md": f"# Fees\n\nThe late fee is 8.50 euros. {SHARED}",
    "range.md": "# Range\n\nThe City bike rides 70 km.\n\nThe Cargo bike rides 45 km.",
    "contact.txt": SHARED,
}
PROPOSALS = {
    "Fees": [
        ("What is the late fee?", "8.50 euros", "the late fee is 8.50 euros"),
        ("When does support open?", "9 am", SHARED),
        ("How much is the late fee?", "8.50 euros", "The late fee is 8.50 euros."),
        ("What is the deposit?", "50 euros", "The deposit is 50 euros."),
    ],
    "Range": [
        ("How far does the City bike ride?", "70 km", "The City bike rides 70 km."),
        ("How far does the Cargo bike ride?", "70 km", "The Cargo bike rides 45 km."),
    ],
}


def drafter(seen):
    """A stand-in that makes each of a model's mistakes."""
    if "Question: " in seen.prompt:
        return json.dumps({"answer": "9 am" if "Question: From what hour" in seen.prompt else None})
    if "NOT answer" in seen.prompt:
        return json.dumps([{"question": "Who founded the firm?"}, {"question": "From what hour is support open?"}])
    proposals = PROPOSALS.get(re.search('title="(.*)"', seen.prompt)[1])
    rows = [dict(zip(("question", "answer", "quote"), each, strict=True)) for each in proposals or ()]
    return json.dumps(rows) if rows else "I would rather not."


@pytest.fixture
def draft(tmp_path, monkeypatch, server, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pages").mkdir()
    for name, text in PAGES.items():
        save(tmp_path / "pages", name, text)
    server.reply = drafter

    def run(output, *options, code=0):
        assert main(["draft", "pages", "-o", output, "--model", "gpt-4o", *options]) == code
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("name", ["b.yaml", "b.csv"])
def test_it_keeps_what_it_can_verify_and_says_what_it_dropped(draft, name):
    out = draft(name, "--unanswerable", "2%", "--corpus", "corpus")
    bank = read_bank(Path(name))
    assert [(q.question, q.answers, q.sources, q.meta.get("quote")) for q in bank.questions] == [
        ("What is the late fee?", ("8.50 euros",), ("fees",), "The late fee is 8.50 euros."),
        ("When does support open?", ("9 am",), ("fees", "contact"), SHARED),
        ("How far does the City bike ride?", ("70 km",), ("range",), "The City bike rides 70 km."),
        ("Who founded the firm?", (), (), None),
    ]
    assert (bank.questions[-1].unanswerable, "review" in bank.questions[-1].meta, bank.warnings) == (True, True, ())
    assert {question.meta["drafted_by"] for question in bank.questions} == {"gpt-4o"}
    for reason in ("the quote is not on", "the quote does not hold", "the reply held no", "it was to be unanswerable"):
        assert f"Dropped 1: {reason}" in out
    assert "Source: range\n\nThe City bike" in Path("corpus/llms-full.txt").read_text()


def test_a_second_draft_asks_only_about_the_page_that_changed(draft, server):
    assert "3 live calls" in draft("a.yaml", "--dry-run")
    assert (server.seen, Path("a.yaml").exists()) == ([], False)
    draft("a.yaml")
    save(Path("pages"), "range.md", PAGES["range.md"] + " Both have lights.")
    assert "1 live call, 2 replayed" in draft("b.yaml", "--count", "2")
    assert ["Both have lights" in seen.prompt for seen in server.seen[3:]] == [True]
    assert [question.source for question in read_bank(Path("b.yaml")).questions] == ["fees", "range"]


def test_a_failed_call_is_named_and_the_rest_is_kept(draft, server):
    server.reply = lambda seen: Raw(400) if "Cargo" in seen.prompt else drafter(seen)
    assert "error: range: " in draft("b.yaml", code=1)
    assert len(read_bank(Path("b.yaml")).questions) == 2


def test_a_budget_stops_it(draft, server):
    assert "budget" in draft("b.yaml", "--budget", "0.000001", "--concurrency", "1", code=2)
    assert len(server.seen) < 3
    assert not Path("b.yaml").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["mine.yaml"], "mine.yaml exists"),
        (["b.txt"], "should end in one of"),
        (["b.yaml", "--corpus", "pages"], "holds what is drafted from"),
        (["b.yaml", "--corpus", "mine.yaml"], "could be overwritten"),
        (["b.yaml", "--key", "a"], "--key is for tables"),
    ],
)
def test_bad_usage_costs_nothing_and_overwrites_nothing(draft, server, options, message):
    mine = save(Path(), "mine.yaml", "mine")
    assert message in draft(*options, code=4)
    assert (server.seen, mine.read_text()) == ([], "mine")


def test_a_table_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, "prices.csv", "Item;Price\nCap;5\nMug;7,5\n")
    assert main(["draft", "prices.csv", "-o", "banks/b.yaml", "--corpus", "pages"]) == 0
    for question, answer in zip(read_bank(Path("banks/b.yaml")).questions, (5, "7,5"), strict=True):
        assert (question.answer, question.context) == (answer, Path(f"pages/{question.source}.md").read_text().strip())


def finder(seen):
    """A stand-in that finds the late fee, invents a deposit, and otherwise finds nothing."""
    question = seen.prompt.rpartition("Question: ")[2].partition("\n")[0]
    if "late" in question:
        return json.dumps({"quote": "The late fee is 8.50 euros.", "answer": "8.50 euros"})
    if "Cargo" in question:
        return json.dumps({"quote": "The Cargo bike rides 45 km.", "answer": "45 km"})
    return json.dumps(
        {"quote": "The deposit is 50 euros.", "answer": "50"} if "deposit" in question else {"answer": None}
    )


@pytest.mark.parametrize("name", ["banks/a.yaml", "banks/a.csv"])
def test_a_log_gives_verified_answers_and_gaps_and_a_second_log_only_what_is_new(draft, server, name):
    server.reply = finder
    log = (
        "chat,role,text\n1,user,Do you sell helmets?\n1,bot,Yes! Logged reply.\n1,user,What is the late fee?\n"
        "2,user,I am kim@mail.example. What do I pay if I am late?\n3,user,What is the deposit?\n4,user,Hello\n"
    )
    save(Path(), "log.csv", log)
    out = draft(name, "--questions", "log.csv")
    fee, gap = read_bank(Path(name)).questions
    assert (fee.answers, fee.sources, fee.quote) == (("8.50 euros",), ("fees",), "The late fee is 8.50 euros.")
    assert (int(fee.meta["times_asked"]), fee.history[0]["content"]) == (2, "Do you sell helmets?")
    assert (gap.question, gap.unanswerable, "review" in gap.meta) == ("Do you sell helmets?", True, True)
    for words in ("Names and postal addresses are not", "Gaps:", "Dropped 1: the quote is not on the page"):
        assert words in out
    assert not any("Logged reply" in seen.prompt for seen in server.seen)
    assert not any("kim@" in path.read_text() for path in [Path(name), *Path("cassettes").rglob("*.json")])

    save(Path(), "new.txt", "whats the late fee\nDo you sell helmets?\nAm I fined when late?\nRange of the Cargo bike?")
    assert "Dropped 3: a bank has it already" in draft("banks/new.yaml", "--questions", "new.txt")
    assert [question.answers for question in read_bank(Path("banks/new.yaml")).questions] == [("45 km",)]
