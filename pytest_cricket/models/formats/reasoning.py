"""Separating a model's reasoning from its answer."""

import re

# A tag in backticks is only being mentioned, and starts no reasoning.
_TAG = re.compile(r"(?<!`)(?:<(/?)(think|thinking|thought|reasoning)>|\[(/?)(THINK)\])(?!`)")


def split_reasoning(text: str, *thoughts: str | None) -> tuple[str, str | None]:
    """The answer and the reasoning. `thoughts` is reasoning that the response gave in fields of its own.

    A text with no reasoning is returned exactly, since it is part of its judge's request.
    """
    kept, thought = [], [each or "" for each in thoughts]
    start, inside = 0, None
    for tag in _TAG.finditer(text):
        closes, name = bool(tag[1] or tag[3]), tag[2] or tag[4]
        if not closes and inside is None:
            kept.append(text[start : tag.start()])
            start, inside = tag.start(), tag
        elif closes and inside and name in inside.groups():
            thought.append(text[inside.end() : tag.start()])
            start, inside = tag.end(), None
        elif closes and not (start or inside) and name == "think":  # Some chat templates write the opening tag.
            thought.append(text[: tag.start()])
            start = tag.end()
    if inside and not kept[-1].rpartition("\n")[2].strip():  # The reply ended in mid-thought.
        thought.append(text[inside.end() :])
        start = len(text)
    answer = "".join([*kept, text[start:]])
    return answer if answer == text else answer.strip(), "\n\n".join(filter(None, map(str.strip, thought))) or None
