"""Every regression run that R computed under SPSS's rules, through `tutorlens regress`."""

import json

import pytest
from click.testing import CliRunner

from tutorlens.cli import main


def assert_agrees(got, want, tolerance, place):
    if isinstance(want, dict):
        for key, value in want.items():
            assert_agrees(got[key], value, tolerance, f"{place}.{key}")
    elif isinstance(want, list):
        assert len(got) == len(want), place
        for at, pair in enumerate(zip(got, want, strict=True)):
            assert_agrees(*pair, tolerance, f"{place}[{at}]")
    elif isinstance(want, float | int):
        assert abs(got - want) <= tolerance["abs"] + tolerance["rel"] * abs(want), place
    else:
        assert got == want, place


def regress(table, *options):
    result = CliRunner().invoke(main, ["regress", str(table), *map(str, options)])
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("name", ["hald", "mtcars", "airquality", "walker1997"])
def test_reference_runs(shared, name):
    case = json.loads((shared / "reference" / f"{name}.json").read_text())
    for run in case["runs"]:
        given, expected = run["input"], run["expected"]
        options = [
            "--target", given["target"], "--force", ",".join(given["forced"]),
            "--candidates", ",".join(given["candidates"]), "--p-enter", given["pin"],
            "--p-remove", given["pout"], "--tolerance", given["tolerance"],
            "--missing", "listwise", "--permutations", 50, "--json",
            *(["--loo"] if "loo" in expected else []),
            *(["--compare", "agent"] if "performance" in expected else []),
        ]  # fmt: skip
        for side in ("train", "test"):
            if rows := given[side]:
                options += [f"--{side}", f"{rows['column']}={','.join(map(str, rows['values']))}"]
        got = json.loads(regress(shared / "reference" / case["data"], *options))
        assert_agrees(got, expected, case["tolerance"], run["id"])
        if "loo" in expected:
            assert got["r2_cross_validated"] == pytest.approx(
                expected["loo"]["r2_selection_inside"]
            )


def test_entering_all_and_refitting_gives_walkers_function(shared):
    printed = regress(
        shared / "reference" / "walker1997.csv",
        *["--target", "US", "--candidates", "kappa,utt,rep", "--method", "refit"],
    )
    assert "performance = -0.78 * z(rep) + 0.40 * z(kappa)" in printed
