"""Problems on their way to the `problems` table, which still name their file by its origin."""

from collections.abc import Iterable, Mapping

import polars as pl

from tutorlens.settings.readings import Origin

PROBLEM_TYPES = {"origin": pl.Int64, "line": pl.Int64, "column": pl.String, "reason": pl.String}
_NONE = pl.DataFrame(schema=PROBLEM_TYPES)


def problems_at(rows: pl.DataFrame, column: str | None, reason: str | pl.Expr) -> pl.DataFrame:
    """One problem for each row. The reason must not quote a cell."""
    if rows.is_empty():
        return _NONE.clone()
    text = pl.lit(reason) if isinstance(reason, str) else reason
    listed = rows.with_columns(column=pl.lit(column, pl.String), reason=text)
    return listed.select(pl.col(name).cast(kind) for name, kind in PROBLEM_TYPES.items())


def all_problems(found: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([_NONE.clone(), *(f.select(*PROBLEM_TYPES) for f in found if f.height)])


def with_files(problems: pl.DataFrame, origins: Mapping[int, Origin]) -> pl.DataFrame:
    """The columns of the published table."""
    used = problems["origin"].unique().to_list()
    places = pl.DataFrame(
        [(at, origins[at].file, origins[at].sheet or None) for at in used],
        {"origin": pl.Int64, "file": pl.String, "sheet": pl.String},
        orient="row",
    )
    reason = pl.format("sheet {}: {}", "sheet", "reason").fill_null(pl.col("reason"))
    return problems.join(places, on="origin").select("file", "line", "column", reason=reason)
