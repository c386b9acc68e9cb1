"""All the effects on one outcome: pooled, on each occasion, and by each moderator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tutorlens.analysis.design import (
    Covariate,
    complete,
    covariate,
    design_of,
    why_unusable,
    without_rare_levels,
)
from tutorlens.analysis.effects import moderators
from tutorlens.analysis.effects.comparisons import compare, condition_means, omnibus_test
from tutorlens.analysis.effects.corpora import (
    Confounded,
    corpus_notes,
    in_different_corpora,
    linked_pairs,
)
from tutorlens.analysis.effects.model import (
    MOST_IN_ONE_MODEL,
    ConditionModel,
    Pair,
    Question,
    fit_pairs,
    pairs_of,
)
from tutorlens.analysis.frame import NOT_ASSIGNED, Rows
from tutorlens.analysis.notes import Note
from tutorlens.analysis.samples import Groups, Sample, count_distinct, with_holm
from tutorlens.schema.effect_tables import Comparison, ConditionMean, Family, OmnibusTest
from tutorlens.schema.outcomes import Outcome
from tutorlens.schema.tables import SEVERAL_CONDITIONS
from tutorlens.stats.distributions import Flags
from tutorlens.wording import counted, listed

MOST_OCCASIONS = 60
_MOST_IN_A_CLUSTER = 2 / 3


@dataclass
class Effects:
    """What has been found so far."""

    reference: str | None = None
    means: list[ConditionMean] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    omnibus: list[OmnibusTest] = field(default_factory=list)
    confounded: list[Confounded] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def add_pooled(
        self, groups: Groups, question: Question, corpus: Covariate | None = None
    ) -> dict[Pair, ConditionModel]:
        """Compare the groups, each less the later ones in `groups.rows` or less the reference.

        The `corpus` is held constant in each pair that allows it.
        """
        samples = testable(groups, question.outcome)
        models = (
            self._within_corpora(samples, question, corpus)
            if corpus and len(samples) > 1
            else fit_pairs(samples, question, self.reference)
        )
        rows = [compare(model, pair) for pair, model in models.items()]
        self.comparisons.extend(rows)
        if question.family == "parameter":
            return models
        if question.mixed and models and not any(model.mixed for model in models.values()):
            reason = "that needs clusters, or values that vary by occasion"
            self.notes.append(
                Note("declined", f"`{question.outcome}` has no mixed model: {reason}.")
            )
        if len(samples) > 2:
            self.omnibus.append(omnibus_test(samples, list(models.values()), rows))
        self.notes.extend([*_not_compared(groups, question, samples), *_lopsided(samples)])
        self.notes.extend([*_confounded(question, models), *_untested(rows)])
        return models

    def _within_corpora(
        self, samples: dict[str, Sample], question: Question, corpus: Covariate
    ) -> dict[Pair, ConditionModel]:
        pairs = pairs_of(samples, self.reference)
        linked = [] if question.holds("corpus") else linked_pairs(corpus, samples, pairs)
        plain = fit_pairs(samples, question, self.reference) if linked != pairs else {}
        *named, occasion = question.covariates
        held = replace(question, covariates=(*named, corpus, occasion))
        within = fit_pairs(samples, held, self.reference) if linked else {}
        models = {pair: (within if pair in linked else plain)[pair] for pair in pairs}
        loose = [pair for pair, model in models.items() if not model.question.holds("corpus")]
        apart = in_different_corpora(corpus, samples, loose)
        self.confounded.extend(Confounded(question.outcome, *pair) for pair in apart)
        return models

    def finished(self) -> Effects:
        """With each row and note once, and Holm's adjustment within each family."""
        key = ("outcome", "adjusted_for", "condition", "against", "occasion", "subgroup")
        rows = list(
            {tuple(vars(row)[name] for name in key): row for row in self.comparisons}.values()
        )
        # A subgroup's effect is described and not tested: its moderator is.
        for family in {row.family for row in rows} - {"subgroup"}:
            adjusted = iter(with_holm([row for row in rows if row.family == family]))
            rows = [next(adjusted) if row.family == family else row for row in rows]
        omnibus = {(row.outcome, row.adjusted_for): row for row in self.omnibus}
        return replace(
            self,
            comparisons=rows,
            omnibus=list(with_holm(list(omnibus.values()))),
            notes=[*corpus_notes(self.confounded), *dict.fromkeys(self.notes)],
        )


