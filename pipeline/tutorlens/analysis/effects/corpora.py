"""Whether the difference between two conditions can be told from that between their corpora."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tutorlens.analysis.design import Covariate, why_unusable
from tutorlens.analysis.effects.model import Pair
from tutorlens.analysis.notes import Note
from tutorlens.analysis.samples import Sample
from tutorlens.schema.names import fold
from tutorlens.schema.tables import DEFAULT_CORPUS
from tutorlens.stats.linked_groups import linked_groups
from tutorlens.wording import listed

# With fewer, a comparison within the corpus would rest on a stray student or two.
_FEWEST_IN_A_CORPUS = 3


@dataclass(frozen=True)
class Confounded:
    """A comparison of conditions that is also one of corpora."""

    outcome: str
    condition: str
    against: str


def linked_pairs(
    corpus: Covariate, samples: Mapping[str, Sample], pairs: Sequence[Pair]
) -> list[Pair]:
    """The pairs that a chain of shared corpora joins, if holding the corpus constant matters.

    Otherwise a corpus that scores higher would pass for an effect of its commonest condition.
    """
    if len(corpus.levels) < 2:
        return []
    cells = []
    for arm, sample in enumerate(samples.values()):
        students = pd.Series(sample.students).groupby(corpus.values[sample.rows]).nunique()
        cells += [(place, arm) for place in students.index[students >= _FEWEST_IN_A_CORPUS]]
    places, arms = np.array(cells, dtype=np.intp).reshape(-1, 2).T
    group = dict(zip(np.array(list(samples))[arms], linked_groups(places, arms), strict=True))
    linked = [(one, other) for one, other in pairs if group.get(one, -1) == group.get(other, -2)]
    used = np.zeros(len(corpus.values), dtype=bool)
    for name in {name for pair in linked for name in pair}:
        used[samples[name].rows] = True
    return [] if why_unusable(corpus, used) else linked


def in_different_corpora(
    corpus: Covariate, samples: Mapping[str, Sample], pairs: Sequence[Pair]
) -> list[Pair]:
    """The pairs whose students span several corpora, unless each condition just is a corpus.

    The default corpus is no evidence: a control group that has no logs is in it.
    """
    named = {}
    for name, sample in samples.items():
        places = pd.Series(corpus.values[sample.rows]).dropna().unique()
        named[name] = {corpus.levels[int(place)] for place in places} - {DEFAULT_CORPUS}
    return [
        (one, other)
        for one, other in pairs
        if named[one] and named[other] and len(named[one] | named[other]) > 1
        if any({*map(fold, named[name])} != {fold(name)} for name in (one, other))
    ]


def corpus_notes(confounded: Sequence[Confounded]) -> Iterator[Note]:
    if pairs := list({f"{row.condition} against {row.against}": None for row in confounded}):
        yield Note(
            "warning",
            f"Confounded with corpus: {listed(pairs, 3)}. Too few students in these conditions "
            "share a corpus to compare them within it, so any difference between the corpora "
            "passes for an effect.",
        )
