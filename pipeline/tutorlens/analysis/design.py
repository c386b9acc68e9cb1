"""What an outcome is adjusted for: its baselines and covariates, as columns of numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tutorlens.analysis.frame import TESTS, Rows
from tutorlens.analysis.notes import FEWEST_TO_QUOTE, Note
from tutorlens.schema.outcomes import Outcome
from tutorlens.stats.distributions import Codes, Flags, Floats, varies
from tutorlens.wording import counted, did_you_mean

# Every category is a column of the model. These keep a fit within a gigabyte or so.
_MOST_CATEGORIES = 500
_MOST_CELLS = 25_000_000


@dataclass(frozen=True)
class Covariate:
    """A value for every row, NaN where it is missing. A category's is its place in `levels`."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()

    def columns(self, rows: Codes) -> Floats:
        """These rows' columns in a linear model, with nothing missing.

        A missing number takes the mean, and a column marks it (White and Thompson, 2005).
        A missing category is one more category.
        """
        values = self.values[rows]
        missing = np.isnan(values)
        if self.levels or missing.all():
            codes = np.unique(values, return_inverse=True)[1]
            return np.asarray(codes[:, None] == np.arange(1, codes.max() + 1), float)
        filled = np.where(missing, values[~missing].mean(), values)
        return np.column_stack([filled, missing]) if missing.any() else filled[:, None]


@dataclass(frozen=True)
class Design:
    """The covariates of one outcome that can be used. `notes` says why any other cannot.

    `baselines` has the outcome's own, and for a test `questionnaire.baseline`.
    """

    baselines: tuple[Covariate, ...]
    adjust: tuple[Covariate, ...]
    notes: tuple[Note, ...]


def design_of(rows: Rows, outcome: Outcome, used: Flags) -> Design:
    """The design for the `used` rows that have the outcome."""
    used = used & ~np.isnan(rows.numbers(outcome.name))
    shared = rows.frame.baseline if outcome.kind == "test" else None
    baselines = [name for name in (outcome.baseline, shared) if name and name not in outcome.adjust]
    usable, notes = [], list[Note]()
    for name in dict.fromkeys([*baselines, *outcome.adjust]):
        if name in (outcome.name, "occasion"):
            continue
        found = covariate(rows, name, used)
        if not (reason := why_unusable(found, used)):
            usable.append(found)
            notes.extend(_gaps(rows, outcome, found, used))
        # The posttest has a pretest as its baseline unasked, and many studies have none.
        elif name in (shared, *outcome.adjust) or (name, outcome.name) != TESTS:
            filled = [other for other in rows.table.columns if rows.table[other].notna().any()]
            text = f"`{outcome.name}` is not adjusted for `{name}`: {reason}."
            notes.append(Note("declined", text + did_you_mean(name, filled)))
    return Design(
        baselines=tuple(found for found in usable if found.name in baselines),
        adjust=tuple(found for found in usable if found.name not in baselines),
        notes=tuple(notes),
    )


def covariate(rows: Rows, name: str, used: Flags | None = None) -> Covariate:
    """A column as numbers or categories.

    If the `used` rows all lack it, as they may a test given on an earlier occasion, each takes the
    student's own value.
    """
    if name not in rows.table:
        return Covariate(name, np.full(len(rows.table), np.nan))
    found = (
        _categories(rows, name) if rows.is_category(name) else Covariate(name, rows.numbers(name))
    )
    students = rows.frame.students
    if used is None or rows is students or not np.isnan(found.values[used]).all():
        return found
    own = covariate(students, name)
    return Covariate(name, own.values[rows.owners], own.levels)


def why_unusable(found: Covariate, used: Flags) -> str | None:
    known = found.values[used & ~np.isnan(found.values)]
    if not len(known):
        return (
            "no student with that outcome has a value for it. Check the name, and that the roster "
            "has such a column"
        )
    if not varies(known) and (not found.levels or len(known) == used.sum()):
        return "it is the same for everyone"
    rows = int(used.sum())
    most = min(_MOST_CATEGORIES, _MOST_CELLS // rows, max(rows // 2, 2))
    if found.levels and (count := len(np.unique(known))) > most:
        return f"it has {count:,} categories, and {counted(rows, 'row')} allow {most}"
    return None


def without_rare_levels(found: Covariate, students: Codes) -> Covariate:
    """With categories that few students share made missing, since their names may identify them."""
    if not found.levels:
        return found
    sharing = pd.Series(students).groupby(found.values).transform("nunique").to_numpy(float)
    return replace(found, values=np.where(sharing >= FEWEST_TO_QUOTE, found.values, np.nan))


def complete(covariates: Iterable[Covariate], used: Flags) -> Flags:
    """The `used` rows that lack none of the covariates."""
    return ~np.isnan(sum((found.values for found in covariates), np.zeros(len(used)))) & used


def matrix(covariates: Sequence[Covariate], rows: Codes) -> Floats:
    return np.hstack([np.empty((len(rows), 0)), *(found.columns(rows) for found in covariates)])


def _categories(rows: Rows, name: str) -> Covariate:
    """Cells that differ only in case, or that spell one number, are one category."""
    codes, cells = pd.factorize(rows.table[name])
    first_rows = np.unique(codes, return_index=True)[1][int((codes < 0).any()) :]
    numbers, blank = rows.numbers(name)[first_rows], rows.is_blank(name)[first_rows]
    # The build has already settled how corpora, conditions, classes and occasions are spelled.
    exact = name not in rows.frame.settings.catalogue.carried
    spellings: dict[str | float, list[int]] = {}
    for code, (cell, number) in enumerate(zip(map(str, cells), numbers, strict=True)):
        if exact or not blank[code]:
            key = cell if exact else cell.strip().casefold() if np.isnan(number) else number
            spellings.setdefault(key, []).append(code)
    counts = np.bincount(codes[codes >= 0])
    # A category goes by its commonest spelling.
    groups = [sorted(alike, key=lambda code: -counts[code]) for alike in spellings.values()]
    groups.sort(key=lambda alike: _natural_order(str(cells[alike[0]])))
    places = np.full(len(cells) + 1, np.nan)
    for place, alike in enumerate(groups):
        places[alike] = place
    return Covariate(name, places[codes], tuple(str(cells[alike[0]]) for alike in groups))


def _natural_order(text: str) -> list[str]:
    """Week 2 comes before week 10."""
    return [
        part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())
    ]


def _gaps(rows: Rows, outcome: Outcome, found: Covariate, used: Flags) -> Iterator[Note]:
    name = found.name
    is_typed_number = name in rows.frame.settings.catalogue.carried and not found.levels
    if is_typed_number and (words := int((rows.not_numbers(name) & used).sum())):
        yield Note(
            "warning",
            f"`{name}` is not a number in {counted(words, 'row')}, where it counts as missing. "
            "If it names groups, list it under `categories`.",
        )
    missing = int(np.isnan(found.values[used]).sum())
    if missing and outcome.missing == "listwise":
        text = (
            f"The effects on `{outcome.name}` leave out {counted(missing, 'row')} with no `{name}`."
        )
        yield Note("warning", text)
    elif missing > used.sum() / 4:
        text = (
            f"`{name}` is missing in {missing / used.sum():.0%} of the rows with `{outcome.name}`."
        )
        yield Note("warning", f"{text} They stay in, but are not adjusted for it.", (name,))
