"""The archive's segments: raw cells under our names, in compressed Arrow files."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from tutorlens.schema.inputs import TURN_LEVEL_KINDS
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.settings.readings import READINGS_PER_DELIVERY
from tutorlens.store.ledger import Ledger, Segment
from tutorlens.store.objects import Objects

# The kind of segment that lists the lines which could not be archived.
PROBLEMS = "problems"
SEGMENT_ROWS, SEGMENT_BYTES = 100_000, 32_000_000
# Segments under this share of a full one are merged, once there are this many of a kind.
_SMALL, _MERGED_AT = 0.25, 8
# The least that can be read of a segment.
BATCH_ROWS = 8192
INDEX_TYPES = {
    **dict.fromkeys(DIALOGUE_KEY, pl.String),
    **dict.fromkeys(["first", "last", "rows"], pl.UInt32),
    # With `rows`, this sum changes whenever the dialogue's rows do, as deliveries only count up.
    "origins": pl.Int64,
    "segment": pl.String,
}
# Below 0, LZ4 searches less: on English text a quarter less time, and a third more room.
_COMPRESSED = pa.ipc.IpcWriteOptions(compression=pa.Codec("lz4", -8), use_threads=False)
_ONE_THREAD = pa.ipc.IpcReadOptions(use_threads=False)


def fullness(rows: int, size: int) -> float:
    """The share of a segment that so many rows, of so many bytes, fill."""
    return max(rows / SEGMENT_ROWS, size / SEGMENT_BYTES)


def save_frame(objects: Objects, rows: pl.DataFrame) -> str:
    """Gives the new object's key."""
    return _save(objects, rows.to_arrow(), None)


def load_frames(objects: Objects, keys: Iterable[str]) -> list[pl.DataFrame]:
    return [_load(path) for path in objects.paths(keys)]


def load_frame(objects: Objects, key: str) -> pl.DataFrame:
    return _load(objects.path(key))


def _load(path: Path) -> pl.DataFrame:
    with pa.OSFile(str(path)) as file:
        return pl.DataFrame(pa.ipc.open_file(file, options=_ONE_THREAD).read_all())


def _save(objects: Objects, rows: pa.Table, batch_rows: int | None) -> str:
    path = objects.new_path(".arrow")
    with (
        pa.OSFile(str(path), "wb") as file,
        pa.ipc.new_file(file, rows.schema, options=_COMPRESSED) as writer,
    ):
        writer.write_table(rows.combine_chunks(), batch_rows)
    return objects.add(path)


class Archive:
    """A segment is an object of rows, known by its key. Turns and annotations have an index too."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects

    def write(self, kind: str, rows: pa.Table) -> dict[str, Segment]:
        """The new segment's entry for the ledger, or none if there are no rows."""
        if not len(rows):
            return {}
        labelled = rows.replace_schema_metadata({"batch_rows": str(BATCH_ROWS)})
        deliveries, counts = np.unique(
            rows["origin"].to_numpy() // READINGS_PER_DELIVERY, return_counts=True
        )
        by_delivery = dict(zip(deliveries.tolist(), counts.tolist(), strict=True))
        segment = Segment(kind, by_delivery, rows.nbytes)
        if kind in TURN_LEVEL_KINDS:
            keys = pl.DataFrame(rows.select([*DIALOGUE_KEY, "origin"])).with_row_index("row")
            index = keys.group_by(DIALOGUE_KEY).agg(
                first=pl.min("row"), last=pl.max("row"), rows=pl.len(), origins=pl.sum("origin")
            )
            segment.index = save_frame(self._objects, index.sort("first"))
        return {_save(self._objects, labelled, BATCH_ROWS): segment}

    def read(self, name: str) -> pl.DataFrame:
        return load_frame(self._objects, name)

    def read_around(self, name: str, spans: pl.DataFrame) -> pl.DataFrame:
        """The batches that hold the rows from each `first` to its `last`."""
        with pa.OSFile(str(self._objects.path(name))) as file:
            reader = pa.ipc.open_file(file, options=_ONE_THREAD)
            size = int(reader.schema.metadata[b"batch_rows"])
            ranges = pl.int_ranges(pl.col("first") // size, pl.col("last") // size + 1)
            batches = spans.select(ranges.explode().unique().sort()).to_series()
            return pl.DataFrame(pa.Table.from_batches([reader.get_batch(at) for at in batches]))

    def read_kind(self, ledger: Ledger, kind: str) -> pl.DataFrame:
        names = [name for name, segment in ledger.segments.items() if segment.kind == kind]
        return stacked(load_frames(self._objects, names))

    def index(self, ledger: Ledger) -> pl.DataFrame:
        """Where each dialogue's rows lie, in the order in which they were archived."""
        keys = {name: segment.index for name, segment in ledger.segments.items() if segment.index}
        indexes = zip(keys, load_frames(self._objects, keys.values()), strict=True)
        named = (index.with_columns(segment=pl.lit(name)) for name, index in indexes)
        return pl.concat([pl.DataFrame(schema=INDEX_TYPES), *named])

    def replace(self, ledger: Ledger, name: str, rows: pl.DataFrame) -> None:
        """Put other rows in a segment's place in the ledger. The old object stays as it is."""
        new = self.write(ledger.segments[name].kind, rows.to_arrow())
        ledger.segments = {
            key: segment
            for old, entry in ledger.segments.items()
            for key, segment in (new if old == name else {old: entry}).items()
        }

    def merge_small(self, ledger: Ledger) -> None:
        """Join small segments of one kind, so that their number does not grow with the nights."""
        small: dict[str, dict[str, float]] = defaultdict(dict)
        for name, segment in ledger.segments.items():
            if (share := fullness(sum(segment.rows.values()), segment.bytes)) < _SMALL:
                small[segment.kind][name] = share
        for shares in (shares for shares in small.values() if len(shares) >= _MERGED_AT):
            filled = dict(zip(shares, accumulate(shares.values()), strict=True))
            for _, run in groupby(shares, lambda name: int(filled[name])):  # noqa: B023
                first, *others = run
                rows = stacked(load_frames(self._objects, [first, *others]))
                for name in others:
                    del ledger.segments[name]
                self.replace(ledger, first, rows)

    def drop_deliveries(self, ledger: Ledger, deliveries: set[int], kind: str = "") -> None:
        """Take out their rows, of one `kind` or of all."""
        for name, segment in list(ledger.segments.items()):
            if kind and segment.kind != kind:
                continue
            if deliveries.issuperset(segment.rows):
                del ledger.segments[name]
            elif dropped := list(deliveries.intersection(segment.rows)):
                delivery = pl.col("origin") // READINGS_PER_DELIVERY
                self.replace(ledger, name, self.read(name).filter(~delivery.is_in(dropped)))


def stacked(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Rows of several segments. A column that a segment lacks is null."""
    listed = list(frames)
    return pl.concat(listed, how="diagonal", rechunk=True) if listed else pl.DataFrame()
