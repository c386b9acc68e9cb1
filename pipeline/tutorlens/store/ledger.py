"""The record of every delivery, and of the archive and parts made from them."""

from pathlib import Path

import msgspec

from tutorlens.ingest.inbox import Stat
from tutorlens.ingest.readings import READINGS_PER_DELIVERY, Origin, Reading
from tutorlens.settings import Settings
from tutorlens.settings.sources import Source
from tutorlens.store.files import write_bytes


class Version(msgspec.Struct, omit_defaults=True):
    """One content that a path has had. `withdrawn` has the keyed hashes of students left out."""

    delivery: int
    digest: str
    size: int
    readings: list[Reading]
    withdrawn: list[str] = []


class Fault(msgspec.Struct):
    reason: str
    line: int | None = None


class Delivered(msgspec.Struct, omit_defaults=True):
    """A path under the inbox. `stat` is null once it has gone; `fault` is why it is unreadable.

    `digest` and `recipe` are of the content last seen there, and of the way it was read.
    """

    stat: Stat | None = None
    digest: str = ""
    recipe: str = ""
    versions: list[Version] = []
    fault: Fault | None = None


class Segment(msgspec.Struct):
    """A file of the archive, which never changes. `rows` counts its rows by delivery."""

    kind: str
    rows: dict[int, int]
    bytes: int


class Ledger(msgspec.Struct):
    """`fingerprint` is of the settings and code, and `content` of all that the tables depend on."""

    files: dict[str, Delivered] = {}
    segments: dict[str, Segment] = {}
    parts: list[str] = []
    withdrawn: list[str] = []
    next_delivery: int = 1
    fingerprint: str = ""
    content: str = ""

    @classmethod
    def load(cls, path: Path) -> "Ledger":
        return msgspec.json.decode(path.read_bytes(), type=cls)

    def save(self, path: Path) -> None:
        write_bytes(path, msgspec.json.encode(self))

    def inputs(self) -> dict[str, list[str]]:
        """The hash of each version of each path."""
        return {
            path: [v.digest for v in file.versions] for path, file in sorted(self.files.items())
        }

    def origins(self, settings: Settings) -> dict[int, Origin]:
        """Rows are understood by today's entry for their path, or if it has gone, by their own."""
        remembered: dict[str, Source] = {source.key: source for source in settings.sources}
        origins = {}
        for path, file in self.files.items():
            today = settings.sources_for(path)
            for version in file.versions:
                first = version.delivery * READINGS_PER_DELIVERY
                for at, reading in enumerate(version.readings):
                    if reading.source not in remembered:
                        remembered[reading.source] = Source.model_validate_json(reading.source)
                    source = _successor(remembered[reading.source], today)
                    origins[first + at] = Origin(path, reading.sheet, source, reading.habits)
        return origins


def _successor(source: Source, today: list[Source]) -> Source:
    """The entry of the same kind that takes the same cells, as far as any does."""

    def likeness(entry: Source) -> tuple[bool, ...]:
        aspects = ("sheet", "where", "constants", "columns", "key")
        return tuple(getattr(entry, name) == getattr(source, name) for name in aspects)

    return max(
        (entry for entry in today if entry.kind == source.kind), key=likeness, default=source
    )
