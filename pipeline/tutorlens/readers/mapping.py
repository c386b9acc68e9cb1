"""A block's columns under our names, as one entry of `sources` declares them."""

from collections.abc import Collection, Mapping
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tutorlens.clean.cells import side_of, translator
from tutorlens.clean.unread import TOO_LONG
from tutorlens.readers import value_labels
from tutorlens.readers.blocks import Block, UnreadableError, replaced, translated
from tutorlens.readers.fields import Fields
from tutorlens.schema.columns import Column
from tutorlens.schema.limits import CELL_BYTES
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DIALOGUE_KEY, Catalogue
from tutorlens.settings.sources import Source

Columns = dict[str, pa.Array]
_NAMES_A_TURN = {"turn", "position", "turn_code"}
_KEYS = {
    *DIALOGUE_KEY,
    *_NAMES_A_TURN,
    "speaker",
    "annotator",
    "corpus",
    "occasion",
    "line",
    "copy",
}
# What a file of each kind must have beside its keys.
_CONTENT = {
    "annotations": "`text`, `concepts` or a column of labels",
    "dialogues": "`task_success` or `occasion`",
    "surveys": "the items of a built-in questionnaire, or of one declared under `instruments`",
}


class MissingColumnsError(UnreadableError):
    """`related` says whether the block had any of the columns, or is about something else."""

    related = False


class Mapped:
    """A block's rows, less those that the entry's `where` and `skip` leave out.

    `fields` has the file's own columns and `columns` has ours. `taken` gives the header of each
    of ours, and `absent` each declared header that the block lacks. In `memory` a layout
    keeps what the file's earlier blocks showed.
    """

    def __init__(
        self, fields: Fields, source: Source, catalogue: Catalogue, memory: dict[str, Any]
    ) -> None:
        self.memory = memory
        self.fields, self.source, self.catalogue = fields, source, catalogue
        self.kind = fields.block.kind or source.kind
        self.taken: dict[str, str] = {}
        self.absent: dict[str, str] = {}
        self.faults: list[tuple[int, str]] = []
        self.filtered = fields.block.left_out
        # Whose role a cell of `speaker` is: student, tutor, prompt, tool, or blank if unknown.
        self.side = cache(partial(side_of, meanings=source.values_for("speaker")))
        self._filters = [(name, cells, True) for name, cells in source.where.items()]
        self._filters += [(name, cells, False) for name, cells in source.skip.items()]
        self.read_from(fields.block)

    @property
    def block(self) -> Block:
        return self.fields.block

    def read_from(self, block: Block) -> None:
        """Go on with other rows, such as a chat's messages. A filter waits for its column."""
        self.fields = self.fields.of(block)
        vars(self).pop("columns", None)
        for name, listed, wanted in list(self._filters):
            if (cells := self.fields.get(name)) is not None:
                self._filters.remove((name, listed, wanted))
                kept = _is_among(cells, listed, self.fields.value_labels(name)) == wanted
                self.filtered += int(np.count_nonzero(~kept))
                self.fields = self.fields.of(self.block.filter(kept))

    @cached_property
    def columns(self) -> Columns:
        """Each of our columns that the block has, with `line` and `copy`."""
        self.taken, self.absent = {}, {}
        # A list of messages is no cell: a layout makes rows of it.
        wanted = [c for c in self.catalogue.readable[self.kind].columns if c.name != "messages"]
        found = {column.name: self.column(column) for column in wanted}
        # Equal retakes, and equal anonymous forms, are not copies of one another.
        distinct = bool(self.source.attempts) or (
            self.kind == "surveys" and found["student_id"] is None
        )
        found |= {"line": pa.array(self.block.lines), "copy": pa.array(distinct * self.block.lines)}
        return {name: cells for name, cells in found.items() if cells is not None}

    def column(self, column: Column) -> pa.Array | None:
        """The cells of one of our columns, or None if the block lacks it."""
        name = column.name
        if (constant := self.source.constant_for(name)) is not None:
            self.taken[name] = "a constant"
            return self.fields.repeated(constant)
        declared = self.source.headers_for(name)
        always_read = name in DIALOGUE_KEY or name in self.catalogue.carried
        if not declared and self.source.claims(name) and not always_read:
            return None
        headers = declared or self._own_header(column)
        parts = [self._cells(header, column) for header in headers]
        if absent := [header for header, part in zip(headers, parts, strict=True) if part is None]:
            self.absent |= {name: absent[0]} if declared else {}
            return None
        self.taken[name] = " + ".join(headers)
        return _joined(parts, name, self.source)

    def meanings(self, name: str, cells: pa.Array) -> pa.Array:
        """A column's cells as the entry's `values` translate them, and folded."""
        translate = translator(self.source.values_for(name))
        return translated(cells, lambda cell: fold(translate(cell)))

    def sides(self, speakers: pa.Array) -> NDArray[np.str_]:
        encoded = speakers.dictionary_encode()
        sides = np.array([*map(self.side, encoded.dictionary.to_pylist()), ""])
        return np.asarray(sides[encoded.indices.fill_null(-1).to_numpy()], str)

    @property
    def filters(self) -> list[str]:
        """The headers under `where` and `skip` that the block lacks."""
        return [name for name, _, _ in self._filters]

    def finish(self) -> None:
        """Filter as if the fields that these records lack were blank, and mark overlong cells."""
        if any(("" in map(_comparable, listed)) != wanted for _, listed, wanted in self._filters):
            self.filtered += len(self.columns["line"])
            self.columns = {name: cells[:0] for name, cells in self.columns.items()}
        for name, cells in self.columns.items():
            if cells.nbytes > CELL_BYTES and pa.types.is_string(cells.type):
                is_long = pc.greater(pc.binary_length(cells), CELL_BYTES)
                if pc.any(is_long).as_py():
                    self.columns[name] = pc.if_else(is_long, TOO_LONG, cells)

    def lacks(self, missing: str) -> MissingColumnsError:
        error = MissingColumnsError(
            f"to be read as {self.kind} it needs {missing}. `tutorlens check` shows the headers "
            "found and proposes an entry for `sources` in study.yaml"
        )
        error.related = bool(self.fields.used) and not self._filters
        return error

    def require_columns(self, is_first: bool) -> None:
        """Only a file's first block must have them all: later records may lack some fields."""
        given = self.columns.keys()
        if self._filters and not self.block.named_cells:
            raise self.lacks(f"the column `{self._filters[0][0]}`, to filter by")
        if not is_first:
            return
        if self.absent and not self.block.named_cells:
            name, header = next(iter(self.absent.items()))
            raise self.lacks(f"the column `{header}`, which `sources` gives for {name}")
        declared = self.catalogue.readable[self.kind].columns
        if required := [f"`{c.name}`" for c in declared if c.required and c.name not in given]:
            raise self.lacks(" and ".join(required))
        if self.kind == "annotations" and not _NAMES_A_TURN & given:
            raise self.lacks("`turn` or `position`")
        is_long = "test" in given and {"score", "answer"} & given
        if self.kind == "tests" and not (is_long or given & {*self.catalogue.scored}):
            tests = " or ".join(f"`{name}`" for name in self.catalogue.tests)
            raise self.lacks(f"{tests}, or `test` and `score`, or a test named under `outcomes`")
        dates_dialogues = self.kind == "dialogues" and "occasion" in given
        if self.kind in _CONTENT and given <= _KEYS and not dates_dialogues:
            raise self.lacks(_CONTENT[self.kind])

    def _own_header(self, column: Column) -> tuple[str, ...]:
        """Forms head a column with its question, which a team may give as the item's label."""
        has = self.fields.has
        by_label = self.kind == "surveys" and not has(column.name) and has(column.description)
        return (column.description if by_label else column.name,)

    def _cells(self, header: str, column: Column) -> pa.Array | None:
        cells = self.fields.get(header)
        if cells is None or not (labels := self.fields.value_labels(header)):
            return cells
        if column.type == "text":
            return replaced(cells, labels)
        asked = next((i for i in self.catalogue.instruments if column.name in i.items), None)
        return value_labels.numbers(cells, labels, asked)


