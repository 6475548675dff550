"""Identifiers, flags, paths, addresses, versions, codes and commands. Each must appear whole and as it is spelt."""

import re
from http import HTTPStatus
from typing import NamedTuple

from pytest_cricket.judges.literals.finding import Basis, Finding, quote, right, wrong
from pytest_cricket.judges.reading.prose import Prose
from pytest_cricket.judges.reading.tokens import FILLERS, stem, words

_SHAPES = {
    "url": r"https?://[^\s<>\"'`()\[\]]*[\w/]",
    "email": r"\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+",
    "phone": r"(?:\+\d\d?|\(?0\d\d)[\d ()-]{4,14}\d\d|(?:1-)?\(?\d{3}\)?[ -]\d{3}-\d{4}",
    "flag": r"--?[A-Za-z][\w-]*(?:=[^\s`,;]*[^\s`,;.])?",
    "path": r"(?:(?:~|\.\.?)?/|[A-Z]:\\)[A-Za-z._](?:[\w./\\{}-]*[\w}])?|[\w-]+(?:/[\w-]+)+\.[a-z]{1,5}",
    "version": r"v\d+(?:\.\d+)+|\d+(?:\.\d+){2,}(?:/\d+)?",
    "name": (
        r"[A-Za-z_][\w-]+(?:\.[a-z_][\w-]+)+|_*[A-Za-z][^\W_]*(?:_+[^\W_]+)+_*|__\w+__|[a-z]{2,}(?:[A-Z][a-z\d]+)+"
        r"|(?:[A-Z][a-z]{2,}){3,}|[a-z][\w-]*\[[\w,-]+\]"
    ),
    "method": r"GET|POST|PUT|PATCH|DELETE",
    "header": r"X(?:-[A-Za-z]+)+",
    "code": r"(?!FY\d|Q[1-4]\b)[A-Z]+[-_]?\d+(?:-?[A-Z\d])*|[a-z]+(?:-[a-z]+)+-\d[a-z]?",
}
_IDENTIFIER = re.compile(
    r"(?<![\w/\\.-])(?:" + "|".join(f"(?P<{kind}>{shape})" for kind, shape in _SHAPES.items()) + r")(?!\w)"
)
#: A whole answer that is no ordinary word: `text/html`, `.env`, `kiln-worker`, `BaseHandler`, `3/4` or `0 3 * * *`.
_NO_WORD = re.compile(
    r"[.@#]\w\S*|[A-Za-z][\w.-]+[/+:]\S*\w|[a-z]+(?:-[a-z]+)+|[A-Z][a-z]{2,}[A-Z][a-z]+|\d\d?/\d\d?|[\d*/, -]* \*"
)
_STATUSES = {f"{status.value} {status.phrase}".casefold(): str(status.value) for status in HTTPStatus}
_NUMBERED_VERSION = re.compile(r"(?<![\w.$])\d+\.\d+(?![\w%]|\.\d)")
_CODE_SPAN = re.compile(r"```[^\n`]*\n(.*?)```|`([^`\n]+)`", re.DOTALL)
_QUOTES = str.maketrans("", "", "\"'")
_IGNORES_CASE = {"url", "email", "header", "code", "word", "version"}
#: Identifiers past this many in one text are not examined, so that the time stays linear in its length.
_MAX_EXAMINED = 50
#: An answer with no more words than this beside its identifiers is about them: `Set the DEBUG environment variable`.
_FRAMING_WORDS = 3
#: It takes the place of an identifier, so that the words around it can be read as prose.
_PLACEHOLDER = "theidentifier"


class Identifier(NamedTuple):
    text: str
    #: A key of `_SHAPES`, `command`, `number` for a port or a status, or `word` for anything else.
    kind: str

    def pattern(self) -> re.Pattern[str]:
        """Matches this identifier only where it is not part of a longer one."""
        return re.compile(_whole(self), re.IGNORECASE if self.kind in _IGNORES_CASE else 0)

    def is_in(self, text: str) -> bool:
        return bool(self.pattern().search(unquoted(text)))


def unquoted(text: str) -> str:
    """A shell reads `"kiln[all]"` and `kiln[all]` alike, and Markdown may escape an underscore."""
    return text.translate(_QUOTES).replace("\\_", "_")


def code_spans(text: str) -> list[str]:
    """What a text quotes as code: each span in backticks, and each line of a fenced block."""
    lines = (line for block, span in _CODE_SPAN.findall(text) for line in (block or span).splitlines())
    return [line.strip().removeprefix("$ ") for line in lines if line.strip()][:_MAX_EXAMINED]


def find_identifiers(text: str) -> list[Identifier]:
    """The identifiers that show by their shape."""
    found = (Identifier(each[0], each.lastgroup or "") for each in _IDENTIFIER.finditer(text))
    return list(dict.fromkeys(found))[:_MAX_EXAMINED]


