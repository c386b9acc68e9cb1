from tutorlens.settings.section import Section


class QuestionnaireSettings(Section):
    """The `questionnaire` section: factor analysis and comparisons."""
