"""The file formats. To add one, write a module here and list it in `FORMATS`.

The module has `read(path, options)`, which yields blocks and may raise `UnreadableError`.
"""

import gzip
import zlib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError, ending

# Each module and its files' endings. It is imported only when such a file is read.
FORMATS: dict[str, tuple[str, ...]] = {
    "delimited": (".csv", ".tsv", ".tab", ".txt"),
    "json_records": (".json", ".jsonl", ".ndjson"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "parquet": (".parquet", ".pq"),
    "statistical": (".sav", ".zsav", ".dta"),
    "subtitles": (".vtt", ".srt"),
    "textgrid": (".textgrid",),
    "elan": (".eaf",),
    "trn": (".trn", ".ref", ".hyp"),
    "dstc2": (),
}


def read_blocks(path: Path, options: ReadOptions) -> Iterator[Block]:
    """A file's rows, in the format that the options name, or else that of its ending."""
    by_ending = {known: name for name, endings in FORMATS.items() for known in endings}
    if not (name := options.format or by_ending.get(ending(path))):
        reason = f"this kind of file is not read: unpack it, or save it as {', '.join(by_ending)}"
        raise UnreadableError(reason)
    try:
        yield from import_module(f"{__name__}.{name}").read(path, options)
    except EOFError, zlib.error, gzip.BadGzipFile:
        raise UnreadableError("the gzip file is damaged or cut off: copy it again") from None
