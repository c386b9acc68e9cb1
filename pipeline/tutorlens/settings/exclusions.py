from tutorlens.settings.section import Section


class ExclusionSettings(Section):
    """The `exclusions` section: outlying students."""
