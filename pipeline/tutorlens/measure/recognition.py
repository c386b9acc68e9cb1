"""Word errors, split into substitutions, deletions and insertions exactly as jiwer splits them."""

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cpdist

from tutorlens.ingest.limits import TURN_WORDS
from tutorlens.measure.words import Words, split_words
from tutorlens.settings.study import WordSettings

WORD_ERRORS = ("reference_words", "substitutions", "deletions", "insertions")
_SURROGATES = range(0xD800, 0xE000)
_CHARACTERS = 0x110000 - len(_SURROGATES)


def word_errors(
    references: pl.Series, hypotheses: pl.Series, rules: WordSettings | None = None
) -> pl.DataFrame:
    """The WORD_ERRORS of each pair. They are null where a side is over the limit of words."""
    pairs = len(references)
    spelled = _spelled(split_words(pl.concat([references, hypotheses]), rules))
    if spelled is None:
        halves = (slice(pairs // 2), slice(pairs // 2, None))
        return pl.concat(word_errors(references[h], hypotheses[h], rules) for h in halves)
    said, heard = spelled[:pairs], spelled[pairs:]
    length, heard_length = (pc.utf8_length(side).to_numpy() for side in (said, heard))
    fits = np.maximum(length, heard_length) <= TURN_WORDS
    differ = np.flatnonzero(fits & pc.not_equal(said, heard).to_numpy(zero_copy_only=False))
    distance, paired = np.zeros((2, pairs), np.int64)
    distance[differ], paired[differ] = _align(
        *(side.take(differ).to_numpy(zero_copy_only=False) for side in (said, heard)),
        length[differ],
        heard_length[differ],
    )
    deletions = np.maximum(length - heard_length, 0) + paired
    insertions = np.maximum(heard_length - length, 0) + paired
    counts = (length, distance - deletions - insertions, deletions, insertions)
    errors = pl.DataFrame(dict(zip(WORD_ERRORS, counts, strict=True)))
    return errors if fits.all() else errors.select(pl.when(pl.Series(fits)).then(pl.all()))


def _spelled(words: Words) -> pa.Array | None:
    """Each text as a string with one character a word, or None if the characters run out."""
    encoded = words.words.flatten().dictionary_encode()
    if len(encoded.dictionary) > _CHARACTERS:
        return None
    points = encoded.indices.to_numpy().astype("<u4")
    points[points >= _SURROGATES.start] += len(_SURROGATES)
    utf8 = points.tobytes().decode("utf-32-le").encode()
    widths = 1 + np.searchsorted([0x80, 0x800, 0x10000], points, side="right")
    ends = np.concatenate([[0], np.cumsum(widths)])[words.words.offsets.to_numpy()]
    pieces = pa.LargeStringArray.from_buffers(
        len(words.words), pa.py_buffer(ends), pa.py_buffer(utf8)
    )
    texts = pa.LargeListArray.from_arrays(words.offsets, pieces.take(words.pieces))
    return pc.binary_join(texts, pa.scalar("", pa.large_string()))


def _align(
    said: NDArray[np.object_],
    heard: NDArray[np.object_],
    length: NDArray[np.int64],
    heard_length: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The edit distances, and how many deletions are paired with an insertion.

    Such a pair takes two edits beyond the difference in length, and gains a word in common.
    Only where both are possible is the alignment itself needed.
    """
    distance = cpdist(said, heard, scorer=Levenshtein.distance, dtype=np.int64)
    unsure = np.flatnonzero(distance - np.abs(length - heard_length) > 1)
    common = cpdist(said[unsure], heard[unsure], scorer=LCSseq.similarity, dtype=np.int64)
    unsure = unsure[common > (np.maximum(length, heard_length) - distance)[unsure]]
    paired = np.zeros(len(distance), np.int64)
    for at in unsure.tolist():
        edits = [edit for edit, _, _ in Levenshtein.editops(said[at], heard[at]).as_list()]
        paired[at] = min(edits.count("delete"), edits.count("insert"))
    return distance, paired
