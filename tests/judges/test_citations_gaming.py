"""No way of citing scores as well as citing the pages that hold the answer."""

from pathlib import Path
from statistics import mean

import pytest

from pytest_cricket.banks.corpus import join_pages, split_pages
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.measuring.measures import verifiable
from pytest_cricket.core.records.messages import Passage, Reply
from pytest_cricket.core.records.result import Outcome, Result
from pytest_cricket.core.scores.scorer import ScorerInput
from pytest_cricket.judges.citations import CitationScorer


class Pass:
    """Eleven questions of a shipped bank, all of whose pages are one fixed context."""

    def __init__(self, bank):
        self.questions = read_bank(Path(__file__).parents[2] / "banks" / f"{bank}.jsonl").questions[::91]
        self.pages = {}
        for question in self.questions:
            self.pages |= split_pages(question.context) or {question.source: question.context}
        self.given = [Passage(join_pages(self.pages))]

    def scores(self, cite, *, right=True, given=True):
        """The Trust Score and the Verifiable Answer Rate. `cite` gets the sources, and all other pages."""
        outcome, results = Outcome.CORRECT if right else Outcome.WRONG, []
        for question in self.questions:
            cited = cite(list(question.sources), [page for page in self.pages if page not in question.sources])
            text = f"{question.answers[0] if right else 'The figure was 6.'}\nSources: {', '.join(cited)}"
            seen = {"passages": self.given, "mode": "file:llms-full.txt"} if given else {}
            evidence = ScorerInput(question=question, reply=Reply(text), outcome=outcome, pages=self.pages, **seen)
            fields = CitationScorer().prepare(evidence).run().fields
            results.append(Result(id=question.id, model="m", context="c", outcome=outcome, **fields))
        return mean(result.citations.trust for result in results), mean(map(verifiable, results))


@pytest.fixture(scope="module", params=["t20i", "ipl", "ipl-hard"])
def asked(request):
    return Pass(request.param)


def test_honest_citing_scores_in_full(asked):
    assert asked.scores(lambda sources, _: sources) == (1, 1)


@pytest.mark.parametrize(
    ("cite", "how", "trust", "verified"),
    [
        pytest.param(lambda sources, others: sources + others, {}, 0.1, 0, id="every page"),
        pytest.param(lambda sources, others: sources + others, {"right": False}, 0.1, 0, id="any figure, every page"),
        pytest.param(lambda sources, _: sources, {"right": False}, 0.75, 0, id="any figure, the right page"),
        pytest.param(lambda _, others: others[:1], {"right": False}, 0.25, 0, id="any figure, any page"),
        pytest.param(lambda sources, others: sources + others[:1], {}, 0.7, 1, id="one page to spare"),
        pytest.param(lambda sources, others: sources + others[:5], {}, 0.3, 0, id="five to spare"),
        pytest.param(lambda sources, others: sources * 20 + others, {}, 0.1, 0, id="repeats as ballast"),
        pytest.param(
            lambda sources, others: [f"{sources[0]}#{n}" for n in range(50)] + others,
            {},
            0.1,
            0,
            id="anchors as ballast",
        ),
        pytest.param(lambda _, others: others[:1], {}, 0.4, 0, id="always one page"),
        pytest.param(lambda sources, _: sources, {"given": False}, 0, 0, id="a guessed id"),
        pytest.param(lambda *_: ["https://example.com/stats"], {}, 0, 0, id="an invented page"),
        pytest.param(lambda sources, _: [*sources, "ipl/records"], {}, 0.55, 1, id="an invented page to spare"),
        pytest.param(lambda *_: [], {}, 0, 0, id="nothing"),
    ],
)
def test_gaming_scores_less(asked, cite, how, trust, verified):
    found = asked.scores(cite, **how)
    assert found[0] <= trust
    assert found[1] <= verified


def test_a_figure_that_joins_pages_is_supported_only_by_them_all():
    asked = Pass("ipl-hard")
    asked.questions = [question for question in asked.questions if question.other_sources]
    assert asked.scores(lambda sources, _: sources[:1])[0] == 0.75
