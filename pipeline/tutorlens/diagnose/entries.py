"""Proposed entries of `sources`, and writing them as YAML for a person to check and paste."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from tutorlens.schema.tables import DIALOGUE_KEY, Catalogue
from tutorlens.settings.sources import Source

UNKNOWN = "?"


@dataclass
class Entry:
    """An entry without its `files`. A column whose header is blank is yet to be named.

    `export` names the program that wrote the file, if it is recognised. With `ids_in_path`, the
    files have no column for the ids that are lacking. `also` are more entries for those files.
    """

    kind: str
    columns: dict[str, str]
    settings: dict[str, Any] = field(default_factory=dict)
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    export: str = ""
    ids_in_path: bool = False
    also: list[Entry] = field(default_factory=list)


def as_yaml(proposals: Mapping[str, Entry | None], catalogue: Catalogue) -> str:
    """Takes every file's entry, if it has one. Files that are alike share one."""
    alike: dict[str, dict[str, Entry]] = defaultdict(dict)
    for name, entry in proposals.items():
        if entry:
            path = PurePosixPath(name)
            place = path.parts[:-1][:1], len(path.parts), path.suffix
            alike[str((place, replace(entry, values={})))][name] = entry
    lines = []
    for entries in alike.values():
        for files, entry in _with_patterns(entries, others=proposals.keys() - entries):
            for one in (entry, *entry.also):
                lines += [
                    f"  - files: {_quoted(files)}",
                    *(f"    {n}" for n in _lines(one, catalogue)),
                ]
    return "\n".join(lines)


def _with_patterns(entries: dict[str, Entry], others: set[str]) -> Iterator[tuple[str, Entry]]:
    """One pattern for all, unless it would match `others` too."""
    first, *_ = names = list(entries)
    values: dict[str, dict[str, str]] = defaultdict(dict)
    for entry in entries.values():
        for column, meanings in entry.values.items():
            values[column] |= meanings
    entry = replace(entries[first], values=values, columns=dict(entries[first].columns))
    pattern = _pattern(names, entry)
    source = Source.model_validate({"files": pattern, "kind": "ignore"})
    if any(source.match(name) is not None for name in others):
        yield from entries.items()
    else:
        yield pattern, entry


def _pattern(names: Sequence[str], entry: Entry) -> str:
    """What the paths have in common. Ids that it takes from them leave the entry's `columns`."""
    levels = zip(*(name.split("/") for name in names), strict=True)
    *folders, file = [level[0] if len(set(level)) == 1 else "*" for level in levels]
    # A log is likely to be followed by others.
    is_open = file == "*" or (entry.kind == "turns" and folders and not entry.ids_in_path)
    suffix = PurePosixPath(names[0]).suffix
    file = f"*{suffix}" if is_open else file
    lacking = [name for name, header in entry.columns.items() if entry.ids_in_path and not header]
    if "student_id" in lacking and len(folders) > 1:
        folders[-1] = "{student_id}"
        del entry.columns[lacking.pop(lacking.index("student_id"))]
    if lacking and folders and (len(names) > 1 or len(folders) > 1):
        file = f"{{{lacking[0]}}}{suffix}"
        entry.columns |= dict.fromkeys(lacking, lacking[0])
    return "/".join([*folders, file])


def _lines(entry: Entry, catalogue: Catalogue) -> Iterator[str]:
    yield f"kind: {entry.kind}" + (f"  # {entry.export}" if entry.export else "")
    columns = {ours: theirs for ours, theirs in entry.columns.items() if ours != theirs}
    yield from ["columns:"] if columns else []
    for ours, theirs in columns.items():
        where = f", or {{{ours}}} in `files`" if ours in DIALOGUE_KEY else ""
        yield (
            f"  {ours}: {_quoted(theirs)}"
            if theirs
            else f"  # {ours}: the header that holds it{where}"
        )
    if "seconds" in columns:
        yield "duration_unit: seconds  # or minutes, or milliseconds"
    yield from (f"{key}: {_quoted(value)}" for key, value in entry.settings.items())
    yield from ["values:"] if entry.values else []
    for column, meanings in entry.values.items():
        labels = ", ".join(catalogue.readable[entry.kind][column].labels)
        advice = f"  # replace each ? by one of {labels}" if UNKNOWN in meanings.values() else ""
        yield f"  {column}:{advice}"
        yield from (f"    {_quoted(cell)}: {_quoted(meant)}" for cell, meant in meanings.items())


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
