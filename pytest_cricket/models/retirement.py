"""When a provider stops serving a model. The dates come from the installed SDKs, so they stay current with them."""

import re
from datetime import date, datetime
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from pytest_cricket.models.services import Service

_OPENAI_ENTRY = re.compile(r'^- ("[^:]+):\s+Announced\s+shutdown\s+date:\s+([0-9-]{10})', re.MULTILINE)


def retirement_notice(service: Service, model: str) -> str:
    """Empty if no end is announced. A retired model is not refused, since another host may still serve it."""
    if service.notice:
        return service.notice
    maker, dates = ("Anthropic", _anthropic_dates) if service.api.sdk == "anthropic" else ("OpenAI", _openai_dates)
    if (day := dates().get(model)) is None:
        return ""
    verb = "retired" if day <= date.today() else "will retire"
    return f"{maker} {verb} {model} on {day.day} {day:%B %Y}. Its cassettes still replay; new calls need a newer model."


@cache
def _openai_dates() -> dict[str, date]:
    """OpenAI's SDK gives them only in the docstring of its `ChatModel` type. Older releases give none."""
    source = Path(str(distribution("openai").locate_file("openai/types/shared/chat_model.py")))
    entries = _OPENAI_ENTRY.findall(source.read_text("utf-8")) if source.is_file() else []
    return {model: date.fromisoformat(day) for models, day in entries for model in re.findall('"([^"]+)"', models)}


@cache
def _anthropic_dates() -> dict[str, date]:
    from anthropic.resources import messages

    dates = {}
    for model, text in getattr(messages, "DEPRECATED_MODELS", {}).items():
        if found := re.fullmatch(r"(\w+ [0-9]+)\w*, ([0-9]+)", text):  # Such as "January 22nd, 2027".
            dates[model] = datetime.strptime(" ".join(found.groups()), "%B %d %Y").date()
    return dates
