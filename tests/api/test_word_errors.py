import jiwer
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tutorlens import TutorlensError, word_errors
from tutorlens.api import recognition


@pytest.mark.parametrize("container", [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array])
def test_each_turn_agrees_with_jiwer_across_chunks(container, monkeypatch):
    monkeypatch.setattr(recognition, "_CHUNK_TURNS", 16)
    monkeypatch.setattr(recognition, "_CHUNK_BYTES", 150)
    random = np.random.default_rng(1)
    said, heard = (
        [" ".join(random.choice(list("abcd"), random.integers(7))) for _ in range(200)]
        for _ in range(2)
    )
    found = word_errors(container(said), container(heard))
    each = [jiwer.process_words([a], [b]) for a, b in zip(said, heard, strict=True)]
    assert found.by_turn().iloc[:, 1:].to_numpy().tolist() == [
        [one.substitutions, one.deletions, one.insertions] for one in each
    ]
    assert found.rate == pytest.approx(jiwer.wer(said, heard))


def test_words_are_those_of_a_build():
    found = word_errors("Um, it's OK [noise]", "its okay", ignore=["um"], spellings={"ok": "okay"})
    assert (found.reference_words, found.errors) == (2, 0)


def test_a_missing_reference_is_not_scored_and_a_missing_hypothesis_is_empty():
    found = word_errors(pd.Series([np.nan, "a b"], index=[9, 3]), ["extra", None])
    assert (found.reference_words, found.deletions, found.insertions) == (2, 2, 0)
    assert found.by_turn()["deletions"].isna().tolist() == [True, False]
    assert word_errors([], []).rate is word_errors([None], [None]).rate is None


@pytest.mark.parametrize(
    ("said", "heard", "message"),
    [
        (["a"], ["a", "b"], "as many"),
        ([], ["a"], "as many"),
        ([1], ["a"], "must each be"),
        (["a", 1], ["a", "b"], "must each be"),
        ([["a", "b"]], ["a"], "must each be"),
        ({"a"}, ["a"], "must each be"),
        (None, None, "must each be"),
        (pd.DataFrame({"text": ["a"]}), ["a"], "must each be"),
        (["a " * 50_001], ["a"], "over the limit"),
    ],
    ids=range(9),
)
def test_bad_input_is_a_clear_error(said, heard, message):
    with pytest.raises(TutorlensError, match=message):
        word_errors(said, heard)
