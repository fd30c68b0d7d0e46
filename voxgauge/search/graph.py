"""Grammars of units, and the flat graphs of HMM states that they compile to.

Weights are natural logs, and -inf forbids. Every node emits one frame. The nodes of a compiled grammar are in the
order of its units.
"""

from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Floats, Ints
from voxgauge.kernels.cache import kernel
from voxgauge.search.contexts import expand_in_context


class Grammar(NamedTuple):
    """Units, each an instance of a phone, and the weighted links that may join them."""

    phones: Ints
    initial: Floats
    final: Floats
    sources: Ints
    targets: Ints
    weights: Floats


class Graph(NamedTuple):
    """Most arcs are self-loops or come from the node before, and those two kinds are plain vectors.

    The other arcs into `jump_targets[k]` are `jump_sources` and `jump_weights` from `jump_starts[k]` to
    `jump_starts[k + 1]`. Node `n` emits column `columns[n]` of the log-likelihoods of `states`.
    """

    states: Ints
    columns: Ints
    initial: Floats
    final: Floats
    stay: Floats
    advance: Floats
    jump_targets: Ints
    jump_starts: Ints
    jump_sources: Ints
    jump_weights: Floats
    slots: Ints
    """Each node's `unit * states_per_unit + position`. Triphones have a node for each context in one slot."""


def graph_from_arcs(
    node_states: Ints, initial: Floats, final: Floats, sources: Ints, targets: Ints, weights: Floats
) -> Graph:
    """Build any HMM. Two nodes may be joined by at most one arc."""
    size = len(node_states)
    inside = all(ends.min(initial=0) >= 0 and ends.max(initial=0) < size for ends in (sources, targets))
    if not (inside and node_states.min() >= 0 and len(initial) == len(final) == size):
        raise ValueError("the arcs and weights do not fit the nodes")
    if not len(sources) == len(targets) == len(weights):
        raise ValueError("each arc needs a source, a target and a weight")
    kinds: tuple[type, ...] = np.int32, np.float32, np.float32, np.int32, np.int32, np.float32
    arrays = node_states, initial, final, sources, targets, weights
    return Graph(*_pack(*(np.array(array, kind) for array, kind in zip(arrays, kinds))))


def compile_grammar(grammar: Grammar, topology: Topology) -> Graph:
    if grammar.phones.max() >= len(topology.states):
        raise ValueError("the grammar has phones that the topology lacks")
    if topology.contexts is None:
        return Graph(*_expand(*grammar, topology.states, topology.stay_probabilities))
    slots, *arcs = expand_in_context(*grammar, topology)
    return graph_from_arcs(*arcs)._replace(slots=slots)


@kernel
def _expand(
    phones: Ints,
    initial: Floats,
    final: Floats,
    sources: Ints,
    targets: Ints,
    weights: Floats,
    states: Ints,
    stay: Floats,
) -> tuple:
    length = states.shape[1]
    size = len(phones) * length
    node_states, leave = np.empty(size, np.int32), np.empty(size, np.float32)
    node_initial, node_final = np.full(size, -np.inf, np.float32), np.full(size, -np.inf, np.float32)
    count = 2 * size - len(phones) + len(sources)
    arc_sources, arc_targets, arc_weights = (
        np.empty(count, np.int32),
        np.empty(count, np.int32),
        np.empty(count, np.float32),
    )
    arc = 0
    for node in range(size):
        unit, position = node // length, node % length
        staying = stay[phones[unit], position]
        node_states[node], leave[node] = states[phones[unit], position], np.log(1 - staying)
        arc_sources[arc], arc_targets[arc], arc_weights[arc] = node, node, np.log(staying)
        arc += 1
        if position == 0:
            node_initial[node] = initial[unit]
        if position == length - 1:
            node_final[node] = final[unit] + leave[node]
        else:
            arc_sources[arc], arc_targets[arc], arc_weights[arc] = node, node + 1, leave[node]
            arc += 1
    for link in range(len(sources)):
        last = (sources[link] + 1) * length - 1
        arc_sources[arc], arc_targets[arc], arc_weights[arc] = (
            last,
            targets[link] * length,
            leave[last] + weights[link],
        )
        arc += 1
    return _pack(node_states, node_initial, node_final, arc_sources, arc_targets, arc_weights)


@kernel
def _pack(
    node_states: Ints, initial: Floats, final: Floats, sources: Ints, targets: Ints, weights: Floats
) -> tuple:
    size, top = len(node_states), 0
    for state in node_states:
        top = max(top, state)
    column_of = np.zeros(top + 1, np.int32)
    for state in node_states:
        column_of[state] = 1
    states, used = np.empty(top + 1, np.int32), 0
    for state in range(top + 1):
        if column_of[state]:
            states[used], column_of[state] = state, used
            used += 1
    columns = np.empty(size, np.int32)
    for node in range(size):
        columns[node] = column_of[node_states[node]]

    stay, advance = np.full(size, -np.inf, np.float32), np.full(size, -np.inf, np.float32)
    is_jump, next_free = np.zeros(len(sources), np.int32), np.zeros(size, np.int32)
    for arc in range(len(sources)):
        target = targets[arc]
        if sources[arc] == target and stay[target] == -np.inf:
            stay[target] = weights[arc]
        elif sources[arc] == target - 1:
            advance[target] = weights[arc]
        else:
            is_jump[arc] = 1
            next_free[target] += 1
    jump_targets, jump_starts, count = np.empty(size, np.int32), np.zeros(size + 1, np.int32), 0
    for node in range(size):
        if next_free[node]:
            jump_targets[count], jump_starts[count + 1] = node, jump_starts[count] + next_free[node]
            next_free[node] = jump_starts[count]
            count += 1
    jump_sources, jump_weights = np.empty(jump_starts[count], np.int32), np.empty(jump_starts[count], np.float32)
    for arc in range(len(sources)):
        if is_jump[arc]:
            at = next_free[targets[arc]]
            jump_sources[at], jump_weights[at], next_free[targets[arc]] = sources[arc], weights[arc], at + 1
    jump_targets, jump_starts = jump_targets[:count], jump_starts[: count + 1]
    return (
        states[:used],
        columns,
        initial,
        final,
        stay,
        advance,
        jump_targets,
        jump_starts,
        jump_sources,
        jump_weights,
        np.arange(size).astype(np.int32),
    )
