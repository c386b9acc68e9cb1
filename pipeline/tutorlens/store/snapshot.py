"""One consistent set of tables and results, which no other run changes or removes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tutorlens.schema.columns import Table
from tutorlens.settings import Settings, load_settings
from tutorlens.settings.study import ANALYSIS_SETTINGS
from tutorlens.store.fingerprints import of_training
from tutorlens.store.generations import SETTINGS
from tutorlens.store.record import BuildRecord

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Snapshot:
    """Analyses read the built tables here, and write their own tables, models and results.

    `provenance` names the inputs, settings and version; it is stamped on all that is written.
    """

    folder: Path
    settings: Settings
    provenance: dict[str, Any]

    @classmethod
    def open(cls, folder: Path, today: Settings) -> "Snapshot":
        """A generation, under the settings that built it and today's settings for analysis."""
        built = load_settings((folder / SETTINGS).read_bytes())
        settings = built.model_copy(update={key: getattr(today, key) for key in ANALYSIS_SETTINGS})
        provenance = json.loads((folder / "tables" / "provenance.json").read_bytes())["provenance"]
        return cls(folder, settings, {**provenance, "analysis": of_training("", settings)})

    def build_record(self) -> BuildRecord:
        return BuildRecord.load(self.folder)

    def table_path(self, name: str) -> Path:
        return self.folder / "tables" / name

    def has_table(self, name: str) -> bool:
        return self.table_path(name).is_dir()

    def table(self, name: str, columns: Sequence[str] | None = None) -> "pd.DataFrame":
        import pandas as pd

        return pd.read_parquet(self.table_path(name), columns=list(columns) if columns else None)

    def write_table(self, table: Table, rows: "pd.DataFrame") -> None:
        """Write the declared columns of `rows`, which may be empty."""
        import pyarrow as pa

        from tutorlens.store.parquet import write_table

        schema = table.arrow_schema()
        cells = pa.Table.from_pandas(rows, schema, False) if len(rows) else schema.empty_table()
        self.table_path(table.name).mkdir(parents=True, exist_ok=True)
        path = self.table_path(table.name) / f"{table.name}.parquet"
        write_table(path, table, cells, self.provenance)

    def write_model(self, name: str, model: dict[str, Any]) -> None:
        """Published as `models/NAME.json`; `name` must be safe as a file name."""
        self._write_json("models", name, {**model, "provenance": self.provenance})

    def models(self) -> dict[str, dict[str, Any]]:
        paths = sorted((self.folder / "models").glob("*.json"))
        return {path.stem: json.loads(path.read_bytes()) for path in paths}

    def write_result(self, name: str, result: Any) -> None:
        """Keep JSON for a later task, the terminal summary or the report."""
        self._write_json("results", name, result)

    def result(self, name: str) -> Any | None:
        path = self.folder / "results" / f"{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else None

    def _write_json(self, folder: str, name: str, content: Any) -> None:
        (self.folder / folder).mkdir(exist_ok=True)
        text = json.dumps(content, indent=1, allow_nan=False)
        (self.folder / folder / f"{name}.json").write_text(text + "\n")
