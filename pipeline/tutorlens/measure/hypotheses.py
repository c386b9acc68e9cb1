"""A recogniser's output laid over a transcript that is cut at other places."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from tutorlens.clean.problems import all_problems, problems_at
from tutorlens.clean.resolve.transcripts import HYPOTHESES, VOICE
from tutorlens.measure.numbers import in_digits, with_stops
from tutorlens.measure.words import Words, split_words
from tutorlens.schema.limits import TURN_WORDS
from tutorlens.settings.study import WordSettings

_UTTERANCE = [*VOICE, "id", "nth"]
_OF_DIALOGUE = ("corpus", "occasion")
_NOT_HEARD = "the recogniser's file has no utterance with this id, so its words count as deleted"
_NO_TURN = (
    "the transcript is cut at other places, so this cell has no turn and is not used. Give both "
    "files the same `turn` or `utterance_id`"
)
_TOO_LONG = (
    f"this speaker's words in the dialogue are over the limit of {TURN_WORDS:,}, so they are not "
    "aligned or scored. Split the dialogue, or give both files the same `utterance_id`"
)
_UNLIKE = (
    "the transcript and the recogniser's output differ greatly for this speaker, and are scored "
    "as they are. Check that they cover the same speech, and how their speakers are mapped"
)
# Shorter texts can differ greatly by chance.
_FEWEST_WORDS_TO_DOUBT = 30


def lay_over(
    turns: pl.DataFrame, heard: pl.DataFrame, cells: Sequence[str], rules: WordSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The turns with the `asr` of the rows `heard`, and the problems met. Both are in order.

    Where a speaker's rows share an `utterance_id`, they are matched by it and also give their
    other `cells`. Otherwise the speaker's words are aligned over the whole dialogue.

    >>> def rows(**cells):
    ...     keys = dict(dialogue=0, speaker="student", aside=0, origin=0, line=1)
    ...     marks = dict(asr_unreadable=False, asr_concepts_unreadable=False)
    ...     blank = dict.fromkeys(["utterance_id", *_OF_DIALOGUE, "text", "asr"])
    ...     return pl.DataFrame(keys | marks | blank | cells)
    >>> said, heard = rows(text=["it falls", "very fast"]), rows(asr=["It", "fails, very fast."])
    >>> lay_over(said, heard, [], WordSettings())[0]["asr"].to_list()
    ['It fails,', 'very fast.']
    """
    problems = []
    utterance = pl.col("utterance_id").cast(pl.String).str.to_lowercase()
    turns, heard = (
        rows.with_columns(id=utterance).with_columns(nth=pl.int_range(pl.len()).over(*VOICE, "id"))
        for rows in (turns, heard)
    )
    keyed = turns.join(heard, _UTTERANCE, "semi").select(VOICE).unique()
    by_id = heard.join(keyed, VOICE, "semi", maintain_order="left")
    by_words = heard.join(keyed, VOICE, "anti", maintain_order="left")
    if not by_id.is_empty():
        missed = turns.join(keyed, VOICE, "semi").join(by_id, _UTTERANCE, "anti")
        problems.append(problems_at(missed.filter(pl.col("aside") == 0), "asr", _NOT_HEARD))
        turns = _matched_by_id(turns, by_id, cells)
    if not by_words.is_empty():
        turns, doubts = _aligned(turns, by_words, rules)
        filled = {name: by_words.drop_nulls(name).unique(VOICE, keep="first") for name in cells}
        problems += [doubts, *(problems_at(rows, n, _NO_TURN) for n, rows in filled.items())]
    named = heard.group_by("dialogue").agg(pl.col(_OF_DIALOGUE).first(ignore_nulls=True))
    both = turns.join(named, "dialogue", "left", maintain_order="left")
    both = both.with_columns(pl.coalesce(name, f"{name}_right") for name in _OF_DIALOGUE)
    return both.select(turns.columns).drop("id", "nth"), all_problems(problems)


def _matched_by_id(turns: pl.DataFrame, heard: pl.DataFrame, cells: Sequence[str]) -> pl.DataFrame:
    """An utterance that the transcript lacks is an untranscribed turn, at its dialogue's end."""
    given, marks = ["asr", "asr_confidence", *cells], [f"{n}_unreadable" for n in HYPOTHESES]
    both = turns.join(
        heard.select(*_UTTERANCE, *given, *marks), _UTTERANCE, "left", maintain_order="left"
    )
    matched = both.with_columns(
        *(pl.coalesce(name, f"{name}_right") for name in given),
        *(pl.any_horizontal(name, pl.col(f"{name}_right").fill_null(False)) for name in marks),
    ).select(turns.columns)
    extra = heard.join(turns, _UTTERANCE, "anti", maintain_order="left")
    return pl.concat([matched, extra], how="diagonal").sort("dialogue", maintain_order=True)


