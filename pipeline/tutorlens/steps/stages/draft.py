"""A build in progress, and the notes that its stages leave for each other."""

from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tutorlens.settings import Settings, load_settings
from tutorlens.steps.stages.arrivals import BATCH_BYTES
from tutorlens.store.inbox import Stat
from tutorlens.store.ledger import Ledger
from tutorlens.store.objects import Objects
from tutorlens.store.record import BuildRecord
from tutorlens.store.repository import Store
from tutorlens.store.study import storage_at
from tutorlens.store.workspace import ORDER, Workspace

if TYPE_CHECKING:
    import polars as pl

    from tutorlens.store.archive import Archive

Days = tuple[date, date]
PLAN, VERDICT = "plan", "verdict"


class Arrival(msgspec.Struct):
    """A file to read. Its `name` in the ledger is its `path`, unless that is masked."""

    name: str
    path: str
    stat: Stat
    delivery: int


class Erasure(msgspec.Struct, frozen=True):
    """What to forget: `paths`, roster `columns`, or a student by keyed hashes of ids and `names`.

    `request` is a keyed hash of what the user asked for.
    """

    request: str
    paths: tuple[str, ...] = ()
    student: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()


class Order(msgspec.Struct, kw_only=True):
    """The work that a build was given. `damaged` are objects, and `key` and `source` a commit's."""

    settings_text: bytes
    key: bytes
    source: str
    batches: list[list[Arrival]]
    gone: list[str]
    most_batches: int
    days: Days | None
    erasure: Erasure | None
    damaged: list[str]
    accept_loss: bool

    @property
    def arrivals(self) -> list[Arrival]:
        return [arrival for batch in self.batches for arrival in batch]

    @property
    def is_large(self) -> bool:
        """Whether there is so much to read that memory matters more than the time to start."""
        return len(self.batches) > 2 or sum(a.stat[0] for a in self.arrivals) > 3 * BATCH_BYTES

    @property
    def erased_paths(self) -> tuple[str, ...]:
        return self.erasure.paths if self.erasure else ()


class Plan(msgspec.Struct, kw_only=True):
    """The new ledger, and the stale parts in `batches`. The rest but `notes` are objects' keys.

    `recipes` say where each stale part's rows are. `removed` lists the dialogues that the build
    may lose, because rows of theirs were forgotten or replaced.
    """

    ledger: Ledger
    batches: list[list[str]]
    recipes: dict[str, str]
    assignment: str
    removed: str
    notes: list[str]


class Verdict(msgspec.Struct):
    """The files to commit, which passed validation. With no `record` the tables are unchanged."""

    files: dict[str, str]
    record: BuildRecord | None


@dataclass(frozen=True)
class Draft(Workspace):
    """A build's workspace."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process connects to the store by itself, and shares the scratch folder."""
        return _reopened, (self.store.study.address(""), self.name, self.objects.scratch)

    @cached_property
    def order(self) -> Order:
        return self.load(ORDER, Order)

    @cached_property
    def plan(self) -> Plan:
        return self.load(PLAN, Plan)

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.order.settings_text)

    @cached_property
    def base_ledger(self) -> Ledger:
        """Not to be changed."""
        return self.base.ledger()

    @cached_property
    def base_files(self) -> dict[str, str]:
        """What the last build made, as far as it is sound."""
        damaged = set(self.order.damaged)
        return {name: key for name, key in self.base.built.items() if key not in damaged}

    @property
    def archive(self) -> Archive:
        from tutorlens.store.archive import Archive

        return Archive(self.objects)

    def base_table(self, name: str, columns: list[str] | None = None) -> pl.DataFrame | None:
        """One of the last build's tables, other than `turns`, if it has it."""
        import polars as pl

        key = self.base_files.get(f"tables/{name}/{name}.parquet")
        return pl.read_parquet(self.objects.path(key), columns=columns, glob=False) if key else None


@cache
def _reopened(study: Path | str, name: str, scratch: Path) -> Draft:
    store = Store(storage_at(study))
    return Draft(store, Objects(store.storage, name, scratch))
