"""What a request repeats, where it does not simply hold all of an earlier one and go on."""

from bisect import bisect
from itertools import count, pairwise, takewhile

import polars as pl

# For each message, whether it is the student's, and a hash of its words.
type _Messages = list[tuple[bool, int]]
# The places at which a dialogue has each message so far. They rise from 1.
type _Asked = dict[tuple[bool, int], list[int]]


def overlapping_rows(records: pl.DataFrame, copy: list[str]) -> list[int]:
    """The rows with which each record opens, that earlier ones of its dialogue have too.

    Records are told apart by the columns `copy`. Each has the time `sent`, and `resends` says
    whether its dialogue's requests are known to hold earlier messages.
    """
    listed = records.group_by(copy).agg(
        "row",
        pl.first("sent", "resends"),
        by_student=pl.col("speaker") == "student",
        said=pl.col("text").hash(),
    )
    repeated: list[int] = []
    before: tuple[object, object, _Messages] = (None, None, [])
    asked: _Asked = {}
    places = count(1)
    overlap = 0
    for record in listed.sort("dialogue", "sent", "copy").iter_rows(named=True):
        messages = list(zip(record["by_student"], record["said"], strict=True))
        this = (record["dialogue"], record["sent"], messages)
        if this[0] != before[0]:
            before, asked = (None, None, []), {}
        # The same record in another file has the same overlap.
        if this != before:
            earlier = before[2]
            overlap = max(
                _latest_messages(earlier, messages), _abridged_history(asked, earlier, messages)
            )
            if record["resends"] and not overlap and len(_questions(messages)) == 1:
                overlap = _same_opening(earlier, messages)
            for message in messages[overlap:]:
                asked.setdefault(message, []).append(next(places))
        repeated += record["row"][:overlap]
        before = this
    return repeated


def _latest_messages(earlier: _Messages, later: _Messages) -> int:
    """How many messages of a request are the last of the one before.

    A request may keep only the latest messages. It may also keep one speaker's in other words,
    without the tutor's reasoning or the context that was added to the student's question.
    """
    for size in range(min(len(earlier), len(later) - 1) if len(later) > 2 else 0, 0, -1):
        reworded = set()
        for one, other in zip(earlier[-size:], later, strict=False):
            if one != other:
                reworded |= {one[0], other[0]}
            if len(reworded) > 1:
                break
        opens_exchange = size > 1 and later[size][0]
        only_tutors = reworded == {False}
        only_students = reworded == {True} and size == len(earlier)
        if not reworded or (opens_exchange and (only_tutors or only_students)):
            return size
    return 0


def _abridged_history(asked: _Asked, earlier: _Messages, later: _Messages) -> int:
    """How many messages of a request lead up to the last question, in order, or answer it.

    A request may leave out the middle of the chat, or what was said while a tool was called. Only
    the student's messages are compared, since the tutor's may come back in other words.
    """
    last = max(_questions(earlier), default=len(earlier))
    exchange, place, size = earlier[last:], 0, 0
    for at, following in pairwise(_questions(later)):
        places = asked.get(later[at], [])
        if (nth := bisect(places, place)) == len(places):
            break
        place = places[nth]
        if [later[at]] == exchange[:1]:
            size = min(following, at + len(exchange))
    return size


def _same_opening(earlier: _Messages, later: _Messages) -> int:
    """How many messages two requests open with alike, as when a reply is asked for again."""
    pairs = zip(earlier, later, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _questions(messages: _Messages) -> list[int]:
    return [at for at, (by_student, _) in enumerate(messages) if by_student]
