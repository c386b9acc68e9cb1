"""All that the report says, read once from a snapshot."""

from dataclasses import dataclass
from functools import cached_property
from zoneinfo import ZoneInfo

import polars as pl

from tutorlens.analysis import drivers, paradise, questionnaire
from tutorlens.analysis.drivers import Drivers
from tutorlens.analysis.questionnaire.results import StudyResults
from tutorlens.analysis.satisfaction import BUILT_IN, SATISFACTION, asked_scale, rank_scales
from tutorlens.measure.trends import Measure, UnusualDay, find_trends, unusual_days
from tutorlens.present.names import Names
from tutorlens.schema.parameters import Parameter
from tutorlens.settings import Settings
from tutorlens.store.record import BuildRecord
from tutorlens.store.snapshot import Snapshot


@dataclass(frozen=True)
class Facts:
    """Each result is read on first use, and is None if its analysis has not run."""

    snapshot: Snapshot

    @property
    def settings(self) -> Settings:
        return self.snapshot.settings

    @cached_property
    def record(self) -> BuildRecord:
        return self.snapshot.build_record()

    @cached_property
    def students(self) -> pl.DataFrame:
        return self.snapshot.scan("students").collect()

    @cached_property
    def models(self) -> paradise.Results | None:
        return paradise.load_results(self.snapshot)

    @cached_property
    def drivers(self) -> Drivers | None:
        return drivers.load_results(self.snapshot)

    @cached_property
    def outcomes(self) -> StudyResults | None:
        return questionnaire.load_results(self.snapshot)

    @cached_property
    def trends(self) -> dict[Measure, pl.DataFrame]:
        built = self.record.built_at.astimezone(ZoneInfo(self.settings.timezone))
        return find_trends(self.snapshot.scan("dialogues"), built.date())

    @cached_property
    def unusual_days(self) -> list[UnusualDay]:
        return unusual_days(self.trends)

    @cached_property
    def names(self) -> Names:
        return Names(self.parameters)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.settings.catalogue.parameters}

    @cached_property
    def scales(self) -> list[str]:
        """The scales that somebody answered. The first stands for satisfaction."""
        return rank_scales(self.students, self.settings)

    @cached_property
    def has_conditions(self) -> bool:
        """Whether a roster assigned conditions. Otherwise the corpora stand in for them."""
        return bool((self.students["condition"] != self.students["corpus"]).any())

    @cached_property
    def has_dialogues(self) -> bool:
        return bool(self.students["dialogues"].sum())

    @cached_property
    def leading_targets(self) -> dict[str, str]:
        """The outcomes that the opening speaks of, by the words it uses for them."""
        outcomes = self.outcomes.conditions.outcomes if self.outcomes else ()
        tests = [outcome.name for outcome in outcomes if outcome.kind == "test"]
        others = [o.name for o in outcomes if o.family == "primary" and o.kind != "test"]
        named = {self.names.title(name): name for name in others[:1] if name not in self.scales[:1]}
        for scale in self.scales[:1]:
            is_satisfaction = scale in BUILT_IN or scale == asked_scale(self.settings)
            named[SATISFACTION if is_satisfaction else self.names.title(scale)] = scale
        return ({"learning": tests[0]} if tests else {}) | named
