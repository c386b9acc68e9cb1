"""ELAN's annotation files. Each independent tier is a speaker.

Dependent tiers hold glosses, translations and codes, and are not read.
"""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError
from tutorlens.readers.formats.segments import Segment, block_of_segments, whole_text

_NOT_WHOLE = "this is not a whole ELAN file: it is damaged, cut off or misnamed"


def read(path: Path, options: ReadOptions) -> Iterator[Block]:
    content = whole_text(path, "utf-8").lstrip()
    # ELAN declares no entities, and they could make a small file a huge one.
    if "<ANNOTATION_DOCUMENT" not in content or "<!ENTITY" in content:
        raise UnreadableError(_NOT_WHOLE)
    try:
        segments = list(_segments(ElementTree.fromstring(content)))
    except ElementTree.ParseError, KeyError, ValueError, OverflowError:
        raise UnreadableError(_NOT_WHOLE) from None
    yield block_of_segments("ELAN, numbered by annotation", segments, "turns")


def _segments(document: ElementTree.Element) -> Iterator[Segment]:
    seconds = {
        slot.attrib["TIME_SLOT_ID"]: int(slot.attrib["TIME_VALUE"]) / 1000
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    for tier in document.iterfind("TIER"):
        if "PARENT_REF" not in tier.attrib:
            for note in tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION"):
                start, end = (seconds.get(note.attrib[f"TIME_SLOT_REF{n}"]) for n in (1, 2))
                words = note.findtext("ANNOTATION_VALUE", "")
                yield Segment(tier.attrib["TIER_ID"], start, end, words)
