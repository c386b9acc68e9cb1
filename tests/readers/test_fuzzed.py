"""Inputs that once crashed a parser, cut down to what mattered. `fuzz.py` looks for more."""

import pytest

from tutorlens.readers.blocks import ReadOptions, UnreadableError
from tutorlens.readers.formats import read_blocks

FOUND = {
    "a time too large for a float.eaf": (
        f'<ANNOTATION_DOCUMENT><TIME_ORDER><TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="{"9" * 400}"/>'
        "</TIME_ORDER></ANNOTATION_DOCUMENT>"
    ),
    "a count too long for int.TextGrid": (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = 1\n'
        f"tiers? <exists>\nsize = {'9' * 5000}\nitem []:\n"
    ),
}


@pytest.mark.parametrize("name", FOUND)
def test_it_is_refused(tmp_path, name):
    (tmp_path / name).write_text(FOUND[name])
    with pytest.raises(UnreadableError, match="not a whole"):
        list(read_blocks(tmp_path / name, ReadOptions()))
