"""The best path through a graph. There is no beam to tune: the search is exact, or banded for long transcripts."""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Bools, Floats, Ints, plain
from voxgauge.kernels.cache import kernel
from voxgauge.search.graph import Graph


class Segments(NamedTuple):
    """The units along a path. Unit `units[k]` holds the frames from `bounds[k]` up to `bounds[k + 1]`."""

    units: Ints
    bounds: Ints


class Path(NamedTuple):
    nodes: Ints
    moved: Bools
    """Whether each frame entered its node, rather than stayed in it."""
    log_likelihood: float
    slots: Ints
    """The graph's slot in each frame."""

    def segments(self, states_per_unit: int) -> Segments:
        return Segments(*_segments(self.slots, self.moved, states_per_unit))


def viterbi(graph: Graph, log_likelihoods: Floats, *, band: int | None = None) -> Path | None:
    """Return the best path, or None if none fits. `log_likelihoods` is (frames, len(graph.states)).

    With `band`, only that many nodes around the best one are searched in each frame, which suits a graph whose
    nodes are in order of time. Memory is two bytes for each frame and searched node.
    """
    if log_likelihoods.shape[1:] != graph.states.shape:
        raise ValueError("there must be one column of log-likelihoods for each of the graph's states")
    if len(log_likelihoods) == 0:
        return None
    width = min(band or len(graph.columns), len(graph.columns))
    nodes, moved, total = _viterbi(plain(log_likelihoods, np.float32), *graph[1:-1], width)
    return Path(nodes, moved, total, graph.slots.take(nodes)) if total > -np.inf else None


@kernel
def _viterbi(
    log_likelihoods: Floats,
    columns: Ints,
    initial: Floats,
    final: Floats,
    stay: Floats,
    advance: Floats,
    jump_targets: Ints,
    jump_starts: Ints,
    jump_sources: Ints,
    jump_weights: Floats,
    width: int,
) -> tuple[Ints, Bools, float]:
    length, size = len(log_likelihoods), len(columns)
    # A choice is 0 for staying, 1 for advancing, and 2 + k for the node's k-th jump.
    choices, lows = np.zeros((length, width), np.uint16), np.zeros(length, np.int32)
    scores, entering = (
        np.full(size + 1, -np.inf, np.float32),
        np.empty(width, np.float32),
    )  # node n is scores[n + 1]
    for node in range(width):
        scores[node + 1] = initial[node] + log_likelihoods[0, columns[node]]
    offset, low, first_jump = 0.0, 0, 0
    for t in range(1, length):
        if t % 8 == 0:  # scores are kept near 0, where float32 is precise, and the band follows the best node
            best = low
            for node in range(low, low + width):
                best = node if scores[node + 1] > scores[best + 1] else best
            top = scores[best + 1]
            if top == -np.inf:
                break
            offset += top
            moved_to = min(max(low, best - width // 2, size - width - 2 * (length - t)), size - width)
            for node in range(low, low + width):
                scores[node + 1] = scores[node + 1] - top if node >= moved_to else -np.inf
            low = moved_to
            while first_jump < len(jump_targets) and jump_targets[first_jump] < low:
                first_jump += 1
        lows[t] = low
        here, staying, advancing, choice = scores[low:], stay[low:], advance[low:], choices[t]
        for n in range(width):
            stayed, advanced = here[n + 1] + staying[n], here[n] + advancing[n]
            choice[n] = advanced > stayed
            entering[n] = advanced if advanced > stayed else stayed
        for k in range(first_jump, len(jump_targets)):
            n = jump_targets[k] - low
            if n >= width:
                break
            score, chosen = entering[n], choice[n] + 0
            for arc in range(np.uintp(jump_starts[k]), np.uintp(jump_starts[k + 1])):
                jumped = scores[np.uintp(jump_sources[arc] + 1)] + jump_weights[arc]
                chosen = 2 + np.int64(arc) - jump_starts[k] if jumped > score else chosen
                score = jumped if jumped > score else score
            entering[n], choice[n] = score, chosen
        emitted, column = log_likelihoods[t], columns[low:]
        for n in range(width):
            here[n + 1] = entering[n] + emitted[np.uintp(column[n])]

    node = low
    for other in range(low, low + width):
        node = other if scores[other + 1] + final[other] > scores[node + 1] + final[node] else node
    total = offset + scores[node + 1] + final[node]
    nodes, moved = np.zeros(length, np.int32), np.ones(length, np.bool_)
    if total == -np.inf:
        return nodes, moved, total
    jump_start_of = np.zeros(size, np.int32)
    for k in range(len(jump_targets)):
        jump_start_of[jump_targets[k]] = jump_starts[k]
    for t in range(length - 1, 0, -1):
        chosen = choices[t, node - lows[t]] + 0  # signed, for the sums below
        nodes[t], moved[t] = node, chosen > 0
        node = node - chosen if chosen < 2 else jump_sources[jump_start_of[node] + chosen - 2]
    nodes[0] = node
    return nodes, moved, total


@kernel
def _segments(slots: Ints, moved: Bools, states_per_unit: int) -> tuple[Ints, Ints]:
    units, bounds, count = np.empty(len(slots), np.int32), np.empty(len(slots) + 1, np.int32), 0
    for t in range(len(slots)):
        if moved[t] and slots[t] % states_per_unit == 0:
            units[count], bounds[count] = slots[t] // states_per_unit, t
            count += 1
    bounds[count] = len(slots)
    return units[:count], bounds[: count + 1]
