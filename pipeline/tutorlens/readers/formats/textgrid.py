"""Praat's TextGrids, long or short. Each interval tier is a speaker. Point tiers are not read."""

import codecs
import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError
from tutorlens.readers.formats.segments import Segment, block_of_segments, whole_text

_NOT_WHOLE = "this is not a whole TextGrid: save it from Praat as a text file"
_TIERS = re.compile(r"<exists>\s+(?:size ?= ?)?(\d+)")
_INTERVALS = re.compile(r'"IntervalTier" *\n.*\n.*\n.*\n[^\d\n]*(\d+)')


def read(path: Path, options: ReadOptions) -> Iterator[Block]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        # Praat itself turns to UTF-16 once a text has a character beyond ASCII.
        is_utf16 = file.read(2) in (codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)
    content = whole_text(path, "utf-16" if is_utf16 else options.encoding).strip() + "\n"
    if not (declared := _TIERS.search(content)):
        raise UnreadableError(_NOT_WHOLE)
    try:
        tiers = parseTextgridStr(content, includeEmptyIntervals=True)["tiers"]
        spoken = [tier for tier in tiers if tier["class"] == "IntervalTier"]
        segments = [
            Segment(tier["name"], float(start), float(end), words)
            for tier in spoken
            for start, end, words in tier["entries"]
        ]
    except PraatioException, ValueError, IndexError:
        raise UnreadableError(_NOT_WHOLE) from None
    # The library reads a file that is cut off as far as it goes.
    sizes = [str(len(tier["entries"])) for tier in spoken]
    if str(len(tiers)) != declared[1] or sizes != _INTERVALS.findall(content):
        raise UnreadableError(_NOT_WHOLE)
    yield block_of_segments("TextGrid, numbered by interval", segments, "turns")
