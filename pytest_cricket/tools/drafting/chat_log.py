"""The questions that customers asked, read from a chat log, a ticket export or a plain list.

Private details are masked before a question is sent to a model or stored in a bank. Names are not found.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_cricket.banks.formats import limits
from pytest_cricket.banks.formats.records import Record, require_fields, scan_records
from pytest_cricket.banks.layouts import nested
from pytest_cricket.banks.names import BANK_FIELDS, KNOWN_NAMES, OTHER_NAMES, REPLY_NAMES, normal_name
from pytest_cricket.banks.problems import Problem, Problems
from pytest_cricket.banks.values import is_blank, unpacked
from pytest_cricket.core.records.question import Turn
from pytest_cricket.core.text import encodable
from pytest_cricket.files import read_text
from pytest_cricket.tools.drafting.draft import Draft
from pytest_cricket.tools.drafting.readers import from_html
from pytest_cricket.tools.drafting.vetting import key_words, needs_context

MAX_LENGTH, MAX_TURNS = 1000, 6
#: The names of the fields of a log, each in order of preference.
_TEXT = (*BANK_FIELDS["question"], *OTHER_NAMES["question"], "user_input", "customer_message", "utterance")
_TEXT += ("content", "text", "message", "body", "description", "comment", "subject", "value", "inputs", "vars")
_REPLY = (*REPLY_NAMES, "answer", "bot_response", "assistant")
_ROLE = ("role", "sender", "speaker", "author_type", "sender_type", "direction", "author", "from", "type")
_CONVERSATION = tuple(f"{name}{id_}" for name in ("conversation", "session", "thread", "chat") for id_ in ("_id", ""))
_TURNS = ("history", "conversation_history", "messages", "conversation", "conversations", "turns", "comments")
_CUSTOMER = ("user", "customer", "human", "visitor", "guest", "client", "contact", "end_user", "inbound", "incoming")
_STAFF = ("assistant", "bot", "ai", "agent", "support", "staff", "operator", "outbound", "outgoing")
_NO_SPEAKER = ("system", "developer", "tool", "function", "note")
_HTML = re.compile(r"</(?:p|div|span|a|b)>|<br ?/?>", re.IGNORECASE)
_CHATTER = key_words(
    "hi hello hey good morning afternoon evening thanks thank thx cheers ok okay great perfect cool yes no nope sure "
    "bye goodbye please sorry help helpful me that that's this there anyone here still so very lot all got really "
    "again today real person human just quick question have test testing lol one more thing"
)
_ASKS = re.compile(r"\?|\uff1f|(?:^|[.,!] )(?:how|what|when|where|wh[oy]|which|can|could|do|does|is|are|will) ", re.I)
#: These tell apart two questions on one subject, such as its price and its date.
_ASKED_FOR = re.compile(r"\b(?:when|where|who|why|much|many)\b")
MASKED = "E-mail addresses and phone, card and order numbers are masked. Names and postal addresses are not."
_PRIVATE = re.compile(
    r"(?P<email>(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+)"
    # Dates, spans of years and opening hours are matched only so that they are not taken for phone numbers.
    r"|(?P<date>\b(?:\d{4}([-/.])\d\d?\3\d\d?|\d\d?([-/.])\d\d?\4\d{4}"
    r"|20\d\d[-\u2013]20\d\d|\d\d?\.\d\d[-\u2013]\d\d?\.\d\d)\b(?![-/.]?\d))"
    r"|(?P<card>\b(?:[a-z]{2}\d\d(?: ?[a-z]{4})? ?)?\d(?:[ -]?\d){14,29}\b"
    r"|(?:(?<=ending )|(?<=ending in )|(?<=ends in )|(?<=\*{4}))\d{4}\b)"
    # After a word such as "invoice", three digits make an order number. "Can I order 100?" has none.
    r"|(?P<lead>\b(?:(?<!\bi )(?<!\bwe )order|invoice|ticket|booking|tracking|ref(?:erence)?)s?\W{0,3}?"
    r"(?:(?:number|no|id|is|was)\W{1,3}){0,2})?"
    r"(?P<order>#\d[\w-]{2,}|\b[a-z]{1,5}[-_]?\d{4}[\w-]*|\b(?=\d{0,4}[a-z])(?:[a-z]{0,5}\d){8}\w*"
    r"|(?(lead)\b(?=(?:[a-z-]*\d){3})[\w-]+(?: \d{3,})*|(?!)))"
    r"|(?P<phone>(?<!\w)[+(]{0,2}\d(?:[ ()./\u2010-\u2015-]{0,2}\d){6,})",
    re.IGNORECASE,
)
_LABELS = {"email": "[email]", "card": "[card number]", "order": "[order number]", "phone": "[phone number]"}


@dataclass
class Asked:
    question: str
    history: tuple[Turn, ...]
    times: int = 1


def identity(question: str, history: Sequence[Turn]) -> frozenset[str]:
    """Equal for two wordings of a question. A follow-up also has the words of the customer's turn before it."""
    earlier = [turn["content"] for turn in history if turn["role"] == "user"] if needs_context(question) else []
    text = re.sub(r"\[\w+( number)?\]", "", " ".join([*earlier[-1:], question])).lower()
    return key_words(text) - _CHATTER | frozenset(_ASKED_FOR.findall(text))


