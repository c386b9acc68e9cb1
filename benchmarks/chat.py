"""A build of chat logs, whose records repeat the chat so far, beside a tuned script."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import polars as pl

from benchmarks.build import check_agreement
from benchmarks.chat_workload import write_chats
from benchmarks.timing import fresh_build, measure, median, show

_PEER = Path(__file__).with_name("peers") / "polars_chat.py"
_DAYS = 30


@click.command()
@click.option("--messages", default=1_000_000, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def main(messages: int, repeats: int) -> None:
    with TemporaryDirectory() as scratch:
        study, tenth, out = (Path(scratch, name) for name in ("study", "tenth", "peer"))
        write_chats(study, messages, _DAYS)
        write_chats(tenth, messages // 10, _DAYS // 10)
        size = sum(path.stat().st_size for path in study.glob("inbox/turns/*"))
        print(f"{messages:,} simulated messages in {_DAYS} files, of {size / 1e9:.1f} GB")
        pairs = [
            (fresh_build(study), measure([sys.executable, _PEER, study, out]))
            for _ in range(repeats)
        ]
        ours, tuned = map(median, zip(*pairs, strict=True))
        theirs = out / "students.parquet"
        check_agreement(study / "warehouse/students", theirs, list(pl.read_parquet_schema(theirs)))
        show("tutorlens build", ours)
        show("Polars", tuned, ours)
        show("a tenth of the messages", fresh_build(tenth), ours)


if __name__ == "__main__":
    main()
