"""Word errors, split into substitutions, deletions and insertions exactly as jiwer splits them."""

from collections.abc import Iterator, Set
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq, Levenshtein
from rapidfuzz.process import cpdist

from tutorlens.measure.alternations import alternatives, closest_choices
from tutorlens.measure.markup import ALTERNATION
from tutorlens.measure.numbers import SPOKEN_SYMBOLS, in_digits, is_number_word, with_stops
from tutorlens.measure.words import Words, split_words
from tutorlens.schema.limits import ALTERNATION_WORDS, TURN_WORDS
from tutorlens.settings.study import WordSettings

WORD_ERRORS = ("reference_words", "substitutions", "deletions", "insertions")
WORD_LIMITS = f"the limit of {TURN_WORDS:,} words, or {ALTERNATION_WORDS:,} with alternations"
_SURROGATES = range(0xD800, 0xE000)
_CHARACTERS = 0x10FFFF - len(_SURROGATES)
_DEFAULT_RULES = WordSettings()
_Pair = tuple[list[str], list[str]]


def word_errors(
    references: pl.Series, hypotheses: pl.Series, rules: WordSettings = _DEFAULT_RULES
) -> pl.DataFrame:
    """The WORD_ERRORS of each pair of texts, which are null where one is over the limit of words.

    `words` is the reference's length as written. `reference_words` is its length as compared,
    which differs where a number in words became digits, or another alternative was closer.

    >>> errors = word_errors(pl.Series(["It is twenty one."]), pl.Series(["at is 21 now"]))
    >>> errors.select("words", *WORD_ERRORS).row(0)
    (4, 3, 1, 0, 1)
    """
    pairs = len(references)
    words = split_words(pl.concat([references, hypotheses]), rules, "spoken")
    encoded = words.words.flatten().dictionary_encode()
    if len(encoded.dictionary) > _CHARACTERS and pairs > 1:
        halves = (slice(pairs // 2), slice(pairs // 2, None))
        return pl.concat(word_errors(references[h], hypotheses[h], rules) for h in halves)
    texts = _as_characters(words, encoded.indices)
    written = pc.utf8_length(texts).to_numpy().reshape(2, pairs)
    length, heard_length = written.copy()
    said, heard = texts.to_numpy(zero_copy_only=False, writable=True).reshape(2, pairs)
    fits = _within_limits(references, written.max(axis=0))
    for at, pair in _reworded(references, words, fits, rules):
        characters = {word: chr(n) for n, word in enumerate(set(chain(*pair)))}
        said[at], heard[at] = ("".join(map(characters.__getitem__, side)) for side in pair)
        length[at], heard_length[at] = map(len, pair)
    said[~fits] = heard[~fits] = ""
    distance, substitutions = _edit_counts(said, heard, length, heard_length)
    deletions = (distance - substitutions + length - heard_length) // 2
    counts = (length, substitutions, deletions, distance - substitutions - deletions)
    errors = pl.DataFrame(dict(zip(WORD_ERRORS, counts, strict=True)))
    errors = errors if fits.all() else errors.select(pl.when(pl.Series(fits)).then(pl.all()))
    return errors.with_columns(words=written[0])


def compared_words(
    references: pl.Series, hypotheses: pl.Series, rules: WordSettings = _DEFAULT_RULES
) -> tuple[list[list[str]], list[list[str]]]:
    """The words of the references and of the hypotheses, as `word_errors` aligns them.

    >>> compared_words(pl.Series(["{ uh / @ } twelve"]), pl.Series(["12."]))
    ([['12']], [['12']])
    """
    pairs = len(references)
    words = split_words(pl.concat([references, hypotheses]), rules, "spoken")
    sentences = words.sentences()
    said, heard = sentences[:pairs], sentences[pairs:]
    fits = _within_limits(references, words.counts().reshape(2, pairs).max(axis=0))
    for at, pair in _reworded(references, words, fits, rules):
        said[at], heard[at] = pair
    return said, heard


def _has_alternations(references: pl.Series) -> NDArray[np.bool_]:
    return references.str.contains(ALTERNATION).fill_null(False).to_numpy()


def _within_limits(references: pl.Series, longest: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Takes the words in each pair's longer side. With alternations, every alternative counts."""
    at_most = np.maximum(longest, references.str.len_bytes().fill_null(0).to_numpy())
    long = np.flatnonzero(at_most > ALTERNATION_WORDS)
    fits, texts = longest <= TURN_WORDS, references.gather(long)
    sizes = np.maximum(longest[long], texts.str.count_matches(r"[^\s{}]+").fill_null(0).to_numpy())
    fits[long] &= ~_has_alternations(texts) | (sizes <= ALTERNATION_WORDS)
    return fits


def _reworded(
    references: pl.Series, words: Words, fits: NDArray[np.bool_], rules: WordSettings
) -> Iterator[tuple[int, _Pair]]:
    """The pairs whose words depend on each other, because of alternations or numbers."""
    pairs = len(references)
    alternating = _has_alternations(references)
    places = np.flatnonzero(fits & (alternating | _mixes_numbers(words, rules.language)))
    if not len(places):
        return
    sides = [words.take(places + side) for side in (0, pairs)]
    said, heard = map(with_stops, sides)
    silent: dict[int, set[str]] = {at: set() for at in places.tolist()}
    for symbol, spoken in SPOKEN_SYMBOLS.items():
        marks = words.written.str.contains(symbol).to_numpy()
        for at in places[sides[0].totals(marks) + sides[1].totals(marks) > 0].tolist():
            silent[at] |= spoken
    slots = {at: alternatives(references[at]) for at in places[alternating[places]].tolist()}
    texts = pl.Series(
        [text for each in slots.values() for slot in each for text in slot], dtype=pl.String
    )
    split = iter(with_stops(split_words(texts, rules, "spoken")))
    for at, first_choice, hypothesis in zip(places.tolist(), said, heard, strict=True):
        choices = [[next(split) for _ in slot] for slot in slots.get(at, ())]
        reference = _closest(choices, hypothesis, rules.language) if choices else first_choice
        one, other = _comparable([reference, hypothesis], rules.language, silent[at])
        yield at, (one, other)


def _mixes_numbers(words: Words, language: str) -> NDArray[np.bool_]:
    """Whether each pair has both a digit and a number word."""
    flat, owners = words.words.flatten(), pc.list_parent_indices(words.words).to_numpy()

    def in_pair(marks: pa.Array) -> NDArray[np.bool_]:
        by_piece = np.bincount(owners[marks.to_numpy(False)], minlength=len(words.words))
        return np.asarray(words.totals(by_piece).reshape(2, -1).any(axis=0))

    has_digit = pl.Series(flat).str.contains("[0-9]")
    if not has_digit.any():
        return np.zeros(len(words.offsets) // 2, bool)
    spelled = [word for word in flat.unique().to_pylist() if is_number_word(word, language)]
    return in_pair(has_digit.to_arrow()) & in_pair(pc.is_in(flat, pa.array(spelled, flat.type)))


def _closest(slots: list[list[list[str]]], heard: list[str], language: str) -> list[str]:
    """The words of the reference that is closest to the hypothesis."""
    hypothesis, *choices = _comparable([heard, *chain(*slots)], language)
    rest = iter(choices)
    chosen = closest_choices([[next(rest) for _ in slot] for slot in slots], hypothesis)
    return [word for slot, choice in zip(slots, chosen, strict=True) for word in slot[choice]]


def _comparable(
    texts: list[list[str]], language: str, silent: Set[str] = frozenset()
) -> list[list[str]]:
    return [[word for word, _ in words] for words in in_digits(texts, language, silent)]


def _as_characters(words: Words, ids: pa.Array) -> pa.LargeStringArray:
    """Each text as a string with one character a word, which is what rapidfuzz is fastest on."""
    points = ids.to_numpy().astype("<u4")
    points[points >= _SURROGATES.start] += len(_SURROGATES)
    characters = pa.array(list(points.tobytes().decode("utf-32-le")), pa.large_string())
    by_piece = _joined(characters, words.words.offsets.to_numpy())
    return _joined(by_piece.take(words.pieces), words.offsets)


def _joined(strings: pa.LargeStringArray, offsets: NDArray[np.int64]) -> pa.LargeStringArray:
    """The strings between each two offsets as one, without copying them."""
    _, bounds, utf8 = strings.buffers()
    kept = pa.py_buffer(np.frombuffer(bounds, np.int64)[offsets])
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, kept, utf8)


def _edit_counts(
    said: NDArray[np.object_],
    heard: NDArray[np.object_],
    length: NDArray[np.int64],
    heard_length: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The edit distances, and how many of the edits are substitutions.

    The edits beyond the difference in length are substitutions, unless the alignment has both a
    deletion and an insertion. That takes at least two such edits and a longer common subsequence,
    so the slow alignment is made only for the pairs that have both.
    """
    distance = cpdist(said, heard, scorer=Levenshtein.distance, dtype=np.int64)
    substitutions = distance - np.abs(length - heard_length)
    unsure = np.flatnonzero(substitutions > 1)
    common = cpdist(said[unsure], heard[unsure], scorer=LCSseq.similarity, dtype=np.int64)
    unsure = unsure[common > (np.maximum(length, heard_length) - distance)[unsure]]
    # Applied to a text of ones, with zeros as the other text, the edits leave a one for each hit.
    hits = [
        Levenshtein.editops(one, other).apply("1" * len(one), "0" * len(other)).count("1")
        for one, other in zip(said[unsure], heard[unsure], strict=True)
    ]
    substitutions[unsure] = (length + heard_length - distance)[unsure] - 2 * np.array(hits, int)
    return distance, substitutions
