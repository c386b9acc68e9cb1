"""All that the report says, read once from a snapshot."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import polars as pl

from tutorlens.analysis import paradise, questionnaire
from tutorlens.analysis.questionnaire.results import StudyResults
from tutorlens.settings import Settings
from tutorlens.store.record import BuildRecord
from tutorlens.store.snapshot import Snapshot


@dataclass(frozen=True)
class Facts:
    snapshot: Snapshot

    @property
    def settings(self) -> Settings:
        return self.snapshot.settings

    def scan(self, table: str) -> pl.LazyFrame:
        files = sorted(self.snapshot.table_path(table).glob("*.parquet"))
        return pl.scan_parquet(files, glob=False)

    @cached_property
    def record(self) -> BuildRecord:
        return self.snapshot.build_record()

    @cached_property
    def students(self) -> pl.DataFrame:
        return self.scan("students").collect()

    @cached_property
    def models(self) -> paradise.Results | None:
        return paradise.load_results(self.snapshot)

    @cached_property
    def outcomes(self) -> StudyResults | None:
        return questionnaire.load_results(self.snapshot)

    @cached_property
    def trained_at(self) -> datetime | None:
        training = self.snapshot.result("training")
        return datetime.fromisoformat(training["trained_at"]) if training else None
