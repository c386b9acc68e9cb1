"""How often drivers are right, and how well `shrunk` predicts: `python -m benchmarks.drivers`.

All data is simulated.
"""

from collections.abc import Callable, Sequence

import click
import numpy as np
import pandas as pd

from benchmarks.trial import frame_of
from tutorlens.analysis import drivers
from tutorlens.analysis.paradise import regress
from tutorlens.schema.model_tables import Method
from tutorlens.settings import parse_settings
from tutorlens.stats.accuracy import predictive_r2

DRIVER, DECOY = "student_turns", "tutor_words_per_turn"
PARAMETERS = (
    DRIVER,
    DECOY,
    "time_on_task_minutes",
    "tutor_turns",
    "tutor_words",
    "student_words",
    "student_words_per_turn",
    "student_to_tutor_words",
    "student_to_tutor_turns",
    "word_error_rate",
    "concept_accuracy",
    "timeouts",
    "rejections",
    "essays",
    "correct_percent",
    "incorrect_percent",
    "partial_percent",
    "correct_turns",
    "task_success",
    "uninterpretable_percent",
)
Random = np.random.Generator


def students(random: Random, count: int = 200) -> pd.DataFrame:
    """Two arms that do not differ. The parameters correlate in fours, and none has an effect."""
    shared = random.normal(size=(count, 5))[:, np.arange(len(PARAMETERS)) % 5]
    values = 20 + (shared + random.normal(size=shared.shape)) / np.sqrt(2)
    ids, pretest = [f"s{number:05}" for number in range(count)], random.normal(10, 2, count)
    return pd.DataFrame(values, columns=PARAMETERS).assign(
        corpus="trial",
        student_id=ids,
        cluster=ids,
        condition=np.where(np.arange(count) % 2, "new", "old"),
        has_condition=True,
        has_cluster=False,
        dialogues=1,
        gpa=random.normal(size=count),
        pretest=pretest,
        posttest=5 + pretest / 2 + random.normal(size=count),
    )


def only_the_arm(random: Random, count: int = 200) -> pd.DataFrame:
    rows = students(random, count)
    is_new = (rows["condition"] == "new").to_numpy()
    rows[[DECOY, "tutor_words", "timeouts", "posttest"]] += np.outer(is_new, [4, 10, 1, 1.5])
    return rows


def only_a_covariate(random: Random, count: int = 200) -> pd.DataFrame:
    rows = students(random, count)
    rows[[DECOY, "student_words", "posttest"]] += np.outer(rows["gpa"], [1, 2, 1])
    return rows.assign(gpa=rows["gpa"].mask(random.random(count) < 0.1))


def only_the_class(random: Random, count: int = 200) -> pd.DataFrame:
    """Eight unequal classes, each in one arm, whose quality shows in parameters and scores."""
    classes = random.choice(8, count, p=np.array([30, 10, 8, 6, 25, 5, 12, 4]) / 100)
    rows, quality = students(random, count), random.normal(size=8)[classes]
    rows[list(PARAMETERS)] += random.normal(size=(8, len(PARAMETERS)))[classes] / 2
    rows[[DECOY, "student_words", "posttest"]] += np.outer(quality, [1, 2, 0.5])
    condition = np.where(classes % 2, "new", "old")
    return rows.assign(cluster=classes.astype(str), has_cluster=True, condition=condition)


def skewed_and_uneven(random: Random, count: int = 200) -> pd.DataFrame:
    """Only the arm acts, but all is skewed, and some students vary more than others throughout."""
    rows, spread = only_the_arm(random, count), random.lognormal(0, 0.3, count)
    rows[list(PARAMETERS)] = np.exp((rows[list(PARAMETERS)].to_numpy() - 20) / 2) * spread[:, None]
    return rows.assign(
        posttest=rows["posttest"] + 2 * spread * (random.exponential(size=count) - 1)
    )


def planted(rows: pd.DataFrame) -> pd.DataFrame:
    """The same students, with a driver whose partial correlation is .3."""
    return rows.assign(posttest=rows["posttest"] + 0.3 / np.sqrt(1 - 0.3**2) * rows[DRIVER])


NULL_STUDIES = (only_the_arm, only_a_covariate, only_the_class, skewed_and_uneven)
_SETTINGS = parse_settings({"carry": ["gpa"], "questionnaire": {"baseline": "gpa"}})


def named(rows: pd.DataFrame) -> set[str]:
    output = drivers.analyse(frame_of(_SETTINGS, students=rows))
    assert isinstance(output.result, drivers.Drivers)
    return {one.parameter for one in output.result.targets[0].drivers if one.named}


def false_findings(study: Callable[[Random], pd.DataFrame], studies: int) -> float:
    random = np.random.default_rng(2006)
    return float(np.mean([bool(named(study(random))) for _ in range(studies)]))


def right_findings(study: Callable[[Random], pd.DataFrame], studies: int) -> float:
    random = np.random.default_rng(2011)
    found = (named(planted(study(random))) for _ in range(studies))
    return float(np.mean([DRIVER in names and DECOY not in names for names in found]))


def three_predictors(random: Random, rows: int, r2: float) -> pd.DataFrame:
    """25 candidates, correlated .6 in fives and .2 otherwise. Any three have effects."""
    among = 0.2 + 0.4 * np.kron(np.eye(5), np.ones((5, 5))) + 0.4 * np.eye(25)
    weights = random.permutation(np.append(random.choice([-1, 1], 3), np.zeros(22)))
    x = random.multivariate_normal(np.zeros(25), among, rows)
    signal = x @ weights * np.sqrt(r2 / (weights @ among @ weights))
    return pd.DataFrame(x).assign(y=signal + random.normal(0, np.sqrt(1 - r2), rows))


def held_out_r2(tables: Sequence[pd.DataFrame], target: str, rows: int, method: Method) -> float:
    """The mean 1 − SSE/SST of models of each table's first `rows`, on its other rows."""
    found = []
    for table in tables:
        model = regress(table[:rows], target, method=method, permutations=0, resamples=0).model
        estimates = model.predict(table[rows:])["estimate"].to_numpy()
        found.append(predictive_r2(table[target][rows:].to_numpy(), estimates) or 0)
    return float(np.mean(found))


@click.command()
@click.option("--studies", default=400, show_default=True, help="Of each kind.")
def main(studies: int) -> None:
    for study in NULL_STUDIES:
        click.echo(f"{study.__name__}: something named in {false_findings(study, studies):.1%}")
    for study in (only_the_arm, only_the_class):
        share = right_findings(study, studies)
        click.echo(f"{study.__name__} and a driver: it, and not the decoy, named in {share:.1%}")
    random = np.random.default_rng(2006)
    for r2 in (0.25, 0.5, 0.8):
        for rows in (28, 57, 200):
            tables = [three_predictors(random, rows + 500, r2) for _ in range(studies // 4)]
            stepwise = held_out_r2(tables, "y", rows, "stepwise")
            shrunk = held_out_r2(tables, "y", rows, "shrunk")
            click.echo(f"True R² {r2}, {rows} rows: stepwise {stepwise:.3f}, shrunk {shrunk:.3f}")


if __name__ == "__main__":
    main()
