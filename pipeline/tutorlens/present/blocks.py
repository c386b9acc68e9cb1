"""What every report and printout is made of. All strings are plain text: each format escapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tutorlens.present.charts import Chart, Range, Shares
from tutorlens.wording import number

MOST_ROWS = 120
Tone = Literal["good", "caution", "bad", "neutral"]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    """A paragraph, in which backticks mark code. `supply` says what data is missing."""

    text: str
    style: Literal["plain", "note", "warning", "supply"] = "plain"


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone


@dataclass(frozen=True)
class Value:
    """A number in a cell, with a quieter `aside` such as its interval."""

    text: str
    aside: str = ""
    strong: bool = False


class Name(Value):
    """A cell of words, which stands to the left."""


Cell = str | Value | Text | Badge | Range | Shares
Row = dict[str, Cell]
ColumnKind = Literal["name", "number", "prose", "range", "shares"]
_KINDS: dict[type, ColumnKind] = {Name: "name", Text: "prose", Range: "range", Shares: "shares"}


@dataclass(frozen=True)
class Grid:
    """A table. Each row maps the headers to its cells, and its first cell names it.

    A plain string in any other column is a number. Up to MOST_ROWS rows are shown, and `source`
    is the published table that has them all. A grid with no rows is left out.
    """

    title: str
    rows: Sequence[Mapping[str, Cell]]
    note: str = ""
    source: str = ""

    @property
    def columns(self) -> dict[str, ColumnKind]:
        """Each header, with the kind of cell under it in the first row."""
        kinds = {header: _KINDS.get(type(cell), "number") for header, cell in self.rows[0].items()}
        return kinds | {next(iter(kinds)): "name"}

    @property
    def written_columns(self) -> dict[str, ColumnKind]:
        """The columns for a format that cannot draw."""
        return {h: kind for h, kind in self.columns.items() if kind not in {"range", "shares"}}


@dataclass(frozen=True)
class Beside:
    """Side by side where there is room."""

    figures: Sequence[Chart | Grid]


@dataclass(frozen=True)
class Folded:
    """Detail that opens on a click, and in print."""

    title: str
    blocks: Sequence[Block]
    badge: Badge | None = None
    open: bool = False
    anchor: str = ""


Block = Heading | Text | Code | Grid | Beside | Folded


@dataclass(frozen=True)
class Part:
    anchor: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Answer:
    """One of the questions that the report opens with. `anchor` leads to the evidence.

    `facts` are rows like a grid's, and `legend` says what their figures are. An urgent answer is
    shown first.
    """

    question: str
    headline: str
    details: Sequence[str]
    anchor: str
    tone: Tone | None = None
    facts: Sequence[Mapping[str, Cell]] = ()
    legend: str = ""
    is_wide: bool = False
    is_urgent: bool = False


def estimate(
    value: float | None,
    low: float | None,
    high: float | None,
    written: Callable[[float | None], str] = number,
    strong: bool = False,
) -> Value:
    """A value with its interval beside it."""
    ends = "" if low is None else f"{written(low)} to {written(high)}"
    return Value(written(value), ends, strong)
