"""Between ingest and measure: the new ledger, each dialogue's part, and which parts are stale."""

import polars as pl

from tutorlens.schema.tables import DIALOGUE_KEY
from tutorlens.steps.stages import erasure, repair, upgrade
from tutorlens.steps.stages.arrivals import in_batches
from tutorlens.steps.stages.composition import roster_corpora
from tutorlens.steps.stages.draft import PLAN, Draft, Plan
from tutorlens.steps.stages.intake import load_intake
from tutorlens.steps.stages.parts import files_of
from tutorlens.store import fingerprints
from tutorlens.store.archive import BATCH_ROWS, Archive, load_frame, load_frames, save_frame
from tutorlens.store.commits import ASSIGNMENT
from tutorlens.store.ledger import Ledger
from tutorlens.store.withdrawn import Withdrawn

# A part is measured whole, so these bound a worker's memory.
PART_ROWS, PART_BYTES = 100_000, 27_000_000
# New dialogues join the last part while it is less full than this, so that small nights do not
# each leave a part. A part that grows past the second share is split.
OPEN_SHARE, _OVERGROWN_SHARE = 0.2, 1.6
_ASSIGNMENT_TYPES = {**dict.fromkeys(DIALOGUE_KEY, pl.String), "part": pl.Int64}


def plan_parts(draft: Draft) -> list[list[str]]:
    """Save the plan, and give the stale parts in batches."""
    archive = draft.archive
    ledger, removed, notes = _updated_ledger(draft, archive)
    archive.merge_small(ledger)
    index = _weighed(archive.index(ledger), ledger)
    assignment = _assign(index, draft)
    index = index.join(assignment, DIALOGUE_KEY, maintain_order="left")
    if _regroup(index, assignment, ledger, archive):
        index = _weighed(archive.index(ledger), ledger).join(
            assignment, DIALOGUE_KEY, maintain_order="left"
        )
    index = _with_roster(index, ledger, draft)
    numbers = _part_names(index, ledger, draft)
    ledger.parts = list(numbers)
    ledger.fingerprint = fingerprints.of_building(draft.settings)
    ledger.content = _content(ledger)
    stale = _stale_parts(draft, ledger.parts)
    wanted = index.filter(pl.col("part").is_in([numbers[part] for part in stale]))
    entries = wanted.partition_by("part", as_dict=True)
    recipes = {part: entries[numbers[part],] for part in stale}
    sizes = [PART_BYTES * float(recipe["weight"].sum()) for recipe in recipes.values()]
    plan = Plan(
        ledger=ledger,
        batches=in_batches(stale, sizes, draft.order.most_batches),
        recipes={part: save_frame(draft.objects, recipe) for part, recipe in recipes.items()},
        assignment=save_frame(draft.objects, assignment),
        removed=save_frame(draft.objects, removed),
        notes=notes,
    )
    draft.save(PLAN, plan)
    return plan.batches


def _content(ledger: Ledger) -> str:
    files = ledger.files.items()
    return fingerprints.digest(
        ledger.fingerprint,
        ledger.inputs(),
        {path: file.recipe for path, file in files},
        {path: file.fault for path, file in files if file.fault},
        [version.delivery for _, file in files for version in file.versions if version.lost],
        ledger.withdrawn,
    )


def _updated_ledger(draft: Draft, archive: Archive) -> tuple[Ledger, pl.DataFrame, list[str]]:
    """Also gives the dialogues that the build may lose, and its notes."""
    ledger, order, settings = draft.base.ledger(), draft.order, draft.settings
    for path in order.gone:
        ledger.files[path].stat = ledger.files[path].fault = None
    broken = repair.take_out_damaged(draft, ledger)
    if draft.base.built_in == 1:
        upgrade.read_json_cells(ledger, archive, settings.catalogue)
    removed = [erasure.erase_paths(ledger, archive, order.erased_paths)]
    dropped, outgrown = _add_intakes(draft, ledger)
    # The last row of a file that was still being written may have had half an identifier.
    removed += [
        erasure.dialogues_of(ledger, archive, outgrown),
        *repair.dialogues_in(draft, broken),
    ]
    archive.drop_deliveries(ledger, dropped)
    notes = repair.restore(draft, ledger, broken)
    if order.erasure and order.erasure.student:
        student = Withdrawn(order.key, order.erasure.student, order.erasure.names)
        removed.append(erasure.erase_student(ledger, archive, student))
    if order.erasure and order.erasure.columns:
        notes += erasure.erase_columns(ledger, archive, order.erasure.columns)
    ledger.follow(settings)
    if ledger.withdrawn:
        look_at_all = order.erasure or ledger.fingerprint != fingerprints.of_building(settings)
        paths = {name: name for name in ledger.files} if look_at_all else {}
        paths |= {arrival.name: arrival.path for arrival in order.arrivals}
        withdrawn = Withdrawn(order.key, set(ledger.withdrawn), set(ledger.withdrawn_names))
        erasure.mask_names(ledger, archive, withdrawn, settings, paths)
    return ledger, pl.concat(removed), notes


