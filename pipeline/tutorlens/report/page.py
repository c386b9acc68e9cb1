"""Blocks to HTML: one file with no script, which loads nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tutorlens.analysis.paradise.wording import printable
from tutorlens.report.blocks import MOST_ROWS, Answer, Part, Text


@dataclass(frozen=True)
class Page:
    title: str
    simulated: bool
    overview: str
    warnings: Sequence[Text]
    answers: Sequence[Answer]
    parts: Sequence[Part]
    footer: str


def to_html(page: Page) -> str:
    environment = Environment(
        loader=PackageLoader("tutorlens.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        name=_name, prose=_prose, kind=lambda block: type(block).__name__.lower()
    )
    environment.globals.update(MOST_ROWS=MOST_ROWS, zip=zip)
    return environment.get_template("page.html").render(page=page)


def _name(text: str, longest: int = 200) -> str:
    """Input sets the length of names, and must not set the size of the page."""
    return printable(text if len(text) <= longest else f"{text[:longest]}…")


def _prose(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(_name(text, 1200)))))