def _aligned(
    turns: pl.DataFrame, heard: pl.DataFrame, rules: WordSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    transcribed = turns.with_row_index("at").filter(
        pl.col("aside") == 0, pl.col("text").is_not_null()
    )
    voices = _places(transcribed, "said").join(_places(heard, "heard"), VOICE)
    transcribed = transcribed.with_columns(
        # Any alternative of a reference may draw the words heard into its turn.
        pl.col("text").str.replace_all(r"(^|\s)\{", " ")
    )
    said, segments = (split_words(t, rules, "spoken") for t in (transcribed["text"], heard["asr"]))
    places, texts, too_long, doubtful = [], [], [], []
    for own, theirs in voices.select("said", "heard").iter_rows():
        one, other = said.take(np.array(own)), segments.take(np.array(theirs))
        sizes = int(one.counts().sum()), int(other.counts().sum())
        if max(sizes) > TURN_WORDS or heard["asr_unreadable"].gather(theirs).any():
            too_long += own
            continue
        owners, errors = _owners(with_stops(one), with_stops(other), rules.language)
        if max(sizes) >= _FEWEST_WORDS_TO_DOUBT and errors > 0.6 * max(sizes):
            doubtful.append(own[0])
        # An output of nothing but tags is still a hypothesis.
        written = list(_pieces(other, owners)) or [(0, "")]
        for turn, pieces in groupby(written, lambda piece: piece[0]):
            places.append(own[turn])
            texts.append(" ".join(text for _, text in pieces))
    at = transcribed["at"]
    turns = turns.with_columns(
        turns["asr"].cast(pl.String).clone().scatter(at.gather(places), texts),
        pl.col("asr_unreadable") | pl.int_range(pl.len()).is_in(at.gather(too_long).implode()),
    )
    first_too_long = transcribed[too_long].unique(VOICE, keep="first")
    return turns, all_problems(
        [
            problems_at(first_too_long, "text", _TOO_LONG),
            problems_at(transcribed[doubtful], "text", _UNLIKE),
        ]
    )


def _places(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    return rows.select(VOICE).with_row_index(name).group_by(VOICE).agg(name)


def _owners(
    turns: list[list[str]], segments: list[list[str]], language: str
) -> tuple[NDArray[np.int64], int]:
    """The turn of each word heard, along an alignment with the fewest errors, and that number.

    An inserted word stays with its neighbours in its segment, or else with the turn before it.
    """
    read = in_digits([*turns, *segments], language)
    said, heard = read[: len(turns)], read[len(turns) :]
    turn_of = np.repeat(np.arange(len(said)), [len(words) for words in said])
    edits = Levenshtein.editops(*([w for text in side for w, _ in text] for side in (said, heard)))
    owners = np.full(sum(map(len, heard)), -1)
    for block in edits.as_opcodes():
        if block.tag in {"equal", "replace"}:
            owners[block.dest_start : block.dest_end] = turn_of[block.src_start : block.src_end]
    for segment in np.split(owners, np.cumsum([len(words) for words in heard])):
        segment[:1] = next((turn for turn in segment if turn >= 0), 0)
    # A number in digits stands for all the words from its place to the next one's.
    sizes = [
        after - before
        for words, written in zip(heard, segments, strict=True)
        for before, after in pairwise([*(place for _, place in words), len(written)])
    ]
    return np.repeat(np.maximum.accumulate(owners), sizes), len(edits)


def _pieces(heard: Words, owners: NDArray[np.int64]) -> Iterator[tuple[int, str]]:
    """Each turn's pieces as they were written. One that spans two turns gives its bare words."""
    written = heard.written.gather(heard.pieces).to_list()
    rest = iter(owners.tolist())
    for piece, words in zip(written, heard.words.take(heard.pieces).to_pylist(), strict=True):
        turns = [next(rest) for _ in words]
        if len(set(turns)) == 1:
            yield turns[0], piece
        else:
            yield from zip(turns, words, strict=True)
