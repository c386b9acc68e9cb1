"""The `sources` section: where a team's files lie, and what their columns and cells mean."""

import codecs
import re
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from tutorlens.schema.names import fold
from tutorlens.settings.section import Names, Section

SourceKind = Literal["turns", "annotations", "dialogues", "students", "tests", "surveys", "ignore"]
# A corpus in a format of its own is named in place of a kind, and stands for these settings.
CORPUS_FORMATS = {"dstc2": {"kind": "turns", "format": "dstc2", "time_format": "offset_seconds"}}
SECONDS_IN = {"milliseconds": 0.001, "seconds": 1.0, "minutes": 60.0}
_OFFSETS = [f"offset_{unit}" for unit in SECONDS_IN]
NUMERIC_TIME_FORMATS = ("epoch_seconds", "epoch_milliseconds", "spreadsheet_days", *_OFFSETS)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _known_zone(name: str) -> str:
    zones = {fold(zone): zone for zone in available_timezones()}
    if fold(name) not in zones:
        raise ValueError(f"`{name}` is not a time zone: write it like America/New_York")
    return zones[fold(name)]


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError(f"`{name}` is not an encoding: try cp1252 or utf-16") from None


def _blank_if_empty(value: Any) -> Any:
    return "" if value is None else value


TimeZone = Annotated[str, AfterValidator(_known_zone)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
Cell = Annotated[str, BeforeValidator(_blank_if_empty)]
Cells = Annotated[Names, BeforeValidator(_blank_if_empty)]


class Source(Section):
    """One way to read the files that match `files`. A file may match several."""

    files: str = Field(description="Under inbox/, with *, ** and {column} as wildcards")
    kind: SourceKind
    format: Literal["", "dstc2"] = Field("", description="By default, that of the file's ending")
    columns: dict[str, Names] = Field({}, description="ours: theirs, or a list to join")
    values: dict[str, dict[str, Cell]] = Field({}, description="By our column, theirs: ours")
    constants: dict[str, str] = Field({})
    where: dict[str, Cells] = Field({}, description="Read only rows with these cells")
    skip: dict[str, Cells] = Field({}, description="Leave out rows with any of these cells")
    sheet: str = ""
    records: str = Field("", description="The path to the list of rows in a JSON document")
    encoding: Encoding | None = None
    quotes: bool = Field(True, description="Whether quotation marks enclose cells")
    decimal_comma: bool | None = None
    time_format: str = ""
    timezone: TimeZone | None = None
    day_first: bool | None = None
    duration_unit: Literal["milliseconds", "seconds", "minutes"] = "seconds"
    first: Literal["student", "tutor"] = Field("student", description="Who opens an exchange")
    attempts: Literal["first", "last", "best"] | None = Field(
        None, description="Which retake counts"
    )
    score_unit: Literal["points", "shares"] | None = Field(None, description="Of test scores")
    join_segments: bool | None = Field(
        None, description="Whether successive rows of one speaker are one turn"
    )
    answer_key: dict[str, Names] = Field({}, description="Each test item's right answers")

    @model_validator(mode="before")
    @classmethod
    def _expand_corpus_format(cls, given: Any) -> Any:
        for key, kind in given.items() if isinstance(given, dict) else ():
            if fold(str(key)) == "kind" and fold(str(kind)) in CORPUS_FORMATS:
                others = {name: value for name, value in given.items() if name != key}
                return others | CORPUS_FORMATS[fold(kind)]
        return given

    @field_validator("files")
    @classmethod
    def _under_inbox(cls, files: str) -> str:
        files = files.strip().replace("\\", "/").removeprefix("./").removeprefix("inbox/")
        if files.startswith("/") or ".." in files.split("/"):
            raise ValueError("give a pattern under inbox/, such as exports/*.csv")
        fields = re.findall(r"\{(\w+)\}", files)
        if len(fields) > len(set(fields)) or not all(name.isidentifier() for name in fields):
            raise ValueError("each {name} must be a different word")
        return files

    @field_validator("time_format")
    @classmethod
    def _known_format(cls, given: str) -> str:
        named = {fold(name): name for name in NUMERIC_TIME_FORMATS}
        if "%" not in given and fold(given) not in named:
            raise ValueError(f"use a pattern like %d.%m.%Y %H:%M, or {', '.join(named.values())}")
        return named.get(fold(given), given)

    @cached_property
    def key(self) -> str:
        """The entry as JSON, which is equal for equal entries."""
        return self.model_dump_json(exclude_defaults=True)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pieces = re.split(r"(\*\*/|\*\*|\*|\?|\{\w+\})", self.files.rstrip("/"))
        translated = (
            _WILDCARDS.get(piece, f"(?P<{piece[1:-1]}>[^/]+?)") if at % 2 else re.escape(piece)
            for at, piece in enumerate(pieces)
        )
        # A folder stands for all that is in it, and a name also for its gzipped copy.
        below = "" if pieces[-2:] == ["*", ""] else "|/.*"
        return re.compile("".join(translated) + rf"(?:\.gz{below})?", re.IGNORECASE | re.DOTALL)

    def match(self, path: str) -> dict[str, str] | None:
        """What each `{name}` stands for in the path, or None if the entry is not for it."""
        found = self._pattern.fullmatch(path)
        return found.groupdict() if found else None

    @property
    def headers(self) -> list[str]:
        """Every header of the file that the entry names."""
        return [*chain(*self.columns.values()), *self.where, *self.skip, *self.answer_key]

    def headers_for(self, column: str) -> tuple[str, ...]:
        return _setting_for(column, self.columns) or ()

    def values_for(self, column: str) -> dict[str, str]:
        return _setting_for(column, self.values) or {}

    def constant_for(self, column: str) -> str | None:
        return _setting_for(column, self.constants)

    def claims(self, header: str) -> bool:
        """Whether the entry gives the header another meaning than its name."""
        return any(list(map(fold, theirs)) == [fold(header)] for theirs in self.columns.values())

    def without_id_maps(self) -> Source:
        """The maps of identifiers under `values` have done their work once a file is read."""
        kept = {n: m for n, m in self.values.items() if fold(n) not in {"studentid", "dialogueid"}}
        return self if kept == self.values else self.changed(values=kept)

    def changed(self, **fields: Any) -> Source:
        return Source.model_validate(self.model_dump(exclude_defaults=True) | fields)


def _setting_for[Value](column: str, settings: dict[str, Value]) -> Value | None:
    return next((value for ours, value in settings.items() if fold(ours) == fold(column)), None)
