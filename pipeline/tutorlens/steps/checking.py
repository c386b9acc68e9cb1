"""Saying how the inbox would be read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tutorlens.store import inbox
from tutorlens.store.study import Study

if TYPE_CHECKING:
    from tutorlens.diagnose.inspection import Inspection


def check(study: Study, given: Sequence[str] = ()) -> list[Inspection]:
    """Every file of the inbox, or those at some paths, folders or patterns. Writes nothing."""
    from tqdm import tqdm

    from tutorlens.diagnose.inspection import inspect_files

    study.check_exists()
    names = study.inbox.scan()
    chosen = inbox.select(study.inbox, names, given) if given else list(names)
    progress = tqdm(chosen, "Checking", unit="file", disable=None, leave=False, delay=1)
    with study.inbox.local(chosen) as folder:
        return inspect_files(((name, folder / name) for name in progress), study.settings)
