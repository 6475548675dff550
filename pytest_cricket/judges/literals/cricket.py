"""Cricket's words and notations, which are read only in replies to cricket questions."""

import re
from functools import lru_cache

from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.quantities import Quantity
from pytest_cricket.judges.reading.tokens import stem, wordset

_NAMES_OF_THE_GAME = re.compile(r"\b(?:t20i?s?|twenty20|indian premier league|test cricket)\b", re.IGNORECASE)
_TERMS = wordset("cricket wicket ipl odi bowler batsman batter powerplay dismissals runs balls innings toss overs")

#: A bowler's overs, maidens, runs and wickets.
ANALYSIS = re.compile(r"\b\d\d?(?:\.\d)?[-\u2013]\d\d?[-\u2013](\d{1,3})[-\u2013](\d\d?)\b")
WICKETS = 10

#: The names of each thing that is counted.
COUNTS = {
    "runs": "runs, runs scored, runs conceded, scored, conceded",
    "balls": "balls, deliveries, faced, balls faced, balls bowled, bf",
    "wickets": "wickets, wickets lost, wickets taken, dismissals, dismissed, out, times out",
    "matches": "tosses, chases",
    "dots": "dots, dot balls",
    "boundaries": "boundaries",
    "fours": "fours",
    "sixes": "sixes",
    "extras": "extras, wides, no balls",
    "maidens": "maidens",
    "overs": "overs",
    "innings": "innings",
    "no results": "no results",
}
RATES = {
    "runs an over": "economy, economy rate, econ, run rate, scoring rate, rr, rpo, runs per over, runs an over, "
    "per over",
    "strike rate": "strike rate, sr, struck at, striking at, runs per 100 balls, per 100 balls",
    "average": "average, avg",
}
#: They label a figure only where the question counts them.
DECISIONS = {"field": "field, bowl", "bat": "bat, batted"}
#: These phrases contain the name of a measure, but do not label a figure.
IDIOMS = (
    "won the toss, win the toss, lost the toss, the toss, toss winner, toss loser, not out, all out, bowled out, "
    "came out, comes out, turned out, works out, run out"
)


@lru_cache(maxsize=1024)
def is_cricket(question: str) -> bool:
    """Each of cricket's terms means something else somewhere, as `dismissals` and `runs` do, so it takes two."""
    said = {stem(word) for word in re.findall(r"\w+", question.lower()) if word != "over"}
    return bool(_NAMES_OF_THE_GAME.search(question)) or len(said & _TERMS) > 1


def score(prose: Prose, first: Quantity, second: Quantity) -> tuple[str, str] | None:
    """What two figures count if they are written as a score: `144/8`, `3 for 20` or `56 off 40`."""
    if first.step != 1 or second.step != 1 or first.date or second.date or second.start - first.end > 2:
        return None
    gap, marks = prose.words[first.end : second.start], prose.tokens[second.start].marks
    if gap[:1] in (("off",), ("from",)) and first.unit in (None, "run") and second.unit in (None, "ball", "delivery"):
        return ("runs", "balls") if gap[0] == "off" or first.unit else None
    is_score = not first.unit and (gap == ("for",) or (not gap and marks in ("/", "-")))
    if is_score and min(first.value, second.value) <= WICKETS:
        return ("wickets", "runs") if first.value < second.value else ("runs", "wickets")
    return None
