"""Archived log rows to each dialogue's rows, once each and in order."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from tutorlens.clean.cells import NONE_OF_THEM
from tutorlens.clean.problems import all_problems, problems_at
from tutorlens.clean.resolve.copies import align_copies
from tutorlens.clean.resolve.records import COPY
from tutorlens.clean.resolve.rules import (
    Resolved,
    held_by_delivery,
    merge_repeats,
    newest_versions,
    without_mended,
)
from tutorlens.clean.typed import Typed
from tutorlens.schema.labels import EVENTS_THAT_ARE_NOT_TURNS
from tutorlens.schema.tables import DEFAULT_CORPUS, DIALOGUE_KEY

TURN_KEY = ["dialogue", "speaker", "aside", "turn", "key_start", "key_anchor", "occurrence"]
_TURN, _START = pl.col("turn"), pl.col("start")
_NO_SPEAKER = "the row is set aside: it has no speaker"
_TWO_CORPORA = "this dialogue's rows name different corpora, and its first is used"
_WHICH_CORPUS = (
    f"the roster has this student in several corpora, so the dialogue is in `{DEFAULT_CORPUS}`: "
    "give the log a `corpus`"
)


@dataclass(frozen=True)
class ResolvedLog(Resolved):
    """`repeated` are the rows delivered more than once, and `newest` those not since replaced."""

    repeated: pl.DataFrame
    newest: pl.DataFrame


def resolve_turns(typed: Typed, names: Sequence[str]) -> ResolvedLog:
    """`names` are the log's columns. Rows gain `aside`: 0 for a turn, else a code for the event."""
    event = pl.col("event")
    rows = typed.rows.with_columns(
        aside=pl.when(event.is_in(EVENTS_THAT_ARE_NOT_TURNS))
        .then(event.to_physical() + 1)
        .otherwise(0)
    )
    rows = without_mended(rows, _flawed_key(typed.faults), "dialogue")
    speakerless = rows.filter(pl.col("speaker").is_null())
    speaks = (rows["speaker"] != NONE_OF_THEM).fill_null(False)
    rows = rows if speaks.all() else rows.filter(speaks)
    current = rows
    repeated = newest = rows.clear()
    problems = []
    if not (is_settled := _rises(rows)):
        rows = rows.sort(*COPY, "line", "origin", "row")
        is_settled = _rises(rows) or _runs_forwards(rows)
    if not is_settled:
        cells = [name for name in names if name not in {*DIALOGUE_KEY, "speaker", "turn"}]
        rows, conflicts = align_copies(rows.with_columns(place=pl.int_range(pl.len()).over(COPY)))
        rows = _with_keys(rows)
        is_repeated = rows.select(TURN_KEY).is_duplicated()
        single, repeated = rows.filter(~is_repeated), rows.filter(is_repeated)
        newest = newest_versions(repeated, TURN_KEY, cells, typed.raw)
        ranked = newest.sort("start", "path", "copy", "line", "row", nulls_last=True)
        merged, disagreements = merge_repeats(ranked, TURN_KEY, cells, first_wins=cells)
        rows = _in_order(pl.concat([single, merged.select(single.columns)]))
        current = pl.concat(some.select("row", "delivery") for some in (single, newest))
        problems += [conflicts, disagreements]
    faulted = typed.faults.filter(pl.col("column") == "speaker")
    problems += [
        typed.faults_of(pl.concat([current.select("row"), speakerless.select("row")])),
        problems_at(speakerless.join(faulted, "row", "anti"), "speaker", _NO_SPEAKER),
    ]
    return ResolvedLog(rows, all_problems(problems), held_by_delivery(current), repeated, newest)


def _flawed_key(faults: pl.DataFrame) -> pl.Expr:
    def faulty(*columns: str) -> pl.Expr:
        return pl.col("row").is_in(faults.filter(pl.col("column").is_in(columns))["row"].implode())

    return (
        pl.col("speaker").is_null() | faulty("turn", "event") | (_TURN.is_null() & faulty("start"))
    )


def _rises(rows: pl.DataFrame) -> bool:
    """Whether each dialogue is one run of rising turn numbers, which leaves nothing to decide."""
    step = pl.col("dialogue").cast(pl.Int64).diff()
    onward = (step > 0) | ((step == 0) & (_TURN.diff() > 0))
    return not rows["turn"].has_nulls() and rows.select(onward.all()).item()


