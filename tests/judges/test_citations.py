from dataclasses import replace

import pytest

from pytest_cricket.banks.corpus import join_pages
from pytest_cricket.core.records.messages import Passage, Reply
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.result import Citations, Outcome
from pytest_cricket.core.scores.scorer import ScorerInput
from pytest_cricket.judges.citations import CitationScorer
from pytest_cricket.judges.reading.citations import without_citations
from tests.support.judging import TOTAL, TREND

QUESTION = replace(TOTAL, source="matches/1")
GIVEN = [Passage("Bangladesh 144 for 8. India 150 for 5.", "matches/1"), Passage("Kenya 99.", "matches/2")]
KNOWN = {"matches/1": None, "matches/3": None, "Returns, refunds": "Thirty days."}
SOUND = Citations(cited=("matches/1",), exists=True, canonical=True, supports=True, precision=1)


def measure(text, sources=None, question=QUESTION, given=GIVEN, known=KNOWN, mode="retrieval", **more):
    evidence = ScorerInput(
        question=question, reply=Reply(text, sources), passages=given, pages=known, mode=mode, **more
    )
    return CitationScorer().prepare(evidence).run()


def score(*arguments, **more):
    return measure(*arguments, **more).fields["citations"]


@pytest.mark.parametrize(
    "text",
    [
        '{"number": 144, "sources": ["matches/1"]}',
        '```json\n{"number": 144, "sources": "[source: matches/1]"}\n```',
        '{"number": 144, "sources": [{"id": "matches/1"}, null]}',
        '{"number": 144, "sources": ["[Scorecard](matches/1.md)"]}',
        "144.\nSources: matches/1",
        "144. Source: matches/1.",
        "144 Sources: matches/1",
        "144\r\n\r\n**Sources:**\r\n- `matches/1.md`\r\n- matches/1#innings",
        "144 [1]\nSources:\n[1] matches/1",
        "144\nSources: [source: matches/1]",
        "144 (source: matches/1)",
        "144 [matches/1]",
        "144\nSources: [Match page](matches/1.md)",
        '144\nSources:\n1. [Bangladesh, India](./matches/1.md "Scorecard"), for the total',
        "144\nSources: [matches/1](#)",
        "144\nSources: Bangladesh v India (matches/1)",
        "144 (source: [the card](matches/1.md))",
        "144 ([scorecard](matches/1.md))",
    ],
)
def test_a_citation_is_read_from_the_text_and_is_no_part_of_the_answer(text):
    assert score(text) == SOUND


@pytest.mark.parametrize(
    "line",
    [
        "matches/2, matches/1",
        "matches/2 and matches/1",
        "[matches/2][matches/1]",
        "matches/2#top, matches/1#top",
        "[Kenya, all out](matches/2.md) and [India](matches/1.md)",
    ],
)
def test_several_sources_share_a_line(line):
    assert score(f"144\nSources: {line}").cited == ("matches/2", "matches/1")


def test_an_id_may_hold_a_comma():
    assert score("144\nSources: Returns, refunds").cited == ("Returns, refunds",)


@pytest.mark.parametrize("text", ["144", "144\nSources: none", '{"number": 144, "sources": []}', "144 [1] [sic]"])
def test_nothing_cited(text):
    assert score(text) == Citations(canonical=False)
    assert measure(text).scores == {"citation-precision": None, "citation-trust": 0}


def test_an_invented_page_does_not_exist_and_supports_nothing():
    invented = Citations(cited=("matches/9",), exists=False, canonical=False, supports=False, precision=0)
    assert score("144\nSources: matches/9") == invented
    assert measure("144\nSources: matches/1, matches/9").notes["citation-trust"] == (
        "1 of the 2 cited were not given and could not be found.",
        "1 of the 2 cited bear on the answer.",
    )


def test_a_real_page_without_the_answer_does_not_support_it():
    idle = Citations(cited=("matches/2",), exists=True, canonical=False, supports=False, precision=0)
    assert score("144", ["matches/2"]) == idle


def test_the_right_page_does_not_support_a_wrong_number_that_is_on_it():
    assert score('{"number": 150, "sources": ["matches/1"]}', outcome=Outcome.WRONG).supports is False


def test_a_page_whose_text_is_unknown_cannot_be_checked():
    assert score("144", ["matches/3"]) == Citations(cited=("matches/3",), exists=True, canonical=False, precision=1)


def test_passages_that_an_app_returns_are_pages_given():
    found = score("144", [Passage("They made 144.", "wiki/match")], given=[], mode="app")
    assert (found.exists, found.supports, found.precision) == (True, True, 1)


