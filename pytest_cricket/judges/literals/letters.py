"""An option given by its letter or its index: `B`, `(b)`, `B. Tin`, `option 2`."""

import re

from pytest_cricket.core.records.question import Question

_LABEL = r"(?:[A-Za-z]|\d{1,2})"
_ALONE = re.compile(rf"(?:(?i:answer|option|choice):? ){{0,2}}[(\[]?({_LABEL})[)\]]?\.?")
_OPENING = re.compile(
    rf"(?:(?i:option|choice) )?(?:[(\[]({_LABEL})[)\]]|({_LABEL})(?=$|[.):,](?!\w)|\n| [-\u2013\u2014(]"
    r"| (?:or|and|is|because|since)\b))[.):, \u2013\u2014-]*"
)
_ANOTHER = re.compile(r"(?:or|and) ")
_NAMED = re.compile(r"\b(?i:option|choice) \(?([A-Z]|\d{1,2})\b(?!\)? (?:is|was)(?: not|n't| wrong| incorrect))")


def labelled_option(question: Question, text: str) -> str | None:
    """The option that a text names if it is only a letter or an index."""
    label = _ALONE.fullmatch(text.strip().replace("**", ""))
    return _option(question, label[1]) if label else None


def opening_labels(question: Question, text: str) -> tuple[set[str], str]:
    """The options whose labels open a text, and the rest of that line."""
    options: set[str] = set()
    rest, _, later = text.strip().partition("\n")
    if (again := _OPENING.match(later.strip())) and _option(question, again[1] or again[2]):
        return options, rest  # It goes through the options one by one.
    while (label := _OPENING.match(rest)) and (option := _option(question, label[1] or label[2])):
        if _is_initial(question, label[0], rest[label.end() :]) or len(options) == len(question.options):
            break
        options.add(option)
        rest = rest[label.end() :]
        rest = rest[joined.end() :] if (joined := _ANOTHER.match(rest)) else rest
        if option == rest.strip(" ."):
            break
    return options, rest


def named_labels(question: Question, text: str) -> set[str]:
    return {option for label in _NAMED.findall(text) if (option := _option(question, label))}


def _option(question: Question, label: str) -> str | None:
    """An option's own text is never a label. Digits are one only where the bank numbers its options."""
    if any(option.strip().casefold() == label.casefold() for option in question.options):
        return None
    first = question.meta.get("first_index") if label.isdigit() else ord("a")
    index = (int(label) if label.isdigit() else ord(label.lower())) - first if isinstance(first, int) else -1
    return question.options[index] if 0 <= index < len(question.options) else None


def _is_initial(question: Question, label: str, rest: str) -> bool:
    """The `A.` of `A. Finch`, where `AJ Finch` is an option."""
    names = (option.split() for option in question.options if option.startswith(label[0]))
    return label[1:2] == "." and any(len(name) > 1 and name[-1] in rest[:40] and name[0] not in rest for name in names)
