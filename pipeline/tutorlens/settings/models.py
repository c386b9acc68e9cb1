from tutorlens.settings.section import Section


class ModelSettings(Section):
    """The `models` section: PARADISE experiments."""
