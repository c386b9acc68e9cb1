"""Time `tutorlens factors` on simulated surveys, beside a pandas and statsmodels script.

    python -m benchmarks.questionnaire [RESPONDENTS ...]

The script gives only loadings and alpha. tutorlens also does parallel analysis, 200 bootstrap
samples, KMO, item statistics and the comparison of two groups. Each is timed as a whole process.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timing import measure

ITEMS = 35
FACTORS = 5
SIZES = (500, 100_000)

PEER = f"""
import json, sys
import numpy as np, pandas as pd
from statsmodels.multivariate.factor_rotation import rotate_factors

answers = pd.read_csv(sys.argv[1]).filter(like="q").dropna()
values, vectors = np.linalg.eigh(answers.corr())
loadings = (vectors * np.sqrt(values))[:, -{FACTORS}:]
lengths = np.linalg.norm(loadings, axis=1, keepdims=True)
rotated = rotate_factors(loadings / lengths, "varimax")[0] * lengths
rotated = rotated[:, np.argsort(-(rotated**2).sum(axis=0))]
alpha = {ITEMS} / {ITEMS - 1} * (1 - answers.var().sum() / answers.sum(axis=1).var())
print(json.dumps([(rotated * np.sign(rotated.sum(axis=0))).tolist(), alpha]))
"""


def write_survey(path: Path, respondents: int) -> None:
    """Five correlated factors of seven items, with one answer in 500 left blank."""
    random = np.random.default_rng(respondents)
    factors = random.normal(size=(respondents, FACTORS)) + random.normal(0, 0.4, (respondents, 1))
    opinions = factors[:, np.arange(ITEMS) % FACTORS] + random.normal(size=(respondents, ITEMS))
    answers = pd.DataFrame(np.clip(np.rint(3 + 0.8 * opinions), 1, 5)).astype("Int8")
    answers = answers.mask(random.uniform(size=answers.shape) < 0.002).add_prefix("q")
    answers.assign(arm=random.choice(["new", "old"], respondents)).to_csv(path, index=False)


def check_agreement(ours: list[str], peer: list[str]) -> None:
    found = json.loads(subprocess.run(ours, capture_output=True, check=True).stdout)
    loadings, alpha = json.loads(subprocess.run(peer, capture_output=True, check=True).stdout)
    np.testing.assert_allclose(list(found["loadings"].values()), loadings, atol=1e-3)
    np.testing.assert_allclose(found["declared_scales"][0]["alpha"], alpha)


def main(sizes: list[int]) -> None:
    print(f"{'respondents':>12} {'tutorlens':>18} {'script':>18} {'time ratio':>11}")
    for respondents in sizes:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "survey.csv"
            write_survey(path, respondents)
            options = f"--items q0..q{ITEMS - 1} --scale 1:5 --group arm --json".split()
            ours = [sys.executable, "-m", "tutorlens", "factors", str(path), *options]
            peer = [sys.executable, "-c", PEER, str(path)]
            check_agreement(ours, peer)
            runs = measure(ours), measure(peer)
        shown = " ".join(f"{run.seconds:7.2f} s {run.peak_mb:5.0f} MB" for run in runs)
        print(f"{respondents:>12,} {shown} {runs[0].seconds / runs[1].seconds:>11.2f}")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or list(SIZES))
