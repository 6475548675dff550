"""Everyday words that mean the same, and those of which one rules out another."""

from pytest_cricket.judges.reading.tokens import MONTHS, wordset

_ALIKE = (
    "most highest largest biggest greatest, least lowest smallest fewest, click press select choose tap hit pick, "
    "open go navigate visit head, buy purchase bought, item product goods, faulty defective broken, defect fault, "
    "keep kept retain store stored hold held, delete remove erase, send sent, period cycle term, "
    "cost price fee charge, need require must mandatory compulsory, allow permit let, begin start, end finish, "
    "get receive, arrive reach, contact reach, call phone ring telephone, business working, cancel cancelled, "
    "change modify edit update, refund reimburse, customer buyer client, automatic automatically auto, "
    "immediately instantly instant immediate, annual annually yearly, error mistake, available offered provided, "
    "accept take support, attempt try, fail wrong incorrect, lock block, include come contain, "
    "before beforehand prior, "
    "over above exceeding more, under below less fewer, increase rise rose grow grew higher, only just solely, "
    "decrease decline fall fell drop reduce lower, administrator admin, ship deliver delivery shipping, pay paid, "
    "located based situated, last take, unless except, make made, find found, show display, use used, "
    "reject defeat refuse, approve pass accept"
)
#: Within each line, a word in place of one beyond a `|` changes the answer.
_OPPOSED = (
    "|".join(MONTHS),
    "monday|tuesday|wednesday|thursday|friday|saturday|sunday",
    "sec|minute|hour|day|week|month|quarter|year",
    "hourly|daily|weekly|monthly|quarterly|yearly annually",
    "business working|calendar",
    "weekday|weekend",
    "north|south|east|west",
    "northern|southern|eastern|western",
    "left|right",
    "upper|lower",
    "higher|lower",
    "before|after",
    "more above|less below",
    "minimum|maximum",
    "increase|decrease",
    "improve|worsen decline",
    "true|false",
    "enable|disable",
    "include|exclude",
    "allowed permitted|forbidden prohibited",
    "required mandatory|optional",
    "free|paid",
    "automatic automatically|manual manually",
    "start beginning|end",
    "permanent permanently|temporary temporarily",
    "full|partial",
    "public|private",
    "upgrade|downgrade",
    "online|offline",
    "desktop|mobile",
    "domestic|international",
    "email|phone|chat",
    "owner|admin|member|guest",
    "accept approve|reject deny",
    "kb|mb|gb|tb",
    "mm|cm|km|mile",
    "mg|kg",
    "celsius|fahrenheit",
    "dollar|euro",
)


def _synonyms() -> dict[str, frozenset[str]]:
    table: dict[str, frozenset[str]] = {}
    for group in map(wordset, _ALIKE.split(", ")):
        table |= {word: table.get(word, frozenset()) | group - {word} for word in group}
    return table


def _opposites() -> dict[str, frozenset[str]]:
    table: dict[str, frozenset[str]] = {}
    for line in _OPPOSED:
        for side in map(wordset, line.split("|")):
            table |= {word: table.get(word, frozenset()) | wordset(line.replace("|", " ")) - side for word in side}
    return table


SYNONYMS, OPPOSITES = _synonyms(), _opposites()
