"""Sums over all paths through a graph.

The sums run on probabilities in float64, rescaled in every frame, which is many times faster than adding logs.
A path is lost only if it falls 700 nats behind the best one.
"""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.kernels.cache import kernel
from voxgauge.search.graph import Graph

_NEGLIGIBLE = 1e-290  # flushed to zero, since denormal numbers are slow


class Transitions(NamedTuple):
    """A graph's arcs as probabilities."""

    initial: Doubles
    final: Doubles
    stay: Doubles
    advance: Doubles
    jump_targets: Ints
    jump_starts: Ints
    jump_sources: Ints
    jump_weights: Doubles

    @classmethod
    def of(cls, graph: Graph) -> "Transitions":
        initial, final, stay, advance, jumps = (
            np.exp(weights, dtype=np.float64) for weights in (*graph[2:6], graph.jump_weights)
        )
        return cls(initial, final, stay, advance, graph.jump_targets, graph.jump_starts, graph.jump_sources, jumps)


class Sums(NamedTuple):
    """Rescaled sums, each (frames, nodes), such that `forward * backward` is each node's posterior."""

    forward: Doubles
    backward: Doubles
    scales: Doubles
    """What each frame of `forward` was multiplied by."""
    log_likelihood: float

    @property
    def posteriors(self) -> Doubles:
        return self.forward * self.backward


def relative_likelihoods(log_likelihoods: Floats, scale: float = 1.0) -> Floats:
    """Return likelihoods to the power `scale`, over each frame's best, and no smaller than float32 can hold."""
    relative = log_likelihoods - log_likelihoods.max(axis=1, keepdims=True)
    relative *= np.float32(scale)
    return np.exp(np.maximum(relative, -80, out=relative), out=relative)


def forward_backward(graph: Graph, log_likelihoods: Floats) -> Sums | None:
    """Return the sums, or None if no path fits. `log_likelihoods` is (frames, len(graph.states))."""
    if log_likelihoods.shape[1:] != graph.states.shape or len(log_likelihoods) == 0:
        raise ValueError("there must be frames, with one column for each of the graph's states")
    likelihoods = relative_likelihoods(np.asarray(log_likelihoods, np.float32))
    forward, backward, scales, total = sum_paths(likelihoods, graph.columns, *Transitions.of(graph))
    total += float(log_likelihoods.max(axis=1).sum(dtype=np.float64))
    return Sums(forward, backward, scales, total) if total > -np.inf else None


@kernel
def sum_paths(
    likelihoods: Floats,
    columns: Ints,
    initial: Doubles,
    final: Doubles,
    stay: Doubles,
    advance: Doubles,
    jump_targets: Ints,
    jump_starts: Ints,
    jump_sources: Ints,
    jump_weights: Doubles,
) -> tuple[Doubles, Doubles, Doubles, float]:
    """The kernel of `forward_backward`, for other kernels and for callers that reuse `Transitions`."""
    length, size = len(likelihoods), len(columns)
    forward, backward, scales = np.empty((length, size)), np.empty((length, size)), np.empty(length)
    log_total = 0.0
    for t in range(length):
        now, before, emitted = forward[t], forward[max(t - 1, 0)], likelihoods[t]
        if t == 0:
            for n in range(size):
                now[n] = initial[n]
        else:
            now[0] = before[0] * stay[0]
            for n in range(size - 1):
                now[n + 1] = before[n + 1] * stay[n + 1] + before[n] * advance[n + 1]
            for k in range(len(jump_targets)):
                total = 0.0
                for arc in range(np.uintp(jump_starts[k]), np.uintp(jump_starts[k + 1])):
                    total += before[np.uintp(jump_sources[arc])] * jump_weights[arc]
                now[np.uintp(jump_targets[k])] += total
        total = 0.0
        for n in range(size):
            backward[t, n] = emitted[np.uintp(columns[n])]  # kept here until the backward pass needs the room
        for n in range(size):
            now[n] *= backward[t, n]
            total += now[n]
        if not total > _NEGLIGIBLE:
            return forward, backward, scales, -np.inf
        scale = scales[t] = 1 / total
        log_total += np.log(total)
        for n in range(size):
            now[n] = now[n] * scale if now[n] > _NEGLIGIBLE else 0.0

    ending = 0.0
    for n in range(size):
        ending += forward[length - 1, n] * final[n]
    if not ending > _NEGLIGIBLE:
        return forward, backward, scales, -np.inf
    onward, summed = np.empty(size), np.empty(size)
    for n in range(size):
        summed[n] = final[n] / ending
    for t in range(length - 1, -1, -1):
        now, reached, scale = backward[t], forward[t], scales[t]
        for n in range(size):
            value = summed[n] if summed[n] > _NEGLIGIBLE and reached[n] > 0 else 0.0
            onward[n], now[n] = value * now[n] * scale, value
        summed[size - 1] = onward[size - 1] * stay[size - 1]
        for n in range(size - 1):
            summed[n] = onward[n] * stay[n] + onward[n + 1] * advance[n + 1]
        for k in range(len(jump_targets)):
            value = onward[np.uintp(jump_targets[k])]
            for arc in range(np.uintp(jump_starts[k]), np.uintp(jump_starts[k + 1])):
                summed[np.uintp(jump_sources[arc])] += value * jump_weights[arc]
    return forward, backward, scales, log_total + np.log(ending)
