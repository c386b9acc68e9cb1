"""The measure stage: each stale part's dialogues, from the archive to turns and counts."""

from dataclasses import fields

import polars as pl

from tutorlens.quality.turns import TurnsProfile, profile_turns
from tutorlens.schema.inputs import TURN_LEVEL_KINDS
from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.settings import Settings
from tutorlens.settings.readings import Origin
from tutorlens.steps.stages.composition import Summary, measure_dialogues
from tutorlens.steps.stages.draft import Draft
from tutorlens.steps.stages.validation import write_checked
from tutorlens.store import fingerprints
from tutorlens.store.archive import load_frame, load_frames, save_frame, stacked
from tutorlens.store.ledger import Ledger
from tutorlens.version import VERSION

_FRAMES = [field.name for record in (Summary, TurnsProfile) for field in fields(record)]
_NO_ROSTER = pl.DataFrame(schema={"student_id": pl.String, "corpus": pl.String})


def turns_file(number: int) -> str:
    """Its name stays the same, so that a reader who has listed the files still finds them."""
    return f"tables/turns/{number:06}.parquet"


def files_of(part: str) -> dict[str, str]:
    """The names in a commit of a part's `turns` and of each of its frames."""
    frames = {frame: f"parts/{part}/{frame}.arrow" for frame in _FRAMES}
    return {**frames, "turns": turns_file(int(part.partition("-")[0]))}


def measure_batch(draft: Draft, batch: int) -> None:
    origins, files = draft.plan.ledger.origins(), dict[str, str]()
    for part in draft.plan.batches[batch]:
        objects = _measure_part(draft, part, origins)
        files |= {name: objects[what] for what, name in files_of(part).items()}
    draft.save(f"measured-{batch}", files)


def dialogues_in_batch(draft: Draft, batch: int) -> int:
    recipes = [draft.plan.recipes[part] for part in draft.plan.batches[batch]]
    return sum(entries.n_unique(DIALOGUE_KEY) for entries in load_frames(draft.objects, recipes))


def part_files(draft: Draft) -> dict[str, str]:
    """The objects of all the parts, whether measured now or before, by their names in a commit."""
    files = dict(draft.base_files)
    for batch in range(len(draft.plan.batches)):
        files |= draft.load(f"measured-{batch}", dict[str, str])
    names = (name for part in draft.plan.ledger.parts for name in files_of(part).values())
    return {name: files[name] for name in names}


def _measure_part(draft: Draft, part: str, origins: dict[int, Origin]) -> dict[str, str]:
    ledger, settings = draft.plan.ledger, draft.settings
    entries = load_frame(draft.objects, draft.plan.recipes[part])
    log, annotations = (_archived(draft, entries, ledger, kind) for kind in TURN_LEVEL_KINDS)
    if log.height + annotations.height != entries["rows"].sum():
        raise OSError(f"the archive's index does not match its rows, in part {part}")
    roster = entries.filter("on_roster").select(_NO_ROSTER.columns).unique()
    turns, summary = measure_dialogues(log, annotations, roster, origins, settings)
    used = {d for name in entries["segment"].unique() for d in ledger.segments[name].rows}
    versions = (v for file in ledger.files.values() for v in file.versions if v.delivery in used)
    provenance = {
        "version": VERSION,
        "settings": fingerprints.of_measuring(settings),
        "inputs": fingerprints.digest(sorted(version.digest for version in versions)),
    }
    path = draft.objects.new_path("") / "turns.parquet"
    write_checked(path, settings.catalogue.turns, turns, provenance)
    frames = _frames(turns, summary, settings)
    saved = {name: save_frame(draft.objects, frame) for name, frame in frames.items()}
    return {**saved, "turns": draft.objects.add(path)}


def _frames(turns: pl.DataFrame, summary: Summary, settings: Settings) -> dict[str, pl.DataFrame]:
    return vars(summary) | vars(profile_turns(turns, settings.catalogue))


def _archived(draft: Draft, entries: pl.DataFrame, ledger: Ledger, kind: str) -> pl.DataFrame:
    """The part's rows of one kind, with its dialogues numbered in order of first sight."""
    dialogues = entries.select(DIALOGUE_KEY).unique(maintain_order=True).with_row_index("dialogue")
    return stacked(
        _numbered(draft.archive.read_around(name, spans), dialogues)
        for (name,), spans in entries.partition_by("segment", as_dict=True).items()
        if ledger.segments[name].kind == kind
    )


def _numbered(rows: pl.DataFrame, dialogues: pl.DataFrame) -> pl.DataFrame:
    """The rows of these dialogues. A dialogue's rows tend to be together, so runs are looked up."""
    opens = rows.select(
        pl.any_horizontal(pl.col(n).ne_missing(pl.col(n).shift()) for n in DIALOGUE_KEY)
    ).to_series()
    runs = (
        rows.select(DIALOGUE_KEY)
        .filter(opens)
        .join(dialogues, DIALOGUE_KEY, "left", maintain_order="left")
    )
    return rows.with_columns(runs["dialogue"].gather(opens.cum_sum() - 1)).drop_nulls("dialogue")


def load_parts[Joined: (Summary, TurnsProfile)](
    draft: Draft, files: dict[str, str], record: type[Joined]
) -> Joined:
    """All the parts' summaries, or all their profiles, as one."""
    parts, names = draft.plan.ledger.parts, [field.name for field in fields(record)]
    if not parts:
        turns, summary = measure_dialogues(
            pl.DataFrame(), pl.DataFrame(), _NO_ROSTER, {}, draft.settings
        )
        frames = _frames(turns, summary, draft.settings)
        return record(*(frames[name] for name in names))
    keys = ([files[files_of(part)[name]] for part in parts] for name in names)
    return record(*(pl.concat(load_frames(draft.objects, some)) for some in keys))
