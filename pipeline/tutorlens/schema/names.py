"""How headers, labels and settings keys are compared."""

import re
import unicodedata
from functools import lru_cache

_SEPARATORS = re.compile(r"[\s_\-\u200b\ufeff]+")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The same for names that differ only in case, spacing, `-` or `_`."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())
