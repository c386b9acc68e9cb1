"""Comparing the inbox with the ledger: which files a build must read."""

from collections.abc import Collection, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from tutorlens.settings import Settings
from tutorlens.store import fingerprints
from tutorlens.store.inbox import Stat
from tutorlens.store.ledger import Ledger
from tutorlens.store.withdrawn import Withdrawn, tag_in

# Less than this is not worth a task of its own.
BATCH_BYTES = 32_000_000
# Opening a file costs as much as reading this much of it.
BYTES_PER_FILE = 50_000


class Found(NamedTuple):
    """A file in the inbox."""

    path: str
    stat: Stat


def by_ledger_name(inbox: dict[str, Stat], ledger: Ledger, key: bytes) -> dict[str, Found]:
    """The files under their names in the ledger, which masks those that name withdrawn students."""
    masked = {tag: name for name in ledger.files if ledger.withdrawn and (tag := tag_in(name))}
    withdrawn = Withdrawn(key, ledger.withdrawn)

    def name_of(path: str) -> str:
        is_plain = path in ledger.files or not masked
        return path if is_plain else masked.get(withdrawn.tag_of(path), path)

    return {name_of(path): Found(path, stat) for path, stat in inbox.items()}


def changed_names(
    found: dict[str, Found], ledger: Ledger, settings: Settings, again: Collection[str] = ()
) -> list[str]:
    """The files that are new, may have changed, or are to be read `again` or in another way."""
    same_settings = ledger.fingerprint == fingerprints.of_building(settings)
    known = {name: ledger.files[name] for name in ledger.files.keys() - again}
    return [
        name
        for name, (path, stat) in found.items()
        if name not in known
        or known[name].stat != stat
        or not known[name].digest
        or not (same_settings or known[name].recipe == fingerprints.of_reading(path, settings))
    ]


def in_batches[Item](items: Sequence[Item], sizes: Sequence[float], most: int) -> list[list[Item]]:
    """Runs of successive items, of about equal size in bytes."""
    share = max(BATCH_BYTES, sum(sizes) / most)
    middles = (end - size / 2 for end, size in zip(accumulate(sizes), sizes, strict=True))
    runs = groupby(zip(items, middles, strict=True), lambda pair: pair[1] // share)
    return [[item for item, _ in run] for _, run in runs]
