"""The record of every delivery, and of the archive and parts made from them."""

import msgspec

from tutorlens.settings import Settings
from tutorlens.settings.readings import (
    READINGS_PER_DELIVERY,
    Origin,
    Reading,
    with_study_conventions,
)
from tutorlens.settings.stored_sources import stored_source, updated_source
from tutorlens.store.fingerprints import digest
from tutorlens.store.inbox import Stat


class Version(msgspec.Struct, omit_defaults=True):
    """One content that a path has had. `withdrawn` has the keyed hashes of students left out.

    If its last line had no end, and so may have been cut short, `opening` hashes its first lines.
    `lost` is set once rows of it have been given up as damaged.
    """

    delivery: int
    digest: str
    size: int
    readings: list[Reading]
    withdrawn: list[str] = []
    opening: str = ""
    lost: bool = False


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
    """An object of the archive. `rows` counts its rows by delivery; `index` is another object."""

    kind: str
    rows: dict[int, int]
    bytes: int
    index: str = ""


def kept_kind(name: str) -> str:
    """The kind of the segments that hold rows from `store.kept`."""
    return f"kept {name}"


def is_kept(kind: str) -> bool:
    return kind.startswith(kept_kind(""))


class Ledger(msgspec.Struct):
    """All that was delivered, and where its rows are.

    `fingerprint` is of the settings and code, and `content` of all that the tables depend on.
    `withdrawn` hashes forgotten ids, and `withdrawn_names` the same ids in any case.
    """

    files: dict[str, Delivered] = {}
    segments: dict[str, Segment] = {}
    parts: list[str] = []
    withdrawn: list[str] = []
    withdrawn_names: list[str] = []
    next_delivery: int = 1
    fingerprint: str = ""
    content: str = ""

    def analysed_content(self) -> str:
        """A hash of what the analyses depend on: the tables, and the kept rows."""
        kept = sorted({d for s in self.segments.values() if is_kept(s.kind) for d in s.rows})
        return digest(self.content, kept) if kept else self.content

    def inputs(self) -> dict[str, list[str]]:
        """The hash of each version of each path."""
        return {
            path: [v.digest for v in file.versions] for path, file in sorted(self.files.items())
        }

    def origins(self) -> dict[int, Origin]:
        origins = {
            version.delivery * READINGS_PER_DELIVERY + at: Origin(
                path, reading.sheet, stored_source(reading.source), reading.conventions
            )
            for path, file in self.files.items()
            for version in file.versions
            for at, reading in enumerate(version.readings)
        }
        return with_study_conventions(origins)

    def follow(self, settings: Settings) -> None:
        """Bring the entries by which archived rows are understood up to date."""
        for path, file in self.files.items():
            today = settings.sources_for(path)
            for reading in (r for version in file.versions for r in version.readings):
                reading.source = updated_source(stored_source(reading.source), today).key
