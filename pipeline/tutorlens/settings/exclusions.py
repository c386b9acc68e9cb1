from typing import Literal

from pydantic import Field

from tutorlens.settings.section import Section


class ExclusionSettings(Section):
    """The `exclusions` section: students outlying in uninterpretable turns or learning gain."""

    outliers: Literal["flag", "exclude"] = Field(
        "flag", description="Whether outliers stay in the analyses"
    )
    rule: Literal["mean", "median"] = Field(
        "mean", description="Measure from the mean in SDs, or from the median in robust SDs"
    )
    limit: float = Field(3, gt=0, description="How many SDs away an outlier lies")
