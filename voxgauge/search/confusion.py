"""Confusion networks: a lattice collapsed into a row of slots, in each of which phones compete.

The best path gives the pivots. An arc goes to the pivot whose middle it covers, so two arcs of one path never
share a pivot's slot. An arc that covers no middle goes to the slot between two pivots. Phone 0, silence, stands
for "nothing here".
"""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Floats, Ints
from voxgauge.kernels.cache import kernel
from voxgauge.search.lattice import Lattice
from voxgauge.search.viterbi import Segments


class ConfusionNetwork(NamedTuple):
    """Slots in order of time. `posteriors` is (slots, phones), and each row sums to 1."""

    starts: Floats
    ends: Floats
    """In frames: the mean over the slot's arcs, weighed by their posteriors."""
    posteriors: Floats

    @property
    def consensus(self) -> Ints:
        """The best phone of each slot, 0 included."""
        return self.posteriors.argmax(axis=1).astype(np.int32)

    def posteriors_of(self, phones: Ints, starts: Ints, ends: Ints) -> Floats:
        """Return each phone's highest posterior among the slots that its frames overlap."""
        return _look_up(self.starts, self.ends, self.posteriors, phones, starts, ends)


def confusion_network(
    lattice: Lattice, pivots: Segments, phones: int, *, min_mass: float = 0.01
) -> ConfusionNetwork:
    """Collapse a phone loop's lattice. Slots whose phones together have less than `min_mass` are dropped."""
    masses, times = _collect(*lattice, *pivots, phones)
    totals = masses.sum(axis=1)
    kept = totals >= min_mass
    masses, times, totals = masses[kept], times[:, kept], totals[kept]
    posteriors = masses / np.maximum(totals, 1)[:, None]
    posteriors[:, 0] = np.maximum(1 - totals, 0)
    starts, ends = np.ascontiguousarray(times / totals)
    return ConfusionNetwork(starts, ends, posteriors)


@kernel
def _collect(
    units: Ints, starts: Ints, ends: Ints, posteriors: Floats, pivots: Ints, bounds: Ints, phones: int
) -> tuple[Floats, Floats]:
    # Pivot k has slot 2k + 1, and the gap before it has slot 2k.
    masses, times = (
        np.zeros((2 * len(pivots) + 1, phones), np.float32),
        np.zeros((2, 2 * len(pivots) + 1), np.float32),
    )
    first = 0
    for arc in range(len(units)):
        if units[arc] == 0:
            continue
        while first < len(pivots) and (bounds[first] + bounds[first + 1]) // 2 < starts[arc]:
            first += 1
        slot, best = 2 * first, 0
        for k in range(first, len(pivots)):
            if (bounds[k] + bounds[k + 1]) // 2 >= ends[arc]:
                break
            overlap = min(ends[arc], bounds[k + 1]) - max(starts[arc], bounds[k])
            claim = overlap + (bounds[-1] if pivots[k] == units[arc] else 0)
            if claim > best:
                slot, best = 2 * k + 1, claim
        masses[slot, units[arc]] += posteriors[arc]
        times[0, slot] += posteriors[arc] * starts[arc]
        times[1, slot] += posteriors[arc] * ends[arc]
    return masses, times


@kernel
def _look_up(
    slot_starts: Floats, slot_ends: Floats, posteriors: Floats, phones: Ints, starts: Ints, ends: Ints
) -> Floats:
    found = np.zeros(len(phones), np.float32)
    for k in range(len(phones)):
        for slot in range(len(slot_starts)):
            if slot_starts[slot] < ends[k] and slot_ends[slot] > starts[k]:
                found[k] = max(found[k], posteriors[slot, phones[k]])
    return found
