"""Notes on the outcomes and roster columns that the settings name and the tables lack."""

import shlex
from collections.abc import Iterator, Mapping

import polars as pl

from tutorlens.clean.numbers import is_missing
from tutorlens.clean.typed import ADDED_COLUMNS, Typed
from tutorlens.schema.names import fold
from tutorlens.schema.outcomes import Outcome
from tutorlens.settings import Settings
from tutorlens.wording import counted, did_you_mean

_REREAD = "A file that has left the inbox is not read again for a new column."


def settings_notes(
    typed: Mapping[str, Typed], tables: Mapping[str, pl.DataFrame], settings: Settings
) -> list[str]:
    """A sentence or two for each, with its cause. `typed` has the student-level kinds' rows."""
    catalogue, occasions = settings.catalogue, tables["occasions"]
    empty = (o for o in catalogue.named if o.declared and not occasions[o.name].count())
    return [
        *catalogue.unusable,
        *(f"The outcome `{o.name}` has no values: {_why_empty(o, typed['tests'])}" for o in empty),
        *_unfilled_columns(typed["students"].raw, occasions, settings),
        *_unused_columns(typed["students"].raw, settings),
        *_unlinked(tables),
    ]


def _why_empty(outcome: Outcome, tests: Typed) -> str:
    name = outcome.name
    if outcome.kind != "test":
        given = "complete answers to its items" if outcome.kind == "scale" else "what it is made of"
        return f"no file gives {given}."
    named = tests.raw.filter(tests.rows["test"].cast(pl.String) == name)
    cells = pl.concat([tests.raw[name], named["score"], named["answer"]]).drop_nulls()
    if cells.is_empty():
        return f"no file read as tests has that column, or that name under `test`. {_REREAD}"
    if is_missing(cells).all():
        return "its cells are all blank."
    return "all its scores were set aside, for the reasons listed under problems."


def _unfilled_columns(
    roster: pl.DataFrame, occasions: pl.DataFrame, settings: Settings
) -> Iterator[str]:
    carry = set(map(fold, settings.carry))
    for name in settings.catalogue.carried:
        if not is_missing(occasions[name]).all():
            continue
        use = "listed under `carry`" if fold(name) in carry else "named as a covariate"
        cells = roster[name].drop_nulls()
        if cells.is_empty():
            filled = [c.name for table in (occasions, roster) for c in table if c.count()]
            guess = did_you_mean(name, filled) or " `tutorlens check` lists their headers."
            cause = (
                f"none has that column.{guess} To read it from a file of tests or surveys, "
                f"list that file under `sources` with `kind: students` too. {_REREAD}"
            )
        elif is_missing(cells).all():
            cause = "its cells are all blank."
        else:
            cause = "each student's rows disagree on it. If it changes, give them an `occasion`."
        yield f"No roster has filled `{name}`, {use} in study.yaml: {cause}"


def _unused_columns(roster: pl.DataFrame, settings: Settings) -> Iterator[str]:
    """They stay in the archive, since leaving a name out of the settings may be a slip."""
    in_use = {*settings.catalogue.readable["students"].names, *ADDED_COLUMNS}
    for name in roster.columns:
        if name not in in_use and roster[name].count():
            yield (
                f"The archive keeps the roster's `{name}`, which study.yaml no longer names. To "
                f"delete it, run `tutorlens forget STUDY --column {shlex.quote(name)}`."
            )


def _unlinked(tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    if forms := tables["answers"]["form"].drop_nulls().n_unique():
        yield (
            f"Linked to no student or condition: {counted(forms, 'survey form')} from files "
            "without a student_id. If the ids have another header, map it under `sources`."
        )
    logged, tested = (
        set(tables[n]["occasion"].drop_nulls().unique()) for n in ("dialogues", "scores")
    )
    if logged and tested and logged.isdisjoint(tested):
        yield (
            "No occasion has both dialogues and test scores. If the files write occasions "
            "differently, map them under `values` in study.yaml's `sources`."
        )
