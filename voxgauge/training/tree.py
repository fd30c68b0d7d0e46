"""Tying the states of triphones, by a decision tree for each state of each phone.

The questions are sets of phones that sound alike, found by clustering, so any language works.
Silence is not split.
"""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Bools, Doubles, Longs
from voxgauge.training.batches import Batch, TrainingSet

_MIN_FRAMES_PER_LEAF = 60
_SIDES_BY_POSITION = ((0,), (0, 1), (1,))


class ContextSums(NamedTuple):
    keys: Longs
    """Flat indexes into (left, phone, right, position)."""
    sums: Doubles
    """Of `[x, x², 1]`."""

    @classmethod
    def of(cls, keys: Longs, terms: np.ndarray) -> "ContextSums":
        from scipy.sparse import csr_array

        distinct, which = np.unique(keys, return_inverse=True)
        return cls(distinct, csr_array((np.ones(len(keys)), (which, np.arange(len(keys))))) @ terms)

    def __add__(self, other: "ContextSums") -> "ContextSums":  # type: ignore[override]
        return ContextSums.of(np.concatenate([self.keys, other.keys]), np.concatenate([self.sums, other.sums]))


class _Leaf(NamedTuple):
    phone: int
    position: int
    allowed: Bools
    """(2, phones): the left and the right neighbours that lead here."""
    rows: Longs


def context_sums(data: TrainingSet, topology: Topology) -> ContextSums:
    shape = (len(topology.states),) * 3 + (3,)

    def count(batch: Batch) -> ContextSums:
        frames = batch.frames
        keys = [np.ravel_multi_index(example.aligned.triphones(topology), shape) for example in batch.examples]
        return ContextSums.of(np.concatenate(keys), np.hstack([frames, frames**2, np.ones((len(frames), 1))]))

    return data.sum(count)


def similar_phones(means: np.ndarray) -> Bools:
    """Return (sets, phones): each phone alone, and every cluster that Ward's method forms of their means."""
    from scipy.cluster.hierarchy import linkage

    sets = list(np.eye(len(means), dtype=bool))
    for a, b, *_ in linkage(means, "ward").astype(int):
        sets.append(sets[a] | sets[b])
    return np.array(sets)


def _log_likelihood(sums: Doubles, floor: Doubles) -> Doubles:
    """Of the frames under their own single Gaussian, but for a constant."""
    counts = np.maximum(sums[..., -1:], 1e-9)
    means, squares = np.split(sums[..., :-1] / counts, 2, axis=-1)
    return -0.5 * counts[..., 0] * np.log(np.maximum(squares - means**2, floor)).sum(axis=-1)


def grow_tree(found: ContextSums, topology: Topology, leaves: int) -> tuple[Topology, Doubles]:
    """Return a topology of at most `leaves` tied states, and the number of frames of each."""
    size, sums = len(topology.states), found.sums
    left, phone, right, position = np.unravel_index(found.keys, (size, size, size, 3))
    mean, square = np.split(sums.sum(axis=0)[:-1] / sums[:, -1].sum(), 2)
    variance, pooled = np.maximum(square - mean**2, 1e-6), np.zeros((size, 3, sums.shape[1]))
    np.add.at(pooled, (phone, position), sums)
    means = pooled[..., : len(mean)] / np.maximum(pooled[..., -1:], 1) / np.sqrt(variance)
    # A left neighbour matters by how it ends, and a right one by how it starts.
    questions = [
        np.unique(np.vstack([similar_phones(means[:, k].reshape(size, -1)) for k in (edge, 1, slice(3))]), axis=0)
        for edge in (2, 0)
    ]

    def splits(leaf: _Leaf) -> Iterator[tuple[float, int, Bools]]:
        own = sums[leaf.rows]
        whole = own.sum(axis=0)
        for side in _SIDES_BY_POSITION[leaf.position] if leaf.phone else ():
            yes = questions[side][:, (left, right)[side][leaf.rows]] @ own
            gains = _log_likelihood(np.stack([yes, whole - yes]), 0.01 * variance).sum(axis=0)
            gains[np.minimum(yes[:, -1], whole[-1] - yes[:, -1]) < _MIN_FRAMES_PER_LEAF] = -np.inf
            yield (
                gains.max() - float(_log_likelihood(whole, 0.01 * variance)),
                side,
                questions[side][gains.argmax()],
            )

    heap: list[tuple[float, int, _Leaf, int, Bools]] = []
    numbers = itertools.count()

    def push(leaf: _Leaf) -> None:
        gain, side, question = max(splits(leaf), key=lambda split: split[0], default=(-np.inf, 0, leaf.allowed))
        heapq.heappush(heap, (-gain, next(numbers), leaf, side, question))

    for centre, place in np.ndindex(size, 3):
        push(
            _Leaf(centre, place, np.ones((2, size), bool), np.flatnonzero((phone == centre) & (position == place)))
        )
    while len(heap) < leaves and heap[0][0] < 0:
        _, _, leaf, side, question = heapq.heappop(heap)
        for answer in question, ~question:
            allowed = leaf.allowed.copy()
            allowed[side] &= answer
            push(leaf._replace(allowed=allowed, rows=leaf.rows[answer[(left, right)[side][leaf.rows]]]))

    tied = sorted((entry[2] for entry in sorted(heap, key=lambda entry: entry[1])), key=lambda leaf: leaf[:2])
    frames = np.array([sums[leaf.rows, -1].sum() for leaf in tied])
    contexts, commonest = np.zeros((size, size, size, 3), np.uint16), np.zeros((size, 3), np.int32)
    for state in np.argsort(frames, kind="stable").tolist():
        leaf = tied[state]
        contexts[:, leaf.phone, :, leaf.position][np.outer(*leaf.allowed)] = commonest[leaf[:2]] = state
    return Topology(commonest, topology.stay_probabilities, contexts), frames
