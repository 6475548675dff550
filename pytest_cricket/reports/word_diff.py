"""Marking where a reply differs from the one before it, word by word."""

import re

#: A text in parts. Those at odd positions differ from the other text.
Marked = list[str]

# Scripts that are written without spaces are compared by character.
_TOKEN = re.compile(r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]+(?:[.,'\u2019]\w+)*\s*|\S\s*|\s+")
#: Matching takes quadratic time. Past this many words between the first difference and the last, all are marked.
_MAX_WORDS = 300


def mark_differences(before: str, after: str) -> tuple[Marked, Marked]:
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    same = _common([word.strip() for word in old], [word.strip() for word in new])
    return _parts(old, [(start, size) for start, _, size in same]), _parts(new, [each[1:] for each in same])


def excerpt(parts: Marked, width: int) -> Marked:
    """About `width` characters on one line, from just before the first difference."""
    parts = [re.sub(r"\s+", " ", part) for part in parts]
    if len(parts) > 1 and len(parts[0]) > width // 3 and sum(map(len, parts)) > width:
        parts[0] = "... " + parts[0][-(width // 3) :].split(" ", 1)[-1]
    kept: Marked = []
    for part in parts:
        if len(part) > width:
            return [*kept, part[: max(0, width - 3)].rstrip() + "..."]
        kept.append(part)
        width -= len(part)
    return kept


def _common(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """Where each shared run of words starts in either text, and its length."""
    from difflib import SequenceMatcher

    head = _common_prefix_length(old, new)
    tail = _common_prefix_length(old[head:][::-1], new[head:][::-1])
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    inner = SequenceMatcher(None, *middles).get_matching_blocks() if max(map(len, middles)) <= _MAX_WORDS else []
    # Ignore a short shared word such as "the" between two changes, which would only split them.
    found = [(head + a, head + b, size) for a, b, size in inner if len("".join(middles[0][a : a + size])) > 3]
    return [(0, 0, head), *found, (len(old) - tail, len(new) - tail, tail)]


def _common_prefix_length(old: list[str], new: list[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _parts(words: list[str], shared: list[tuple[int, int]]) -> Marked:
    parts, done = [""], 0
    for start, size in shared:
        between = "".join(words[done:start])
        if changed := between.rstrip():
            parts += [changed, ""]
        parts[-1] += between[len(changed) :] + "".join(words[start : start + size])
        done = start + size
    return parts
