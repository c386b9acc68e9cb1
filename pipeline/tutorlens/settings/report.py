from pydantic import Field

from tutorlens.settings.section import Section


class ReportSettings(Section):
    """The `report` section: what the report may show."""

    scale: str | None = Field(
        None, description="The column of the scale that stands for satisfaction in the opening"
    )
    fewest_students: int = Field(
        3, ge=1, description="A misheard word is listed only if it happened to this many students"
    )
    example_turns: int = Field(
        0, ge=0, le=100, description="How many badly recognised turns to quote in full"
    )
    file_names: bool = Field(
        False, description="Name the files that have problems. A file's name may name a student"
    )
