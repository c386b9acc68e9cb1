"""Text files as runs of whole lines in UTF-8."""

import codecs
import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tutorlens.readers.blocks import UnreadableError
from tutorlens.schema.limits import ROW_BYTES

# Python's objects are made twice as fast from runs that fit the processor's cache.
CHUNK_BYTES = 1_000_000
TOO_LONG = f"a row is longer than the limit of {ROW_BYTES // 1_000_000} MB"
CUT_OFF = "the last row is cut off. It will be read once the file is complete"


def not_decodable(encoding: str, line: int | None = None) -> UnreadableError:
    return UnreadableError(
        f"the text is not {encoding.upper()}. Save it as UTF-8, or set `encoding` in study.yaml: "
        "cp1252 for Excel's plain CSV, utf-16 for its Unicode text",
        line,
    )


def utf8_chunks(path: Path, encoding: str, chunks_at_once: int = 1) -> Iterator[bytes]:
    """The file's text, cut anywhere. What was UTF-8 already is left for the parser to check."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        chunks: Iterator[bytes] = iter(partial(file.read, chunks_at_once * CHUNK_BYTES), b"")
        if encoding != "utf-8":
            chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
        try:
            first = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            if b"\0" in first[:100]:
                raise not_decodable(encoding, 1)
            yield first
            yield from chunks
        except UnicodeError:
            raise not_decodable(encoding) from None


def whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Runs that end with a line break, and last whatever follows the final one."""
    rest = b""
    for chunk in chunks:
        # A return at the very end may be half of a Windows line break.
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if cut:
            yield b"".join([rest, memoryview(chunk)[:cut]])
            rest = chunk[cut:]
        elif len(rest := rest + chunk) > ROW_BYTES:
            raise UnreadableError(TOO_LONG)
    if rest:
        yield rest


def decode(run: bytes, first_line: int) -> tuple[str, bool]:
    """The text, and whether it stops in the middle of a character."""
    try:
        text, used = codecs.utf_8_decode(run, "strict", False)
    except UnicodeDecodeError as error:
        raise not_decodable("utf-8", first_line + run.count(b"\n", 0, error.start)) from None
    return text, used < len(run)
