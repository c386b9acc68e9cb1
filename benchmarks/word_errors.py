"""Word error counts through the Python interface, against jiwer with the same normalising."""

import re
import time
import unicodedata
from collections.abc import Callable

import click
import jiwer
import polars as pl

import tutorlens
from benchmarks.workload import Shape, daily_logs

Counts = tuple[int, int, int]
# jiwer keeps every alignment, so it is given this many turns at a time to stay within memory.
_JIWER_TURNS = 50_000
_TAG, _APOSTROPHE, _WORD = map(re.compile, (r"<\w+>|\[[\w\s]+\]", "['’]", r"[^\W_]+"))


class Normalise(jiwer.AbstractTransform):
    """The rules for words that the workload's text calls on, as a jiwer user would write them."""

    def process_string(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text).lower()
        return _WORD.findall(_APOSTROPHE.sub("", _TAG.sub(" ", text)))


def with_jiwer(said: list[str], heard: list[str]) -> Counts:
    substitutions = deletions = insertions = 0
    for start in range(0, len(said), _JIWER_TURNS):
        some = slice(start, start + _JIWER_TURNS)
        found = jiwer.process_words(said[some], heard[some], Normalise(), Normalise())
        substitutions += found.substitutions
        deletions += found.deletions
        insertions += found.insertions
    return substitutions, deletions, insertions


def with_tutorlens(said: list[str], heard: list[str]) -> Counts:
    found = tutorlens.word_errors(said, heard)
    return found.substitutions, found.deletions, found.insertions


def simulated_turns(turns: int, words: int) -> tuple[list[str], list[str]]:
    logs = daily_logs(turns * 21 // 10 + 400, 10, Shape(tutor_words=1, student_words=words))
    spoken = pl.concat(
        log.filter(pl.col("speaker") == "student").select("text", "asr").drop_nulls("text")
        for log in logs
    ).head(turns)
    return spoken["text"].to_list(), spoken["asr"].fill_null("").to_list()


def timed(
    count: Callable[[list[str], list[str]], Counts], said: list[str], heard: list[str]
) -> tuple[Counts, float, float]:
    """The counts, the seconds on the clock, and the seconds of CPU."""
    count(said[:100], heard[:100])  # imports are not timed
    began, used = time.perf_counter(), time.process_time()
    counts = count(said, heard)
    return counts, time.perf_counter() - began, time.process_time() - used


@click.command()
@click.option("--turns", default=1_000_000, show_default=True, help="Of short answers.")
def main(turns: int) -> None:
    for size, words in ((turns, 7), (turns // 20, 60)):
        said, heard = simulated_turns(size, words)
        ours, seconds, cpu = timed(with_tutorlens, said, heard)
        # The first call also pays for taking its memory from the system.
        again = timed(with_tutorlens, said, heard)[1]
        theirs, jiwer_seconds, jiwer_cpu = timed(with_jiwer, said, heard)
        if ours != theirs:
            raise click.ClickException(f"The counts differ: {ours} here, {theirs} from jiwer.")
        click.echo(
            f"{len(said):,} simulated turns of about {words} words: tutorlens {seconds:.2f} s, "
            f"jiwer {jiwer_seconds:.1f} s; {jiwer_seconds / seconds:.1f} times as fast "
            f"({jiwer_cpu / cpu:.1f} times by CPU time, {jiwer_seconds / again:.1f} times on a "
            "second call). The counts agree."
        )


if __name__ == "__main__":
    main()
