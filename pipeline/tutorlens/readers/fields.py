"""Finding a column in a block by its header, or a nested field by its path."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tutorlens.clean.as_text import text_array
from tutorlens.clean.raw_json import opened
from tutorlens.readers.blocks import Block, UnreadableError
from tutorlens.schema.limits import CELL_BYTES, JSON_DEPTH, too_deep
from tutorlens.schema.names import fold

_ABSENT = object()
_STEP = re.compile(r""""([^"]*)"|\['([^']*)'\]|([^.\[\]]+)""")
_PYTHON_OBJECT = re.compile(r" *\[?\{'")


class Fields:
    """A block's columns by name, in any case or spacing.

    `seen` collects the headers, and `used` those that were asked for.
    """

    def __init__(self, block: Block, from_path: Mapping[str, str] | None = None) -> None:
        self.block = block
        self.seen = dict.fromkeys(block.headers)
        self.used: set[str] = set()
        self._from_path = {fold(name): value for name, value in (from_path or {}).items()}
        self._parsed: dict[str, list[Any]] = {}
        self._places: dict[str, list[int]] = defaultdict(list)
        for names in (block.headers, block.questions):
            taken = set(self._places)
            for at, name in enumerate(map(fold, names)):
                if name not in taken:
                    self._places[name].append(at)

    def of(self, block: Block) -> Fields:
        """The fields of other rows of the same file, which share `seen` and `used`."""
        if block is self.block:
            return self
        fields = Fields(block, self._from_path)
        fields.seen, fields.used = self.seen | fields.seen, self.used
        return fields

    def has(self, name: str) -> bool:
        return fold(name) in self._places

    def header(self, name: str) -> str:
        """The file's own spelling of a header. A path stays as it is."""
        return self.block.headers[self._places[fold(name)][0]] if self.has(name) else name

    def get(self, name: str) -> pa.Array | None:
        """The cells as text, or None if no row has the column or field."""
        if fold(name) in self._from_path:
            return self.repeated(self._from_path[fold(name)])
        if self.has(name):
            return self._column(name)
        return None if (values := self._nested(name)) is None else text_array(values)

    def values(self, name: str) -> list[Any] | None:
        """Like `get`, but what a JSON file holds as a list, an object or a number stays one."""
        return None if (stored := self.stored(name)) is None else list(map(opened, stored))

    def stored(self, name: str) -> list[Any] | None:
        """Like `values`, but a long list or object may still be undecoded, as `Raw`."""
        if not self.has(name):
            return self._nested(name)
        first, *others = self._places[fold(name)]
        if others or not self.block.values:
            return list(self._column(name).to_pylist())
        self.used.add(self.block.headers[first])
        return self.block.values(first)

    def parsed(self, name: str) -> list[Any]:
        """The JSON value in each cell, even if it is written as text. None where there is none."""
        if name not in self._parsed:
            values = map(decoded, self.values(name) or ())
            self._parsed[name] = [None if isinstance(value, str) else value for value in values]
        return self._parsed[name]

    def repeated(self, cell: str) -> pa.Array:
        return pa.repeat(pa.scalar(cell, pa.string()), len(self.block))

    def value_labels(self, name: str) -> Mapping[str, str]:
        labelled = self.block.value_labels.items()
        return next((labels for header, labels in labelled if fold(header) == fold(name)), {})

    def _column(self, name: str) -> pa.Array:
        first, *others = self._places[fold(name)]
        self.used.update(self.block.headers[at] for at in (first, *others))
        cells = self.block.cells(first)
        for other in map(self.block.cells, others):
            blank = pc.equal(cells, "")
            differ = pc.and_not(pc.and_(pc.not_equal(cells, other), pc.not_equal(other, "")), blank)
            if pc.any(differ).as_py():
                raise UnreadableError(
                    f"two columns are named `{name}` and their cells differ: rename one",
                    int(self.block.lines[pc.index(differ, True).as_py()]),
                )
            cells = pc.if_else(blank, other, cells)
        return cells

    def _nested(self, path: str) -> list[Any] | None:
        root, *steps = path_steps(path) or [""]
        if not steps or not self.has(root):
            return None
        values = self.parsed(root)
        for step in steps:
            values = [_child(decoded(value), step) for value in values]
        if values and all(value is _ABSENT for value in values):
            return None
        return [None if value is _ABSENT else value for value in values]


def path_steps(path: str) -> list[str]:
    """The keys and places along a path. A key in quotation marks may hold dots.

    >>> path_steps('result.extensions["https://a.org/id"][0]')
    ['result', 'extensions', 'https://a.org/id', '0']
    """
    return ["".join(groups) for groups in _STEP.findall(path)]


def decoded(value: Any) -> Any:
    """The list, object or text that a text spells as JSON, or as pandas writes one. Else itself."""
    while isinstance(value, str) and value.lstrip()[:1] in ("[", "{", '"'):
        try:
            is_python = _PYTHON_OBJECT.match(value) and len(value) <= CELL_BYTES
            inner = json.loads(json.dumps(ast.literal_eval(value)) if is_python else value)
        except ValueError, TypeError, SyntaxError, RecursionError, MemoryError:
            break
        if not isinstance(inner, str):
            may_be_deep = value.count("{") + value.count("[") > JSON_DEPTH
            return value if may_be_deep and too_deep(inner) else inner
        value = inner
    return value


def _child(value: Any, step: str) -> Any:
    if isinstance(value, dict):
        if step in value:
            return value[step]
        return next((child for key, child in value.items() if fold(key) == fold(step)), _ABSENT)
    if isinstance(value, list) and re.fullmatch(r"-?\d+", step):
        return value[int(step)] if -len(value) <= int(step) < len(value) else None
    return _ABSENT
