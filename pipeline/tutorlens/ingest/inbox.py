"""Listing the inbox, which is never changed."""

import os
import re
from pathlib import Path

# Size, and the times of the last change to the content and to the file.
Stat = tuple[int, int, int]
UNREACHABLE: Stat = (0, 0, 0)

_NOT_INPUT = re.compile(
    r"^(\.|~\$|#.*#$|__MACOSX$|thumbs\.db$|desktop\.ini$|_SUCCESS$)"
    r"|(~|\.(tmp|temp|part|partial|filepart|crdownload|download|swp|lock|lck))$",
    re.IGNORECASE,
)


def scan(inbox: Path) -> dict[str, Stat]:
    """Every file by its path under the inbox, apart from hidden, lock and temporary files.

    Links are followed. What cannot be reached is listed too, so that reading it reports why.
    """
    found: dict[str, Stat] = {}
    if inbox.is_dir():
        _scan(str(inbox), "", frozenset(), found)
    return dict(sorted(found.items()))


def _scan(folder: str, prefix: str, above: frozenset[str], found: dict[str, Stat]) -> None:
    real = os.path.realpath(folder)
    if real in above:
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if _NOT_INPUT.search(entry.name):
                continue
            # A name that is not UTF-8 is listed in escapes, and then reported as not found.
            name = prefix + os.fsencode(entry.name).decode(errors="backslashreplace")
            try:
                if entry.is_dir():
                    _scan(entry.path, f"{name}/", above | {real}, found)
                else:
                    about = entry.stat()
                    found[name] = (about.st_size, about.st_mtime_ns, about.st_ctime_ns)
            except OSError:
                found[name] = UNREACHABLE
