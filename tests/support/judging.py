"""Questions for the judges' tests, and a provider that answers from a script."""

from functools import cache

from pytest_cricket.banks.locating import shipped_banks
from pytest_cricket.banks.reading import read_bank
from pytest_cricket.core.records.messages import Reply
from pytest_cricket.core.records.question import Fact, Question
from pytest_cricket.core.steps import Step
from pytest_cricket.judges.literals.finding import Basis
from pytest_cricket.judges.rules.judge import examine

MATCH = "the men's T20 international between Bangladesh and India at Adelaide Oval on 2 November 2022 (match 35)"
PLAYERS = ("V Kohli", "RG Sharma", "I Sharma", "HH Pandya", "Liton Das", "Shakib Al Hasan")


def choice(asking, answer, options, **more):
    return Question("q", f"{asking} {MATCH}?", answer, "choice", options, **more)


def number(asking, answer, **more):
    return Question("q", f"{asking} {MATCH}?", answer, "number", **more)


WINNER = choice("Which team won", ("India",), ("Bangladesh", "India"))
TOTAL = number("How many runs did Bangladesh score in", 144, meta={"team": "Bangladesh"})
DUEL = Question(
    "duel",
    "How many runs did V Kohli score off JJ Bumrah in the IPL from 2008 to 2025, from how many balls, and with how "
    "many dismissals?",
    "V Kohli scored 150 runs from 101 balls off JJ Bumrah, with 2 dismissals.",
    tier="T3",
    facts=(Fact("runs", 150), Fact("balls", 101, core=False), Fact("dismissals", 2)),
)
TREND = Question(
    "trend",
    "How did the economy rate of JJ Bumrah in the death overs (overs 16 to 20) change from 2020 to 2021?",
    "The economy rate rose from 7.85 in 2020 to 9.24 in 2021.",
    tier="T4",
    facts=(Fact("economy rate", 7.85, about="2020"), Fact("economy rate", 9.24, about="2021")),
)
CHASES = Question(
    "chases",
    "What was the win rate of Mumbai Indians when chasing 180 or more? Give the percentage, the wins and the matches.",
    "They won 7 of 12 such matches, a win rate of 58.3%.",
    tier="T5",
    facts=(Fact("win rate", 58.3), Fact("wins", 7, core=False), Fact("matches", 12, core=False)),
)
DEBATE = Question(
    "debate",
    "Who was harder to score off in the death overs (overs 16 to 20) in the 2020 IPL: K Rabada or JJ Bumrah? Name the "
    "metric and the period, and give the figure for each player.",
    "JJ Bumrah was harder to score off in the 2020 IPL: the economy rate was 7.85 for JJ Bumrah and 9.12 for K Rabada.",
    tier="T6",
    facts=(
        Fact("winner", "JJ Bumrah", rivals=("K Rabada",)),
        Fact("metric", "economy rate", aliases=("economy", "runs per over")),
        Fact("window", "2020"),
        Fact("economy rate", 7.85, about="JJ Bumrah"),
        Fact("economy rate", 9.12, about="K Rabada"),
    ),
)


@cache
def shipped_questions(bank):
    return {question.id: question for question in read_bank(shipped_banks()[bank]).questions}


def shipped_question(bank, id):
    return shipped_questions(bank)[id]


def code_verdict(question, reply):
    """The verdict if it binds `local`, and else None."""
    finding = examine(question, reply)
    return finding.verdict if finding.basis >= Basis.READ else None


class Scripted:
    """Stands where a provider would. `says` is the judge's reply, or a function of the message it was sent."""

    name = "scripted"

    def __init__(self, says, hash="1"):
        self.says, self.hash, self.asked = says, hash, []

    def prepare_completion(self, system, user, *, label, read):
        self.asked.append((system, user))
        return Step(lambda: read(Reply(self.says(user) if callable(self.says) else self.says)))
