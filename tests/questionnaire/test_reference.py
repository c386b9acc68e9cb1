"""`tutorlens factors --json` against results from R and PSPP."""

import json

import pytest
from click.testing import CliRunner

from tutorlens.cli import main

LOOSE = {"loadings", "loading", "gap", "ss_loadings"}


def assert_agrees(found, expected, tolerance, path=()):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_agrees(found[key], value, tolerance, (*path, key))
    elif isinstance(expected, list):
        assert len(found) == len(expected), path
        for at, value in enumerate(expected):
            assert_agrees(found[at], value, tolerance, (*path, at))
    elif isinstance(expected, float):
        margin = tolerance["loadings_abs" if LOOSE & set(path) else "abs"]
        assert abs(found - expected) <= margin + tolerance["rel"] * abs(expected), path
    else:
        assert found == expected, path


@pytest.mark.parametrize(
    "name", ["kaiser", "five_factors", "pairwise", "three_factors", "small_sample"]
)
def test_reference_run(shared, tmp_path, name):
    case = json.loads((shared / "reference/bfi.json").read_text())
    run = next(run for run in case["runs"] if run["id"] == name)
    given = run["input"]
    header, *rows = (shared / "reference" / case["data"]).read_text().splitlines(keepends=True)
    table = tmp_path / "table.csv"
    table.write_text(header + "".join(rows[: given["first_rows"]]))
    options = {
        "items": ",".join(given["items"]),
        "reverse": ",".join(given["reverse"]),
        "scale": "{}:{}".format(*given["scale"]),
        "missing": given["missing"],
        "factors": given["n_factors"] or "kaiser",
        "group": "{}={},{}".format(given["group"]["column"], *given["group"]["values"]),
        "outcome": given["outcome"],
    }
    arguments = [f"--{option}={value}" for option, value in options.items()]
    result = CliRunner().invoke(main, ["factors", str(table), *arguments, "--iterate", "--json"])
    assert result.exit_code == 0, result.output
    found = json.loads(result.stdout)
    assert_agrees(found, run["expected"], case["tolerance"])
    assert abs(found["n_parallel"] - run["info"]["parallel_analysis"]["n_factors"]) <= 1
