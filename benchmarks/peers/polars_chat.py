"""A tuned script for the chat workload. It trusts each record to add one exchange to its chat."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl

KEY = ["student_id", "dialogue_id"]
MESSAGE = pl.Struct({"content": pl.String})
RECORD: dict[str, pl.DataType] = {
    **dict.fromkeys([*KEY, "start"], pl.String()),
    "messages": pl.List(MESSAGE),
    "response": pl.Struct({"choices": pl.List(pl.Struct({"message": MESSAGE}))}),
}
# Links' addresses, list numbers and code fences, and then the punctuation around words.
MARKUP = r"\]\([^)]*\)|(?m:^[0-9]\. )|```[a-z]*"
STOPS = [". ", ".\n", *",:?()[*#|$`-\n"]
IDLE_SECONDS = 30 * 60


def words(column: str) -> pl.Expr:
    text = pl.col(column).str.replace_all(MARKUP, " ").str.strip_chars_end(".").str.to_lowercase()
    return text.str.replace_many(STOPS, [" "]).str.split(" ").list.filter(pl.element() != "")


def count_file(out: Path, path: Path) -> pl.DataFrame:
    reply = pl.col("response").struct["choices"].list.first().struct["message"]
    exchanges = (
        pl.scan_ndjson(path, schema=RECORD)
        .select(
            *KEY,
            start=pl.col("start").str.to_datetime("%+"),
            student=pl.col("messages").list.last().struct["content"],
            tutor=reply.struct["content"],
        )
        .sort("dialogue_id", "start")
        .collect()
    )
    said = exchanges.select(asked=words("student"), replied=words("tutor"))
    asked, replied = pl.col("asked"), pl.col("replied")
    exchanges = exchanges.with_columns(
        *said.select(student_words=asked.list.len(), tutor_words=replied.list.len())
    )
    exchanges.write_parquet(out / f"{path.stem}.parquet", compression="snappy")
    follows = pl.col("dialogue_id") == pl.col("dialogue_id").shift()
    wait = pl.when(follows).then(pl.col("start").diff().dt.total_microseconds() / 1e6)
    marks = exchanges.hstack(said).select(
        *KEY,
        "student_words",
        "tutor_words",
        student_turns=1,
        tutor_turns=1,
        student_questions=pl.col("student").str.contains("?", literal=True),
        tutor_questions=pl.col("tutor").str.contains("?", literal=True),
        student_repeats=follows & (asked == asked.shift()),
        uptake_sum=asked.list.set_intersection(replied).list.len() / asked.list.n_unique(),
        student_waited_seconds=pl.when(wait <= IDLE_SECONDS).then(wait),
    )
    return marks.group_by(KEY).sum()


def main(study: Path, out: Path) -> None:
    out.mkdir(exist_ok=True)
    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        counts = threads.map(partial(count_file, out), study.glob("inbox/turns/*.jsonl"))
    students = pl.concat(counts).group_by("student_id").agg(pl.exclude("dialogue_id").sum())
    # With single exchanges only, a student's time is not known.
    students = students.with_columns(pl.col("student_waited_seconds").replace(0, None))
    minutes = pl.col("student_waited_seconds") / 60
    students.with_columns(time_on_task_minutes=minutes).write_parquet(out / "students.parquet")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
