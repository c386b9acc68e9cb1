"""Every regression run that R computed under SPSS's rules."""

import json

import pandas as pd
import pytest

from tutorlens.analysis.paradise import regress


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


@pytest.mark.parametrize("name", ["hald", "mtcars", "airquality", "walker1997"])
def test_reference_runs(shared, name):
    case = json.loads((shared / "reference" / f"{name}.json").read_text())
    table = pd.read_csv(shared / "reference" / case["data"])
    for run in case["runs"]:
        given = run["input"]
        sets = {k: {given[k]["column"]: given[k]["values"]} for k in ("train", "test") if given[k]}
        got = regress(
            table,
            given["target"],
            force=given["forced"],
            candidates=given["candidates"],
            p_enter=given["pin"],
            p_remove=given["pout"],
            tolerance=given["tolerance"],
            missing="listwise",
            loo=True,
            compare="agent" if "agent" in table else None,
            **sets,
        )
        str(got)
        assert_agrees(got.to_json(), run["expected"], case["tolerance"], run["id"])
