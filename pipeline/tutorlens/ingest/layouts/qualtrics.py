"""Qualtrics exports, which have two more header rows and keep previews among the responses."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tutorlens.ingest.fields import Fields
from tutorlens.schema.names import fold

# `Status` is exported as a word or as its code.
_NOT_RESPONSES = {
    "Status": {"surveypreview", "surveytest", "spam", "importedspam", "previewspam",
               "offlinesurveypreview", "1", "2", "8", "9", "12", "17"},
    "DistributionChannel": {"preview", "test", "distributionchannel"},
    "ResponseId": {"responseid"},
    "RecordedDate": {"recordeddate"},
    "StartDate": {"startdate"},
}  # fmt: skip
_OWN_COLUMNS = (
    "ResponseId", "RecordedDate", "DistributionChannel", "StartDate", "Duration (in seconds)",
)  # fmt: skip


def responses(fields: Fields) -> NDArray[np.bool_] | None:
    """Which rows are real responses, or None if this is no Qualtrics export."""
    # People delete some of these columns, to anonymise an export.
    if sum(map(fields.has, _OWN_COLUMNS)) < 2 or not any(map(fields.has, _OWN_COLUMNS[:3])):
        return None
    real = np.ones(len(fields.block), bool)
    for name, words in _NOT_RESPONSES.items():
        cells: pa.Array | None = fields.get(name)
        if cells is not None:
            folded = map(fold, cells.to_pylist())
            real &= np.array([c not in words and '"importid"' not in c for c in folded], bool)
    return real
