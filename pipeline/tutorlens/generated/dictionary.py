"""The data dictionary. It defines a shared column, an interval or a label's columns only once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from tutorlens.schema.columns import Column, Table, lower_end, upper_end
from tutorlens.schema.instruments import Instrument
from tutorlens.schema.labels import LabelSet
from tutorlens.schema.parameters import Parameter
from tutorlens.schema.tables import Catalogue

_INTRODUCTION = """\
# Data dictionary

<!-- Written by `make generated`. Change pipeline/tutorlens/schema/, not this page. -->

These are the columns of a study with no settings. Null means unknown, and never 0. Units, ranges
and required cells are in [`schemas/`](../schemas).

- A column is a number unless another type follows its name.
- Columns in **bold** are a published table's key, or are required in an input.
- Two columns in square brackets are the ends of the 95% interval for the column before them.
- Columns listed as shared are defined under [Shared columns](#shared-columns).
"""
_ANY_LABELS = LabelSet("SET", ("LABEL",), "affect", ratios=(("LABEL", "OTHER"),))


def data_dictionary(catalogue: Catalogue, published: Sequence[Table]) -> str:
    """The page, as Markdown."""
    items = {item for instrument in catalogue.instruments for item in instrument.items}
    inputs = [
        replace(
            table,
            columns=tuple(column for column in table.columns if column.name not in items),
            key=tuple(column.name for column in table.columns if column.required),
        )
        for table in catalogue.readable.values()
    ]
    shared = _shared_entries([*published, *inputs])
    blocks = [
        _INTRODUCTION,
        "## Published tables",
        *(_section("warehouse", table, shared) for table in published),
        "## Parameters",
        *_parameter_sections(catalogue),
        "## Input",
        *(_section("inbox", table, shared) for table in inputs),
        "## Shared columns",
        _bullets(shared[name] for name in sorted(shared)),
        "## Questionnaire items",
        "These are columns of `inbox/surveys`. An item marked * is reverse coded.",
        *map(_instrument_section, catalogue.instruments),
    ]
    return "\n\n".join(block.strip() for block in blocks) + "\n"


def _bullets(entries: Iterable[str]) -> str:
    return "\n".join(f"- {entry}" for entry in entries)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _entry(column: Column, interval: Sequence[str] = ()) -> str:
    """A column's name, interval, type and meaning."""
    ends = f" [{_listed(interval)}]" if interval else ""
    kind = "" if column.type == "number" else f" ({column.type})"
    meaning = column.description
    if column.labels:
        meaning += f": {_listed(column.labels)}"
    if isinstance(column, Parameter) and column.denominator:
        factor = {"percent": "100 × ", "accuracy": "1 − "}.get(column.form, "")
        meaning += f": `{factor}{column.numerator} / {column.denominator}`"
    return f"`{column.name}`{ends}{kind}: {meaning}"


def _entries(table: Table) -> dict[str, str]:
    """The entries of a table's columns by name, less its parameters and the ends of intervals."""
    own = [column for column in table.columns if not isinstance(column, Parameter)]
    intervals = {
        estimate.name: [
            column.name
            for column in own
            if column.description in {lower_end(estimate.name), upper_end(estimate.name)}
        ]
        for estimate in own
    }
    ends = {name for interval in intervals.values() for name in interval}
    return {c.name: _entry(c, intervals[c.name]) for c in own if c.name not in ends}


def _shared_entries(tables: Sequence[Table]) -> dict[str, str]:
    """For each name that means the same in several tables, its commonest entry."""
    uses = Counter(pair for table in tables for pair in _entries(table).items())
    shared: dict[str, str] = {}
    for (name, entry), count in uses.most_common():
        if count > 1:
            shared.setdefault(name, entry)
    return shared


def _section(folder: str, table: Table, shared: dict[str, str]) -> str:
    def marked(name: str, text: str) -> str:
        return text.replace(f"`{name}`", f"**`{name}`**", 1) if name in table.key else text

    entries = _entries(table)
    common = [name for name, entry in entries.items() if shared.get(name) == entry]
    about = table.description
    if any(isinstance(column, Parameter) for column in table.columns):
        about += " It has every [parameter](#parameters)."
    if common:
        about += f"\nShared: {', '.join(marked(name, f'`{name}`') for name in common)}."
    own = (marked(name, entry) for name, entry in entries.items() if name not in common)
    return f"### `{folder}/{table.name}`\n\n{about}\n\n{_bullets(own)}"


def _parameter_sections(catalogue: Catalogue) -> Iterator[str]:
    unlabelled = replace(catalogue, label_sets=()).parameters
    for group, parameters in groupby(unlabelled, lambda parameter: parameter.group):
        yield f"### {group.capitalize()}\n\n{_bullets(map(_entry, parameters))}"
    patterns = replace(catalogue, label_sets=(_ANY_LABELS,)).parameters
    yield "### Labels\n\nEach label set has these columns, with its own names for the capitals."
    yield _bullets(_entry(pattern) for pattern in patterns if pattern not in unlabelled)
    yield "| `SET` | Group | `LABEL` | Repeats | Ratios |\n|---|---|---|---|---|\n" + "\n".join(
        f"| `{labels.column}` | {labels.group} | {_listed(labels.labels)} "
        f"| {'yes' if labels.has_repeats else 'no'} "
        f"| {_listed(f'{top}_to_{bottom}' for top, bottom in labels.ratios)} |"
        for labels in catalogue.label_sets
    )


def _instrument_section(instrument: Instrument) -> str:
    items = "; ".join(
        f"`{item}`{'*' * (item in instrument.reversed)} {label}"
        for item, label in instrument.items.items()
    )
    answers = f"Answers from {instrument.low} to {instrument.high}"
    return f"### {instrument.name}\n\n{instrument.citation}. {answers}.\n\n{items}."
