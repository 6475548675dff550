"""English text as comparable words and numbers, each knowing its clause.

Number words and word endings are handled here and not by a library, so that no upgrade can change a verdict.
The output shapes the local judge's recorded requests, so add new notations to notation.py instead.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache


def wordset(words: str) -> frozenset[str]:
    """The stems of some words, since tokens hold stems."""
    return frozenset(map(stem, words.split()))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """One stem for `score`, `scores`, `scored` and `scoring`."""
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
MONTH_WORDS = frozenset(map(stem, MONTHS))

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 20 + 10 * n for n, w in enumerate(_TENS.split())}
_IRREGULAR = {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_ORDINALS = {re.sub("y$", "ie", word) + "th": n for word, n in _CARDINALS.items()} | _IRREGULAR
SCALES = {"dozen": 12, "hundred": 100, "lakh": 10**5, "crore": 10**7}
SCALES |= {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NUMBER_WORDS = {*_CARDINALS, *_ORDINALS, *SCALES}
_SPELLINGS = {month[:3]: month for month in MONTHS} | {
    "sept": "september", "%": "percent", "&": "and", "v": "vs", "versus": "vs", "wkt": "wicket", "wkts": "wicket",
}  # fmt: skip

_PUNCTUATION = str.maketrans(
    {"\u2019": "'", "\u2018": "'", "\u2212": "-", "\u2013": "-", "\u2011": "-", "\u2014": ";", "\u2044": "/"}
    | {"\xd7": "*", "\xf7": "/", "\u2248": "=", "\u2192": " to ", "\u2022": "\n"}
)
_SYMBOLS = r"$\xa3\u20ac\xa5\u20b9"
_ACCENTS = re.compile("[\u0300-\u036f]")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(?:cannot|can't)", "can not"),
        (r"\bwon't", "will not"),
        (r"n't\b", " not"),
        (r"'s\b", ""),
        (r"\btwice\b", "2 times"),
        (r"\bthrice\b", "3 times"),
        (r"(?<=[a-z:] )once\b(?= (?:in|out|by|and|from|off)\b| ?[.,;()\n]|$)", "1 time"),
        (r"\bboth(?= (?:of )?(?:their |the |those |such )?(?:matches|games|tosses|times)\b)", "all 2"),
        (r"\b(?:their|the) (?:one and )?only(?= (?:such )?(?:match|game|toss|chase)\b)", "all 1"),
        (r"(\d[ -]|\bper |/)seconds?\b|\bseconds\b", r"\1sec"),
        (r"\bper cent\b", "percent"),
        (r"\b(vs?|mrs?|dr|st|jr|sr|mt|jan|feb|aug|sept?|oct|nov|dec|[a-z])\.(?= \w|[a-z]\b|\d)", r"\1 "),
        (r"\bno\.(?=\d)|(?<=[a-z] )no\. (?=\d)", "number "),
        (r"-{1,2}>", " to "),
        (r":[ \t]{0,9}\n\s{0,40}", ": "),
        (r"\n\s{0,40}=", " ="),
        (rf"([{_SYMBOLS}][0-9.,]{{1,12}}) ?m[mn]?\b", r"\1 million"),
        (rf"([{_SYMBOLS}][0-9.,]{{1,12}}) ?b\b", r"\1 billion"),
        (r"(?<=\d) ?bn\b", " billion"),
        (r"(\d)k\b(?<!401k)(?<!\b[48]k)", r"\1 thousand"),
        (rf"([{_SYMBOLS}]\d)k\b", r"\1 thousand"),
        (rf"([{_SYMBOLS}]) ?\(([\d,.]{{1,20}})\)", r"\1\2"),
        (r"(\d) \(in (?:usd )?(thousand|million|billion)s(?: of [a-z ]{1,12})?\)", r"\1 \2"),
        (rf"(?<![\d%] )\bminus (?=[{_SYMBOLS}]?\d)", "-"),
        (rf"\bnegative (?=[{_SYMBOLS}]?\d)", "-"),
        (r"\.(?=\d)(?<![\w.)\]]\.)", "0."),
        (r"(?<=[\d)]) ?x ?(?=[\d(])", "*"),
        (r"\bfy ?(?=\d)", "fy "),
        (r"(\d)(?::00)? ?([ap]) ?m\b", r"\1 \2m"),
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
    r"(?P<address>https?://[^\s<>\"()\[\]]{0,2000}\w|(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{0,200}\w)"
    rf"|(?P<minus>(?<![a-z0-9%)+-])-)?(?:(?P<currency>[{_SYMBOLS}]) ?(?P<debit>-)?)?"
    r"(?P<digits>(?:[0-9]{1,3}(?:,[0-9]{2,3}){0,8},[0-9]{3}(?![0-9])|[0-9]{1,40})(?:\.[0-9]{1,20}){0,9})"
    r"(?P<ordinal>(?:st|nd|rd|th)\b)?"
    rf"|(?P<word>[{_UNSPACED}]|[^\W_0-9{_UNSPACED}][^\W_{_UNSPACED}]*(?:\+\+|#)?|[%&])"
    r"|(?P<stop>[.!?](?!\w)|[\n\u3002])|(?P<pause>[,;()|]|:(?!\d)|(?<!\d):| - )|(?P<glue>[/=*+:-])"
)
_NEW_CLAUSE = wordset("but while whereas although though however because so whilst")


@dataclass(slots=True)
class Token:
    #: A word's stem, or a number's digits.
    text: str
    clause: int
    sentence: int
    #: The punctuation between it and the token before, such as the `/` of 144/8 or the `(` of an aside.
    marks: str
    bracketed: bool
    #: With its sign and its scale.
    number: Decimal | None = None
    #: The place value of the last digit that was written, which says how far it was rounded.
    step: Decimal = Decimal(1)
    scale: int = 1
    currency: str | None = None
    ordinal: bool = False
    #: It has a comma between thousands, as no year does.
    grouped: bool = False

    @property
    def literal(self) -> bool:
        """Whether it is a number, a code or an address, which has no synonym."""
        return not self.text.isalpha() and any(sign.isdigit() or sign in "@/" for sign in self.text)


def tokenize(text: str) -> list[Token]:
    return list(_joined(list(_scan(_normalised(text)))))


@lru_cache(maxsize=1024)
def words(text: str) -> tuple[str, ...]:
    return tuple(token.text for token in tokenize(text))


def is_year(word: str) -> bool:
    return len(word) == 4 and word.isdigit() and "1500" <= word <= "2099"


def _normalised(text: str) -> str:
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_PUNCTUATION)
    text = text.casefold()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    for pattern in _DATES:
        text = pattern.sub(lambda date: f"{date['day']} {MONTHS[int(date['month']) - 1]} {date['year']} ", text)
    return text


def _scan(text: str) -> Iterator[Token]:
    clause = sentence = depth = 0
    marks = ""
    for found in _TOKEN.finditer(text):
        if word := found["word"] or found["address"]:
            clause += stem(word) in _NEW_CLAUSE
            yield Token(_SPELLINGS.get(word, word), clause, sentence, marks, depth > 0)
            marks = ""
        elif digits := found["digits"]:
            digits = ("-" if found["minus"] or found["debit"] else "") + digits.replace(",", "")
            token = Token(digits, clause, sentence, marks, depth > 0, currency=found["currency"])
            token.grouped = "," in found["digits"]
            if digits.count(".") < 2:
                token.number, token.ordinal = Decimal(digits), bool(found["ordinal"])
                token.step = Decimal(1).scaleb(-len(digits.partition(".")[2]))
            yield token
            marks = ""
        else:
            marks = marks[-8:] + found[0]
            clause += not found["glue"]
            sentence += bool(found["stop"])
            depth = 0 if found["stop"] else max(0, depth + (found[0] == "(") - (found[0] == ")"))


def _joined(tokens: list[Token]) -> Iterator[Token]:
    """Stem the words, and make one token of `one hundred and forty-four` or `1.5 million`."""
    start = 0
    while start < len(tokens):
        token, length = tokens[start], 1
        if token.number is not None:
            following = tokens[start + 1] if start + 1 < len(tokens) else token
            if following.clause == token.clause and (scale := SCALES.get(following.text.removesuffix("s"))):
                token.number, token.step, token.scale, length = token.number * scale, token.step * scale, scale, 2
        elif token.text in _NUMBER_WORDS:
            ahead = [each for each in tokens[start : start + 24] if each.clause == token.clause]
            token.number, token.ordinal, length = _spelled_out(ahead)
        if token.number is None:
            token.text = stem(token.text)
        elif not (token.text.startswith("0") and token.text.isdigit() and len(token.text) > 2):  # 007 is a code.
            token.text = re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", f"{token.number:f}")
        yield token
        start += length


def _spelled_out(tokens: Sequence[Token]) -> tuple[Decimal | None, bool, int]:
    """The number that these words start with, whether it is an ordinal, and how many of them it takes."""
    total = group = length = 0
    room = 100  # The next word continues the number only if it is less than this: `twenty` can be followed by `one`.
    for index, token in enumerate(tokens):
        word = token.text
        value = _CARDINALS.get(word, _ORDINALS.get(word))
        if value is not None and value < room and not (word == "second" and index):
            group, length, room = group + value, index + 1, 10 if value >= 20 else 0
            if word in _ORDINALS:
                return Decimal(total + group), True, length
        elif word in SCALES and (group or not index):
            group, length, room = (group or 1) * SCALES[word], index + 1, 100
            if SCALES[word] > 100:
                total, group = total + group, 0
        elif not (word == "and" and index and tokens[index - 1].text in SCALES):
            break
    return (Decimal(total + group), False, length) if length else (None, False, 1)
