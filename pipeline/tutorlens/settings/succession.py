"""What archived cells mean once the entry of `sources` that read them has been edited."""

from functools import lru_cache

from tutorlens.schema.names import fold
from tutorlens.settings.sources import Source

# The settings that say how a column's cells are written.
_ABOUT = {
    "duration_unit": "seconds",
    "time_format": "start",
    "timezone": "start",
    "day_first": "start",
}


@lru_cache(maxsize=1024)
def remembered(key: str) -> Source:
    return Source.model_validate_json(key)


def succeeded(source: Source, today: list[Source]) -> Source:
    """Today's entry that takes the same cells, as far as any does. With none, the old one stays."""

    def likeness(entry: Source) -> tuple[bool, ...]:
        aspects = ("sheet", "where", "constants", "columns", "key")
        return tuple(getattr(entry, name) == getattr(source, name) for name in aspects)

    heir = max((entry for entry in today if entry.kind == source.kind), key=likeness, default=None)
    return _merged(source.key, heir.key if heir else None)


@lru_cache(maxsize=1024)
def _merged(old_key: str, new_key: str | None) -> Source:
    """What the new entry says of a column under another header is not about the archived cells."""
    old = remembered(old_key).without_id_maps()
    if new_key is None:
        return old.changed(where={}, skip={})
    new = remembered(new_key).without_id_maps()

    def is_moved(column: str) -> bool:
        before, after = (entry.headers_for(column) or (column,) for entry in (old, new))
        return list(map(fold, before)) != list(map(fold, after))

    kept = {name: getattr(old, name) for name, about in _ABOUT.items() if is_moved(about)}
    values = {
        fold(name): new.values_for(name) | (old.values_for(name) if is_moved(name) else {})
        for name in (*new.values, *old.values)
    }
    return new.changed(**kept, columns=old.columns, values=values)
