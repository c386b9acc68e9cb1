"""The time, memory and size of the report, on the demo and on a large simulated study."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.timing import TUTORLENS, measure
from benchmarks.workload import Shape, write_logs


def time_report(name: str, study: Path) -> None:
    run = measure([*TUTORLENS, "report", study])
    size = (study / "report/index.html").stat().st_size / 1e6
    click.echo(
        f"{name}: {run.seconds:.1f} s, {run.peak_mb:,.0f} MB of memory, a {size:.2f} MB page"
    )


@click.command()
@click.option("--rows", default=10_000_000, show_default=True, help="In the large study.")
def main(rows: int) -> None:
    with TemporaryDirectory() as scratch:
        demo, large = Path(scratch) / "demo", Path(scratch) / "large"
        measure([*TUTORLENS, "demo", demo])
        time_report("The report of the demo", demo)
        write_logs(large, rows, 1000, Shape(corpora=50))
        measure([*TUTORLENS, "build", large])
        time_report(f"The report of {rows:,} rows in 50 corpora over 1,000 days", large)


if __name__ == "__main__":
    main()
