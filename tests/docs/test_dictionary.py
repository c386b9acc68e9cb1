"""Read as its introduction says, the data dictionary gives every column's type and meaning."""

import re
from itertools import permutations
from pathlib import Path

import pytest

from tutorlens.analysis.registry import trained_tables
from tutorlens.settings import Settings

PAGE = (Path(__file__).parents[2] / "docs/data-dictionary.md").read_text("utf-8")
CATALOGUE = Settings().catalogue
TABLES = {
    **{f"warehouse/{name}": t for name, t in (CATALOGUE.built | trained_tables()).items()},
    **{f"inbox/{name}": table for name, table in CATALOGUE.readable.items()},
}
ENTRY = re.compile(r"^- \**`(\w+)`\**(?: \[`(\w+)`, `(\w+)`\])?(?: \((\w+)\))?: (.+)$", re.M)


def section(heading):
    """The text under a heading, up to the next of its level or above."""
    level = heading.count("#")
    return re.split(rf"\n#{{1,{level}}} ", PAGE.split(f"\n{heading}\n")[1])[0]


def names_in(text):
    return re.findall(r"`(\w+)`", text)


def defined_in(text):
    """Each column's type and meaning, by name."""
    found = {}
    for name, low, high, kind, meaning in ENTRY.findall(text):
        found[name] = (kind or "number", meaning)
        if low:
            found[low] = ("number", f"The lower end of the 95% interval for `{name}`")
            found[high] = ("number", f"The upper end of the 95% interval for `{name}`")
    return found


def parameters():
    """The named parameters, and those that the patterns give for each label set."""
    patterns = section("### Labels")
    found = defined_in(section("## Parameters").replace(patterns, ""))
    rows = re.findall(r"^\| `(\w+)` \| \w+ \|(.+)\| (yes|no) \|(.+)\|$", patterns, re.M)
    for label_set, labels, repeats, ratios in rows:
        for label, other in permutations(names_in(labels), 2):
            text = patterns.replace("SET", label_set).replace("LABEL", label)
            columns = defined_in(text.replace("OTHER", other))
            if repeats == "no":
                del columns[f"{label}_repeats"]
            if f"{label}_to_{other}" not in names_in(ratios):
                del columns[f"{label}_to_{other}"]
            found |= columns
    return found


def documented(table):
    text = section(f"### `{table}`")
    shared = defined_in(section("## Shared columns"))
    listed = names_in("".join(re.findall(r"^Shared: .*", text, re.M)))
    found = defined_in(text) | {name: shared[name] for name in listed}
    if "every [parameter]" in text:
        found |= parameters()
    if table == "inbox/surveys":
        items = re.findall(r"`(\w+)`\*? ([^;\n]+)", section("## Questionnaire items"))
        found |= {item: ("number", label) for item, label in items}
    return found


@pytest.mark.parametrize("name", TABLES)
def test_each_column_is_found_with_its_type_and_meaning(name):
    found = documented(name)
    assert sorted(found) == sorted(TABLES[name].names)
    for column in TABLES[name].columns:
        kind, meaning = found[column.name]
        assert kind == column.type
        assert meaning.startswith(column.description)
        assert set(column.labels) <= set(names_in(meaning))
        if getattr(column, "denominator", ""):
            assert f"{column.numerator} / {column.denominator}" in meaning


@pytest.mark.parametrize("name", TABLES)
def test_keys_and_required_inputs_are_bold(name):
    table = TABLES[name]
    required = [column.name for column in table.columns if column.required]
    bold = re.findall(r"\*\*`(\w+)`\*\*", section(f"### `{name}`"))
    assert sorted(bold) == sorted(required if name.startswith("inbox") else table.key)
