from tutorlens.settings.section import Section


class ReportSettings(Section):
    """The `report` section: what the report may show."""
