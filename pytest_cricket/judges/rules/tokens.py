"""English text as comparable words and numbers, each knowing its clause.

Number words and word endings are handled here and not by a library, so that no upgrade can change a verdict.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache


def wordset(words: str) -> frozenset[str]:
    """Some words, in the form in which tokens hold them."""
    return frozenset(map(stem, words.split()))


def stem(word: str) -> str:
    """The same letters for `score`, `scores`, `scored` and `scoring`."""
    for ending, rest in (("ies", "y"), ("ied", "y"), ("ing", ""), ("ed", ""), ("s", "")):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending) + rest
            break
    return word.removesuffix("e") if len(word) > 4 else word


FILLERS = wordset(
    "a an the of in on at by for with from to into as and or is are was were be been being am it its this that these "
    "those he she they them his her their you your we our us i my has have had do does did will would can could should "
    "there which who whom what when where how also so then than if about any s"
)
MONTHS = ("january february march april may june july august september october november december").split()  # noqa: SIM905

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 20 + 10 * n for n, w in enumerate(_TENS.split())}
_IRREGULAR = {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_ORDINALS = {re.sub("y$", "ie", word) + "th": n for word, n in _CARDINALS.items()} | _IRREGULAR
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NUMBER_WORDS = {*_CARDINALS, *_ORDINALS, *_SCALES}
_SPELLINGS = {month[:3]: month for month in MONTHS} | {
    "sept": "september", "%": "percent", "&": "and", "v": "vs", "versus": "vs", "wkt": "wicket", "wkts": "wicket",
}  # fmt: skip

_PUNCTUATION = str.maketrans({"\u2019": "'", "\u2018": "'", "\u2212": "-", "\u2013": "-", "\u2014": ";"})
_ACCENTS = re.compile("[\u0300-\u036f]")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(?:cannot|can't)", "can not"),
        (r"\bwon't", "will not"),
        (r"n't\b", " not"),
        (r"'s\b", ""),
        (r"([$\xa3\u20ac][0-9.]{1,9})m\b", r"\1 million"),
        (r"(?<=\d)bn\b", " billion"),
        (r"\btwice\b", "2 times"),
        (r"\bthrice\b", "3 times"),
        (r"(?<=[a-z] )once\b(?= in\b| out\b| ?[.,;)]|$)", "1 time"),
        (r"\bper cent\b", "percent"),
        (r"\b(vs?|mrs?|dr|st|jr|sr|mt|jan|feb|aug|sept?|oct|nov|dec|[a-z])\.(?= \w|[a-z]\b|\d)", r"\1 "),
        (r"\bno\. ?(?=\d)", "number "),
    )
]
_MONTH, _LATE_DAY = "(?P<month>0?[1-9]|1[0-2])", "(?P<day>1[3-9]|2[0-9]|3[01])"
#: Dates in digits whose month is certain, which that of 05/06/2020 is not.
_DATES = [
    re.compile(rf"\b(?P<year>\d{{4}})[-/]{_MONTH}[-/](?P<day>[0-3]?\d)(?!\d)"),
    re.compile(rf"\b{_LATE_DAY}[-/.]{_MONTH}[-/.](?P<year>\d{{4}})\b"),
    re.compile(rf"\b{_MONTH}[-/]{_LATE_DAY}[-/](?P<year>\d{{4}})\b"),
]
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    r"(?P<address>https?://[^\s<>\"()\[\]]*\w|(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{0,200}\w)"
    r"|(?P<digits>(?:(?<![^\s(:=])-)?(?:[0-9]{1,3}(?:,[0-9]{3}){1,9}(?![0-9])|[0-9]{1,40})(?:\.[0-9]{1,20})*)"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?"
    rf"|(?P<word>[{_UNSPACED}]|[^\W_0-9{_UNSPACED}][^\W_{_UNSPACED}]*(?:\+\+|#)?|[%&])"
    r"|(?P<stop>[.!?](?!\w)|[\n\u3002])|(?P<pause>[,;()]|:(?!\d)| - )|(?P<glue>[/=-])"
)
_NEW_CLAUSE = wordset("but while whereas although though however because so whilst")


@dataclass(frozen=True, slots=True)
class Token:
    #: A word's stem, or a number's digits.
    text: str
    #: Keeps the decimals that were written, which say how far it was rounded.
    number: Decimal | None = None
    ordinal: bool = False
    #: The `/`, `-` or `=` just before it, as in the score 144/8.
    glue: str = ""
    clause: int = 0
    sentence: int = 0
    #: It is the first thing inside a bracket.
    aside: bool = False

    @property
    def literal(self) -> bool:
        """A number, a code or an address, which nothing else can stand for."""
        return any(sign.isdigit() or sign in "@/" for sign in self.text)


def tokenize(text: str) -> list[Token]:
    return list(_joined(list(_scan(_normalised(text)))))


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    return tuple(token.text for token in tokenize(text))


def is_year(word: str) -> bool:
    return len(word) == 4 and word.isdigit() and "1500" <= word <= "2099"


def rounds_to(given: Decimal, value: Decimal) -> bool:
    """Whether `given` is `value`, or `value` rounded to no fewer than two digits, or the reverse."""
    coarse, fine = sorted((given, value), key=_decimals)
    if _decimals(coarse) == _decimals(fine) or len(coarse.as_tuple().digits) < 2:
        return given == value
    return abs(coarse - fine) * 2 <= Decimal(10) ** -_decimals(coarse)


def _decimals(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent))


def _normalised(text: str) -> str:
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.translate(_PUNCTUATION))).casefold()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    for pattern in _DATES:
        text = pattern.sub(lambda date: f"{date['day']} {MONTHS[int(date['month']) - 1]} {date['year']} ", text)
    return text


def _scan(text: str) -> Iterator[Token]:
    clause = sentence = 0
    glue, aside = "", False
    for found in _TOKEN.finditer(text):
        if word := found["word"]:
            clause += stem(word) in _NEW_CLAUSE
            yield Token(_SPELLINGS.get(word, word), None, False, glue, clause, sentence, aside)
        elif found["address"]:
            yield Token(found["address"], None, False, glue, clause, sentence, aside)
        elif digits := (found["digits"] or "").replace(",", ""):
            number = Decimal(digits) if digits.count(".") < 2 else None
            yield Token(digits, number, bool(found["ordinal"]), glue, clause, sentence, aside)
        elif not found["glue"]:
            clause += 1
            sentence += bool(found["stop"])
        glue, aside = found["glue"] or "", found[0] == "("


def _joined(tokens: list[Token]) -> Iterator[Token]:
    """Stem the words, and make one token of `one hundred and forty-four` or `1.5 million`."""
    start = 0
    while start < len(tokens):
        token = tokens[start]
        ahead = 24 if token.text in _NUMBER_WORDS else 2
        number, ordinal, length = _number([t for t in tokens[start : start + ahead] if t.clause == token.clause])
        if number is None:
            yield replace(token, text=stem(token.text))
        else:
            yield replace(
                token, text=re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", f"{number:f}"), number=number, ordinal=ordinal
            )
        start += length


def _number(tokens: list[Token]) -> tuple[Decimal | None, bool, int]:
    """The number that these tokens start with, whether it is an ordinal, and how many of them it takes."""
    first = tokens[0]
    if first.number is not None:
        if len(tokens) > 1 and (scale := _SCALES.get(tokens[1].text)):
            return first.number * scale, False, 2
        return first.number, first.ordinal, 1
    total = group = length = 0
    room = 100  # What a next word must stay under to continue the number: `twenty` leaves room for `one`.
    for index, token in enumerate(tokens):
        word = token.text
        value = _CARDINALS.get(word, _ORDINALS.get(word))
        if value is not None and value < room and not (word == "second" and index):
            group, length, room = group + value, index + 1, 10 if value >= 20 else 0
            if word in _ORDINALS:
                return Decimal(total + group), True, length
        elif word in _SCALES and (group or not index):
            group, length, room = (group or 1) * _SCALES[word], index + 1, 100
            if _SCALES[word] > 100:
                total, group = total + group, 0
        elif not (word == "and" and index and tokens[index - 1].text in _SCALES):
            break
    return (Decimal(total + group), False, length) if length else (None, False, 1)
