"""The runs of JSON Lines that Arrow reads give the cells that decoding each line gives."""

import json
from random import Random

import pytest

from tutorlens.clean.as_text import text_of
from tutorlens.readers.blocks import ReadOptions
from tutorlens.readers.formats import json_columns, json_records, text

USUAL = {
    "words": ['"Why?"', '"2026-03-02"', '"caf\\u00e9 \\ud83d\\ude00\\n"', '""', '"7"', "null"],
    "whole": ["1", "-0", "9007199254740993", "null"],
    "number": ["0.1", "12", "12.0", "1e-7", "-0.0", "2.5E3", "0.30000000000000004"],
    "flag": ["true", "false", "null"],
    "unused": ["null"],
}
ODD = ["1.5", "7", '"x"', "true", "[1]", '{"a":1}', "9007199254740993", "1" * 20, "NaN", "1e300"]
ODD_LINES = ["", "null", "[]", "7", "{}", '{"new":1}', '{"whole":1,"whole":2}', '{"words":"cut']


def lines_of(random, odd):
    """Usual lines, and one odd line or value well after the first run."""
    records = [
        {name: random.choice(cells) for name, cells in USUAL.items() if random.random() < 0.9}
        for _ in range(30)
    ]
    records[20] |= odd if isinstance(odd, dict) else {}
    lines = ["{" + ",".join(f'"{n}":{cell}' for n, cell in r.items()) + "}" for r in records]
    lines[20] = lines[20] if isinstance(odd, dict) else odd
    return lines


def expected(lines):
    cells, faults = {}, []
    for number, line in enumerate(lines, 1):
        try:
            filled = {name: text_of(value) for name, value in json.loads(line).items()}
            cells[number] = {name: cell for name, cell in filled.items() if cell}
        except ValueError, AttributeError:
            faults += [number] * bool(line)
    return cells, faults


def found(path):
    cells, faults = {}, []
    for block in json_records.read(path, ReadOptions()):
        columns = {name: block.cells(at).to_pylist() for at, name in enumerate(block.headers)}
        for row, line in enumerate(block.lines.tolist()):
            cells[line] = {name: column[row] for name, column in columns.items() if column[row]}
        faults += [line for line, _ in block.faults]
    return cells, faults


@pytest.fixture
def tables(monkeypatch):
    """The tables that Arrow read, in runs of a few lines."""
    read = []

    def counted(form, table, *more):
        read.append(table)
        return json_columns.block_of_table(form, table, *more)

    monkeypatch.setattr(text, "CHUNK_BYTES", 400)
    monkeypatch.setattr(json_records, "block_of_table", counted)
    return read


def test_no_odd_value_or_line_is_read_differently(tmp_path, tables):
    random, path = Random(0), tmp_path / "a.jsonl"
    oddities = [*({name: value} for name in USUAL for value in ODD), *ODD_LINES]
    for odd in oddities:
        lines = lines_of(random, odd)
        path.write_text("".join(f"{line}\n" for line in lines))
        assert found(path) == expected(lines), odd
    assert len(tables) > len(oddities)
