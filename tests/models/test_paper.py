"""The 2006 paper's experiments and their saved models, from simulated tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from model_studies import model, predictions, students, trained
from tutorlens.analysis import paradise
from tutorlens.errors import TutorlensError
from tutorlens.present.summary import summary
from tutorlens.schema.model_tables import TABLES


def like_the_paper():
    rows = students({"SYN03": 20, "PR05": 28, "SYN05": 29})
    rows.loc[:19, "satisfaction"] = np.nan
    rows["certainness_labelled_percent"] = [100] * 36 + [90] + [89] * 11 + [0] * 29
    rows.loc[:47, "uncertain_percent"] = np.linspace(5, 40, 48)
    return rows


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("paper"), like_the_paper(), simulated=True)


def test_the_papers_nineteen_rows_are_derived(paper):
    tables = paradise.load_results(paper).paper_tables()
    found = {
        table.number: [(e.heading.train, m.n, e.heading.test, e.score.n) for e, m in table.rows]
        for table in tables
    }
    shared = [
        ("PR05", 28, "SYN05", 29), ("SYN05", 29, "PR05", 28),
        ("PR05:half1", 14, "PR05:half2", 14), ("PR05:half2", 14, "PR05:half1", 14),
        ("SYN05:half1", 14, "SYN05:half2", 15), ("SYN05:half2", 15, "SYN05:half1", 14),
    ]  # fmt: skip
    assert found == {
        2: shared,
        3: [
            *shared,
            ("SYN03+SYN05", 49, "PR05", 28),
            ("PR05+SYN05", 57, "SYN03", 20),
            ("PR05+SYN03", 48, "SYN05", 29),
        ],
        4: [
            ("PR05:17 (affect)", 17, "SYN03", 20),
            ("SYN03 (affect)", 20, "PR05:17", 17),
            ("PR05:17", 17, "SYN03", 20),
            ("SYN03", 20, "PR05:17", 17),
        ],
    }
    assert "Satisfaction: satisfaction (2006, Table 2)" in summary(paper, with_tables=True)


def test_affect_is_offered_only_where_the_paper_offers_it(paper):
    for row in paper.table("evaluations").itertuples():
        offered = model(paper, row.model).checks.stability
        assert ("uncertain_percent" in offered) == (row.kind == "with_affect")


def test_a_row_of_evaluations_agrees_with_statsmodels(paper):
    rows = like_the_paper()
    chosen = "target == 'posttest' and train == 'PR05' and test == 'SYN05'"
    (row,) = paper.table("evaluations").query(chosen).itertuples()
    train, test = rows.query("corpus == 'PR05'"), rows.query("corpus == 'SYN05'")
    fit = smf.ols(f"posttest ~ {row.predictors.replace(',', '+')}", train).fit()
    errors = test["posttest"] - fit.predict(test)
    assert row.r2_train == pytest.approx(fit.rsquared)
    assert row.r2_baseline == pytest.approx(train["pretest"].corr(train["posttest"]) ** 2)
    assert row.r2_test == pytest.approx(fit.predict(test).corr(test["posttest"]) ** 2)
    assert row.r2_test_predictive == pytest.approx(
        1 - (errors**2).mean() / test["posttest"].var(ddof=0)
    )
    assert row.r2_test_low < row.r2_test < row.r2_test_high


def test_tables_keep_their_keys_and_ranges(paper):
    for table in TABLES:
        rows = paper.table(table.name)
        assert not table.key or not rows.duplicated(list(table.key)).any()
        for column in table.columns:
            values = rows[column.name]
            assert not (column.required and values.isna().any())
            assert column.minimum is None or not (values < column.minimum).any()
            assert column.maximum is None or not (values > column.maximum).any()


def test_a_saved_model_gives_the_published_estimates(paper):
    table = paper.table("students").set_index("student_id")
    published = predictions(paper, "satisfaction").loc[table.index]
    loaded = model(paper, published["model"].iloc[0]).predict(table)
    pd.testing.assert_frame_equal(loaded, published[loaded.columns])
    unsurveyed = published.query("corpus == 'SYN03'")
    truth = students({"SYN03": 20, "PR05": 28, "SYN05": 29})["satisfaction"][:20].to_numpy()
    assert unsurveyed["observed"].isna().all()
    assert ((unsurveyed["estimate_low"] < truth) & (truth < unsurveyed["estimate_high"])).sum() > 16


def test_a_model_file_of_the_first_release_loads_and_predicts():
    """That release wrote the file for the simulated demo, and gave these estimates."""
    released = paradise.Model.load(Path(__file__).with_name("released_model.json"))
    row = pd.DataFrame([{"pretest": 19, "correct_percent": 61, "incorrect_percent": 28}])
    found = released.predict(row).iloc[0]
    assert found[:3].tolist() == pytest.approx([27.073835, 21.666885, 32.480785])
    assert (released.checked.grade, found["beats_chance"]) == ("holds", True)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "other.json").write_text('{"format": 2}')
    with pytest.raises(TutorlensError, match="not a model"):
        paradise.Model.load(tmp_path / "other.json")


def test_results_repeat_whatever_the_row_order_and_name_no_student(paper, tmp_path):
    again = trained(tmp_path, like_the_paper()[::-1], simulated=True)
    files = list(paper.folder.glob("*/*.json"))
    assert len(files) > 20
    for path in files:
        assert path.read_text() == (again.folder / path.relative_to(paper.folder)).read_text()
        assert "pupil" not in path.read_text()