@pytest.mark.parametrize(
    ("mode", "source", "returned", "credited"),
    [
        ("raw", "matches/1", None, False),
        ("retrieval", "matches/1", None, False),
        ("search", "matches/1", None, False),
        ("search", "https://example.com/1", None, True),
        ("raw", "https://example.com/1", None, False),
        ("raw", "https://example.com/1", ["https://example.com/1"], True),
        ("app", "matches/1", None, True),
        ("app", "matches/1", ["matches/1#2"], True),
        ("app", "matches/1", ["matches/2"], False),
    ],
)
def test_a_page_that_was_not_given_counts_only_if_it_could_be_found(mode, source, returned, credited):
    question = replace(TOTAL, source=source, context="Bangladesh 144 for 8.")
    found = score(f"144\nSources: {source}", returned, question, given=[], mode=mode, retrieved=[])
    assert (found.canonical, found.trust) == (credited, credited)


def test_a_fixed_context_gives_the_pages_whose_text_it_holds():
    page = "# A match\n\nBangladesh 144 for 8.\n"

    def trust(context):
        given = [Passage(context, "file")]
        return score("144\nSources: matches/1", given=given, known={"matches/1": page}, mode="file:x").trust

    assert trust(join_pages({"matches/1": page, "matches/2": "# Another\n"})) == trust(f"All of it\n{page}") == 1
    assert trust("- [A match](matches/1.md)") == 0


@pytest.mark.parametrize("text", ["Bangladesh 144 for 8.", "# A match\nSource: the web\n\nBangladesh 144 for 8."])
def test_a_passage_keeps_its_own_id_whatever_its_text(text):
    question = replace(QUESTION, context="Bangladesh 144 for 8.")
    assert score("144\nSources: chunk-7", question=question, given=[Passage(text, "chunk-7")]).exists is True


def test_an_app_cites_all_it_retrieved_unless_its_text_picks():
    def cited(text):
        return score(text, GIVEN[::-1], mode="app", retrieved=GIVEN[::-1]).cited

    assert cited("144") == ("matches/2", "matches/1")
    assert cited("144 [2]") == cited("144\nSources: matches/1") == ("matches/1",)


def test_a_url_that_is_the_answer_is_no_citation():
    question = Question("q", "Where do I reset it?", "https://example.com/reset", source="help")
    given = [Passage("Reset it at https://example.com/reset.", "help")]
    assert score("At https://example.com/reset\nSources: help", question=question, given=given).cited == ("help",)


def test_a_providers_tracking_mark_is_no_part_of_a_url():
    question, url = replace(TOTAL, source="https://example.com/1"), "https://example.com/1"
    found = score(f"144 ([example.com]({url}?utm_source=openai))", [url], question, given=[], mode="search")
    assert (found.cited, found.canonical) == ((url,), True)


def test_with_no_page_known_only_the_citing_is_measured():
    text = "144, says [the scorecard](https://example.com/a_(b)). See https://example.com/c."
    found = measure(text, ["https://example.com/c"], replace(QUESTION, source=None), [], {}, "search")
    assert found.fields["citations"] == Citations(cited=("https://example.com/a_(b)", "https://example.com/c"))
    assert found.scores == {"citation-precision": None, "citation-trust": None}
    assert score(text, None, replace(QUESTION, source=None), [], {}, "raw").trust == 0


def test_without_a_source_precision_is_the_share_of_pages_that_hold_the_claim():
    assert score("144\nSources: matches/1, matches/2", question=replace(QUESTION, source=None)).precision == 0.5


def test_a_reply_that_declines_has_no_scores():
    assert set(measure("I do not know.", outcome=Outcome.ABSTAINED).scores.values()) == {None}
    assert not measure("I do not know.", question=replace(QUESTION, unanswerable=True)).scores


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
    page = Passage("Born in Ahmedabad.\n\n| Year | Economy rate |\n|---|---|\n| 2020 | 7.85 |\n| 2021 | 9.24 |", "p")
    assert score(f"{text}\nSources: p", question=question, given=[page]).supports is supports


@pytest.mark.parametrize(
    "text", ["Open source: yes.", "Use the source: it is short.", "Go to https://example.com/reset"]
)
def test_ordinary_text_is_kept(text):
    assert without_citations(text, keep="https://example.com/reset") == text


def test_a_link_leaves_its_label_in_the_answer():
    assert without_citations("[Kohli](ipl/players/v-kohli-607.md) made 82.") == "[Kohli] made 82."


def test_a_chunk_of_the_canonical_page_is_canonical():
    chunk = Passage("Bangladesh 144 for 8.", "matches/1#2")
    assert score("144.\nSources: matches/1#2", given=[chunk]).canonical is True
    assert score("144.\nSources: matches/1", given=[chunk]) == SOUND


def test_any_of_several_sources_is_canonical():
    question = replace(QUESTION, source="matches/3", other_sources=("matches/1",))
    assert score("144\nSources: matches/1", question=question) == SOUND
