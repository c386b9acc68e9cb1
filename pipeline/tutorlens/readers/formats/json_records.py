"""JSON Lines, and JSON documents that hold one record or a list of them."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import batched, chain, compress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
import pyarrow as pa

from tutorlens.clean.raw_json import MEMBERS, short_opened
from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError, block_of_records, ending
from tutorlens.readers.fields import path_steps
from tutorlens.readers.formats import text
from tutorlens.readers.formats.json_columns import FlatRuns, Records, block_of_table
from tutorlens.readers.formats.json_document import TOO_DEEP, Document
from tutorlens.schema.limits import JSON_DEPTH, ROW_BYTES, too_deep

_NOT_AN_OBJECT = 'the record is not a JSON object such as {"student_id": ...}'
_OBJECTS = msgspec.json.Decoder(dict[str, Any])
# Where lines are longer than this on average, they are decoded only as far as they are read. A
# block then has several runs, since each block costs as much as a hundred records.
_LONG_LINE, _RUNS_AT_ONCE = 1500, 8

# A run of records, each one's line, and the faults among them.
type _Run = tuple[Records | pa.Table, Sequence[int], list[tuple[int, str]]]


def read(path: Path, options: ReadOptions) -> Iterator[Block]:
    chunks = text.utf8_chunks(path, options.encoding)
    first = next(chunks)
    opening = first.lstrip()[:ROW_BYTES].partition(b"\n")[0].strip()
    if not opening:
        return
    chunks, decode = chain([first], chunks), None
    if options.records or _opens_document(opening, path):
        form, runs = "JSON, numbered by record", _document(chunks, path_steps(options.records))
    elif _has_long_lines(first):
        runs = _lines(text.whole_lines(chunks), _long_records)
        form, runs, decode = "JSON Lines", _joined(runs), short_opened
    else:
        form, runs = "JSON Lines", _lines(text.whole_lines(chunks), FlatRuns(_short_records).read)
    headers: Sequence[str] = ()
    for records, lines, faults in runs:
        if isinstance(records, pa.Table):
            block = block_of_table(form, records, lines, headers)
        else:
            block = block_of_records(form, records, lines, headers, decode)
        headers = block.headers
        yield replace(block, faults=faults)
    if options.records and not headers:
        raise UnreadableError("there is no list of objects at the path given as `records`")


def _opens_document(line: bytes, path: Path) -> bool:
    if line.startswith(b"[") or line == b"{":
        return True
    return ending(path) == ".json" and isinstance(_record(line.decode(errors="replace")), str)


def _has_long_lines(first: bytes) -> bool:
    """Judged by a file's first chunk. A smaller file has nothing to gain."""
    return len(first) > max(text.CHUNK_BYTES // 2, _LONG_LINE * first.count(b"\n"))


def _lines(runs: Iterator[bytes], decode: Callable[[bytes], Records | pa.Table]) -> Iterator[_Run]:
    """If `decode` misses one of a run's records, its lines go one by one."""
    line = 1
    for run in runs:
        count = int(np.count_nonzero(np.frombuffer(run, np.uint8) == ord("\n")))
        try:
            records = decode(run)
        except msgspec.DecodeError, RecursionError, UnicodeError, pl.exceptions.ComputeError:
            records = []
        regular = len(records) == count > 0
        yield (records, range(line, line + count), []) if regular else _line_by_line(run, line)
        line += count


def _joined(runs: Iterator[_Run]) -> Iterator[_Run]:
    for some in batched(runs, _RUNS_AT_ONCE, strict=False):
        records, lines, faults = (list(chain(*part)) for part in zip(*some, strict=True))
        yield records, lines, faults


def _short_records(run: bytes) -> Records:
    """There are none if one is too deep. That takes many brackets, which few lines have."""
    codes, records = np.frombuffer(run, np.uint8), _OBJECTS.decode_lines(run)
    ends = np.flatnonzero(codes == ord("\n"))
    openings = np.flatnonzero((codes == ord("{")) | (codes == ord("[")))
    brackets = np.bincount(np.searchsorted(ends[:-1], openings), minlength=len(ends))
    suspects = list(compress(records, brackets >= JSON_DEPTH))
    return [] if too_deep(suspects, JSON_DEPTH + 1) else records


def _long_records(run: bytes) -> Records:
    """Their members are `Raw`. The cast fails unless all is UTF-8, while a line can be named."""
    buffers = [None, pa.py_buffer(np.array([0, len(run)])), pa.py_buffer(run)]
    pl.Series(pa.Array.from_buffers(pa.large_binary(), 1, buffers)).cast(pl.String)
    return MEMBERS.decode_lines(run)


def _line_by_line(run: bytes, first_line: int) -> _Run:
    decoded, mid_character = text.decode(run, first_line)
    pieces = dict(enumerate(re.split("\r\n|\r|\n", decoded), first_line))
    parsed = {line: _record(piece) for line, piece in pieces.items() if piece.strip()}
    last = parsed.get(max(pieces))
    if isinstance(last, str) and (mid_character or last != TOO_DEEP):
        parsed[max(pieces)] = text.CUT_OFF
    return _run_of(parsed)


def _record(line: str) -> dict[str, Any] | str:
    """The object on a line, or why there is none. `json` takes the NaN that Python writes."""
    try:
        return _checked(json.loads(line.lstrip("\ufeff")))
    except RecursionError:
        return TOO_DEEP
    except ValueError:
        return "the line is not valid JSON"


def _checked(record: Any) -> dict[str, Any] | str:
    if not isinstance(record, dict):
        return _NOT_AN_OBJECT
    return TOO_DEEP if too_deep(record) else record


def _document(chunks: Iterator[bytes], path: list[str]) -> Iterator[_Run]:
    document, number, read = Document(chunks), 0, 0
    parsed: dict[int, dict[str, Any] | str] = {}
    try:
        for number, record in enumerate(document.records(path), 1):
            parsed[number] = _checked(record)
            if document.characters > read + text.CHUNK_BYTES:
                yield _run_of(parsed)
                parsed, read = {}, document.characters
    except UnreadableError as error:
        raise UnreadableError(str(error), number + 1) from None
    yield _run_of(parsed)


def _run_of(parsed: dict[int, dict[str, Any] | str]) -> _Run:
    records = {line: record for line, record in parsed.items() if isinstance(record, dict)}
    faults = [(line, reason) for line, reason in parsed.items() if isinstance(reason, str)]
    return list(records.values()), list(records), faults
