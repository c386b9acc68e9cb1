"""WebVTT and SRT. Teams names a speaker by a voice tag, and Zoom and WhisperX before a colon."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from webvtt import Caption, WebVTT
from webvtt.errors import MalformedCaptionError, MalformedFileError

from tutorlens.readers.blocks import Block, ReadOptions, UnreadableError, ending
from tutorlens.readers.formats.segments import Segment, block_of_segments, whole_text

_EXPECTED = {
    "vtt": "WebVTT, which starts with the line WEBVTT",
    "srt": "SRT, which starts with a number and then a line like 00:00:01,000 --> 00:00:02,500",
}
_NOT_A_CUE = "the text at this line of the file is set aside: it has no start and end of a cue"
_ONE_CUE = (
    "what stands before the colon is read as a speaker, who has no other cue. If it is part of "
    "what was said, put the speaker's name and a colon before it"
)
_PREFIX = re.compile(r"\s*(?:- ?|>> ?)?\[?([^\s:\[\]][^:\[\]]{0,63})\]?[:：](?:\s+|$)")
_VOICE = re.compile(r"(?=<v[ .\t])")
# Recognisers write x < 3 as it is, where the format wants &lt;.
_LESS_THAN = re.compile(r"<(?=[\s=]|\d+(?![\d:]))")


def read(path: Path, options: ReadOptions) -> Iterator[Block]:
    form = "srt" if ending(path) == ".srt" else "vtt"
    if not (content := whole_text(path, options.encoding)).strip():
        return
    try:
        cues = WebVTT.from_string(content.lstrip(), format=form)
    except MalformedFileError, MalformedCaptionError:
        raise UnreadableError(f"this is not {_EXPECTED[form]}") from None
    name = "WebVTT" if form == "vtt" else "SRT"
    segments = list(_segments(cues.captions))
    block = block_of_segments(f"{name}, numbered by cue", segments, "segments")
    lost = [issue for issue in cues.parse_issues if "without text" not in issue.message]
    faults = [(issue.line, _NOT_A_CUE) for issue in lost]
    if "<v" not in content:
        faults += [(number, _ONE_CUE) for number in _lone_speakers(segments)]
    yield replace(block, faults=faults)


def _lone_speakers(segments: Sequence[Segment]) -> list[int]:
    """The numbers of the segments whose speaker has no other, beside two speakers who do."""
    counts = Counter(segment.speaker for segment in segments)
    if not _has_two_regulars(counts):
        return []
    return [number for number, one in enumerate(segments, 1) if counts[one.speaker] == 1]


def _has_two_regulars(counts: Counter[str]) -> bool:
    return sum(count > 1 for count in counts.values()) >= 2


def _segments(cues: Sequence[Caption]) -> Iterator[Segment]:
    """One for each speaker of each cue. A line without a name goes on with the last speaker."""
    spans = [list(_voiced_lines(cue)) for cue in cues]
    has_voices = any(voice for lines in spans for voice, _ in lines)
    names = set() if has_voices else _names([[text for _, text in lines] for lines in spans])
    speaker = ""
    for cue, lines in zip(cues, spans, strict=True):
        said = []
        for voice, line in lines:
            name, words = _named(line, names)
            speaker = voice or name or speaker
            said.append((speaker, words))
        start, end = cue.start_in_milliseconds / 1000, cue.end_in_milliseconds / 1000
        for who, theirs in groupby(said or [(speaker, "")], lambda line: line[0]):
            yield Segment(who, start, end, " ".join(words for _, words in theirs))


def _voiced_lines(cue: Caption) -> Iterator[tuple[str, str]]:
    for span in filter(None, _VOICE.split(_LESS_THAN.sub("&lt;", cue.raw_text))):
        part = Caption(text=span)
        yield from ((part.voice or "", line) for line in part.text.split("\n") if line.strip())


def _names(cues: Sequence[Sequence[str]]) -> set[str]:
    """The speakers, among what stands before a colon at the start of a line.

    A file names its speakers if its first cue does, or most do. A name is what opens several
    cues, or is capitalised like one. Where every cue has a prefix and fewer than two recur, each
    is a name.
    """
    openings = [_PREFIX.match(lines[0]) for lines in cues if lines]
    counts = Counter(found[1] for found in openings if found)
    prefixes = {found[1] for lines in cues for found in map(_PREFIX.match, lines) if found}
    capitalised = {name for name in prefixes if not any(w[0].islower() for w in name.split())}
    if counts.total() > len(openings) / 2:
        least = 1 if all(openings) and not _has_two_regulars(counts) else 2
        return capitalised | {name for name, count in counts.items() if count >= least}
    return capitalised if openings and openings[0] and openings[0][1] in capitalised else set()


def _named(line: str, names: Set[str]) -> tuple[str, str]:
    found = _PREFIX.match(line)
    name, words = (found[1], line[found.end() :]) if found and found[1] in names else ("", line)
    # A dash that opens a line marks a change of speaker, and is no sign.
    return name, re.sub(r"^\s*(?:>>|-(?=[A-Z ]))", "", words).strip()
