"""The files in schemas/ are current, and other tools can use them."""

import json
from pathlib import Path

import frictionless
import great_expectations as gx
import jsonschema
import pandas as pd
import pytest

from tutorlens.generated import generated_files
from tutorlens.quality.validator import load_validator

ROOT = Path(__file__).parents[2]


def test_the_generated_files_are_current():
    generated = generated_files()
    stale = [name for name, text in generated.items() if (ROOT / name).read_text("utf-8") != text]
    assert stale == [], "run `make generated`"
    assert {str(path.relative_to(ROOT)) for path in ROOT.glob("schemas/*/*")} <= generated.keys()


@pytest.mark.parametrize("name", ["turns", "students", "evaluations"])
def test_the_exported_suites_pass_on_whole_published_tables(itspoke_demo, name):
    batch = load_validator().get_batch(
        {"dataframe": pd.read_parquet(itspoke_demo / "warehouse" / name)}
    )
    suite = gx.ExpectationSuite(**json.loads((ROOT / f"schemas/suites/{name}.json").read_text()))
    assert batch.validate(suite).success


def test_the_exported_input_schema_fits_a_log(itspoke_demo):
    validator = jsonschema.Draft202012Validator(
        json.loads((ROOT / "schemas/inputs/turns.json").read_text())
    )
    record = json.loads(min(itspoke_demo.glob("inbox/turns/*.jsonl")).read_text().splitlines()[1])
    assert validator.is_valid(record)
    assert not validator.is_valid({**record, "speaker": "narrator"})


@pytest.mark.parametrize(("rows", "errors"), [([0, 1], []), ([0, 1, 0], [["primary-key"]])])
def test_frictionless_finds_a_doubled_student(itspoke_demo, tmp_path, rows, errors):
    students = pd.read_parquet(itspoke_demo / "warehouse/students", dtype_backend="pyarrow")
    students.iloc[rows].to_csv(tmp_path / "students.csv", index=False)
    schema = frictionless.Schema(json.loads((ROOT / "schemas/tables/students.json").read_text()))
    resource = frictionless.Resource("students.csv", basepath=str(tmp_path), schema=schema)
    assert resource.validate().flatten(["type"]) == errors
