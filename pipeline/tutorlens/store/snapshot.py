"""One consistent set of tables, models and results, wherever they are stored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tutorlens.schema.columns import Table
from tutorlens.settings import Settings, load_settings
from tutorlens.settings.study import ANALYSIS_SETTINGS
from tutorlens.store.commits import BUILD_RECORD, PROVENANCE, SETTINGS, Commit
from tutorlens.store.fingerprints import of_training
from tutorlens.store.ledger import kept_kind
from tutorlens.store.objects import DamagedError, Objects
from tutorlens.store.record import BuildRecord

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa
    import pyarrow.compute as pc


@dataclass(frozen=True)
class Snapshot:
    """A study's tables, models and results at one moment. Analyses read and write through it.

    What is written goes into the local `folder`, and hides any `stored` object of the same name.
    `provenance` names the inputs, settings and version; it is stamped on all that is written.
    """

    folder: Path
    settings: Settings
    provenance: dict[str, Any]
    commit: Commit = field(default_factory=Commit)
    objects: Objects | None = None
    stored: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def open(
        cls, commit: Commit, objects: Objects, today: Settings, trained: Mapping[str, str]
    ) -> Snapshot:
        """A commit's build and the `trained` files, under today's settings for analysis."""
        if absent := {SETTINGS, PROVENANCE, BUILD_RECORD} - commit.built.keys():
            raise DamagedError(min(absent))
        built = load_settings(objects.read(commit.built[SETTINGS]))
        settings = built.model_copy(update={key: getattr(today, key) for key in ANALYSIS_SETTINGS})
        provenance = json.loads(objects.read(commit.built[PROVENANCE]))["provenance"]
        provenance["analysis"] = of_training("", settings)
        stored = {**commit.built, **trained}
        return cls(objects.scratch / "written", settings, provenance, commit, objects, stored)

    def previous(self) -> Snapshot:
        """What the last training published. It has nothing after a `forget`."""
        return replace(self, folder=self.folder / "previous", stored=self.commit.trained)

    def build_record(self) -> BuildRecord:
        return msgspec.json.decode(self._read(BUILD_RECORD) or b"", type=BuildRecord)

    def input_paths(self) -> list[str]:
        """Every path under the inbox that the study has taken in."""
        return list(self.commit.ledger().files)

    def trained_at(self) -> datetime | None:
        training = self.result("training")
        return datetime.fromisoformat(training["trained_at"]) if training else None

    def training_fingerprint(self) -> str:
        return of_training(self.commit.content, self.settings)

    def needs_training(self) -> bool:
        """Whether the analyses have not run on these tables, under these settings."""
        return (self.result("training") or {}).get("fingerprint") != self.training_fingerprint()

    def has_table(self, name: str) -> bool:
        return bool(self._names(f"tables/{name}"))

    def table(
        self,
        name: str,
        columns: Sequence[str] | None = None,
        *,
        where: pc.Expression | None = None,
        categories: Sequence[str] = (),
    ) -> pd.DataFrame:
        """A table in pandas. Text columns named in `categories` take far less memory."""
        import pyarrow.parquet as pq

        rows: pd.DataFrame = pq.read_table(
            self.table_files(name),
            columns=None if columns is None else list(columns),
            filters=where,
            read_dictionary=list(categories),
            partitioning=None,
        ).to_pandas()
        return rows

    def scan(self, name: str) -> pl.LazyFrame:
        """A table in Polars. Collect it while the snapshot is open."""
        return _scan(self.table_files(name))

    def scan_parts(self, name: str) -> list[pl.LazyFrame]:
        """A table file by file. No dialogue of `turns` is in more than one."""
        return [_scan([path]) for path in self.table_files(name)]

    def table_files(self, name: str) -> list[Path]:
        """A table's Parquet files on this machine, tested against their checksums."""
        return self._paths(self._names(f"tables/{name}"))

    def kept(self, name: str) -> pl.DataFrame:
        """All the rows that `store.kept.keep` was given under this name."""
        from tutorlens.store.archive import Archive, stacked

        if self.objects is None:
            return stacked([])
        rows = Archive(self.objects).read_kind(self.commit.ledger(), kept_kind(name))
        return rows.sort("origin", maintain_order=True).drop("origin") if rows.width else rows

    def write_table(self, table: Table, rows: pd.DataFrame | pl.DataFrame) -> pa.Table:
        """Write the declared columns of `rows`, which may be empty, and give them in Arrow."""
        import polars as pl
        import pyarrow as pa

        from tutorlens.store.parquet import write_table

        schema = table.arrow_schema()
        if not len(rows):
            cells = schema.empty_table()
        elif isinstance(rows, pl.DataFrame):
            cells = rows.to_arrow()
        else:
            cells = pa.Table.from_pandas(rows, schema, False)
        path = self._new(f"tables/{table.name}/{table.name}.parquet")
        write_table(path, table, cells, self.provenance)
        return cells

    def write_model(self, name: str, model: dict[str, Any]) -> None:
        """Published as `models/NAME.json`; `name` must be safe as a file name."""
        self._write_json(f"models/{name}.json", {**model, "provenance": self.provenance})

    def models(self) -> dict[str, dict[str, Any]]:
        names = self._names("models")
        saved = zip(names, self._paths(names), strict=True)
        return {Path(name).stem: json.loads(path.read_bytes()) for name, path in saved}

    def write_result(self, name: str, result: Any) -> None:
        """Keep JSON for a later task, the terminal summary or the report."""
        self._write_json(f"results/{name}.json", result)

    def result(self, name: str) -> Any | None:
        return json.loads(self._read(f"results/{name}.json") or "null")

    def write_file(self, name: str, content: bytes) -> None:
        """Keep something for the next training. It is not published."""
        self._new(f"private/{name}").write_bytes(content)

    def file(self, name: str) -> bytes | None:
        return self._read(f"private/{name}")

    def _names(self, folder: str) -> list[str]:
        written = (f"{folder}/{path.name}" for path in (self.folder / folder).glob("*"))
        return sorted({*written, *(name for name in self.stored if name.startswith(f"{folder}/"))})

    def _paths(self, names: Sequence[str]) -> list[Path]:
        stored = [name for name in names if not (self.folder / name).exists()]
        fetched = self.objects.paths(self.stored[name] for name in stored) if self.objects else []
        paths = dict(zip(stored, fetched, strict=True))
        return [paths.get(name, self.folder / name) for name in names]

    def _read(self, name: str) -> bytes | None:
        known = name in self.stored or (self.folder / name).exists()
        return self._paths([name])[0].read_bytes() if known else None

    def _new(self, name: str) -> Path:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def _write_json(self, name: str, content: Any) -> None:
        self._new(name).write_text(json.dumps(content, indent=1, allow_nan=False) + "\n")


def _scan(paths: list[Path]) -> pl.LazyFrame:
    import polars as pl

    # A study's folder may have * or = in its name, and is not a pattern.
    return pl.scan_parquet(paths, glob=False)
