"""The top level of `study.yaml`."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from tutorlens.schema.columns import Column
from tutorlens.schema.labels import BUILT_IN_LABELS, LabelSet
from tutorlens.schema.names import fold
from tutorlens.schema.tables import Catalogue
from tutorlens.settings.exclusions import ExclusionSettings
from tutorlens.settings.instruments import InstrumentSettings, study_instruments
from tutorlens.settings.models import ModelSettings
from tutorlens.settings.nightly import NightlySettings
from tutorlens.settings.questionnaire import QuestionnaireSettings
from tutorlens.settings.report import ReportSettings
from tutorlens.settings.section import Names, Section


class DeclaredLabels(Section):
    values: Names = Field(min_length=1)
    speaker: Literal["student", "tutor"] = "student"


class DeclaredMeasure(Section):
    unit: str = ""
    description: str = ""


class Settings(Section):
    """Every setting of a study."""

    title: str = ""
    simulated: bool = Field(False, description="Calls the numbers simulated wherever they appear")
    timezone: str = "UTC"
    max_score: float | None = Field(None, gt=0)
    seed: int = Field(2006, ge=0, description="Seeds every split, permutation and resample")
    carry: Names = ()
    instruments: dict[str, InstrumentSettings] = {}
    exclusions: ExclusionSettings = ExclusionSettings()
    models: ModelSettings = ModelSettings()
    questionnaire: QuestionnaireSettings = QuestionnaireSettings()
    nightly: NightlySettings = NightlySettings()
    report: ReportSettings = ReportSettings()

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(BUILT_IN_LABELS, (), study_instruments(self.instruments), self.carry)
