"""Turns a template into one self-contained page that can load nothing and run only its own script."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pytest_cricket.core.percentages import percent, points, span
from pytest_cricket.core.text import plural, printable
from pytest_cricket.reports.wording import money, seconds

_PACKAGE = "pytest_cricket.reports"


def render_page(template: str, *, style: str, fold_below: str, scripts: Sequence[str] = (), **values: object) -> str:
    """`template`, `style` and `scripts` name files in templates/. Tables fold on a screen under `fold_below`."""
    folding = Markup("@media (max-width: {}) {{\n{}}}\n").format(fold_below, _inline(["folding.css"]))
    css = _inline(["page.css", "charts.css"]) + folding + _inline([style])
    js = _inline(scripts)
    policy = (
        f"default-src 'none'; style-src '{_hash(css)}'; script-src '{_hash(js) if js else 'none'}'; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return printable(_environment().get_template(template).render(css=css, js=js, policy=policy, **values))


def page_text(text: str) -> str:
    """Normalise text for a page. A link's filter and the case that it selects must be normalised alike."""
    return printable(text.replace("\r\n", "\n"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(percent=percent, points=points, span=span, plural=plural, money=money, seconds=seconds)
    environment.filters.update(number="{:,}".format, position="{:.2%}".format, query=_query)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def _query(fields: Mapping[str, str]) -> str:
    return urlencode({name: page_text(value) for name, value in fields.items()})


def _inline(names: Sequence[str]) -> Markup:
    return Markup("\n".join((files(_PACKAGE) / "templates" / name).read_text(encoding="utf-8") for name in names))


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
