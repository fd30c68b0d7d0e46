"""Lattices with exact posteriors.

An arc says that a unit ran from one frame to another. Its posterior sums every path that does so, read straight
from forward-backward, with no determinisation. Arcs join where one ends and the next starts.
"""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints, Longs
from voxgauge.kernels.cache import kernel
from voxgauge.search.forward_backward import Transitions, sum_paths
from voxgauge.search.graph import Graph


class Lattice(NamedTuple):
    """Arcs in order of their start. An arc holds the frames from its start up to its end."""

    units: Ints
    starts: Ints
    ends: Ints
    posteriors: Floats


def build_lattice(
    likelihoods: Floats, graph: Graph, transitions: Transitions, states_per_unit: int, *, min_posterior: float
) -> Lattice | None:
    """Return every arc whose posterior reaches `min_posterior`, or None if no path fits."""
    if states_per_unit < 2:
        raise ValueError("a lattice needs units of two states or more")
    forward, backward, scales, total = sum_paths(likelihoods, graph.columns, *transitions)
    if total == -np.inf:
        return None
    units = np.arange(graph.slots[-1] // states_per_unit + 2) * states_per_unit
    bounds = np.searchsorted(graph.slots, units), np.searchsorted(graph.slots, units + 1)
    jumps = transitions.jump_starts[np.searchsorted(graph.jump_targets, np.arange(len(graph.slots) + 1))]
    moves = transitions.stay, transitions.advance, jumps, transitions.jump_sources, transitions.jump_weights
    arcs = _arcs(likelihoods, graph.columns, *moves, forward, backward, scales, *bounds, min_posterior)
    found, starts, ends = np.ascontiguousarray(arcs[:, :3].T, np.int32)
    return Lattice(found, starts, ends, np.ascontiguousarray(arcs[:, 3]))


@kernel
def _arcs(
    likelihoods: Floats,
    columns: Ints,
    stay: Doubles,
    advance: Doubles,
    jumps: Ints,
    jump_sources: Ints,
    jump_weights: Doubles,
    forward: Doubles,
    backward: Doubles,
    scales: Doubles,
    firsts: Longs,
    seconds: Longs,
    threshold: float,
) -> Floats:
    """A unit's nodes start at `firsts`, and those before `seconds` are the ones by which it is entered."""
    frames = len(forward)
    arcs, count, mass = np.empty((16 * frames, 4), np.float32), 0, np.zeros(len(columns))
    for start in range(frames):
        for unit in range(len(firsts) - 1):
            first, second, last = firsts[unit], seconds[unit], firsts[unit + 1]
            inside = 0.0
            for node in range(np.uintp(first), np.uintp(second)):
                inside += forward[start, node] * backward[start, node]
            if inside < threshold:
                continue
            if count + frames > len(arcs):
                arcs = np.concatenate((arcs, arcs))
            # Follow the paths that enter the unit in this frame, and see where they leave it.
            inside = 0.0
            for node in range(first, last):
                mass[node] = forward[start, node] if node < second else 0.0
                if start and node < second:
                    stayed = forward[start - 1, node] * stay[node] * likelihoods[start, columns[node]]
                    mass[node] -= stayed * scales[start]
                inside += mass[node] * backward[start, node]
            end = start + 1
            while inside >= threshold:
                remaining = 0.0
                for signed in range(last - 1 if end < frames else -1, first - 1, -1):
                    at = np.uintp(signed)
                    arriving = mass[at] * stay[at]
                    if signed >= second:
                        arriving += mass[np.uintp(signed - 1)] * advance[at]
                        for arc in range(np.uintp(jumps[at]), np.uintp(jumps[np.uintp(signed + 1)])):
                            arriving += mass[np.uintp(jump_sources[arc])] * jump_weights[arc]
                    mass[at] = arriving * likelihoods[end, np.uintp(columns[at])] * scales[end]
                    remaining += mass[at] * backward[end, at]
                if inside - remaining >= threshold:
                    arcs[count, 0], arcs[count, 1], arcs[count, 2] = unit, start, end
                    arcs[count, 3] = inside - remaining
                    count += 1
                inside, end = remaining, end + 1
    return arcs[:count]
