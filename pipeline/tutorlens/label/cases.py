"""Cases: the turns that a label set applies to, each with the context needed to judge it."""

import json
from collections.abc import Iterator, Sequence

import polars as pl

from tutorlens.measure.markup import visible_text
from tutorlens.schema.labels import EVENTS_THAT_ARE_NOT_TURNS, LabelSet
from tutorlens.schema.tables import DIALOGUE_KEY

TURN_KEY = [*DIALOGUE_KEY, "position"]
# The columns of `turns` that cases and turn codes are made from.
TURN_COLUMNS = [
    *TURN_KEY,
    *("speaker", "event", "turn", "start", "text", "asr", "question_id", "expected_answer"),
]
# All that a labeller sees of a case.
INPUTS = ["position", "words", "before", "reply", "question", "expected_answer", "machine_labels"]
_WORDS = pl.coalesce("text", "asr")
IS_TURN = ~pl.col("event").is_in(EVENTS_THAT_ARE_NOT_TURNS).fill_null(False)

# Characters that are read of a turn, of the end of the one before, and of the start of the reply.
_OWN, _BEFORE, _REPLY = 2000, 300, 80
_MOST_ANSWERS = 20
_BATCH_ROWS = 100_000


def is_case(labels: LabelSet) -> pl.Expr:
    """Whether a row of `turns` is a turn of the label set's speaker, and has words."""
    return IS_TURN & (pl.col("speaker") == labels.speaker) & _WORDS.is_not_null()


def visible_words(turns: pl.DataFrame) -> pl.Series:
    """Without markup and hidden reasoning, but with tags such as [sighs], which show affect."""
    return visible_text(turns.select(_WORDS).to_series(), "typed")


def find_cases(
    turns: pl.DataFrame, labels: LabelSet, machine_columns: Sequence[str]
) -> pl.DataFrame:
    """The cases in some whole dialogues. `label` is the place of the people's label in its set.

    `before` is the other speaker's last turn. `row` is the case's index in `turns`.
    """
    other = pl.col("speaker") != labels.speaker
    dialogue = pl.struct(DIALOGUE_KEY).rle_id()
    rows = turns.with_row_index("row").filter(IS_TURN).with_columns(dialogue=dialogue, other=other)
    opens = pl.col("other") & ~pl.col("other").shift(fill_value=False)
    rows = rows.with_columns(
        exchange=opens.cum_sum() + pl.col("dialogue"), words=visible_words(rows)
    )
    words = pl.col("words")

    def latest(value: pl.Expr) -> pl.Expr:
        """The last value in the other speaker's latest run of turns."""
        theirs = pl.when("other").then(value)
        source = pl.when(theirs.is_not_null()).then("exchange").forward_fill()
        return pl.when(source == pl.col("exchange")).then(theirs.forward_fill())

    def place(column: str) -> pl.Expr:
        places = range(len(labels.labels))
        return pl.col(column).replace_strict(labels.labels, places, return_dtype=pl.Int16)

    answered = pl.col("other").shift(-1) & (pl.col("dialogue").shift(-1) == pl.col("dialogue"))
    machine_labels = [place(column).fill_null(-1) for column in machine_columns]
    return rows.select(
        "row",
        *TURN_KEY,
        label=place(labels.column),
        words=words.str.head(_OWN),
        before=latest(words).str.tail(_BEFORE),
        reply=pl.when(answered).then(words.shift(-1)).str.head(_REPLY),
        question=pl.coalesce("question_id", latest(pl.col("question_id")), latest(words)),
        expected_answer=pl.coalesce("expected_answer", latest(pl.col("expected_answer"))),
        machine_labels=pl.concat_arr(machine_labels or pl.lit(-1, pl.Int16)),
    ).filter(rows.select(is_case(labels)).to_series())


def expected_answers(cell: str | None) -> list[str]:
    """The texts of a cell of `expected_answer`, which is one text or a JSON list of them."""
    try:
        listed = json.loads(cell) if cell and cell.startswith("[") else None
    except ValueError, RecursionError:
        listed = None
    if listed is None or not all(isinstance(answer, str) for answer in listed):
        listed = [cell or ""]
    return [
        answer[:_OWN].encode(errors="replace").decode() for answer in listed[:_MOST_ANSWERS]
    ] or [""]


def whole_dialogues(turns: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """The `turns` table in batches that split no dialogue, so that memory stays flat."""
    start, size = 0, _BATCH_ROWS
    while (rows := turns.slice(start, size).collect()).height == size:
        # The last dialogue may go on, so it opens the next batch.
        whole = size - rows["position"][-1]
        if whole:
            yield rows[:whole]
        start, size = start + whole, _BATCH_ROWS if whole else 2 * size
    yield rows
