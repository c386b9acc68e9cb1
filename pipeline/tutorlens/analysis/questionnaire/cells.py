"""Answers and groups from the cells of any DataFrame, be they text or numbers."""

from collections.abc import Sequence
from math import nan

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from tutorlens.analysis.notes import Note
from tutorlens.clean.numbers import is_missing, parse_numbers
from tutorlens.errors import TutorlensError
from tutorlens.readers.table import labelled_cells
from tutorlens.schema.instruments import Instrument
from tutorlens.schema.names import fold
from tutorlens.stats.distributions import Floats
from tutorlens.wording import listed


def read_answers(table: pd.DataFrame, instrument: Instrument, notes: list[Note]) -> Floats:
    """A cell that is no answer on the instrument's scale becomes blank, with a warning."""
    words = {fold(word): number for word, number in instrument.answers.items()}
    given = np.empty((len(table), len(instrument.items)))
    strays: dict[str, int] = {}
    scale = f"{instrument.low} to {instrument.high}"
    for at, item in enumerate(instrument.items):
        codes, cells = pd.factorize(labelled_cells(table, item, instrument))
        texts = [str(cell) for cell in cells]
        if instrument.squashes(texts):
            raise TutorlensError(
                f"`{item}` has two answer words that mean the same on a scale of 1 to 5. "
                "Give numbers, or declare the words as an instrument's `answers` in study.yaml."
            )
        distinct = pl.Series(texts, dtype=pl.String)
        numbers = parse_numbers(distinct, table.attrs.get("decimal_comma")).to_numpy()
        numbers = np.where(np.isnan(numbers), [words.get(fold(t), nan) for t in texts], numbers)
        valid = (numbers >= instrument.low) & (numbers <= instrument.high)
        stray = ~valid & ~is_missing(distinct).to_numpy()
        if stray.any() and not valid.any():
            raise TutorlensError(
                f"`{item}` holds no answer from {scale}. Check the items and the scale; words "
                "are understood only on the usual 1 to 5 scales of agreement and frequency."
            )
        if stray.any():
            strays[item] = int(np.isin(codes, np.flatnonzero(stray)).sum())
        given[:, at] = np.append(np.where(valid, numbers, nan), nan)[codes]
    if strays:
        where = listed([f"{item} ({count})" for item, count in strays.items()])
        text = f"Cells that are no answer from {scale} count as blank, in {where}."
        notes.append(Note("warning", text, tuple(strays)))
    return given


def read_groups(column: pd.Series[str], wanted: Sequence[object]) -> dict[str, NDArray[np.intp]]:
    """The rows of each wanted value in that order, or else of every value, sorted."""
    codes, cells = pd.factorize(column)
    places = pd.Series(codes).groupby(codes).indices
    found = {_label(cell): np.asarray(places[code]) for code, cell in enumerate(cells)}
    if not wanted:
        return dict(sorted(found.items()))
    chosen = {}
    for name in map(_label, wanted):
        alike = [name] if name in found else [o for o in found if _is_same_value(o, name)]
        if len(alike) != 1:
            raise TutorlensError(
                f"`{column.name}` has no value `{name}`: it holds {listed(sorted(found))}."
            )
        chosen[alike[0]] = found[alike[0]]
    return chosen


def _label(cell: object) -> str:
    """pandas makes floats of whole numbers as soon as one is missing."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _is_same_value(held: str, wanted: str) -> bool:
    return held.strip().casefold() in {wanted.strip().casefold(), f"{wanted}.0"}
