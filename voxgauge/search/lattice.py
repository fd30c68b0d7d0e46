"""Lattices with exact posteriors.

An arc says that a unit ran from one frame to another. Its posterior sums every path that does so, read straight
from forward-backward, with no determinisation. Arcs join where one ends and the next starts.
"""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.kernels.cache import kernel
from voxgauge.search.forward_backward import Transitions, sum_paths


class Lattice(NamedTuple):
    """Arcs in order of their start. An arc holds the frames from its start up to its end."""

    units: Ints
    starts: Ints
    ends: Ints
    posteriors: Floats


def build_lattice(
    likelihoods: Floats, columns: Ints, transitions: Transitions, states_per_unit: int, *, min_posterior: float
) -> Lattice | None:
    """Return every arc whose posterior reaches `min_posterior`, or None if no path fits."""
    if states_per_unit < 2:
        raise ValueError("a lattice needs units of two states or more")
    forward, backward, scales, total = sum_paths(likelihoods, columns, *transitions)
    if total == -np.inf:
        return None
    arcs = _arcs(
        likelihoods,
        columns,
        transitions.stay,
        transitions.advance,
        forward,
        backward,
        scales,
        states_per_unit,
        min_posterior,
    )
    units, starts, ends = np.ascontiguousarray(arcs[:, :3].T, np.int32)
    return Lattice(units, starts, ends, np.ascontiguousarray(arcs[:, 3]))


@kernel
def _arcs(
    likelihoods: Floats,
    columns: Ints,
    stay: Doubles,
    advance: Doubles,
    forward: Doubles,
    backward: Doubles,
    scales: Doubles,
    length: int,
    threshold: float,
) -> Floats:
    frames = len(forward)
    arcs, count, mass = np.empty((16 * frames, 4), np.float32), 0, np.empty(length)
    for start in range(frames):
        for first in range(0, len(columns), length):
            if forward[start, first] * backward[start, first] < threshold:
                continue
            if count + frames > len(arcs):
                arcs = np.concatenate((arcs, arcs))
            # Follow the paths that enter the unit in this frame, and see where they leave it.
            for k in range(length):
                mass[k] = 0.0
            mass[0] = forward[start, first]
            if start:
                stayed = forward[start - 1, first] * stay[first] * likelihoods[start, columns[first]]
                mass[0] -= stayed * scales[start]
            inside = mass[0] * backward[start, first]
            end = start + 1
            while inside >= threshold:
                remaining = 0.0
                for k in range(length - 1 if end < frames else -1, -1, -1):
                    node = np.uintp(first + k)
                    arriving = mass[k] * stay[node] + (mass[k - 1] * advance[node] if k else 0.0)
                    mass[k] = arriving * likelihoods[end, np.uintp(columns[node])] * scales[end]
                    remaining += mass[k] * backward[end, node]
                if inside - remaining >= threshold:
                    arcs[count, 0], arcs[count, 1], arcs[count, 2] = first // length, start, end
                    arcs[count, 3] = inside - remaining
                    count += 1
                inside, end = remaining, end + 1
    return arcs[:count]
