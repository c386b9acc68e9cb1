"""The ways in which concepts are written, brought to one: `a=1; b=2; c`, and `[]` for none."""

import json
from typing import Any

import polars as pl

from tutorlens.clean.as_text import text_of

NO_CONCEPTS = "[]"
_MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"]


def parse_concepts(cells: pl.Series) -> pl.Series:
    """Trimmed cells in the plain form. Null if missing, or JSON that is no list of concepts."""
    special = cells.str.starts_with("[") | cells.str.starts_with("{") | cells.is_in(_MISSING)
    if not special.any():
        return cells
    written = cells.filter(special).unique()
    plain = pl.Series([_from_json(cell) for cell in written], dtype=pl.String)
    return cells.replace(written, plain)


def concept_lists(cells: pl.Expr) -> pl.Expr:
    """Each parsed cell's concepts as a sorted list, the same whatever the order, case and spacing.

    >>> pl.select(concept_lists(pl.lit("B = 2, a=1"))).item().to_list()
    ['a=1', 'b=2']
    """
    lower = cells.str.to_lowercase().str.normalize("NFC").str.replace_all("[\n；]", ";")
    # A comma may be part of a value, as in `inform(a=1, b=2)`, or where semicolons separate.
    by_commas = lower.str.replace_all(r",(\s*[^,=\s]+\s*=)", ";$1")
    separated = pl.when(lower.str.contains(r"[;(]")).then(lower).otherwise(by_commas)
    tidy = separated.str.replace_all(r"\s+", " ").str.replace_all(r" ?([=;]) ?", "$1")
    return tidy.str.split(";").list.filter(~pl.element().is_in(["", NO_CONCEPTS])).list.sort()


def _from_json(cell: str) -> str | None:
    try:
        value = json.loads(cell)
    except ValueError, RecursionError:
        return None
    if not isinstance(value, list | dict):
        return None
    concepts: list[Any] = []
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, dict):
            concepts += [f"{attribute}={text_of(given)}" for attribute, given in entry.items()]
        else:
            concepts.append(entry)
    if not all(isinstance(concept, str | int | float) for concept in concepts):
        return None
    joined = "; ".join(text_of(concept).replace(";", ",").strip() for concept in concepts)
    return joined.encode(errors="replace").decode() or NO_CONCEPTS