def testable(groups: Groups, outcome: str) -> dict[str, Sample]:
    samples = groups.samples(outcome).items()
    return {name: one for name, one in samples if len(one) > 1 and name not in NOT_ASSIGNED}


def add_outcome(
    effects: Effects, rows: Rows, used: Flags, outcome: Outcome, family: Family, in_full: bool
) -> None:
    """Add one outcome's means and effects. Unless `in_full`, only the pooled effects."""
    name, occasion = outcome.name, covariate(rows, "occasion")
    used = used & on_occasions_of(rows, name)
    groups = Groups.by_condition(rows, used)
    if family != "parameter":
        effects.means.extend(condition_means(groups, name))
    if _changed_condition(effects, groups, name) or len(groups.rows.keys() - set(NOT_ASSIGNED)) < 2:
        return
    design = design_of(rows, outcome, used)
    left_out: set[str] = set()
    for place, baselines in enumerate([(one,) for one in design.baselines] or [()]):
        covariates = (*baselines, *design.adjust)
        kept = complete(covariates, used) if outcome.missing == "listwise" else used
        # The later name comes first, as in FULL less BASE, or 2027 less 2026.
        groups = Groups.by_condition(rows, kept).reversed()
        question = Question(name, family, (*covariates, occasion), outcome.model == "mixed")
        models = effects.add_pooled(groups, question, covariate(rows, "corpus"))
        left_out |= {
            c.name for c in covariates for m in models.values() if not m.question.holds(c.name)
        }
        if models and in_full and place == 0:
            estimable = min(
                (model.question for model in models.values()), key=lambda q: len(q.covariates)
            )
            effects.comparisons.extend(_by_occasion(effects, groups, estimable, occasion))
            for moderator in outcome.moderators:
                _add_moderator(effects, groups, estimable, covariate(rows, moderator, kept))
    # A covariate that had to be left out has its own warning.
    effects.notes.extend(note for note in design.notes if left_out.isdisjoint(note.items))


def on_occasions_of(rows: Rows, name: str) -> Flags:
    """The rows on the occasions when anybody has a value for this column.

    A student's row for their dialogues with no occasion only repeats their scores, and is left out.
    """
    if rows is rows.frame.students:
        return np.ones(len(rows.table), dtype=bool)
    occasions = rows.table["occasion"]
    spare = occasions.isna().to_numpy() & (np.bincount(rows.owners)[rows.owners] > 1)
    given = occasions[rows.table[name].notna() & ~spare]
    return np.asarray(occasions.isin(given.unique()) & ~spare)


def _changed_condition(effects: Effects, groups: Groups, outcome: str) -> bool:
    """Whether too many students have one value for several conditions to compare the rest."""
    samples = groups.samples(outcome)
    if SEVERAL_CONDITIONS not in samples:
        return False
    several = len(samples[SEVERAL_CONDITIONS])
    too_many = 2 * several >= sum(map(len, samples.values()))
    effects.notes.append(
        Note(
            "declined" if too_many else "warning",
            f"`{outcome}` is not compared{'' if too_many else ' for all'}: it has no occasion for "
            f"{counted(several, 'student')} who had several conditions. Give it an `occasion`.",
        )
    )
    return too_many


