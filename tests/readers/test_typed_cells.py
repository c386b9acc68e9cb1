"""Columns of typed values are written as text as each value alone would be."""

import math

import numpy as np
import pyarrow as pa

from tutorlens.clean.as_text import text_of_arrow


def written(number):
    if number is None or math.isnan(number):
        return ""
    return str(int(number)) if abs(number) < 1e18 and number.is_integer() else repr(number)


def test_fractions_of_every_size_are_written_as_python_writes_them():
    random = np.random.default_rng(0)
    sizes = random.normal(size=20_000) * 10.0 ** random.integers(-9, 22, 20_000)
    edges = [0.0, -0.0, 1e-4, 1e15, 1e16, 100.0, math.inf, -math.inf, math.nan, None]
    numbers = [*sizes.tolist(), *sizes.round(2).tolist(), *edges]
    assert text_of_arrow(pa.array(numbers)).to_pylist() == list(map(written, numbers))
    assert text_of_arrow(pa.array([0.1, 3.0, None], pa.float32())).to_pylist() == ["0.1", "3", ""]
    assert text_of_arrow(pa.array([], pa.float64())).to_pylist() == []
