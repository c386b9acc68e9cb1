"""The 2006 paper's experiments, derived from the corpora and targets that a study has."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from tutorlens.analysis.paradise.experiments import Experiment, RowSet
from tutorlens.analysis.paradise.model import Model
from tutorlens.analysis.paradise.sample import Question, renumber
from tutorlens.analysis.paradise.study_rows import OUTLIER, StudyRows
from tutorlens.analysis.paradise.variables import GROUPS, PAPER_GROUPS
from tutorlens.schema.names import fold
from tutorlens.schema.outcomes import POSTTEST
from tutorlens.stats.distributions import Codes, Flags

# With more corpora than this, each is tested on the others pooled and not one by one.
_MOST_PAIRED = 5
_ONE_CLUSTER = (
    "The corpus has no halves: its students are all in one `cluster` of the roster, "
    "and a cluster is never split."
)


@dataclass(frozen=True)
class Target:
    """One target at one unit, and the experiments on it."""

    data: StudyRows
    name: str

    def question(self, affect: bool, groups: tuple[str, ...] = PAPER_GROUPS) -> Question:
        wanted = [group for group in groups if affect or group != "affect"]
        offered = self.data.default_candidates(self.name, wanted)
        return self.data.question(self.name, self.data.default_forced(self.name), offered)

    def on_everyone(self) -> Experiment:
        # Listwise deletion would keep only the labelled students.
        affect = self.data.settings.models.missing == "auto" or self.data.affect_labelled.all()
        question = self.question(bool(affect), GROUPS)
        return Experiment("everyone", self.data, question, self._all("all"))

    def by_other_method(self, overall: Experiment) -> Experiment:
        method = overall.question.settings.method
        question = overall.question.by("stepwise" if method == "shrunk" else "shrunk")
        return replace(overall, kind="other_method", question=question)

    def further(
        self, overall: Experiment, model: Model, targets: list[Target]
    ) -> Iterator[Experiment]:
        """The experiments that follow the one on everyone, which gave `model`."""
        if OUTLIER in overall.sample.left_out:
            yield replace(overall, kind="outliers_kept", train=self._all("all, outliers kept"))
        if len(rows := overall.sample.unscored_rows(model.names)):
            train = self._all("all, fewer predictors")
            yield replace(overall, kind="fewer_predictors", train=train, to_estimate=rows)
        yield from self.by_corpus(self._compared_corpora(targets))
        yield from self.by_affect()

    def notes(self) -> Iterator[str]:
        baseline = self.data.settings.catalogue.outcome(self.name).baseline
        if baseline and baseline not in [b.name for b in self.data.design(self.name).baselines]:
            yield (
                f"The models of `{self.name}` are not adjusted for `{baseline}`: no student has "
                "both, or it is the same for all."
            )
        if len(self.corpora()) > (most := self.data.settings.models.most_corpora) > 0:
            note = f"Only the {most} largest corpora have experiments of their own"
            yield f"{note}: see `models.most_corpora`."

    @property
    def is_rating(self) -> bool:
        return self.name in (*self.data.variables.scales, *self.data.variables.items)

    @property
    def usable(self) -> Flags:
        needed = (self.name, *self.data.default_forced(self.name))
        known = [~np.isnan(self.data.load(name)) for name in needed]
        return np.asarray(self.data.observations.allowed & np.all(known, axis=0))

    def corpora(self, among: Flags | None = None) -> dict[str, Codes]:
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
        number = 3 if self.name == POSTTEST else 2 if self.is_rating else None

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

    def _all(self, label: str) -> RowSet:
        return RowSet(label, np.arange(len(self.data.table)), (label,))

    def _compared_corpora(self, targets: list[Target]) -> set[str]:
        """The paper sets learning beside satisfaction on the corpora that have both, if two do."""
        own = set(self.corpora())
        if self.name != POSTTEST:
            return own
        surveyed = {name for other in targets if other.is_rating for name in other.corpora()}
        return own & surveyed if len(own & surveyed) > 1 else own

    def _featured(self, sets: dict[str, RowSet]) -> list[str]:
        return sorted(list(sets)[: self.data.settings.models.most_corpora])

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
        random = np.random.default_rng([self.data.settings.seed, crc32(corpus.label.encode())])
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


def find_targets(students: StudyRows) -> list[Target]:
    """The outcomes and scales that have values, and `models.items`, at each unit they have."""
    frame, variables = students.frame, students.variables
    outcomes = (o.name for o in frame.settings.catalogue.outcomes if o.declared or o.kind == "test")
    names = (*outcomes, *variables.distinct_scales)
    known_items = {fold(item): item for item in variables.items}
    items = filter(None, (known_items.get(fold(item)) for item in frame.settings.models.items))
    measured = [name for name in names if not np.isnan(students.load(name)).all()]
    rated = set()
    # If each student had one dialogue, the two units are the same.
    if (students.table["dialogues"] > 1).any():
        rated = set(frame.answers["item"][frame.answers["dialogue_id"].notna()].unique())
    dialogues = StudyRows(frame, "dialogue") if rated else None
    targets = []
    for name in dict.fromkeys([*measured, *items]):
        targets.append(Target(students, name))
        if dialogues and rated.intersection(variables.scales.get(name, [name])):
            targets.append(Target(dialogues, name))
    return targets
