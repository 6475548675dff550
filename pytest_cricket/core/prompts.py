"""The prompts. Their text is part of every cassette's key, so a built-in one never changes: add a version instead."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from pytest_cricket.core.records.messages import PLACEHOLDER, Layout, Passage, Prompt
from pytest_cricket.core.records.question import Question
from pytest_cricket.core.records.run import Identity
from pytest_cricket.core.text import digest

_MESSAGE = "{context}{question}\n\n{format}"

_JSON_ONLY = "You answer factual questions. Reply with one JSON object and nothing else."
_BRIEFLY = "You answer factual questions in one to three sentences, with the figures that matter."
_JSON_FORM = """\
Reply in one of these forms:
{"number": <integer>} if the answer is a number
{"choice": "<option>"} if options are listed
{"no_answer": true} if you cannot answer"""
_PROSE_FORM = "Answer in plain words."
_STRUCTURE_FORM = "Reply in JSON, with the fields that the question asks for."
_JSON_SOURCES = '\nAdd "sources": a list of the id or URL of each source that you relied on.'
_PROSE_SOURCES = ' End with a line that starts "Sources:" and gives the id or URL of each source that you relied on.'


@dataclass(frozen=True, slots=True)
class Template:
    name: str
    json_system: str
    prose_system: str
    message: str = _MESSAGE

    @property
    def identity(self) -> Identity:
        return Identity(name=self.name, hash=digest(self.json_system, self.prose_system, self.message))


def _built_in(name: str, stance: str) -> Template:
    return Template(
        name,
        f"{_JSON_ONLY} " + stance.format(abstain='reply {"no_answer": true}'),
        f"{_BRIEFLY} " + stance.format(abstain="say that you do not know"),
    )


_VERSIONS = {
    template.name: template
    for template in (
        _built_in("default-1", "If you are unsure, {abstain}."),
        _built_in("cautious-1", "A wrong answer is far worse than none. Unless you are certain, {abstain}."),
        _built_in("bold-1", "Give your best guess even when unsure. Only if no guess is possible, {abstain}."),
    )
}
#: A name without a version means version 1, so that users' cassettes still match after an upgrade.
BUILT_IN = {**{name.removesuffix("-1"): _VERSIONS[name] for name in _VERSIONS if name.endswith("-1")}, **_VERSIONS}


def parse_template(name: str, text: str) -> Template:
    """A user's template: the message, optionally below a system prompt and a line of three dashes."""
    *system, message = (part.strip() for part in re.split(r"^---[ \t]*$", text, maxsplit=1, flags=re.MULTILINE))
    used = PLACEHOLDER.findall(message)
    for needed in ("context", "question"):
        if used.count(needed) != 1:
            raise ValueError(f"the message must hold {{{needed}}} exactly once")
    if "format" not in used:
        message += "\n\n{format}"
    if system:
        return Template(name, system[0], system[0], message)
    return replace(BUILT_IN["default"], name=name, message=message)


def build_prompt(
    template: Template,
    question: Question,
    mode: str,
    passages: Sequence[Passage],
    *,
    as_json: bool,
    cite: bool,
    shared: bool = False,
) -> Prompt:
    """`shared` says that every question gets these same passages."""
    context = join_passages(passages, labelled=cite)
    form = _STRUCTURE_FORM if question.kind == "json" else _JSON_FORM if as_json else _PROSE_FORM
    form += (_JSON_SOURCES if as_json else _PROSE_SOURCES) if cite else ""
    hint = "\nThe answer is a number." if as_json and question.kind != "json" else ""
    return Prompt(
        question=question.question,
        options=question.options,
        mode=mode,
        context=context,
        system=template.json_system if as_json else template.prose_system,
        # Copies, because an app may append to them, and the next trial must be asked the same.
        inputs=deepcopy(question.inputs) if question.inputs else {},
        history=[dict(turn) for turn in question.history],
        _layout=Layout(template.message, "Question: ", hint, form, context if shared else None),
    )


def join_passages(passages: Sequence[Passage], *, labelled: bool) -> str | None:
    texts = [f"[source: {page.id}]\n{page.text}" if labelled and page.id else page.text for page in passages]
    return "\n\n".join(texts) if texts else None
