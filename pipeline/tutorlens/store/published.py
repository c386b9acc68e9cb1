"""Reading what a study has published."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tutorlens.errors import TutorlensError
from tutorlens.store.snapshot import Snapshot
from tutorlens.store.study import Study


class NothingBuiltError(TutorlensError):
    def __str__(self) -> str:
        return "Nothing has been built yet: run `tutorlens build` first."


class OutdatedError(TutorlensError):
    def __str__(self) -> str:
        return "The study changed too much while it was being read: run this again."


@contextmanager
def published(study: Study) -> Iterator[Snapshot]:
    """The newest commit, which stays as it is while the next few are made. Nothing is written."""
    store, head = study.store, study.store.head()
    if not head.built:
        raise NothingBuiltError
    reader = head.new_draft("read")
    with store.unless_closed(reader), store.objects(reader, writing=False) as objects:
        yield Snapshot.open(head, objects, study.settings, head.trained)
        return
    raise OutdatedError


def read_published[Result](study: Study, read: Callable[[Snapshot], Result]) -> Result:
    """What `read` makes of the newest commit. If that is cleaned up meanwhile, it starts again."""
    while True:
        with suppress(OutdatedError), published(study) as snapshot:
            return read(snapshot)
