"""Word errors, split into substitutions, deletions and insertions exactly as jiwer splits them."""

from collections.abc import Iterator, Set
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from tutorlens.measure import kernels
from tutorlens.measure.alternations import alternatives, closest_choices
from tutorlens.measure.markup import ALTERNATION
from tutorlens.measure.numbers import SPOKEN_SYMBOLS, in_digits, is_number_word, with_stops
from tutorlens.measure.words import Words, split_words
from tutorlens.schema.limits import ALTERNATION_WORDS, TURN_WORDS
from tutorlens.settings.study import WordSettings

WORD_ERRORS = ("reference_words", "substitutions", "deletions", "insertions")
WORD_LIMITS = f"the limit of {TURN_WORDS:,} words, or {ALTERNATION_WORDS:,} with alternations"
# jiwer aligns much longer texts in halves, which settles ties in another way.
_KERNEL_WORDS = 1000
_DEFAULT_RULES = WordSettings()
_Pair = tuple[list[str], list[str]]


def word_errors(
    references: pl.Series, hypotheses: pl.Series, rules: WordSettings = _DEFAULT_RULES
) -> pl.DataFrame:
    """The WORD_ERRORS of each pair of texts, which are null where one is over the limit of words.

    `reference_words` is the reference's length as compared. It differs from that as written where
    a number in words became digits, or another alternative was closer.

    >>> word_errors(pl.Series(["It is twenty one."]), pl.Series(["at is 21 now"])).row(0)
    (3, 1, 0, 1)
    """
    return errors_between(references, *_split_pairs(references, hypotheses, rules), rules)


def errors_between(
    references: pl.Series, words: Words, pairs: NDArray[np.int64], rules: WordSettings
) -> pl.DataFrame:
    """`word_errors` of texts that are already split. `pairs` has a row of places for each side.

    >>> texts = pl.Series(["a b", "c", "a"])
    >>> errors_between(texts[:1], split_words(texts), np.array([[0], [2]]), WordSettings()).row(0)
    (2, 0, 1, 0)
    """
    if not pairs.size:
        return pl.DataFrame(schema=dict.fromkeys(WORD_ERRORS, pl.Int64))
    lengths = words.counts()[pairs]
    length, longest = lengths[0], lengths.max(axis=0)
    fits = _within_limits(references, longest)
    plain = longest <= _KERNEL_WORDS
    edits = np.zeros((3, len(length)), np.int64)
    for at, (said, heard) in _reworded(references, words, pairs, fits, rules, also=~plain):
        tags = [edit[0] for edit in Levenshtein.editops(said, heard).as_list()]
        edits[:, at] = [tags.count(tag) for tag in ("replace", "delete", "insert")]
        length[at], plain[at] = len(said), False
    said_at, heard_at = (side[plain] for side in pairs)
    most = int(longest.max(initial=0, where=plain))
    edits[:, plain] = kernels.count_edits(*words.numbered, said_at, heard_at, most)
    errors = pl.DataFrame(dict(zip(WORD_ERRORS, (length, *edits), strict=True)))
    return errors if fits.all() else errors.select(pl.when(pl.Series(fits)).then(pl.all()))


def compared_words(
    references: pl.Series, hypotheses: pl.Series, rules: WordSettings = _DEFAULT_RULES
) -> tuple[list[list[str]], list[list[str]]]:
    """The words of the references and of the hypotheses, as `word_errors` aligns them.

    >>> compared_words(pl.Series(["{ uh / @ } twelve"]), pl.Series(["12."]))
    ([['12']], [['12']])
    """
    words, pairs = _split_pairs(references, hypotheses, rules)
    sentences = words.sentences()
    said, heard = sentences[: len(references)], sentences[len(references) :]
    fits = _within_limits(references, words.counts()[pairs].max(axis=0))
    for at, pair in _reworded(references, words, pairs, fits, rules):
        said[at], heard[at] = pair
    return said, heard


def _split_pairs(
    references: pl.Series, hypotheses: pl.Series, rules: WordSettings
) -> tuple[Words, NDArray[np.int64]]:
    words = split_words(pl.concat([references, hypotheses]), rules, "spoken")
    return words, np.arange(2 * len(references)).reshape(2, len(references))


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
    references: pl.Series,
    words: Words,
    pairs: NDArray[np.int64],
    fits: NDArray[np.bool_],
    rules: WordSettings,
    also: NDArray[np.bool_] | bool = False,
) -> Iterator[tuple[int, _Pair]]:
    """The pairs whose words depend on each other, by alternations or numbers, and those `also`."""
    alternating = _has_alternations(references)
    mixed = _mixes_numbers(words, pairs, rules.language)
    places = np.flatnonzero(fits & (also | alternating | mixed))
    if not len(places):
        return
    sides = [words.take(side[places]) for side in pairs]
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


def _mixes_numbers(words: Words, pairs: NDArray[np.int64], language: str) -> NDArray[np.bool_]:
    """Whether each pair has both a digit and a number word."""
    flat, owners = words.words.flatten(), pc.list_parent_indices(words.words).to_numpy()

    def in_pair(marks: pa.Array) -> NDArray[np.bool_]:
        by_piece = np.bincount(owners[marks.to_numpy(False)], minlength=len(words.words))
        return np.asarray(words.totals(by_piece)[pairs].any(axis=0))

    has_digit = pl.Series(flat).str.contains("[0-9]")
    if not has_digit.any():
        return np.zeros(pairs.shape[1], bool)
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
