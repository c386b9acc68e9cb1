"""The `instruments` section: a team's own questionnaires, and changes to the built-in ones."""

from collections.abc import Mapping

from tutorlens.schema.instruments import BUILT_IN_INSTRUMENTS, Instrument
from tutorlens.settings.section import Section


class InstrumentSettings(Section):
    """One entry of `instruments`."""


def study_instruments(declared: Mapping[str, InstrumentSettings]) -> tuple[Instrument, ...]:
    """The built-in instruments as the study changes them, then its own."""
    return BUILT_IN_INSTRUMENTS