def quoted_identifiers(text: str) -> list[Identifier]:
    """The identifiers that show by their shape, or because the text quotes them as code."""
    spans = [_classified(span) for span in code_spans(text) if any(map(str.isalpha, span))]
    return list(dict.fromkeys([*spans, *find_identifiers(_CODE_SPAN.sub(" ", text))]))


def expected_identifiers(question: str, answer: str, reply: str) -> list[Identifier]:
    """The identifiers of an answer. Banks seldom mark them as code, so the reply's own code shows what is one."""
    bare = answer.strip().removesuffix(".")
    parts = bare.split()
    spans = [span.split() for span in code_spans(reply)]
    if "`" not in answer:
        for command in (parts, parts[1:]):  # The command may follow a verb, as in `Run git stash pop`.
            plain = len(command) > 1 and command[0].islower() and FILLERS.isdisjoint(map(stem, command))
            is_quoted = plain and any(len(span) > 1 and span[0] == command[0] for span in spans)
            if is_quoted or (plain and command[-1].startswith("-") and " ".join(command[:2]) in reply):
                return [Identifier(" ".join(command), "command")]
        if status := _STATUSES.get(bare.removeprefix("HTTP ").casefold()):
            return [Identifier(status, "number")]
        if bare.isdecimal() and re.search(r"\b(?:which|what)\b.*\b(?:port|code|status)\b", question, re.IGNORECASE):
            return [Identifier(bare, "number")]
        if _NO_WORD.fullmatch(bare) and not _IDENTIFIER.fullmatch(bare) and not _is_number_in_words(bare):
            return [Identifier(bare, "word")]
    found = quoted_identifiers(answer)
    # 3.10 is not 3.1 where it is the version of something.
    asks_for_version = re.search(r"\b(?:version|release|^which)", question, re.IGNORECASE)
    if asks_for_version or (len(parts) == 2 and parts[0] in question):
        found += [Identifier(each, "version") for each in _NUMBERED_VERSION.findall(bare) if len(parts) <= 4]
    return found


def rivals_of(expected: Identifier, reply: str) -> list[Identifier]:
    """The identifiers of a reply that could be offered in place of one."""
    if shape := {"version": r"\d+(?:\.\d+)+", "number": r"\d{3,}"}.get(expected.kind):
        return [Identifier(each, expected.kind) for each in re.findall(shape, reply)[:_MAX_EXAMINED]]
    return [each for each in (*quoted_identifiers(reply), *find_identifiers(reply)) if each.kind == expected.kind]


def _is_number_in_words(text: str) -> bool:
    return text[0].isalpha() and any(map(str.isdecimal, words(text))) and not any(map(str.isdigit, text))


def _classified(span: str) -> Identifier:
    if shape := _IDENTIFIER.fullmatch(span := span.removesuffix("()")):
        return Identifier(span, shape.lastgroup or "")
    return Identifier(span, "command" if " " in span else "word")


def _whole(identifier: Identifier) -> str:
    text, kind = unquoted(identifier.text).rstrip("/") or "/", identifier.kind
    starts = r"(?<![\w/.-])" if text[0] in "/-~" else "" if text[0] == "." else r"(?<!\w)(?<!\w[-+])"
    body = re.escape(text).replace(r"\ ", r"[\s=]+").replace(r"\+", r" ?\+ ?")
    if kind == "phone":
        body = r"[ ()-]{0,2}".join(filter(str.isdigit, text))
    elif kind == "version":
        body, starts = rf"{re.escape(text.removeprefix('v'))}(?:\.0)?", r"(?<!\d)"
    elif kind == "word" and text.islower():  # `read-only` is also written `read only`.
        body = body.replace(r"\-", "[- ]")
    elif kind == "code":  # `B12` is also written `B-12` and `B 12`.
        body = "[- ]?".join(re.findall(r"[A-Za-z]+|\d+", text))
    elif kind == "url":  # The scheme may be left out, but not changed. Case matters only after the host.
        scheme, _, host, *path = text.split("/")
        body = f"(?:{scheme}//)?{re.escape(host)}(?-i:{re.escape('/'.join(['', *path]))})"
        starts = r"(?<![\w/.@-])"
    elif kind == "path" and text[0] == "/":  # It may follow the host of a URL.
        starts = rf"(?:https?://[\w.:-]{{1,200}}|{starts})"
    elif kind == "flag":
        body = body.replace("=", "[ =]")
    if kind in ("email", "version", "number") or (kind == "name" and "." in text):
        starts += r"(?<!\w\.)"
    return starts + body + r"(?!\w|[-./@\\+]\w|\[\w|:[a-z])"


