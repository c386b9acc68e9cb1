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
# Read as digits in this base, up to 8 bytes above the space make a number that no others do.
_BASE, _EXACT_BYTES = 227, 8
_SCATTER = 0x2545F4914F6CDD1D


def _compiled[Function: Callable[..., Any]](function: Function) -> Function:
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True))
    except RuntimeError:
        # There is no folder to keep machine code in, so each process compiles its own.
        return cast(Function, numba.njit(function, nogil=True))


@_compiled
def cut_pieces(  # noqa: C901 - a call in its loop would count references to each array
    utf8: NDArray[np.uint8], starts: Places, table_bits: int
) -> tuple[Places, Numbers, Places, NDArray[np.uint8]]:
    """Texts cut at white space, as numbers for their pieces, and the spelling of each number.

    Both come with their starts. All is empty if the distinct pieces fill half of the hash table.

    >>> starts, pieces, _, spelled = cut_pieces(np.frombuffer(b"to be to", "B"), np.r_[0, 8], 4)
    >>> starts.tolist(), pieces.tolist(), spelled.tobytes()
    ([0, 3], [0, 1, 0], b'tobe')
    """
    slots = 1 << table_bits
    table, keys = np.full(slots, -1, np.int32), np.empty(slots // 2, np.int64)
    spelled, spelled_starts = np.empty(len(utf8), np.uint8), np.zeros(slots // 2 + 1, np.int64)
    pieces = np.empty((len(utf8) + len(starts)) // 2, np.int32)
    piece_starts = np.zeros(len(starts), np.int64)
    count = distinct = 0
    for text in range(len(starts) - 1):
        at, end = starts[text], starts[text + 1]
        while at < end:
            first, key = at, np.int64(0)
            while at < end and utf8[at] > _SPACE:
                key = key * _BASE + (np.int64(utf8[at]) - _SPACE)
                at += 1
            size, at = at - first, at + 1
            if not size:
                continue
            # A longer piece's key is negative, and needs its bytes compared.
            key = key if size <= _EXACT_BYTES else -1 - (key & (2**62 - 1))
            slot = (key * _SCATTER >> 64 - table_bits) & (slots - 1)
            known = table[slot]
            while known >= 0:
                same = keys[known] == key
                if same and key < 0:
                    same = spelled_starts[known + 1] - spelled_starts[known] == size
                    for byte in range(size * same):
                        same &= spelled[spelled_starts[known] + byte] == utf8[first + byte]
                if same:
                    break
                slot = (slot + 1) & (slots - 1)
                known = table[slot]
            if known < 0:
                if distinct == len(keys):
                    return piece_starts[:0], pieces[:0], spelled_starts[:0], spelled[:0]
                known = table[slot] = distinct
                keys[known], distinct = key, distinct + 1
                spelled_starts[distinct] = spelled_starts[known] + size
                for byte in range(size):
                    spelled[spelled_starts[known] + byte] = utf8[first + byte]
            pieces[count] = known
            count += 1
        piece_starts[text + 1] = count
    spelled_starts = spelled_starts[: distinct + 1]
    return piece_starts, pieces[:count], spelled_starts, spelled[: spelled_starts[distinct]]


@_compiled
def sum_by_text(starts: Places, pieces: Numbers, by_piece: Numbers) -> Places:
    """For each text, the sum over its pieces of a number given for each distinct piece.

    >>> sum_by_text(np.r_[0, 3], np.int32([0, 1, 0]), np.int32([1, 10])).tolist()
    [12]
    """
    sums = np.zeros(len(starts) - 1, np.int64)
    for text in range(len(sums)):
        for at in range(starts[text], starts[text + 1]):
            sums[text] += by_piece[pieces[at]]
    return sums


@_compiled
def expand(pieces: Numbers, word_starts: Places, words: Numbers, total: int) -> Numbers:
    """The words of the pieces end to end, from those of each distinct piece.

    >>> expand(np.int32([1, 0]), np.r_[0, 1, 3], np.int32([7, 8, 9]), 3).tolist()
    [8, 9, 7]
    """
    expanded, count = np.empty(total, np.int32), 0
    for piece in pieces:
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
        for at in range(starts[replies[pair]], starts[replies[pair] + 1]):
            last_replied[words[at]] = pair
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
