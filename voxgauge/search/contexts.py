"""Expanding a grammar's units into triphones.

A unit gets a first node for each kind of left neighbour, a last node for each kind of right neighbour, and a
middle node for each tied state between them. Exactly one chain then fits each pair of neighbours. The edges of
the recording count as silence.
"""

import functools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Floats, Ints


class _Block(NamedTuple):
    """The nodes of one unit, counted from 0."""

    states: list[int]
    positions: list[int]
    arcs: list[tuple[int, int]]
    entry_after: dict[int, int]
    exit_before: dict[int, int]


@functools.lru_cache(maxsize=1 << 15)
def _block(topology: Topology, lefts: frozenset[int], phone: int, rights: frozenset[int]) -> _Block:
    before, after = sorted(lefts), sorted(rights)
    table = topology.between(np.array(before)[:, None], np.array(phone), np.array(after))
    firsts: dict[tuple[int, ...], int] = {}
    lasts: dict[tuple[int, ...], int] = {}
    entries = [firsts.setdefault((row[0, 0], *row[:, 1].tolist()), len(firsts)) for row in table]
    exits = [lasts.setdefault((row[0, 2], *row[:, 1].tolist()), len(lasts)) for row in table.swapaxes(0, 1)]
    # A tree's leaf takes every pair from a set of lefts and a set of rights, so its node can be shared.
    middles = {state: len(firsts) + k for k, state in enumerate(np.unique(table[:, :, 1]).tolist())}
    last = len(firsts) + len(middles)
    arcs = [(node, middles[state]) for key, node in firsts.items() for state in sorted(set(key[1:]))]
    arcs += [(middles[state], last + node) for key, node in lasts.items() for state in sorted(set(key[1:]))]
    states = [*(key[0] for key in firsts), *middles, *(key[0] for key in lasts)]
    positions = [0] * len(firsts) + [1] * len(middles) + [2] * len(lasts)
    return _Block(states, positions, arcs, dict(zip(before, entries)), {p: last + n for p, n in zip(after, exits)})


def expand_in_context(
    phones: Ints, initial: Floats, final: Floats, sources: Ints, targets: Ints, weights: Floats, topology: Topology
) -> tuple[np.ndarray, ...]:
    """Take a grammar's fields, and return each node's slot, followed by the arguments of `graph_from_arcs`."""
    labels, links = phones.tolist(), list(zip(sources.tolist(), targets.tolist()))
    lefts, rights = (
        defaultdict(set, {unit: {0} for unit in np.flatnonzero(edge > -np.inf).tolist()})
        for edge in (initial, final)
    )
    for source, target in links:
        lefts[target].add(labels[source])
        rights[source].add(labels[target])
    blocks = [
        _block(topology, frozenset(lefts[unit] or {0}), phone, frozenset(rights[unit] or {0}))
        for unit, phone in enumerate(labels)
    ]
    offsets = np.cumsum([0, *(len(block.states) for block in blocks)]).tolist()
    slots = np.array(
        [3 * unit + place for unit, block in enumerate(blocks) for place in block.positions], np.int32
    )
    stay = topology.stay_probabilities[phones[slots // 3], slots % 3]
    leave, nodes = np.log(1 - stay), np.arange(len(slots))
    arcs = [(at + a, at + b) for at, block in zip(offsets, blocks) for a, b in block.arcs]
    added = np.concatenate([np.zeros(len(arcs)), weights])
    arcs += [
        (offsets[a] + blocks[a].exit_before[labels[b]], offsets[b] + blocks[b].entry_after[labels[a]])
        for a, b in links
    ]
    node_initial, node_final = np.full((2, len(slots)), -np.inf, np.float32)
    for unit in np.flatnonzero(initial > -np.inf).tolist():
        node_initial[offsets[unit] + blocks[unit].entry_after[0]] = initial[unit]
    for unit in np.flatnonzero(final > -np.inf).tolist():
        node = offsets[unit] + blocks[unit].exit_before[0]
        node_final[node] = final[unit] + leave[node]
    starts, ends = np.array(arcs).T
    return (
        slots,
        np.array([state for block in blocks for state in block.states]),
        node_initial,
        node_final,
        np.concatenate([nodes, starts]),
        np.concatenate([nodes, ends]),
        np.concatenate([np.log(stay), leave[starts] + added]),
    )
