import itertools
import unicodedata

import jiwer
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorlens.measure.concepts import concept_errors
from tutorlens.measure.recognition import word_errors
from tutorlens.measure.words import split_words
from tutorlens.settings.study import WordSettings


def words(text, **rules):
    return split_words(pl.Series([text]), WordSettings(**rules)).sentences()[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t, it's a head-on [noise] crash!", "dont its a head on crash"),
        ("It is -9.8, or 1/2.", "it is -9.8 or 1/2"),
        ("−9.8 × 10²", "-9.8 × 10²"),
        ("direct- direction", "direct direction"),
        ("(a plus b) times c", "a plus b times c"),
        ("x < 3 and y > 2", "x < 3 and y > 2"),
        ("None NA null", "none na null"),
        ("x=-3, 2+3, 5-3, +4, .5, end.5 wait...5", "x = -3 2 + 3 5 3 +4 0.5 end 5 wait 5"),
        ("a<sil>b <tv_noise> [long pause] [3] <a b>", "a b 3 < a b >"),
        ("h2o 10⁻³ m/s² snake_case", "h2o 10⁻³ m s² snake case"),
        ("गति ऊर्जा", "गति ऊर्जा"),
        ("力は5N แรง", "力 は 5n แ ร ง"),
        (
            "soft\u00adhyphen no\u00a0break zero\u200bwidth 👍\ufe0f",
            "softhyphen no break zero width",
        ),
        (unicodedata.normalize("NFD", "Énergie"), "énergie"),
        ("... ?", ""),
    ],
)
def test_what_a_word_is(text, expected):
    assert words(text) == expected.split()


def test_a_study_can_ignore_words_and_equate_spellings():
    rules = {"ignore": ["Um"], "spellings": {"OK": "okay", "all right": "alright"}}
    assert words("um, ok, alright", **rules) == ["okay", "all", "right"]


@given(st.lists(st.text("aZé9 '’.,?()\"-/[]<>", max_size=12), max_size=20))
def test_counts_of_many_texts_are_those_of_each_alone(texts):
    expected = [len(words(text)) for text in texts]
    assert split_words(pl.Series(texts, dtype=pl.String)).counts().tolist() == expected


SENTENCES = st.lists(st.sampled_from("abcde"), max_size=12) | st.lists(
    st.sampled_from("abc"), min_size=60, max_size=90
)


@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=20))
def test_edits_are_split_as_jiwer_splits_them(pairs):
    said, heard = ([" ".join(pair[side]) for pair in pairs] for side in (0, 1))
    expected = [
        (o.hits + o.substitutions + o.deletions, o.substitutions, o.deletions, o.insertions)
        for o in map(jiwer.process_words, said, heard, strict=True)
    ]
    assert word_errors(pl.Series(said), pl.Series(heard)).rows() == expected


@pytest.mark.parametrize("length", [63, 64, 65, 128, 129, 400, 1000, 1001, 3000])
def test_long_turns_full_of_ties_are_split_as_jiwer_splits_them(length):
    random = np.random.default_rng(length)
    said, heard = (
        [" ".join(random.choice(list("abcd"), size)) for size in sizes]
        for sizes in ([length] * 6, [length, length, length - 1, length // 2, 5, length - 30])
    )
    expected = [
        (o.substitutions, o.deletions, o.insertions)
        for o in map(jiwer.process_words, said, heard, strict=True)
    ]
    assert word_errors(pl.Series(said), pl.Series(heard)).drop("reference_words").rows() == expected


@given(st.lists(st.text("ab!ÿ \t\n", max_size=30), max_size=20))
def test_texts_are_cut_where_python_cuts_them(texts):
    found = split_words(pl.Series(texts, dtype=pl.String))
    assert found.written.gather(found.pieces).to_list() == " ".join(texts).split()
    assert np.diff(found.offsets).tolist() == [len(text.split()) for text in texts]
    assert found.written.is_unique().all()


def test_long_words_with_the_same_hash_are_told_apart():
    # A Thue-Morse word and its mirror image collide under every polynomial hash of 64 bits.
    one, other = (
        "".join(letters[at.bit_count() % 2] for at in range(2048)) for letters in ("ab", "ba")
    )
    assert word_errors(pl.Series([one]), pl.Series([other])).row(0) == (1, 1, 0, 0)


def test_a_vocabulary_that_outgrows_the_first_table_is_aligned():
    said = pl.Series([f"a{n} b{n}" for n in range(70_000)])
    heard = pl.Series([f"a{n} b{n + 1}" for n in range(70_000)])
    assert word_errors(said, heard).unique().rows() == [(2, 1, 0, 0)]


@pytest.mark.parametrize(
    ("meant", "understood", "expected"),
    [
        ("a=1; b=2; c", "C ; b = 2;a=1", (3, 0)),
        ("a=1; b=2", "a=9; b=2", (2, 1)),
        ("a=1; b=2", "a=1; c=2", (2, 2)),
        ("a=1; a=2", "a=3", (2, 2)),
        ("a=1", None, (1, 1)),
        ("[]", "a; b", (0, 2)),
        ("[]", "[]", (0, 0)),
    ],
)
def test_concept_errors(meant, understood, expected):
    cells = (pl.Series([cell], dtype=pl.String) for cell in (meant, understood))
    assert concept_errors(*cells).row(0) == expected


def test_pieces_that_differ_only_in_the_middle_or_in_length_stay_apart():
    middles = map("".join, itertools.product("abc", repeat=6))
    pieces = [f"openings{middle * times}closings" for middle in middles for times in (1, 3)]
    pieces += ["a" * size for size in range(1, 40)]
    texts = [" ".join(pieces), " ".join(reversed(pieces))]
    assert split_words(pl.Series(texts)).sentences() == [text.split() for text in texts]
