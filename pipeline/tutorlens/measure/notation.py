"""Notation within one piece of text between spaces, brought to one way of writing it.

This covers HTML entities, LaTeX, addresses, powers and the separators in numbers. It runs on the
distinct pieces only, so it costs little however long the texts are.
"""

import html
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import polars as pl

_Rewrite = tuple[str, re.Pattern[str], str | Callable[[re.Match[str]], str]]
_SUPERSCRIPTS = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "^{}")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉", "_{}")
_LAYOUT_COMMANDS = re.compile(r"left|right|[bB]igg?[lr]?|\w+style|limits|hline|nonumber|rm|bf|it")
_NAMED_FUNCTIONS = frozenset({"sin", "cos", "tan", "log", "ln", "exp", "lim", "min", "max"})
_SYMBOLS = {"sqrt": "√", "ne": "≠", "implies": "⟹", "iff": "⟺", "lt": "<", "gt": ">"}


@cache
def _latex() -> tuple[Any, Any]:
    from pylatexenc import latex2text

    return latex2text.get_default_latex_context_db(), latex2text.LatexNodes2Text()


@lru_cache(maxsize=4096)
def _rendered_command(name: str, has_argument: bool) -> str:
    """A symbol, or nothing for layout. What is no command, as in C:\\Users, stays a word."""
    commands, converter = _latex()
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if name in _NAMED_FUNCTIONS:
        return f" {name} "
    symbol = getattr(commands.get_macro_spec(name), "simplify_repl", None)
    if isinstance(symbol, str) and symbol and "%" not in symbol:
        return str(converter.latex_to_text(f"\\{name}"))
    is_layout = has_argument or commands.get_macro_spec(name) or _LAYOUT_COMMANDS.fullmatch(name)
    return " " if is_layout else f" {name}"


def _grouped(separators: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d[.,])(?<!\d)[1-9]\d?\d?(?:[{separators}]\d\d\d)+(?!\d)")


def _digits(number: re.Match[str]) -> str:
    return re.sub(r"\D", "", number[0])


# Each has the regular expression by which Polars finds the pieces that it may change.
_MARKUP: tuple[_Rewrite, ...] = (
    ("&.*;", re.compile(r"&#?\w{1,32};"), lambda entity: html.unescape(entity[0])),
    # Chinese and Japanese have no space after an address, so their punctuation ends it too.
    (r"://|www\.", re.compile(r"(?:https?://|www\.)\w[^\s、。，；：！？（）「-】]*"), " url "),
    (
        r"\\",
        re.compile(
            r"\\(?:begin|end|label|color|textcolor|[hv]space)\{[^{}]*\}(?:\{[lcr|]+\})?"
            r"|\\\\|\^\{?\\circ\}?"
        ),
        " ",
    ),
    ("frac", re.compile(r"\\[dtc]?frac(?:\{([^{}]*)\}\{([^{}]*)\}|(\d)(\d))"), r" \1\3/\2\4 "),
    (r"\\", re.compile(r"\\([A-Za-z]+)(?=(\{?))"), lambda c: _rendered_command(c[1], bool(c[2]))),
    (r"\^", re.compile(r"\^(?:[-−+]?\d+|\{[-−+]?\d+\})"), lambda n: n[0].translate(_SUPERSCRIPTS)),
    (
        r"_\{?\d",
        re.compile(r"(?<=[^\W\d_])_(?:\d+|\{\d+\})"),
        lambda n: n[0].translate(_SUBSCRIPTS),
    ),
    (r"\d(?:\{,\}|\\,)\d", re.compile(r"(?<=\d)(?:\{,\}|\\,)(?=\d)"), ","),
    (r"\d\*\d", re.compile(r"(?<=\d)\*(?=\d)"), "×"),
    (r"~~|\p{L}\*\*['’]?\p{L}", re.compile(r"~~+|\*\*"), ""),
)
_SPACES = "\u00a0\u2009\u202f"
_DECIMAL_POINT: tuple[_Rewrite, ...] = ((rf"\d[,{_SPACES}]\d", _grouped(f",{_SPACES}"), _digits),)
_DECIMAL_COMMA: tuple[_Rewrite, ...] = (
    (rf"\d[.{_SPACES}]\d", _grouped(f".{_SPACES}"), _digits),
    (r"\d,\d", re.compile(r"(?<![\d,])(\d+),(\d+)(?!,?\d)"), r"\1.\2"),
)
_MAY_HAVE_NOTATION = rf"[&\\^_*~]|://|www\.|\d[,.{{{_SPACES}]"


def plain_notation(pieces: pl.Series, language: str) -> pl.Series:
    r"""The pieces as they would be typed without markup. Only English has a decimal point.

    >>> plain_notation(pl.Series([r"2\pi", "10^{-3}", "1,000.5", "a&lt;b"]), "en").to_list()
    ['2π', '10⁻³', '1000.5', 'a<b']
    """
    places = pieces.str.contains(_MAY_HAVE_NOTATION).arg_true()
    if places.is_empty():
        return pieces
    marked = pieces.gather(places)
    numbers = _DECIMAL_POINT if language == "en" else _DECIMAL_COMMA
    for trigger, pattern, replacement in (*_MARKUP, *numbers):
        if len(found := marked.str.contains(trigger).arg_true()):
            marked.scatter(found, [pattern.sub(replacement, p) for p in marked[found].to_list()])
    return pieces.clone().scatter(places, marked)