def _is_among(
    cells: pa.Array, listed: Collection[str], labels: Mapping[str, str]
) -> NDArray[np.bool_]:
    """Whether each cell, or its value label, is listed."""
    wanted = set(map(_comparable, listed))
    among = translated(cells, lambda c: bool(wanted & {*map(_comparable, (c, labels.get(c, c)))}))
    return np.asarray(among, bool)


def _comparable(cell: str) -> str:
    return cell.strip().casefold().replace("−", "-").removesuffix(".0")


def _joined(parts: list[pa.Array], name: str, source: Source) -> pa.Array:
    is_id = name in DIALOGUE_KEY
    cells = parts[0]
    if len(parts) > 1:
        parts = [pc.utf8_trim_whitespace(part) for part in parts]
        if is_id:
            # Escaped, so that a/b with c is not a with b/c. Any blank part leaves no identity.
            parts = [pc.replace_substring(part, "/", "%2F") for part in parts]
            parts = [pc.if_else(pc.equal(part, ""), None, part) for part in parts]
        separator = "/" if is_id or name in {"corpus", "condition", "cluster", "occasion"} else " "
        cells = pc.binary_join_element_wise(*parts, separator).fill_null("")
    if is_id and (renamed := source.values_for(name)):
        return replaced(pc.utf8_trim_whitespace(cells), renamed)
    return cells
