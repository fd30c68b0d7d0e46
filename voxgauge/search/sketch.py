"""A rough match of all the phones heard in a long recording with all those of its transcript.

It is one global alignment, so repeated sentences keep their order. A gap on either side costs the same however
long it is: that is a skipped line, or talk that is not in the transcript. Only every 512th row of the table is
kept, and the way back computes the rows between again, in a narrow strip.
"""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Bools, Floats, Ints
from voxgauge.kernels.cache import kernel

_EXTRA, _MISSING, _SKIP, _TALK = 15, 12, 80, 60
_ROWS = 512
_NEVER = -(1 << 29)


class Sketch(NamedTuple):
    """One entry for each phone of the transcript."""

    partners: Ints
    """The phone heard for it, or -1."""
    skipped: Bools
    """Whether it lies in a long gap."""


def sketch(losses: Floats, expected: Ints) -> Sketch:
    """`losses` is (phones heard, phones of the model): the log-likelihood a frame below the best phone's."""
    if len(expected) == 0 or not 0 <= expected.min() <= expected.max() < losses.shape[1]:
        raise ValueError("the transcript has phones that the model lacks")
    gains = np.clip(20 + 3.5 * losses, -25, 20).astype(np.int32)
    return Sketch(*_sketch(gains, np.append(0, expected).astype(np.uint32)))


@kernel
def _advance(gains: Ints, expected: np.ndarray, above: Ints, talk_above: Ints, row: Ints, talk: Ints) -> None:
    """`row` is the best score that ends in each column, and `talk` the best that ends there in other talk."""
    for j in range(len(row)):
        talk[j] = max(talk_above[j], above[j] - np.int32(_TALK))
    for j in range(len(row)):
        row[j] = max(talk[j], above[j] - np.int32(_EXTRA))
    left = best = row[0]
    for j in range(len(row) - 1):
        own = max(row[j + 1], above[j] + gains[expected[j + 1]], best - _SKIP)
        left, best = max(own, left - _MISSING), max(best, own)
        row[j + 1] = left


@kernel
def _sketch(gains: Ints, expected: np.ndarray) -> tuple[Ints, Bools]:
    count, size = len(gains), len(expected)
    kept, rows = np.empty((count // _ROWS + 1, 2, size), np.int32), np.full((2, 2, size), _NEVER, np.int32)
    for j in range(size):
        rows[0, 0, j] = -min(j * _MISSING, _SKIP)
    for i in range(count):
        above, row = rows[i % 2], rows[1 - i % 2]
        if i % _ROWS == 0:
            kept[i // _ROWS] = above
        _advance(gains[i], expected, above[0], above[1], row[0], row[1])

    partners, skipped = np.full(size, -1, np.int32), np.zeros(size, np.bool_)
    i, j, talking, width = count, size - 1, 0, 2 * _ROWS
    score = rows[count % 2, 0, j]
    while i:
        first, low = (i - 1) // _ROWS * _ROWS, max(j - width, 0)
        strip = np.empty((i - first + 1, 2, j + 1 - low), np.int32)
        strip[0] = kept[first // _ROWS, :, low : j + 1]
        for k in range(i - first):
            _advance(gains[first + k], expected[low:], strip[k, 0], strip[k, 1], strip[k + 1, 0], strip[k + 1, 1])
        if strip[i - first, talking, j - low] != score:
            width *= 3
            continue
        while i > first:
            above, row, at = strip[i - first - 1, 0], strip[i - first, 0], j - low
            if talking:
                i, talking = i - 1, int(strip[i - first, 1, at] != above[at] - _TALK)
            elif at and row[at] == above[at - 1] + gains[i - 1, expected[j]]:
                partners[j], i, j = i - 1, i - 1, j - 1
            elif row[at] == above[at] - _EXTRA:
                i -= 1
            elif at and row[at] == row[at - 1] - _MISSING:
                j -= 1
            elif row[at] == strip[i - first, 1, at]:
                talking = 1
            else:
                while j > low and row[j - low] - _SKIP != row[at]:
                    skipped[j], j = True, j - 1
        score, width = strip[0, talking, j - low], 2 * _ROWS
    skipped[: j + 1] = j * _MISSING > _SKIP
    return partners[1:], skipped[1:]
