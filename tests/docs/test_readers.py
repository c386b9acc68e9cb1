"""Other tools read the published tables, and all see the same."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
from polars.testing import assert_frame_equal

from tutorlens import Study


def test_pandas_duckdb_and_polars_agree_on_every_table(itspoke_demo):
    names = Study(itspoke_demo).tables()
    assert {"turns", "students", "evaluations", "loadings"} <= set(names)
    for name in names:
        folder = itspoke_demo / "warehouse" / name
        by_polars = pl.read_parquet(folder / "*.parquet")
        connection = duckdb.connect().execute("SET TimeZone = 'UTC'")
        by_duckdb = connection.read_parquet(str(folder / "*.parquet")).pl()
        by_pandas = pl.from_pandas(pd.read_parquet(folder, dtype_backend="pyarrow"))
        for other in (by_duckdb, by_pandas):
            assert_frame_equal(other, by_polars, check_exact=True)


def test_every_column_carries_its_description_and_unit(itspoke_demo):
    paths = list(itspoke_demo.glob("warehouse/*/*.parquet"))
    assert len(paths) > 15
    for field in (field for path in paths for field in pq.read_schema(path)):
        assert field.metadata[b"description"]
        assert b"unit" in field.metadata
