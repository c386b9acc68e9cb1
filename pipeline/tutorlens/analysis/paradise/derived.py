"""The 2006 paper's experiments, derived from the corpora and targets that a study has."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
import pandas as pd

from tutorlens.analysis.paradise.experiments import (
    Experiment,
    RowSet,
    default_candidates,
    default_forced,
    everyone,
    pose,
)
from tutorlens.analysis.paradise.sample import Question, renumber
from tutorlens.analysis.paradise.study_rows import StudyData, StudyRows
from tutorlens.analysis.paradise.variables import POSTTEST
from tutorlens.stats.stepwise import Flags, Integers

# With more corpora than this, each is tested on the others pooled and not one by one.
_MOST_PAIRED = 5
_ONE_CLUSTER = (
    "The corpus has no halves: its students are all in one `cluster` of the roster, "
    "and a cluster is never split."
)


@dataclass(frozen=True)
class Target:
    """One target at one unit, and the experiments on it."""

    study: StudyData
    data: StudyRows
    name: str

    def question(self, affect: bool) -> Question:
        offered = default_candidates(self.study, self.data, affect)
        return pose(self.study, self.data, self.name, default_forced(self.data, self.name), offered)

    def on_everyone(self) -> Experiment:
        # Listwise deletion would keep only the labelled students.
        affect = self.study.settings.models.missing == "auto" or self.data.affect_labelled.all()
        return Experiment("everyone", self.data, self.question(bool(affect)), everyone(self.data))

    @property
    def usable(self) -> Flags:
        known = [~np.isnan(self.data.load(name)) for name in self.question(affect=False).needed]
        return np.asarray(self.data.observations.allowed & np.all(known, axis=0))

    def corpora(self, among: Flags | None = None) -> dict[str, Integers]:
        """The rows of each corpus that has the target, largest corpus first."""
        rows = np.arange(len(self.data.table)) if among is None else np.flatnonzero(among)
        places = self.data.table["corpus"].iloc[rows].to_frame().groupby("corpus").indices
        usable = self.usable
        found = {str(name): rows[at] for name, at in places.items() if usable[rows[at]].any()}
        return dict(sorted(found.items(), key=lambda pair: (-usable[pair[1]].sum(), pair[0])))

    def by_corpus(self, compared: set[str]) -> Iterator[Experiment]:
        """Tables 2 and 3. As in the paper, rows on single corpora are kept to those `compared`."""
        question, corpora = self.question(affect=False), self.corpora()
        sets = {name: RowSet(name, rows, ("corpus", name)) for name, rows in corpora.items()}
        number = 3 if self.name == POSTTEST else 2

        def table(*names: str) -> int | None:
            return number if compared >= set(names) & set(sets) else None

        for train, test in self._pairs(sets):
            place = table(train.label, test.label)
            yield Experiment("across_corpora", self.data, question, train, test, place)
        for name in self._featured(sets):
            first, second = self._halves(sets[name])
            obstacle = _ONE_CLUSTER if self._is_one_cluster(sets[name]) else None
            for train, test in ((first, second), (second, first)):
                yield Experiment(
                    "halves", self.data, question, train, test, table(name), obstacle=obstacle
                )
        for name in self._featured(sets) if len(sets) > 2 else ():
            train = _all_but(name, sets)
            yield Experiment("leave_one_out", self.data, question, train, sets[name], number)

    def by_affect(self) -> Iterator[Experiment]:
        """Table 4: the labelled students of each corpus, with affect and without."""
        whole, count = self.corpora(), self.data.observations.count_students
        sets = {
            name: RowSet(name, rows, ("corpus", name))
            if len(rows) == len(whole[name])
            else RowSet(f"{name}:{count(rows)}", rows, ("labelled", name))
            for name, rows in self.corpora(self.data.affect_labelled).items()
        }
        alone = [(sets[name], None) for name in self._featured(sets)]
        pairs = list(self._pairs(sets)) or alone
        table = 4 if self.name == POSTTEST else None
        with_affect, without = self.question(affect=True), self.question(affect=False)
        for train, test in pairs:
            marked = replace(
                train, label=f"{train.label} (affect)", identity=("affect", *train.identity)
            )
            yield Experiment("with_affect", self.data, with_affect, marked, test, table)
        for train, test in pairs:
            yield Experiment("without_affect", self.data, without, train, test, table)

    def _featured(self, sets: dict[str, RowSet]) -> list[str]:
        return sorted(list(sets)[: self.study.settings.models.most_corpora])

    def _pairs(self, sets: dict[str, RowSet]) -> Iterator[tuple[RowSet, RowSet]]:
        for name in self._featured(sets):
            if len(sets) > _MOST_PAIRED:
                yield sets[name], _all_but(name, sets)
            else:
                yield from ((sets[name], sets[other]) for other in sorted(sets) if other != name)

    def _is_one_cluster(self, corpus: RowSet) -> bool:
        data, rows = self.data.observations, corpus.rows[self.usable[corpus.rows]]
        return data.count_students(rows) > 1 and len(np.unique(data.clusters[rows])) == 1

    def _halves(self, corpus: RowSet) -> tuple[RowSet, RowSet]:
        """Whole clusters in a seeded order, cut where the usable rows divide most evenly."""
        clusters = renumber(self.data.observations.clusters[corpus.rows])
        random = np.random.default_rng([self.study.settings.seed, crc32(corpus.label.encode())])
        place = random.permutation(clusters.max() + 1)[clusters]
        so_far = np.cumsum(np.bincount(place, self.usable[corpus.rows]))
        in_first = place <= np.abs(so_far - so_far[-1] / 2).argmin()
        first, second = (
            RowSet(f"{corpus.label}:{half}", corpus.rows[rows], (half, corpus.label))
            for half, rows in (("half1", in_first), ("half2", ~in_first))
        )
        return first, second


def _all_but(name: str, sets: dict[str, RowSet]) -> RowSet:
    others = [sets[other] for other in sorted(sets) if other != name]
    label = "+".join(s.label for s in others) if len(others) <= 2 else f"all but {name}"
    return RowSet(label, np.sort(np.concatenate([s.rows for s in others])), ("all but", name))


def find_targets(study: StudyData, items: list[str]) -> list[Target]:
    """The posttest and each scale that has values, then `items`; by dialogue too if so rated."""
    students, variables = study.rows("student"), study.variables
    measured = [
        n for n in (POSTTEST, *variables.distinct_scales) if pd.notna(students.load(n)).any()
    ]
    targets = []
    for name in dict.fromkeys([*measured, *items]):
        targets.append(Target(study, students, name))
        if name != POSTTEST and study.items_rated_by_dialogue & {
            *variables.scales.get(name, [name])
        }:
            targets.append(Target(study, study.rows("dialogue"), name))
    return targets


def compared_corpora(target: Target, targets: list[Target]) -> set[str]:
    """The paper sets learning beside satisfaction on the corpora that have both, if two do."""
    own = set(target.corpora())
    if target.name != POSTTEST:
        return own
    surveyed = {name for other in targets if other.name != POSTTEST for name in other.corpora()}
    return own & surveyed if len(own & surveyed) > 1 else own