def read_questions(path: Path, public_text: str, draft: Draft) -> list[Asked]:
    """Each distinct question, those asked most often first. Nothing that is in `public_text` is masked."""
    found: dict[frozenset[str], Asked] = {}
    for turns, asked_from, is_chat in _conversations(path, draft):
        history: list[Turn] = []
        for position, turn in enumerate(turns):
            text = mask(" ".join(encodable(turn["content"]).split())[: 2 * MAX_LENGTH], public_text)
            is_chatter = len(identity(text, ())) < (1 if _ASKS.search(text) else 2)
            if turn["role"] == "user" and position >= asked_from:
                # In a chat, the opening message is a request however it is worded. Later ones may only be replies.
                if is_chatter or (is_chat and history and not _ASKS.search(text)):
                    draft.drop("it is chatter, and asks nothing", text)
                elif len(text) > MAX_LENGTH:
                    draft.drop(f"it has more than {MAX_LENGTH:,} characters", text)
                else:
                    _count(found, Asked(text, tuple(history[-MAX_TURNS:])))
            if history or (turn["role"] == "user" and not is_chatter):
                history.append({"role": turn["role"], "content": text})
    return sorted(found.values(), key=lambda asked: -asked.times)


def _count(found: dict[frozenset[str], Asked], asked: Asked) -> None:
    """Of the ways in which a question was asked, keep the one with the fewest earlier turns."""
    kept = found.setdefault(identity(asked.question, asked.history), asked)
    if kept is not asked:
        kept.times += 1
        if len(asked.history) < len(kept.history):
            kept.question, kept.history = asked.question, asked.history


def _conversations(path: Path, draft: Draft) -> Iterator[tuple[list[Turn], int, bool]]:
    """Each conversation's turns, how many of them are only its stated history, and whether it is a chat."""
    problems = Problems(path)
    if (lines := _plain_list(path, problems)) is not None:
        yield from (([{"role": "user", "content": line}], 0, False) for line in lines)
        return
    records = list(scan_records(path, problems, KNOWN_NAMES.union(_TEXT, _ROLE, _CONVERSATION)))
    problems.raise_any()
    require_fields(records, {"question": (*_TEXT, *_TURNS)}, problems, ", or save one question a line as .txt")
    draft.notes += problems.warnings
    speakers = _speakers([record.fields for record in records])
    threads: dict[object, list[Record]] = defaultdict(list)
    for position, record in enumerate(records):
        thread = _first_text(record.fields, (*_CONVERSATION, "ticket_id"))
        threads[thread or position].append(record)
    for first, *later in threads.values():
        held = (unpacked(first.fields.get(name)) for name in _TURNS)
        messages = next((each for each in held if isinstance(each, list)), [])
        inner = [
            {normal_name(key): value for key, value in each.items()} for each in messages if isinstance(each, dict)
        ]
        listed, own = _turns(inner, *_speakers(inner)), _turns((each.fields for each in (first, *later)), *speakers)
        if any(name in first.fields for name in _TURNS[:2]) or not listed:
            yield [*listed, *own], len(listed), bool(speakers[0] or later)
        else:
            yield listed, 0, True


def _plain_list(path: Path, problems: Problems) -> list[str] | None:
    """The lines of a text file, or the items of a JSON or YAML list of texts."""
    suffix = path.suffix.lower()
    if suffix not in (".txt", ".md", ".json", ".yaml", ".yml") or not path.is_file():
        return None
    try:
        limits.check_bytes(path.stat().st_size)
    except Problem as problem:
        problems.stop(problem)
    text = read_text(path)
    if suffix == ".json":
        items = unpacked(text)
        return items if isinstance(items, list) and all(isinstance(item, str) for item in items) else None
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.startswith(("# ", "---"))]
    if suffix in (".txt", ".md") or all(re.match(r"- (?![{\[]|\w+:)", line) for line in lines):
        return [re.sub(r"^(?:[-*\u2022]|\d+[.)]) +", "", line).strip("\"'") for line in lines]
    return None


def _speakers(rows: Sequence[Mapping[str, Any]]) -> tuple[str | None, set[str]]:
    """The field that says who wrote each message, and its values that stand for a customer."""
    values = {name: {normal_name(str(row[name])) for row in rows if name in row} for name in _ROLE}
    if name := next((name for name in _ROLE if values[name].intersection(_CUSTOMER)), None):
        return name, values[name].intersection(_CUSTOMER)
    # Some logs give each customer's name, and a word such as "agent" for the staff.
    if name := next((name for name in _ROLE if values[name].intersection(_STAFF) and name != "type"), None):
        return name, values[name].difference(_STAFF)
    return None, {"user"}


def _turns(rows: Iterable[Mapping[str, Any]], role_field: str | None, customers: set[str]) -> list[Turn]:
    turns = []
    for row in rows:
        role = normal_name(str(row.get(role_field))) if role_field else "user"
        if role not in _NO_SPEAKER:
            turns.append({"role": "user" if role in customers else "assistant", "content": _first_text(row, _TEXT)})
            turns.append({"role": "assistant", "content": _first_text(row, _REPLY)})
    return [turn for turn in turns if turn["content"]]


def _first_text(row: Mapping[str, Any], names: Sequence[str]) -> str:
    value = nested.question(next((row[name] for name in names if not is_blank(row.get(name))), ""))
    if isinstance(value, list):  # A message may be a list of parts, of which only some are text.
        return " ".join(str(part.get("text", "")) for part in value if isinstance(part, dict))
    text = "" if value is None or isinstance(value, dict) else str(value)
    return from_html(text)[1] if _HTML.search(text) else text


def mask(text: str, public_text: str) -> str:
    """What the documents themselves hold, such as a help line's number or an error code, is public and stays."""

    def masked(found: re.Match[str]) -> str:
        kind = found.lastgroup or ""
        if kind not in _LABELS or re.search(rf"(?<![\w.]){re.escape(found[kind])}\b", public_text):
            return found[0]
        return (found["lead"] or "") + _LABELS[kind]

    return _PRIVATE.sub(masked, text)
