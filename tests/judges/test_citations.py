from dataclasses import replace

import pytest

from pytest_cricket.core.exchange import Passage, Reply
from pytest_cricket.core.question import Question
from pytest_cricket.core.result import Citations
from pytest_cricket.judges.citations import score_citations, without_citations
from tests.support.judging import TOTAL, TREND

QUESTION = replace(TOTAL, source="matches/1")
GIVEN = [Passage("Bangladesh 144 for 8. India 150 for 5.", "matches/1"), Passage("Kenya 99.", "matches/2")]
KNOWN = {"matches/1": None, "matches/3": None, "Returns, refunds": "Thirty days."}


def score(text, sources=None, question=QUESTION, given=GIVEN, known=KNOWN):
    return score_citations(question, Reply(text, sources), given, known)


@pytest.mark.parametrize(
    "text",
    [
        '{"number": 144, "sources": ["matches/1"]}',
        '```json\n{"number": 144, "sources": "[source: matches/1]"}\n```',
        '{"number": 144, "sources": [{"id": "matches/1"}, null]}',
        "144.\nSources: matches/1",
        "144. Source: matches/1.",
        "144 Sources: matches/1",
        "144\r\n\r\n**Sources:**\r\n- `matches/1.md`\r\n- matches/1#innings",
        "144 [1]\nSources:\n[1] matches/1",
        "144\nSources: [source: matches/1]",
        "144 (source: matches/1)",
        "144 [matches/1]",
    ],
)
def test_a_citation_is_read_from_the_text_and_is_no_part_of_the_answer(text):
    assert score(text) == Citations(cited=("matches/1",), exists=True, canonical=True, supports=True)


@pytest.mark.parametrize("line", ["matches/2, matches/1", "matches/2 and matches/1", "[matches/2][matches/1]"])
def test_several_sources_share_a_line(line):
    assert score(f"144\nSources: {line}").cited == ("matches/2", "matches/1")


def test_an_id_may_hold_a_comma():
    assert score("144\nSources: Returns, refunds").cited == ("Returns, refunds",)


@pytest.mark.parametrize("text", ["144", "144\nSources: none", '{"number": 144, "sources": []}', "144 [1] [sic]"])
def test_nothing_cited(text):
    assert score(text) == Citations(canonical=False)


def test_an_invented_page_does_not_exist_and_supports_nothing():
    assert score("144\nSources: matches/9") == Citations(
        cited=("matches/9",), exists=False, canonical=False, supports=False
    )
    assert score("144\nSources: matches/1, matches/9").exists is False


def test_a_real_page_without_the_answer_does_not_support_it():
    assert score("144", ["matches/2"]) == Citations(cited=("matches/2",), exists=True, canonical=False, supports=False)


def test_the_right_page_does_not_support_a_wrong_number_that_is_on_it():
    assert score('{"number": 150, "sources": ["matches/1"]}').supports is False


def test_a_page_whose_text_is_unknown_cannot_be_checked():
    assert score("144", ["matches/3"]) == Citations(cited=("matches/3",), exists=True, canonical=False)


def test_passages_that_an_app_returns_are_pages_given():
    found = score("144", [Passage("They made 144.", "wiki/match")], given=[])
    assert (found.exists, found.supports) == (True, True)


def test_with_no_pages_at_all_only_the_citing_is_measured():
    text = "144, says [the scorecard](https://example.com/a_(b)). See https://example.com/c."
    found = score(text, ["https://example.com/c"], replace(QUESTION, source=None), [], {})
    assert found == Citations(cited=("https://example.com/a_(b)", "https://example.com/c"))


@pytest.mark.parametrize(
    ("question", "text", "supports"),
    [
        (TREND, "It rose from 7.9 in 2020 to 9.24 in 2021.", True),
        (TREND, "It rose from 6.5 in 2020 to 9.24 in 2021.", False),
        (Question("q", "Where is he from?", "Ahmedabad"), "He is from Ahmedabad.", True),
        (Question("q", "Where is he from?", "Ahmedabad"), "According to the page, he comes from Ahmedabad.", True),
        (Question("q", "Where is he from?", "Ahmedabad"), "He is from Delhi.", False),
    ],
)
def test_free_text_is_supported_by_its_figures_or_else_its_words(question, text, supports):
    page = Passage("Born in Ahmedabad. | 2020 | 7.85 |\n| 2021 | 9.24 |", "p")
    assert score(f"{text}\nSources: p", question=question, given=[page]).supports is supports


@pytest.mark.parametrize(
    "text", ["Open source: yes.", "Use the source: it is short.", "Go to https://example.com/reset"]
)
def test_ordinary_text_is_kept(text):
    assert without_citations(text, keep="https://example.com/reset") == text


def test_a_chunk_of_the_canonical_page_is_canonical():
    chunk = Passage("Bangladesh 144 for 8.", "matches/1#2")
    assert score("144.\nSources: matches/1#2", given=[chunk]).canonical is True
