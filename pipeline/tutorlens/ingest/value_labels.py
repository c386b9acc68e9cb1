"""SPSS and Stata keep codes, each perhaps with a label. Which of the two says what a cell means?"""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from tutorlens.schema.instruments import AGREEMENT, FREQUENCY, Instrument
from tutorlens.schema.names import fold


def replaced(cells: pa.Array, replacements: Mapping[str, str]) -> pa.Array:
    found = pc.index_in(cells, pa.array(list(replacements), pa.string()))
    return pc.coalesce(pa.array(list(replacements.values()), pa.string()).take(found), cells)


def answers(codes: pa.Array, labels: Mapping[str, str], instrument: Instrument) -> pa.Array:
    """The codes, unless their labels contradict them. Then a code with no label is no answer."""
    own = _meanings(labels, instrument.answers)
    usual = [number for _, number in _meanings(labels, AGREEMENT | FREQUENCY)]
    if any(code != number for code, number in own) or (not own and usual != sorted(usual)):
        bare = (code for code in pc.unique(codes).to_pylist() if code)
        return replaced(codes, {**{code: f"unlabelled {code}" for code in bare}, **labels})
    blank = set(map(fold, instrument.blank_answers))
    return replaced(codes, {code: word for code, word in labels.items() if fold(word) in blank})


def _meanings(labels: Mapping[str, str], words: Mapping[str, int]) -> list[tuple[int, int]]:
    """By rising code, each whole code whose label is one of the words, and that word's number."""
    numbers = {fold(word): number for word, number in words.items()}
    return sorted(
        (int(code), numbers[fold(word)])
        for code, word in labels.items()
        if fold(word) in numbers and code.removeprefix("-").isdecimal()
    )
