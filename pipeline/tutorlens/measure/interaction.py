"""How tutor and student respond to each other: questions, repeats, uptake and reply times."""

import numpy as np
import polars as pl
import pyarrow as pa

from tutorlens.measure import kernels
from tutorlens.measure.words import Words

# The question marks of most scripts. In `page?id=3` the mark is part of an address.
_QUESTION_MARK = "\\?[^=]*$|[¿？؟՞፧\u037e]"
_FLAGS = {"asks", "repeats"}
_DIALOGUE, _START = pl.col("dialogue"), pl.col("start")


def mark_interaction(rows: pl.DataFrame, words: Words, idle_minutes: float) -> pl.DataFrame:
    """The rows, with whether each turn `asks` and `repeats`, its `uptake` and its `reply_seconds`.

    Takes each dialogue's rows together and in order, with their number of `words` (null for a row
    without text), and the words themselves, which other texts may follow. Uptake is the word
    overlap that Demszky and others (ACL 2021) compare with experts' ratings.

    >>> from tutorlens.measure.words import split_words
    >>> texts = pl.Series(["It falls, it drops.", "Why does it fall?"])
    >>> rows = pl.select(speaker=pl.Series(["student", "tutor"]), dialogue=0, aside=0, words=4)
    >>> rows = rows.with_columns(start=pl.lit(None, pl.Datetime), end=pl.lit(None, pl.Datetime))
    >>> mark_interaction(rows, split_words(texts), 30).select("asks", "uptake").row(1)
    (True, 0.3333333333333333)
    """
    speaker, is_turn = pl.col("speaker"), pl.col("aside") == 0
    follows = (_DIALOGUE.shift() == _DIALOGUE) & is_turn & is_turn.shift()
    replies = follows & (speaker != speaker.shift())
    has_words = pl.col("words").is_not_null()
    answers_words = replies & (speaker == "tutor") & has_words & (pl.col("words").shift() > 0)
    places = rows.select(answers_words).to_series().arg_true().to_numpy().astype(np.intp)
    uptake = np.full(rows.height, np.nan)
    uptake[places] = kernels.shares_used(*words.numbered, places - 1, places)
    marks = words.written.str.contains(_QUESTION_MARK).to_numpy()
    return rows.with_columns(
        asks=pl.when(has_words).then(pl.Series(words.totals(marks)[: rows.height] > 0)),
        repeats=pl.when(has_words).then(_repeats(rows, words)),
        uptake=pl.Series(uptake, nan_to_null=True),
        reply_seconds=pl.when(replies).then(_wait(idle_minutes)),
    )


def interaction_totals(speaker: str) -> dict[str, pl.Expr]:
    """The totals behind one speaker's interaction parameters, over their marked turns.

    >>> turns = pl.DataFrame({"asks": [True, False], "repeats": False, "reply_seconds": [2.0, 3.0]})
    >>> turns.select(**interaction_totals("student")).row(0, named=True)["student_waited_seconds"]
    5.0
    """
    sums = {f"{speaker}_questions": "asks", f"{speaker}_waited_seconds": "reply_seconds"}
    counts = {f"{speaker}_timed_replies": "reply_seconds"}
    if speaker == "student":
        sums["student_repeats"] = "repeats"
    else:
        sums["uptake_sum"], counts["uptake_replies"] = "uptake", "uptake"
    known = {name: pl.when(pl.count(m) > 0).then(_exact_sum(m)) for name, m in sums.items()}
    return known | {name: pl.count(marks) for name, marks in counts.items()}


def _exact_sum(marks: str) -> pl.Expr:
    """Fractions are rounded to add exactly, so that the order of adding cannot matter."""
    return pl.sum(marks) if marks in _FLAGS else (pl.col(marks) * 2**36).round().sum() / 2**36


def _repeats(rows: pl.DataFrame, words: Words) -> pl.Series:
    """Whether each row has the same words as the student's last turn of its dialogue."""
    theirs = rows.select("dialogue", "words", "speaker", "aside").with_row_index("at")
    theirs = theirs.filter(pl.col("speaker") == "student", pl.col("aside") == 0)
    length = pl.col("words")
    as_long = (_DIALOGUE.shift() == _DIALOGUE) & (length == length.shift()) & (length > 0)
    pairs = theirs.select("at", last=pl.col("at").shift()).filter(
        theirs.select(as_long).to_series()
    )
    said = pa.LargeListArray.from_arrays(*words.numbered[:2])
    now, before = (pl.Series(said.take(places.to_numpy())) for places in pairs)
    return pl.repeat(False, rows.height, eager=True).scatter(
        pairs["at"].filter(now == before), True
    )


def _wait(idle_minutes: float) -> pl.Expr:
    """The seconds from the end of the row before, or else its start. An overlap is no wait."""
    gap = (_START - pl.coalesce("end", "start").shift()).dt.total_microseconds() / 1e6
    # A record that has one time for both its messages says nothing of the wait between them.
    is_later = _START.shift().fill_null(pl.col("end").shift()) < _START
    return pl.when(is_later & (gap <= 60 * idle_minutes)).then(gap.clip(0))
