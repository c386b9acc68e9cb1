"""Any one table, for the analyses that need no study."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa

from tutorlens.clean.numbers import is_missing, parse_numbers
from tutorlens.errors import TutorlensError
from tutorlens.readers import value_labels
from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError
from tutorlens.readers.fields import Fields
from tutorlens.readers.formats import read_blocks
from tutorlens.readers.layouts import prepared
from tutorlens.schema.instruments import Instrument
from tutorlens.schema.names import fold
from tutorlens.settings.section import unknown_name

# No header is blank, so none has this name.
_LINE = " "


def read_table(
    path: Path,
    expected: Iterable[str] = (),
    encoding: str = "utf-8",
    groups: Iterable[tuple[str, Sequence[str]]] = (),
) -> pd.DataFrame:
    """Trimmed text cells, missing where blank, indexed by line. A folder is read as Parquet files.

    `expected` names some columns, which tell the header from a title and choose the sheet.
    `groups` are columns with the values wanted of them. They are given by their value labels,
    unless those values are codes.
    """
    options = ReadOptions(frozenset(map(fold, expected)), encoding)
    files = sorted(path.glob("*.parquet")) if path.is_dir() else [path]
    try:
        read = (block for file in files for block in prepared(read_blocks(file, options)))
        blocks = _one_sheet([_as_asked(block, options) for block in read], options)
        rows = pl.concat(map(_frame, blocks), how="diagonal") if blocks else pl.DataFrame()
    except UnreadableError as error:
        place = f"{path.name}, line {error.line}" if error.line else path.name
        raise TutorlensError(f"{place}: {error}.") from None
    except LookupError:
        raise TutorlensError(f"`{encoding}` is not an encoding: try cp1252 or utf-16.") from None
    if rows.is_empty() or rows.width < 2:
        raise TutorlensError(f"{path.name} has no rows under a header.")
    for name, wanted in groups:
        labels = Fields(blocks[0]).value_labels(name)
        if labels and labels.keys().isdisjoint(wanted):
            rows = rows.with_columns(
                pl.col(header).replace(labels)
                for header in rows.columns
                if fold(header) == fold(name)
            )
    table = rows.drop(_LINE).to_pandas().set_axis(pd.Index(rows[_LINE].to_numpy(), name="line"))
    if path.is_dir():
        table.index = pd.RangeIndex(1, len(table) + 1, name="line")
    table.attrs["value_labels"] = dict(blocks[0].value_labels)
    table.attrs["decimal_comma"] = blocks[0].decimal_comma or None
    return table


def _as_asked(block: Block, options: ReadOptions) -> Block:
    """Head a column by its question where that is the name that was given for it."""
    names = zip(block.headers, block.questions or block.headers, strict=True)
    asked = [q if fold(q) in options.expected and not block.has(q) else h for h, q in names]
    return replace(block, headers=asked)


def _one_sheet(blocks: list[Block], options: ReadOptions) -> list[Block]:
    scores = {b.sheet: len(options.expected.intersection(map(fold, b.headers))) for b in blocks}
    best = [sheet for sheet, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise UnreadableError(f"sheets {' and '.join(best)} could each be the table: keep one")
    return [block for block in blocks if block.sheet in best]


def _frame(block: Block) -> pl.DataFrame:
    for line, reason in block.faults:
        raise UnreadableError(reason, line)
    fields = Fields(block)
    names = {fold(name): name for name in reversed(block.headers) if fold(name)}
    cells = pl.DataFrame(
        pa.table({n: fields.get(n) for n in block.headers if names.get(fold(n)) == n})
    )
    trimmed = cells.select(pl.all().str.strip_chars().replace("", None))
    return trimmed.with_columns(pl.Series(_LINE, block.lines))


def find_column(table: pd.DataFrame, name: str) -> str:
    """The table's own spelling of a name, whatever its case or spacing."""
    headers = [str(header) for header in table.columns]
    matching = [header for header in headers if fold(header) == fold(name)]
    if not matching:
        raise TutorlensError(f"The table has no column `{name}`: {unknown_name(name, headers)}")
    return name if name in matching else matching[0]


def labelled_cells(
    table: pd.DataFrame, name: str, instrument: Instrument | None = None
) -> pd.Series[str]:
    """A column as a study reads it: in SPSS and Stata, a value's label may overrule its code."""
    column = table[find_column(table, name)]
    known = table.attrs.get("value_labels", {}).items()
    labels = next((labels for header, labels in known if fold(header) == fold(name)), None)
    if not labels:
        return column
    cells = value_labels.numbers(
        pa.array(column.tolist(), pa.string(), from_pandas=True), labels, instrument
    )
    return pd.Series(cells.to_pylist(), column.index, "str", column.name).replace("", None)


def numeric_column(table: pd.DataFrame, name: str) -> pd.Series[float]:
    """Floats, with NaN for a blank or a mark such as NA. Any other cell is an error."""
    column = labelled_cells(table, name)
    cells = pl.Series(pa.array(column.astype("str"))).cast(pl.String)
    numbers = parse_numbers(cells, table.attrs.get("decimal_comma"))
    unread = numbers.is_null().arg_true()
    if len(bad := unread.filter(~is_missing(cells.gather(unread)))):
        place = f"{table.index.name or 'row'} {table.index[bad[0]]}"
        raise TutorlensError(f"{place.capitalize()}, column `{column.name}`: not a number.")
    return pd.Series(numbers.to_numpy(), table.index, name=column.name)
