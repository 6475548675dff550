"""The second stage: where a reply says that it is giving its answer."""

import re

_MARKER = re.compile(
    r"(?:(?:^|(?<=[.!?] ))(?:(?:the|my|short|correct) ){0,2}(?:answer|verdict|correction)(?: ?[:=]|$)"
    r"|\bfinal (?:answer|verdict)(?: is\b)?:?"
    r"|(?<!true that )\b(?:the|my) (?:(?:correct|right|best) )?(?:answer|option|choice) "
    r"(?:to [\w ]{1,20} )?(?:is|would be)\b:?"
    r"|\b(?:no,? wait|wait,? no|on second thoughts?|i mean|scratch that)\b[,:]?)",
    re.IGNORECASE | re.MULTILINE,
)


def conclusion(text: str) -> str | None:
    """What follows the last `Final answer:` or its like, to the end of its line."""
    starts = [marker.end() for marker in _MARKER.finditer(text)]
    return (text[starts[-1] :].strip().partition("\n")[0] or None) if starts else None
