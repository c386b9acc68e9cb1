"""The checks of `turns`. Each file is profiled as it is written, so a night reads no old one."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import polars as pl

from tutorlens.quality.gate import check_table, count_breaks, deciding_rows
from tutorlens.quality.identities import (
    EDITS,
    Identities,
    declared_identities,
    differ,
    partly_known,
    quotient,
)
from tutorlens.schema.labels import EVENTS_THAT_ARE_NOT_TURNS, SPEAKERS
from tutorlens.schema.tables import DIALOGUE_KEY, Catalogue
from tutorlens.store.record import Validated

_SCORES = ("reference_words", *EDITS, "reference_concepts", "concept_errors")
_IS_TURN = ~pl.col("event").is_in(EVENTS_THAT_ARE_NOT_TURNS).fill_null(False)
_IS_FIRST = pl.col("position") == 1
_DAY = ["date", "corpus"]


@dataclass(frozen=True)
class TurnsProfile:
    """What the gate needs of some files of `turns`. Profiles join end to end.

    `days` has each day's totals and the rows that break each identity. `deciding` are the rows
    that decide the suite, without their words.
    """

    days: pl.DataFrame
    deciding: pl.DataFrame


def profile_turns(turns: pl.DataFrame, catalogue: Catalogue) -> TurnsProfile:
    """The profile of one file's rows."""
    counted = _totals(catalogue) | _identities(catalogue)
    days = turns.select(*_DAY, **counted).group_by(_DAY).agg(pl.all().sum(), rows=pl.len())
    # The identities prove the key unique, for less than a search of every row would cost.
    deciding = deciding_rows(turns, replace(catalogue.turns, key=()))
    deciding = deciding.cast(pl.Schema(catalogue.turns.arrow_schema()))
    free_text = pl.col("text", "asr", "concepts", "asr_concepts")
    return TurnsProfile(
        days=days.with_columns(pl.exclude(_DAY).cast(pl.Int64), pl.col("corpus").cast(pl.String)),
        deciding=deciding.with_columns(free_text.str.head(0)),
    )


def check_turns(profile: TurnsProfile, dialogues: pl.DataFrame, catalogue: Catalogue) -> Validated:
    """Run the suite and the identities, and compare each day's totals with its dialogues'."""
    totals = list(_totals(catalogue))
    days = profile.days.group_by(_DAY).sum()
    theirs = dialogues.group_by(_DAY).agg(pl.col(totals).sum().name.suffix(" of dialogues"))
    both = days.join(theirs, _DAY, "full", nulls_equal=True, coalesce=True).fill_null(0)
    sums = {
        f"each day's {name} are those of its dialogues": (
            pl.col(name) != pl.col(f"{name} of dialogues")
        )
        for name in totals
    }
    profiled = {name: int(days[name].sum()) for name in _identities(catalogue)}
    checked = check_table(catalogue.turns, profile.deciding, profiled | count_breaks(both, sums))
    return Validated("turns", int(days["rows"].sum()), checked.checks)


def _totals(catalogue: Catalogue) -> dict[str, pl.Expr]:
    """What each row adds to a total of `dialogues`, by the total's name."""
    turn_of = {speaker: _IS_TURN & (pl.col("speaker") == speaker) for speaker in SPEAKERS}
    totals = {"dialogues": _IS_FIRST, **{name: pl.col(name) for name in _SCORES}}
    for speaker, is_theirs in turn_of.items():
        totals |= {f"{speaker}_turns": is_theirs, f"{speaker}_words": pl.col("words") * is_theirs}
    for labels in catalogue.label_sets:
        totals |= {
            f"{labels.stem(label)}_turns": turn_of[labels.speaker]
            & (pl.col(labels.column) == label)
            for label in labels.labels
        }
    return totals


def _identities(catalogue: Catalogue) -> Identities:
    position, length = pl.col("position"), pl.col("reference_words")
    changes = pl.any_horizontal(pl.col(n) != pl.col(n).shift() for n in DIALOGUE_KEY)
    return declared_identities(catalogue.turns) | {
        "each dialogue's rows are together, in positions that count up from 1": (
            pl.when(changes.fill_null(True)).then(~_IS_FIRST).otherwise(position.diff() != 1)
        ),
        "a scored turn has all its counts": partly_known(["reference_words", *EDITS]),
        "no more words are lost than were said": (
            pl.col("substitutions") + pl.col("deletions") > length
        ),
        "word_error_rate is the errors over reference_words": differ(
            pl.col("word_error_rate"), quotient(reduce(add, map(pl.col, EDITS)), length)
        ),
    }