def _add_intakes(draft: Draft, ledger: Ledger) -> tuple[set[int], set[int]]:
    """Gives the dropped deliveries, and the outgrown among them."""
    dropped: set[int] = set()
    outgrown: set[int] = set()
    for batch, arrivals in enumerate(draft.order.batches):
        intake = load_intake(draft, batch)
        ledger.files |= intake.files
        ledger.segments |= intake.segments
        ledger.next_delivery += len(arrivals)
        dropped.update(intake.dropped)
        outgrown.update(intake.outgrown)
    for file in ledger.files.values() if dropped else ():
        file.versions = [version for version in file.versions if version.delivery not in dropped]
    ledger.files = {path: file for path, file in ledger.files.items() if file.stat or file.versions}
    return dropped, outgrown


def _weighed(index: pl.DataFrame, ledger: Ledger) -> pl.DataFrame:
    """Adds the share of a part that each entry's rows fill."""
    per_row = {
        name: max(1 / PART_ROWS, segment.bytes / sum(segment.rows.values()) / PART_BYTES)
        for name, segment in ledger.segments.items()
    }
    share = pl.col("segment").replace_strict(per_row).cast(pl.Float64)
    return index.with_columns(weight=pl.col("rows") * share)


def _assign(index: pl.DataFrame, draft: Draft) -> pl.DataFrame:
    """A dialogue keeps its part, unless that is overgrown. It then moves to one that is new."""
    key = draft.base_files.get(ASSIGNMENT)
    before = load_frame(draft.objects, key) if key else pl.DataFrame(schema=_ASSIGNMENT_TYPES)
    dialogues = index.group_by(DIALOGUE_KEY, maintain_order=True).agg(pl.sum("weight"))
    dialogues = dialogues.join(before, DIALOGUE_KEY, "left", maintain_order="left")
    weight, part = pl.col("weight"), pl.col("part")
    overflows = ((weight.sum() > _OVERGROWN_SHARE) & (weight.cum_sum() - weight >= 1)).over("part")
    last = before.select(part.max()).item() or 0
    fullness, moves = dialogues.select(
        weight.filter(part == last).sum(), moves=(part.is_not_null() & overflows).any()
    ).row(0)
    start = last + fullness if last and fullness < OPEN_SHARE and not moves else last + 1
    is_new = part.is_null() | overflows
    fresh = (start + ((weight * is_new).cum_sum() - weight).clip(0)).floor().cast(pl.Int64)
    return dialogues.select(*DIALOGUE_KEY, part=pl.when(is_new).then(fresh).otherwise(part))


def _regroup(
    index: pl.DataFrame, assignment: pl.DataFrame, ledger: Ledger, archive: Archive
) -> bool:
    """Sort by part any segment whose rows are so scattered that many parts would read all of it."""
    spans = index.group_by("segment", "part").agg(
        span=pl.max("last") - pl.min("first"), rows=pl.sum("rows")
    )
    totals = spans.group_by("segment").agg(pl.col("span", "rows").cast(pl.Int64).sum())
    scattered = totals.filter(pl.col("span") > 3 * pl.col("rows") + BATCH_ROWS)["segment"]
    for name in scattered:
        rows = archive.read(name).join(assignment, DIALOGUE_KEY, maintain_order="left")
        archive.replace(ledger, name, rows.sort("part", maintain_order=True).drop("part"))
    return len(scattered) > 0


def _with_roster(index: pl.DataFrame, ledger: Ledger, draft: Draft) -> pl.DataFrame:
    """Adds each student's corpus on the roster."""
    raw = draft.archive.read_kind(ledger, "students")
    corpora = roster_corpora(raw, ledger.origins(), draft.settings).with_columns(on_roster=True)
    return index.join(corpora, "student_id", "left", maintain_order="left")


def _part_names(index: pl.DataFrame, ledger: Ledger, draft: Draft) -> dict[str, int]:
    """Each part's number, by a name that also hashes its rows, the settings and the code.

    The segments are no part of it, so merging them makes nothing stale.
    """
    # One file's assistant decides what `system` means in the others.
    has_assistant = any(origin.conventions.has_assistant for origin in ledger.origins().values())
    measuring = fingerprints.of_measuring(draft.settings), has_assistant
    dialogues = index.group_by("part", *DIALOGUE_KEY, "corpus", "on_roster").agg(
        pl.sum("rows", "origins")
    )
    hashed = dialogues.select("part", hash=dialogues.hash_rows()).group_by("part").sum()
    return {
        f"{number:06}-{fingerprints.digest(measuring, total)[:16]}": number
        for number, total in hashed.sort("part").iter_rows()
    }


def _stale_parts(draft: Draft, parts: list[str]) -> list[str]:
    """Those that lack a file, or have a dialogue on one of the days to recompute."""
    base, days = draft.base_files, draft.order.days
    current = {part for part in parts if all(name in base for name in files_of(part).values())}
    if days:
        keys = {part: base[files_of(part)["days"]] for part in current}
        profiles = zip(keys, load_frames(draft.objects, keys.values()), strict=True)
        current = {
            part for part, profile in profiles if not profile["date"].is_between(*days).any()
        }
    return [part for part in parts if part not in current]
