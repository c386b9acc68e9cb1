"""The few loops that visit every character or word of a log. Numba compiles them on first use.

Texts come end to end in one array, with `starts`: text `i` is `values[starts[i]:starts[i + 1]]`.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]
Numbers = NDArray[np.int32]
_SPACE = ord(" ")
_SCATTER = 0x2545F4914F6CDD1D
# An index of this type cannot count from the end, so Numba need not test it for that.
_unsigned = np.uint64
# A row of the hash table of pieces. Its first and last 8 bytes are all of most pieces.
SLOT = np.dtype([("head", "i8"), ("tail", "i8"), ("size", "i4"), ("number", "i4")])


def _compiled[Function: Callable[..., Any]](function: Function) -> Function:
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True))
    except RuntimeError:
        # There is no folder to keep machine code in, so each process compiles its own.
        return cast(Function, numba.njit(function, nogil=True))


@_compiled
def cut_pieces(  # noqa: C901 - a call in its loop would count references to each array
    utf8: NDArray[np.uint8], eights: Places, starts: Places, table: NDArray[Any], pieces: Numbers
) -> tuple[Places, Places, NDArray[np.uint8]]:
    """Cuts texts at white space, and writes a number for each piece into `pieces`.

    `eights[at]` is the 8 bytes from `utf8[at]` on, and `table` a power of two of empty slots.
    Gives the starts of the texts' pieces, and the numbers' spellings after their starts. All is
    empty if the table gets half full.

    >>> utf8, pieces = np.frombuffer(b"to be to        ", "B"), np.empty(3, np.int32)
    >>> eights = np.ndarray(9, "<i8", utf8, strides=1)
    >>> starts, _, spelled = cut_pieces(utf8, eights, np.r_[0, 8], np.zeros(8, SLOT), pieces)
    >>> starts.tolist(), pieces.tolist(), spelled.tobytes()
    ([0, 3], [0, 1, 0], b'tobe')
    """
    spelled, spelled_starts = np.empty(len(utf8), np.uint8), np.zeros(len(table) // 2 + 1, np.int64)
    piece_starts = np.zeros(len(starts), np.int64)
    longest = 0
    for text in range(len(starts) - 1):
        longest = max(longest, starts[text + 1] - starts[text])
    ends = np.empty(longest + 1, np.int64)
    count = distinct = 0
    for text in range(len(starts) - 1):
        # The spaces are found first, with no branch for the processor to guess wrongly.
        following, spaces = starts[text], 0
        for at in range(_unsigned(following), _unsigned(starts[text + 1])):
            ends[_unsigned(spaces)] = at
            spaces += utf8[at] <= _SPACE
        ends[spaces] = starts[text + 1]
        for space in range(_unsigned(spaces + 1)):
            first, end = following, ends[space]
            size, following = end - first, end + 1
            if not size:
                continue
            # The shift drops whatever follows a piece of under 8 bytes.
            head = eights[_unsigned(first)] << 64 - 8 * min(size, 8)
            tail = eights[_unsigned(max(end - 8, first))] * (size > 8)
            mixed, inner = head ^ tail * _SCATTER, 8
            while inner < size - 8:
                mixed = (mixed ^ mixed >> 32) * _SCATTER ^ eights[first + inner]
                inner += 8
            place = (mixed ^ mixed >> 32) * _SCATTER >> 32
            while True:
                slot = table[_unsigned(place & len(table) - 1)]
                same = (slot["head"] == head) & (slot["tail"] == tail) & (slot["size"] == size)
                inner = 8
                while inner < size - 8 and same:
                    same = spelled[spelled_starts[slot["number"]] + inner] == utf8[first + inner]
                    inner += 1
                if same or not slot["size"]:
                    break
                place += 1
            if not same:
                if distinct == len(table) // 2:
                    return piece_starts[:0], spelled_starts[:0], spelled[:0]
                slot["head"], slot["tail"], slot["size"] = head, tail, size
                slot["number"], spelled_at = distinct, spelled_starts[distinct]
                for byte in range(size):
                    spelled[spelled_at + byte] = utf8[first + byte]
                distinct += 1
                spelled_starts[distinct] = spelled_at + size
            pieces[_unsigned(count)] = slot["number"]
            count += 1
        piece_starts[text + 1] = count
    return piece_starts, spelled_starts[: distinct + 1], spelled[: spelled_starts[distinct]]


@_compiled
def sum_by_text(starts: Places, pieces: Numbers, by_piece: Numbers) -> Places:
    """For each text, the sum over its pieces of a number given for each distinct piece.

    >>> sum_by_text(np.r_[0, 3], np.int32([0, 1, 0]), np.int32([1, 10])).tolist()
    [12]
    """
    sums = np.zeros(len(starts) - 1, np.int64)
    for text in range(len(sums)):
        total = 0
        for piece in pieces[starts[text] : starts[text + 1]]:
            total += by_piece[_unsigned(piece)]
        sums[text] = total
    return sums


@_compiled
def expand(pieces: Numbers, word_starts: Places, words: Numbers, total: int) -> Numbers:
    """The words of the pieces end to end, from those of each distinct piece.

    >>> expand(np.int32([1, 0]), np.r_[0, 1, 3], np.int32([7, 8, 9]), 3).tolist()
    [8, 9, 7]
    """
    expanded, count = np.empty(total, np.int32), 0
    # Most pieces are one word, which a smaller table gives sooner.
    only = np.empty(len(word_starts) - 1, np.int32)
    for piece in range(len(only)):
        is_single = word_starts[piece + 1] == word_starts[piece] + 1
        only[piece] = words[word_starts[piece]] if is_single else -1
    for piece in pieces:
        word = only[_unsigned(piece)]
        if word >= 0:
            expanded[_unsigned(count)] = word
            count += 1
        else:
            for at in range(word_starts[piece], word_starts[piece + 1]):
                expanded[count] = words[at]
                count += 1
    return expanded


@_compiled
def shares_used(
    starts: Places, words: Numbers, vocabulary: int, said: Places, replies: Places
) -> NDArray[np.float64]:
    """For each text at `said`, which has words, the share of its distinct ones in its reply.

    >>> shares_used(np.r_[0, 3, 4], np.int32([0, 1, 0, 1]), 2, np.r_[0], np.r_[1]).tolist()
    [0.5]
    """
    shares = np.empty(len(said))
    last_said, last_replied = np.full(vocabulary, -1, np.int32), np.full(vocabulary, -1, np.int32)
    for pair in range(len(said)):
        for word in words[starts[replies[pair]] : starts[replies[pair] + 1]]:
            last_replied[_unsigned(word)] = pair
        distinct = used = 0
        for at in range(starts[said[pair]], starts[said[pair] + 1]):
            is_new = last_said[words[at]] != pair
            distinct += is_new
            used += is_new & (last_replied[words[at]] == pair)
            last_said[words[at]] = pair
        shares[pair] = used / distinct
    return shares


@_compiled
def count_edits(
    starts: Places, words: Numbers, vocabulary: int, said: Places, heard: Places, longest: int
) -> Places:
    """Each pair's substitutions, deletions and insertions. No text is over `longest` words.

    >>> count_edits(np.r_[0, 2, 5], np.int32([0, 1, 2, 1, 3]), 4, np.r_[0], np.r_[1], 3).T.tolist()
    [[1, 0, 1]]
    """
    edits, blocks = np.zeros((3, len(said)), np.int64), longest // 64 + 1
    # Bit `i` of a word's mask says that it is the reference's word `i`. Mask 0 is of all others.
    mask_of, masks = np.zeros(vocabulary, np.int32), np.zeros((longest + 1, blocks), np.int64)
    rises, falls = np.full((longest + 1, blocks), -1), np.zeros((longest + 1, blocks), np.int64)
    for pair in range(len(said)):
        one, one_end = starts[said[pair]], starts[said[pair] + 1]
        other, other_end = starts[heard[pair]], starts[heard[pair] + 1]
        while one < one_end and other < other_end and words[one] == words[other]:
            one, other = one + 1, other + 1
        while one < one_end and other < other_end and words[one_end - 1] == words[other_end - 1]:
            one_end, other_end = one_end - 1, other_end - 1
        i, j = one_end - one, other_end - other
        for at in range(i):
            mask_of[words[one + at]] = at + 1
        for at in range(i):
            masks[mask_of[words[one + at]], at >> 6] |= 1 << (at & 63)
        for at in range(j):
            _next_column(masks, mask_of[words[other + at]], (i + 63) >> 6, rises, falls, at)
        # Walking back, ties go to a deletion and then to an insertion, as they do in jiwer.
        while i and j:
            block, bit = (i - 1) >> 6, (i - 1) & 63
            deleted = rises[j, block] >> bit & 1
            inserted = falls[j - 1, block] >> bit & 1 & ~deleted
            edits[0, pair] += (words[one + i - 1] != words[other + j - 1]) & ~(deleted | inserted)
            edits[1, pair] += deleted
            edits[2, pair] += inserted
            i, j = i - 1 + inserted, j - 1 + deleted
        edits[1, pair] += i
        edits[2, pair] += j
        for at in range(one_end - one):
            masks[mask_of[words[one + at]], at >> 6] = 0
        for at in range(one, one_end):
            mask_of[words[at]] = 0
    return edits


@_compiled
def _next_column(
    masks: Places, mask: int, blocks: int, rises: Places, falls: Places, column: int
) -> None:
    """The next column of the edit distance's table, by the bit vectors of Myers (JACM 1999).

    A bit in `rises` or `falls` says that a cell is one more or one less than the cell above it.
    """
    gain_above, loss_above = 1, 0
    for block in range(blocks):
        rise, fall = rises[column, block], falls[column, block]
        match = masks[mask, block] | loss_above
        like_diagonal = (((match & rise) + rise) ^ rise) | match | fall
        gain, loss = fall | ~(like_diagonal | rise), like_diagonal & rise
        gain, gain_above = gain << 1 | gain_above, gain >> 63 & 1
        loss, loss_above = loss << 1 | loss_above, loss >> 63 & 1
        rises[column + 1, block] = loss | ~(like_diagonal | gain)
        falls[column + 1, block] = gain & like_diagonal
