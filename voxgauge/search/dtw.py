"""Dynamic time warping of one query against many templates.

A distance is the least sum of Euclidean distances between paired frames, over paths that step right, down or
diagonally. The kernel takes several templates of about one length side by side, one in each lane.
"""

from collections.abc import Sequence

import numpy as np

from voxgauge.arrays import Floats, Ints, Longs
from voxgauge.kernels.cache import kernel
from voxgauge.kernels.lanes import LANES, load, minimum, scratch, splat, sqrt, store

_FAR = 1e30
_ROWS = 4


class Templates:
    """Sequences shaped (frames, dimension), packed for the kernel. Threads may share it."""

    def __init__(self, sequences: Sequence[Floats]) -> None:
        self.lengths = np.array([len(sequence) for sequence in sequences], np.int32)
        if not len(sequences) or not self.lengths.all() or len({x.shape[1:] for x in sequences}) > 1:
            raise ValueError("the templates must have frames, all of one size")
        self._dimension = sequences[0].shape[1]
        order = np.argsort(self.lengths, kind="stable")
        self._members = np.pad(order, (0, -len(order) % LANES), constant_values=-1).reshape(-1, LANES)
        self._starts = np.append(0, np.cumsum(np.append(self.lengths, 0)[self._members].max(axis=1)))
        packed = np.zeros((self._starts[-1], self._dimension, LANES), np.float32)
        for place, index in enumerate(order.tolist()):
            packed[self._starts[place // LANES] :][: self.lengths[index], :, place % LANES] = sequences[index]
        self._packed = packed.reshape(-1)

    def distances(self, query: Floats) -> Floats:
        """Return the distance to every template."""
        count = len(self.lengths)
        return self.nearest(query, np.arange(count), count, 1, per_frame=False)[:, 0]

    def nearest(
        self, query: Floats, classes: np.ndarray, count: int, k: int, *, per_frame: bool, reach: float = np.inf
    ) -> Floats:
        """Return (count, k): the least distances in each class, in order, and infinity where there are fewer.

        A template of class -1 is passed over. `per_frame` divides a distance by the two lengths together. Those
        past `reach` times the least of all count as infinite. A template is given up once it cannot be among
        these, which changes no result.
        """
        if query.shape[1:] != (self._dimension,) or not len(query) or len(classes) != len(self.lengths):
            raise ValueError("the query or the classes do not fit the templates")
        if classes.max() >= count or k < 1:
            raise ValueError("there are more classes than were counted")
        padded = np.zeros((len(query) + -len(query) % _ROWS, self._dimension), np.float32)
        padded[: len(query)] = query
        sizes = (self.lengths + len(query) if per_frame else np.ones(len(classes))).astype(np.float32)
        # The likeliest lengths come first, so that the bounds tighten early.
        groups = np.argsort(np.abs(np.diff(self._starts) - len(query)), kind="stable")
        best = np.full((count, k), np.inf, np.float32)
        layout = self._packed, self._starts, self._members, self.lengths
        _search(padded, len(query), *layout, groups, classes.astype(np.int32), sizes, min(reach, 1e6), best)
        best[best > np.float32(reach) * max(best.min(), np.float32(1e-30))] = np.inf
        return best


@kernel
def _search(
    query: Floats,
    length: int,
    packed: Floats,
    starts: Longs,
    members: Longs,
    lengths: Ints,
    groups: Longs,
    classes: Ints,
    sizes: Floats,
    reach: float,
    best: Floats,
) -> None:
    column, lows, least = scratch(len(query) * LANES), scratch(LANES), _FAR
    for group in groups:
        column[:] = _FAR
        for frame in range(starts[group + 1] - starts[group]):
            _advance(query, packed, (starts[group] + frame) * query.shape[1] * LANES, frame == 0, column)
            if frame % 4 == 3:  # every path crosses this column, and costs only grow
                low = load(column, 0)
                for row in range(1, length):
                    low = minimum(low, load(column, row * LANES))
                store(lows, 0, low)
            elif frame == 0:
                lows[:] = 0
            hopeful = False
            for lane in range(LANES):
                index = members[group, lane]
                if index < 0 or classes[index] < 0 or lengths[index] <= frame:
                    continue
                own = classes[index]
                if lengths[index] > frame + 1:
                    bound = lows[lane] / sizes[index]
                    hopeful |= bound <= best[own, -1] and (reach >= 1e6 or bound <= 1.001 * reach * least)
                    continue
                distance, at = column[(length - 1) * LANES + lane] / sizes[index], best.shape[1] - 1
                least = min(least, distance)
                if distance < best[own, at]:
                    while at and best[own, at - 1] > distance:
                        best[own, at], at = best[own, at - 1], at - 1
                    best[own, at] = distance
            if not hopeful:
                break


@kernel
def _advance(query: Floats, packed: Floats, at: int, is_first: bool, column: Floats) -> None:
    """Turn the column of least sums into the next one, for the templates' frames at `at`."""
    above, corner = splat(_FAR), splat(0.0 if is_first else _FAR)
    for first in range(0, len(query), _ROWS):
        row = np.uintp(first)
        s0 = s1 = s2 = s3 = splat(0.0)
        for d in range(query.shape[1]):
            x = load(packed, at + d * LANES)
            a, b = x - splat(query[row, d]), x - splat(query[row + np.uintp(1), d])
            c, e = x - splat(query[row + np.uintp(2), d]), x - splat(query[row + np.uintp(3), d])
            s0, s1, s2, s3 = s0 + a * a, s1 + b * b, s2 + c * c, s3 + e * e
        for offset, squares in enumerate((s0, s1, s2, s3)):
            left = load(column, (first + offset) * LANES)
            above, corner = sqrt(squares) + minimum(above, minimum(left, corner)), left
            store(column, (first + offset) * LANES, above)
