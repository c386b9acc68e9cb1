from tutorlens.settings.section import Section


class NightlySettings(Section):
    """The `nightly` section: how Airflow runs the study."""
