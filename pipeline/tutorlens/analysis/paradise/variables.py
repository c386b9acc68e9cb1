"""A study's targets and candidates, and how each parameter enters a model."""

from collections.abc import Iterable, Sequence

from tutorlens.analysis.paradise.features import Feature
from tutorlens.schema.labels import LabelSet
from tutorlens.schema.parameters import Parameter
from tutorlens.schema.tables import Catalogue

TESTS = POSTTEST, PRETEST = "posttest", "pretest"
GROUPS = ("generic", "tutoring", "affect", "declared", "further")
DERIVED = "derived from the same data as the target"


class Variables:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.parameters = {parameter.name: parameter for parameter in catalogue.parameters}
        self.scales = {s.column: s.items for i in catalogue.instruments for s in i.scales}
        self.items = [item for instrument in catalogue.instruments for item in instrument.items]
        self._label_sets = {
            f"{labels.stem(label)}_{suffix}": labels
            for labels in catalogue.label_sets
            for label in labels.labels
            for suffix in ("turns", "repeats")
        }

    @property
    def names(self) -> list[str]:
        return [*self.parameters, *self.items, *self._catalogue.carried]

    @property
    def distinct_scales(self) -> list[str]:
        """One scale for each set of items: a sum and a mean of the same items give one model."""
        return list({frozenset(items): name for name, items in self.scales.items()}.values())

    @property
    def affect_coverage(self) -> list[str]:
        return [_coverage(s) for s in self._catalogue.label_sets if s.group == "affect"]

    def in_groups(self, groups: Iterable[str]) -> list[str]:
        """Candidates by group. The gain is left out, as the two tests already stand for it."""
        wanted = set(groups)
        names = [p.name for p in self.parameters.values() if p.group in wanted]
        return [name for name in names if name != "learning_gain"]

    def overlap(self, first: str, second: str) -> bool:
        """Whether two columns are computed, even in part, from the same answers or counts."""
        return bool(self._sources(first) & self._sources(second))

    def feature(
        self, name: str, dialogues: int | None, maxima: Sequence[float], labelled_percent: float
    ) -> Feature:
        """`dialogues` is the number that all rows had, if so. `maxima` are the tests' own."""
        parameter = self.parameters.get(name)
        if parameter is None:
            return Feature(name)
        if name in TESTS and len(maxima) > 1:
            return Feature(name, name, "max_score", percent=True)
        if name in TESTS:
            return Feature(name, max_score=next(iter(maxima), None))
        labels = self._labels_behind(parameter)
        coverage = _coverage(labels) if labels and labels.group == "affect" else None
        least = labelled_percent if coverage else 0
        if parameter.form == "label_ratio":
            return Feature(name, parameter.numerator, parameter.denominator, 0.5, coverage, least)
        if parameter.form == "total" and name != "dialogues":
            if dialogues:
                return Feature(name, coverage=coverage, least_coverage=least, dialogues=dialogues)
            return Feature(name, name, "dialogues", 0, coverage, least)
        return Feature(name, coverage=coverage, least_coverage=least)

    def _labels_behind(self, parameter: Parameter) -> LabelSet | None:
        return self._label_sets.get(parameter.numerator or parameter.name)

    def _sources(self, name: str) -> set[str]:
        parameter = self.parameters.get(name)
        if name == "learning_gain":
            return {PRETEST, POSTTEST}
        if parameter is None or name in self.scales:
            return set(self.scales.get(name, [name]))
        if labels := self._labels_behind(parameter):
            return {labels.column}
        return {name, parameter.numerator, parameter.denominator} - {""}


def _coverage(labels: LabelSet) -> str:
    return f"{labels.column}_labelled_percent"
