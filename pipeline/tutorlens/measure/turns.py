"""Each turn's place, date and error counts."""

import numpy as np
import polars as pl

from tutorlens.clean.problems import problems_at
from tutorlens.measure.concepts import concept_errors
from tutorlens.measure.interaction import mark_interaction
from tutorlens.measure.recognition import WORD_LIMITS, errors_between
from tutorlens.measure.words import split_words
from tutorlens.settings import Settings

IS_TURN = pl.col("aside") == 0
_TOO_MANY_WORDS = f"the turn is over {WORD_LIMITS}, so it is not scored"


def turn_of(speaker: str) -> pl.Expr:
    """Whether a row is a turn of this speaker, and not an event such as a timeout.

    >>> len(pl.DataFrame({"speaker": "student", "aside": [0, 1]}).filter(turn_of("student")))
    1
    """
    return IS_TURN & (pl.col("speaker") == speaker)


def score_turns(rows: pl.DataFrame, settings: Settings) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows with their words, errors, position and date, and the problems met in scoring.

    Each dialogue's rows must be together and in order, with the marks of `mark_hypotheses`.
    They gain `read_as`, the modality by which their words are counted, and the marks of
    `mark_interaction`.

    >>> blank = pl.DataFrame(Settings().catalogue.inputs["turns"].arrow_schema().empty_table())
    >>> row = pl.select(dialogue=0, aside=0, origin=0, line=1, undated=False, has_asr=True)
    >>> row = row.with_columns(asr_unreadable=False, asr_concepts_unreadable=False)
    >>> said = pl.DataFrame({"speaker": "student", "text": "it falls", "asr": "it fails"})
    >>> rows = pl.concat([blank, row.hstack(said)], how="diagonal")
    >>> score_turns(rows, Settings())[0]["word_error_rate"].item()
    0.5
    """
    student = turn_of("student")
    spoken = student & pl.col("modality").ne_missing("typed")
    text, asr = pl.col("text"), pl.col("asr")
    has_understanding = _in_dialogue(pl.col("asr_concepts").is_not_null())
    # With no hypothesis in its dialogue, a turn may have been typed, unless the log says not.
    unheard = pl.col("has_asr") & pl.col("modality").eq_missing("spoken")
    has_hypothesis = (pl.col("recognised") | unheard) & ~pl.col("asr_unreadable")
    has_understanding &= ~pl.col("asr_concepts_unreadable")
    rows = rows.with_columns(recognised=_in_dialogue(spoken & asr.is_not_null()))
    assumed = pl.when("recognised").then(pl.lit("spoken", rows.schema["modality"]))
    rows = rows.with_columns(read_as=pl.col("modality").fill_null(assumed))
    marks = rows.select(
        aligned=spoken & text.is_not_null() & has_hypothesis,
        understood=student & pl.col("concepts").is_not_null() & has_understanding,
        has_words=IS_TURN & (text.is_not_null() | asr.is_not_null()),
    )
    aligned, understood = marks["aligned"], marks["understood"]
    texts = rows.select(pl.when(marks["has_words"]).then(pl.coalesce(text, asr))).to_series()
    # The hypotheses follow the rows' own texts, so that one pass serves every measure of words.
    heard = rows.select("asr", "read_as").filter(aligned)
    modalities = pl.concat([rows["read_as"], heard["read_as"]])
    words = split_words(pl.concat([texts, heard["asr"]]), settings.words, modalities)
    pairs = np.array([aligned.arg_true(), rows.height + np.arange(heard.height)], np.int64)
    errors = errors_between(rows["text"].filter(aligned), words, pairs, settings.words)
    concepts = concept_errors(*rows.select("concepts", "asr_concepts").filter(understood))
    rows = rows.with_columns(*_spread(errors, aligned), *_spread(concepts, understood))
    edits = pl.col("substitutions") + pl.col("deletions") + pl.col("insertions")
    length = pl.col("reference_words")
    scored = rows.with_columns(
        words=pl.when(marks["has_words"]).then(pl.Series(words.counts()[: rows.height])),
        word_error_rate=pl.when(length > 0).then(edits / length),
        position=pl.int_range(1, pl.len() + 1).over("dialogue"),
        date=_dates(rows, settings.timezone),
    )
    scored = mark_interaction(scored, words, settings.idle_minutes)
    return scored, problems_at(rows.filter(aligned, length.is_null()), "text", _TOO_MANY_WORDS)


def _in_dialogue(condition: pl.Expr) -> pl.Expr:
    return condition.any().over("dialogue")


def _spread(values: pl.DataFrame, where: pl.Series) -> pl.DataFrame:
    """The values at the marked rows, and null at the others."""
    places = pl.select(pl.when(where).then(where.cum_sum() - 1)).to_series()
    return values.select(pl.all().gather(places))


def _dates(rows: pl.DataFrame, zone: str) -> pl.Series:
    """For each row, the local date on which its dialogue began."""
    moment = pl.when(~pl.col("undated")).then(pl.coalesce("start", "end"))
    days = rows.group_by("dialogue", maintain_order=True).agg(
        date=moment.first(ignore_nulls=True), rows=pl.len()
    )
    local = days["date"].dt.convert_time_zone(zone).dt.date()
    return local.gather(rows["dialogue"].rle_id())