def by_identifier(question: str, answer: str, reply: str) -> Finding | None:
    """`reply` still has its markup. The result is None if the answer's other words decide."""
    expected = expected_identifiers(question, answer, reply)
    expected = [each for each in expected if not each.is_in(question)]
    if not expected:
        return _by_quoted_word(question, answer.strip().removesuffix("."), reply)
    framing = Prose(_replaced(expected, answer, " "), question)
    other_words = set(framing.words) - FILLERS - framing.asked
    known = f"{question}\n{answer}"
    rivals = {each: [rival.text for rival in rivals_of(each, reply) if not rival.is_in(known)] for each in expected}
    missing = [each for each in expected if not each.is_in(reply)]
    if len(other_words) > _FRAMING_WORDS or 0 < len(missing) < len(expected) or (missing and "(" in framing.text):
        # A sentence may be right without one of its identifiers, but not with another in its place.
        replaced = next((each for each in missing if rivals[each]), None)
        return wrong(replaced.text, f"gives {quote(*rivals[replaced])} in its place") if replaced else None
    if missing:
        instead = rivals[missing[0]] or [each.text for each in quoted_identifiers(reply)]
        # K2, H2O and part-time have other names in words, which only a model knows.
        basis = Basis.MISSING if missing[0].kind in ("code", "word") and not instead else Basis.EXACT
        return wrong(missing[0].text, f"gives {quote(*instead)}" if instead else "does not have it", basis)
    finding = _by_mention(question, expected, reply, [text for each in rivals.values() for text in each])
    lacking = [word for word in framing.words if word in other_words - set(Prose(reply).words)]
    if not (finding.correct and other_words):
        return finding
    # `Set` and `flag` have many synonyms, but the value of `Set DEBUG to false` or `--port 80` has none.
    lacks_value = any(word[-1].isdigit() or f"to {word}" in " ".join(framing.words) for word in lacking)
    read = f"has {quote(*(each.text for each in expected))}"
    read += f", but lacks {quote(*map(framing.spelling, lacking))}" if lacking else ""
    return (wrong if lacks_value else right)(answer, read, Basis.GUESS)


def _by_mention(question: str, expected: list[Identifier], reply: str, rivals: list[str]) -> Finding:
    """The verdict on a reply that has every identifier, which it may still deny, extend or list with others."""
    text = expected[0].text
    prose = Prose(_replaced(expected, reply, f" {_PLACEHOLDER} "), question)
    places = [at for at, word in enumerate(prose.words) if word == _PLACEHOLDER]
    if all(prose.denied(at, at + 1) and "if" not in prose.before(at, 3) for at in places):
        return wrong(text, "has it only beside a negation", Basis.GUESS)
    if rivals and any("instead" in said and not said & {"of", _PLACEHOLDER} for said in prose.clauses.values()):
        return wrong(text, f"has it, but seems to put {quote(*rivals)} forward instead", Basis.GUESS)
    if rivals and min(map(reply.find, rivals)) < reply.find(text):
        return right(text, f"has it, but only after {quote(*rivals)}", Basis.GUESS)
    if rivals and all("or" in (*prose.before(at, 1), *prose.after(at + 1, 1)) for at in places):
        return wrong(text, f"lists it with {quote(*rivals)} and does not choose", Basis.GUESS)
    if expected[0].kind == "command" and not text.split()[-1].startswith("-"):
        spans = [span for span in code_spans(reply) if expected[0].is_in(span)]
        if spans and all(re.search(rf"{expected[0].pattern().pattern} [\w-]", unquoted(span)) for span in spans):
            return wrong(text, f"gives the longer command {quote(*spans)}", Basis.GUESS)
    if expected[0].kind == "code" and text.casefold() not in reply.casefold():  # `B-12` is `B12`, but a coupon is not.
        return right(text, "has it, but with other spaces or hyphens", Basis.GUESS)
    # With a rival or a negation anywhere, a language model can tell better which one the reply puts forward.
    return right(text, "has it exactly", Basis.READ if rivals or prose.has_negation else Basis.EXACT)


def _by_quoted_word(question: str, answer: str, reply: str) -> Finding | None:
    """An answer such as `http` or `session` is a value if the reply quotes a value as code."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", answer) or answer.lower() in ("yes", "no"):
        return None
    word, spans = Identifier(answer, "word"), code_spans(reply)
    others = [span for span in spans if not Identifier(span, "word").is_in(question) and " " not in span]
    if any(map(word.is_in, spans)):
        return _by_mention(question, [word], reply, [span for span in others if not word.is_in(span)])
    if not others or not answer.islower():
        return None
    if not word.is_in(reply) or word.is_in(question):
        is_value = word.is_in(question) or any(answer in span for span in others)
        return wrong(answer, f"gives {quote(*others)}", Basis.EXACT if is_value else Basis.MISSING)
    if min(map(reply.find, others)) < reply.lower().find(answer):
        return wrong(answer, f"has that word, but first gives {quote(others[0])}", Basis.GUESS)
    return None


def _replaced(identifiers: list[Identifier], text: str, replacement: str) -> str:
    text = unquoted(text.replace("n't", " not"))
    for each in identifiers:
        text = each.pattern().sub(replacement, text)
    return text