def _by_occasion(
    effects: Effects, groups: Groups, question: Question, occasion: Covariate
) -> Iterator[Comparison]:
    """The same model, fitted to each occasion's rows alone."""
    samples = testable(groups, question.outcome)
    places = np.unique(occasion.values[Sample.of(*samples.values()).rows])
    places = places[~np.isnan(places)]
    if len(places) > MOST_OCCASIONS:
        text = f"`{question.outcome}` has no effects by occasion: it has over {MOST_OCCASIONS}."
        effects.notes.append(Note("declined", text))
    for place in places if 1 < len(places) <= MOST_OCCASIONS else ():
        then = {name: s.where(occasion.values[s.rows] == place) for name, s in samples.items()}
        then = {name: sample for name, sample in then.items() if len(sample) > 1}
        asked = replace(question, family="occasion", occasion=occasion.levels[int(place)])
        for pair, model in fit_pairs(then, asked, effects.reference).items():
            yield compare(model, pair)


def _add_moderator(effects: Effects, groups: Groups, question: Question, found: Covariate) -> None:
    samples, moderator = testable(groups, question.outcome), moderators.as_moderator(found)
    used = np.zeros(len(found.values), dtype=bool)
    used[Sample.of(*samples.values()).rows] = True
    reason = why_unusable(moderator, used)
    moderator = without_rare_levels(moderator, groups.students)
    subgroups = np.unique(moderator.values[used & ~np.isnan(moderator.values)])
    if not reason and moderator.levels and len(subgroups) > moderators.MOST_SUBGROUPS:
        reason = f"it has over {moderators.MOST_SUBGROUPS} categories"
    if not reason and len(samples) > MOST_IN_ONE_MODEL:
        reason = f"there are over {MOST_IN_ONE_MODEL} conditions"
    if not reason:
        pairs = pairs_of(samples, effects.reference)
        rows = list(moderators.moderate(samples, question, moderator, pairs))
        if any(row.family == "moderator" for row in rows):
            effects.comparisons.extend(rows)
            return
        reason = "two conditions must each have two of its values, which three students share"
    text = f"`{found.name}` is not tested as a moderator of `{question.outcome}`: {reason}."
    effects.notes.append(Note("declined", text))


def _not_compared(groups: Groups, question: Question, samples: dict[str, Sample]) -> Iterator[Note]:
    lacking = [name for name in groups.rows if name not in samples and name not in NOT_ASSIGNED]
    if lacking:
        text = f"`{question.outcome}` is not compared in {listed(sorted(lacking))}"
        yield Note("declined", f"{text}: fewer than two students there have a value.")


def _lopsided(samples: dict[str, Sample]) -> Iterator[Note]:
    names = [
        name
        for name, sample in samples.items()
        if count_distinct(sample.clusters) > 1
        and np.bincount(sample.clusters).max() > _MOST_IN_A_CLUSTER * len(sample)
    ]
    if names:
        text = (
            f"One cluster holds most of {listed(sorted(names))}, so the intervals there are wide."
        )
        yield Note("warning", text)


def _confounded(question: Question, models: dict[Pair, ConditionModel]) -> Iterator[Note]:
    for found in question.covariates:
        pairs = [
            f"{first} against {second}"
            for (first, second), model in models.items()
            if not model.question.holds(found.name)
        ]
        if pairs:
            where = f" in {listed(pairs, 3)}" if len(pairs) < len(models) else ""
            yield Note(
                "warning",
                f"`{question.outcome}` is not adjusted for `{found.name}`{where}: its values, or "
                "where they are missing, give away the condition, or the students are too few. "
                "Any effect that it has is part of the difference.",
            )


def _untested(rows: Sequence[Comparison]) -> Iterator[Note]:
    untested = [row for row in rows if row.test == "none"]
    constant = [row for row in untested if row.student_t is None or row.n_paired == row.n]
    if constant:
        text = f"Some tests of `{constant[0].outcome}` are declined: there is too little variation."
        yield Note("declined", text)
    if pairs := [
        f"{row.condition} against {row.against}" for row in untested if row not in constant
    ]:
        yield Note(
            "declined",
            f"No test of {listed(pairs, 3)}: a condition that is a single cluster cannot be told "
            "from that cluster. Each needs at least two, and more if covariates set them apart.",
        )
