"""A scikit-learn pipeline on tutorlens's features: python sklearn_labeller.py TURNS OUT.parquet

It trains once and predicts, with no cross-validation, correction or checks. It takes the turns to
alternate, the tutor's first.
"""

import json
import math
import re
import sys
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import Any

import polars as pl
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import FunctionTransformer

TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+|\S")
WEIGHTS = {
    "words": 0.9,
    "pairs": 0.7,
    "distant": 0.6,
    "before": 0.3,
    "reply": 0.7,
    "extra": 0.8,
    "missing": 0.6,
    "shared": 0.4,
    "swapped": 0.9,
    "stems_by_question": 0.7,
    "pairs_by_question": 1.0,
}


def analyse(text: str) -> tuple[list[str], list[str], set[str]]:
    """The tokens, their stems in order, and the distinct stems that are no punctuation."""
    tokens = TOKEN.findall(text.lower())
    stems = [token[:5] for token in tokens]
    return tokens, stems, set(filter(str.isalnum, stems))


def neighbours(stems: list[str]) -> set[str]:
    return {f"{a} {b}" for a, b in pairwise(["", *stems])}


@lru_cache(maxsize=10_000)
def answers(cell: str) -> list[tuple[set[str], set[str]]]:
    return [(stems, neighbours(order)) for _, order, stems in map(analyse, json.loads(cell))]


def describe(row: dict[str, Any], rarity: dict[str, float], rarest: float) -> dict[str, Any]:
    def weight(stems: set[str]) -> float:
        return sum(rarity.get(stem, rarest) for stem in stems) + 1e-9

    tokens, order, stems = analyse(row["text"])
    before, _, asked = analyse(row["before"][-300:])
    pairs, said, echoed = neighbours(order), weight(stems), weight(stems & asked)
    expected, overlaps = answers(row["expected"]), []
    for wanted, wanted_pairs in expected:
        common, earned, whole = (
            weight(stems & wanted),
            weight(stems & wanted - asked),
            weight(wanted),
        )
        alike = len(pairs & wanted_pairs)
        by_recall = [2 * common / (said + whole), common / whole, earned / weight(wanted - asked)]
        by_precision = [common / said, earned / (said - echoed + 1e-9)]
        overlaps.append([*by_recall, *by_precision, alike / len(pairs), alike / len(wanted_pairs)])
    closest, best = (
        expected[overlaps.index(max(overlaps))][0],
        list(map(max, *overlaps, strict=True)),
    )
    extra, missing = stems.difference(*(wanted for wanted, _ in expected)), closest - stems
    return {
        "words": tokens,
        "pairs": pairs,
        "distant": [
            f"{a} {b}" for gap in (2, 3) for a, b in zip([""] * gap + order, order, strict=False)
        ],
        "before": asked,
        "reply": TOKEN.findall(row["reply"][:80].lower()),
        "extra": extra,
        "missing": missing,
        "shared": stems & closest,
        "swapped": [f"{a} {b}" for a in sorted(extra)[:8] for b in sorted(missing)[:8]],
        "stems_by_question": [f"{row['question']} {stem}" for stem in stems],
        "pairs_by_question": [f"{row['question']} {pair}" for pair in pairs],
        "measures": [
            *best,
            1 - weight(extra) / said,
            *(
                max(1 - abs(4 * overlap - level), 0) / 2
                for overlap in best[:3]
                for level in range(5)
            ),
            *(any(map(str.isdigit, some)) for some in (extra - asked, missing, stems & closest)),
            *(echoed / said, echoed / weight(asked), not row["reply"]),
            *(math.log1p(len(tokens)) / 3, math.log1p(len(before)) / 4),
            *(1 / row["position"], math.log(row["position"]) / 3),
        ],
    }


def main(turns: str, out: str) -> None:
    dialogue = ["student_id", "dialogue_id"]
    cases = (
        pl.scan_parquet(turns)
        .with_columns(
            before=pl.col("text").shift(),
            reply=pl.col("text").shift(-1).over(dialogue).fill_null(""),
            question=pl.col("question_id").shift(),
            expected=pl.col("expected_answer").shift(),
        )
        .filter(pl.col("speaker") == "student")
        .select(
            *dialogue, "position", "text", "before", "reply", "question", "expected", "correctness"
        )
        .collect()
    )
    labelled, rest = cases.drop_nulls("correctness"), cases.filter(pl.col("correctness").is_null())
    texts = Counter(stem for text in labelled["text"] for stem in analyse(text)[2])
    rarest = math.log(labelled.height + 1) + 1
    rarity = {stem: rarest - math.log(count + 1) for stem, count in texts.items()}
    blocks = [
        (name, HashingVectorizer(analyzer=itemgetter(name), alternate_sign=False, binary=True))
        for name in WEIGHTS
    ]
    measures = FunctionTransformer(lambda rows: [row["measures"] for row in rows])
    model = make_pipeline(
        FunctionTransformer(lambda rows: [describe(row, rarity, rarest) for row in rows]),
        FeatureUnion([*blocks, ("measures", measures)], transformer_weights=WEIGHTS),
        RidgeClassifier(alpha=3, fit_intercept=False, solver="cholesky"),
    ).fit(labelled.to_dicts(), labelled["correctness"])
    labels = [pl.Series(model.predict(batch.to_dicts())) for batch in rest.iter_slices(20_000)]
    rest.select(*dialogue, "position", label=pl.concat(labels)).write_parquet(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