def _runs_forwards(rows: pl.DataFrame) -> bool:
    """Whether sorted rows with no numbers are one copy of each dialogue, in order of time."""
    if rows["turn"].count() or 0 < rows["start"].null_count() < rows.height:
        return False
    dialogue, delivery, copy = (pl.col(name) == pl.col(name).shift() for name in COPY)
    onward = delivery & copy & (_START.diff() >= 0).fill_null(True)
    return bool(rows.select((~dialogue | onward).all()).item())


def _with_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """A row without a number is known by its `start`, or else by the number before it."""
    unnumbered = _TURN.is_null()
    anchor = _TURN.forward_fill().over(COPY) if rows["turn"].has_nulls() else _TURN
    own = moment = _START
    if 0 < rows["start"].null_count() < rows.height:
        # The two sides of an exchange share a line, and so its time.
        line = [*COPY, "line"]
        rows = rows.with_columns(own=_START.forward_fill().backward_fill().over(line))
        own, moment = pl.col("own"), pl.col("own").forward_fill().over(COPY)
    rows = rows.with_columns(anchor=anchor, moment=moment).with_columns(
        key_start=pl.when(unnumbered).then(own),
        key_anchor=pl.when(unnumbered & own.is_null()).then("anchor"),
    )
    alike = [*TURN_KEY[:-1], "delivery", "copy"]
    recurs = (unnumbered | (pl.col("aside") > 0)) & rows.select(alike).is_duplicated()
    counted = rows.select(recurs).to_series().arg_true()
    nth = rows[counted].select(pl.int_range(pl.len()).over(alike))
    occurrence = pl.zeros(rows.height, pl.Int64, eager=True).scatter(counted, nth.to_series())
    rows = rows.with_columns(occurrence=occurrence).drop("own", strict=False)
    return _counted_across_ties(rows, alike) if (rows["tie"] > 1).any() else rows


def _counted_across_ties(rows: pl.DataFrame, alike: list[str]) -> pl.DataFrame:
    """The messages of several records of one moment are counted as those of one."""
    is_tied = pl.col("tie").is_not_null() & _TURN.is_null()
    rows = rows.with_columns(nth=pl.int_range(pl.len()).over(*alike, "tie"))
    across = pl.struct("tie", "nth").rank("dense").over(*TURN_KEY[:-1], is_tied).cast(pl.Int64) - 1
    occurrence = pl.when(is_tied).then(across).otherwise("occurrence")
    return rows.with_columns(occurrence=occurrence).drop("nth")


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    if 0 < rows["anchor"].null_count() < rows.height:
        by_time = pl.col("anchor").forward_fill().over("dialogue", order_by=["moment", "anchor"])
        rows = rows.with_columns(
            pl.col("anchor").fill_null(pl.when(_START.is_not_null()).then(by_time))
        )
    # With no key at all, a merged row's place in its copy is all that says where it belongs.
    place = pl.when(pl.col("anchor").is_null() & pl.col("moment").is_null()).then("place")
    as_delivered = ["path", "delivery", "copy", "line", "origin", "row"]
    return rows.sort("dialogue", "anchor", "moment", place, "tie", *as_delivered)


def assign_corpora(rows: pl.DataFrame, roster: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """One corpus for each dialogue. In `roster`, a student of several corpora has a null one."""
    corpus = pl.col("corpus")
    own = corpus.first(ignore_nulls=True).over("dialogue") if rows["corpus"].count() else corpus
    rows = rows.with_columns(own=own)
    differing = rows.filter(corpus != pl.col("own")).unique("dialogue", keep="first")
    problems = [problems_at(differing, "corpus", _TWO_CORPORA)]
    if not roster.is_empty():
        listed = roster.select("student_id", listed="corpus", unclear=corpus.is_null())
        rows = rows.join(listed, "student_id", "left", maintain_order="left")
        unclear = rows.filter("unclear", pl.col("own").is_null()).unique("dialogue", keep="first")
        problems.append(problems_at(unclear, "corpus", _WHICH_CORPUS))
        rows = rows.with_columns(own=pl.coalesce("own", "listed"))
    return rows.with_columns(corpus=pl.col("own").fill_null(DEFAULT_CORPUS)), all_problems(problems)
