"""Word errors of any references and hypotheses."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from types import NoneType
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa

from tutorlens.errors import TutorlensError
from tutorlens.measure import recognition
from tutorlens.settings import parse_settings
from tutorlens.settings.study import WordSettings

if TYPE_CHECKING:
    import pandas as pd

Texts = str | Iterable[str | None]
_CHUNK_TURNS, _MOST_TURNS, _CHUNK_BYTES = 5_000, 50_000, 8_000_000
_MOST_THREADS = 4
_NOT_TEXTS = "References and hypotheses must each be a text, or a list or column of texts."


@dataclass(frozen=True)
class WordErrors:
    """Counts pooled over all the pairs that have a reference."""

    reference_words: int
    substitutions: int
    deletions: int
    insertions: int
    _each: pl.DataFrame = field(repr=False, compare=False)

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float | None:
        """The word error rate, which can exceed 1. None if there is no reference word."""
        return self.errors / self.reference_words if self.reference_words else None

    def by_turn(self) -> pd.DataFrame:
        """The four counts of each pair, in order; missing where there is no reference."""
        return self._each.to_pandas().astype("Int64")


def word_errors(
    references: Texts,
    hypotheses: Texts,
    *,
    ignore: Sequence[str] = (),
    spellings: Mapping[str, str] | None = None,
    language: str = "en",
    fragments: str = "count",
) -> WordErrors:
    """Align each hypothesis with its reference as jiwer does, on the words that a build counts.

    The two are paired by position. A missing reference (None or NaN) is not scored, and a missing
    hypothesis is empty. The keywords are those of `words` in `study.yaml`.

    >>> word_errors(["The ball falls.", "Yes"], ["the wall falls", "yes"]).rate
    0.25
    """
    given = {"ignore": ignore, "spellings": spellings, "language": language, "fragments": fragments}
    rules = parse_settings({"words": given}).words
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    counting: list[Future[pl.DataFrame]] = []
    with ThreadPoolExecutor(threads) as pool:
        for said, heard in _paired(references, hypotheses):
            counting.append(pool.submit(_count, said, heard, rules))
            # Reading stays only a little ahead, so that a generator is never held whole.
            if len(counting) > 2 * threads:
                counting[-2 * threads].result()
    none = pl.DataFrame(schema=dict.fromkeys(recognition.WORD_ERRORS, pl.Int64))
    each = pl.concat([none, *(chunk.result() for chunk in counting)])
    reference_words, substitutions, deletions, insertions = each.sum().row(0)
    return WordErrors(reference_words, substitutions, deletions, insertions, each)


def _count(said: pl.Series, heard: pl.Series, rules: WordSettings) -> pl.DataFrame:
    counts = recognition.word_errors(said, heard, rules)
    scored = said.is_not_null()
    if counts["reference_words"].filter(scored).has_nulls():
        raise TutorlensError(f"A text is over {recognition.WORD_LIMITS}: split it.")
    return counts.select(pl.when(scored).then(pl.all().cast(pl.Int64)).name.keep())


def _paired(references: Texts, hypotheses: Texts) -> Iterator[tuple[pl.Series, pl.Series]]:
    """Few turns are converted at a time, so that long ones are counted while the rest are read."""
    said = heard = none = pl.Series(dtype=pl.String)
    for more_said, more_heard in zip_longest(
        _chunks(references), _chunks(hypotheses), fillvalue=none
    ):
        if len(more_said) != len(more_heard):
            raise TutorlensError("Give as many hypotheses as references: they are paired in order.")
        said, heard = pl.concat([said, more_said]), pl.concat([heard, more_heard])
        if len(said) >= _MOST_TURNS or _bytes(said, heard) >= _CHUNK_BYTES // 3:
            yield from _within_bytes(said, heard)
            said = heard = none
    if len(said):
        yield from _within_bytes(said, heard)


def _bytes(said: pl.Series, heard: pl.Series) -> int:
    return int(said.estimated_size() + heard.estimated_size())


def _within_bytes(said: pl.Series, heard: pl.Series) -> Iterator[tuple[pl.Series, pl.Series]]:
    rows = math.ceil(len(said) / max(1, math.ceil(_bytes(said, heard) / _CHUNK_BYTES)))
    for start in range(0, len(said), rows):
        yield said.slice(start, rows), heard.slice(start, rows)


def _chunks(texts: Texts) -> Iterator[pl.Series]:
    if isinstance(texts, str):
        texts = [texts]
    unordered = isinstance(texts, Mapping | Set)
    if unordered or not isinstance(texts, Iterable) or len(getattr(texts, "shape", [0])) != 1:
        raise TutorlensError(_NOT_TEXTS)
    if isinstance(texts, list | tuple | pl.Series) or hasattr(texts, "__array__"):
        whole: Any = texts
        by_position = getattr(whole, "iloc", whole)
        starts = range(0, len(whole), _CHUNK_TURNS)
        yield from (_series(by_position[start : start + _CHUNK_TURNS]) for start in starts)
        return
    rest = iter(texts)
    while chunk := list(islice(rest, _CHUNK_TURNS)):
        yield _series(chunk)


def _series(texts: Any) -> pl.Series:
    try:
        if isinstance(texts, list) and set(map(type, texts)) <= {str, NoneType}:
            # Arrow would leave a copy in UTF-8 with each of the caller's texts.
            return pl.Series(texts, dtype=pl.String)
        cells = pl.Series(
            texts if isinstance(texts, pl.Series) else pa.array(texts, from_pandas=True)
        )
    except pa.ArrowException, ValueError, TypeError, KeyError:
        raise TutorlensError(_NOT_TEXTS) from None
    if cells.dtype not in (pl.String, pl.Categorical) and cells.count():
        raise TutorlensError(_NOT_TEXTS)
    return cells.cast(pl.String)
