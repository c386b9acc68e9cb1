"""Small builds, in which loading Great Expectations is most of the work."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import TUTORLENS, fresh_build, measure, median, show
from benchmarks.workload import daily_logs

_NIGHTS, _ROWS_A_NIGHT = 6, 10_000


def small_nights(study: Path) -> None:
    (study / "inbox/turns").mkdir(parents=True)
    nights, imports = [], []
    for day, log in enumerate(daily_logs(_NIGHTS * _ROWS_A_NIGHT, _NIGHTS)):
        log.write_csv(study / f"inbox/turns/day{day}.csv")
        nights.append(measure([*TUTORLENS, "build", study]))
        imports.append(measure([sys.executable, "-c", "import great_expectations"]))
    show("import great_expectations", alone := median(imports))
    show(f"a night of {_ROWS_A_NIGHT:,} simulated rows", median(nights), alone)


def main() -> None:
    with TemporaryDirectory() as scratch:
        small_nights(Path(scratch, "nights"))
        if shared := os.environ.get("TUTORLENS_SHARED"):
            packed = Path(shared, "corpora/dstc2/dstc2_traindev.tar.xz")
            shutil.unpack_archive(packed, Path(scratch, "dstc2/inbox/dstc2"), filter="data")
            show("DSTC2", fresh_build(Path(scratch, "dstc2")))
        else:
            print("DSTC2 is skipped: set TUTORLENS_SHARED to the folder that holds it.")


if __name__ == "__main__":
    main()
