"""The second pass of word decoding: a lattice of words under the whole n-gram. Weights are natural logs."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.search.ngram import END, START, Ngrams, Words
from voxgauge.search.word_search import LOG_TEN, Arcs


class Hypothesis(NamedTuple):
    score: float
    arcs: tuple[int, ...]
    """Of its words, in order."""


class WordLattice:
    """A state is a frame with as much history as the n-gram can use. State 0 is the start."""

    def __init__(
        self, arcs: Arcs, labels: Sequence[str], ngrams: Ngrams, *, penalty: float, bonuses: Doubles | None = None
    ) -> None:
        self.arcs = arcs
        self._words: list[int] = arcs.words.tolist()
        own = (arcs.acoustics + (0 if bonuses is None else bonuses) - penalty * (arcs.words > 0)).tolist()
        states: dict[int, dict[Words, int]] = defaultdict(dict, {0: {(START,): 0}})
        self._links: list[tuple[int, int, int, float]] = []
        self._size = 1
        for arc, (word, start, end) in enumerate(zip(self._words, arcs.starts.tolist(), arcs.ends.tolist())):
            for history, source in states[start].items():
                weight = own[arc] + (LOG_TEN * ngrams.log10(history, labels[word]) if word else 0.0)
                target = states[end].setdefault(
                    ngrams.after(history, labels[word]) if word else history, self._size
                )
                self._size += target == self._size
                self._links.append((source, target, arc, weight))
        last = states[int(arcs.ends[-1])]
        self._links += [
            (state, self._size, -1, LOG_TEN * ngrams.log10(history, END)) for history, state in last.items()
        ]
        self._size += 1

    def posteriors(self) -> Doubles:
        """Return each arc's share of all paths."""
        forward, backward = [-math.inf] * self._size, [-math.inf] * self._size
        forward[0] = backward[-1] = 0.0
        for source, target, _, weight in self._links:
            forward[target] = _add(forward[target], forward[source] + weight)
        shares = [0.0] * (len(self._words) + 1)
        for source, target, arc, weight in reversed(self._links):
            backward[source] = _add(backward[source], weight + backward[target])
            shares[arc] += math.exp(forward[source] + weight + backward[target] - forward[-1])
        return np.array(shares[:-1])

    def best(self, count: int = 1) -> list[Hypothesis]:
        """Return the best `count` different sequences of words, by an A* search with exact futures."""
        futures = [-math.inf] * (self._size - 1) + [0.0]
        leaving: list[list[tuple[int, int, float]]] = [[] for _ in futures]
        for source, target, arc, weight in reversed(self._links):
            futures[source] = max(futures[source], weight + futures[target])
            leaving[source].append((target, arc, weight))
        found: list[Hypothesis] = []
        # A prefix of words has a number, so that two paths to a state that say the same are seen to be one.
        prefixes: dict[tuple[int, int], int] = {}
        seen: set[tuple[int, int]] = set()
        queue: list[tuple[float, int, int, tuple[int, ...]]] = [(-futures[0], 0, 0, ())]
        while queue and len(found) < count:
            cost, state, prefix, path = heapq.heappop(queue)
            if (state, prefix) in seen or cost == math.inf:
                continue
            seen.add((state, prefix))
            if state == self._size - 1:
                found.append(Hypothesis(-cost, path))
            for target, arc, weight in leaving[state]:
                word = self._words[arc] if arc >= 0 else 0
                said = prefixes.setdefault((prefix, word), len(prefixes) + 1) if word else prefix
                heapq.heappush(
                    queue,
                    (
                        cost + futures[state] - weight - futures[target],
                        target,
                        said,
                        (*path, arc) if word else path,
                    ),
                )
        return found


def _add(a: float, b: float) -> float:
    return max(a, b) + math.log1p(math.exp(-abs(a - b))) if min(a, b) > -math.inf else max(a, b)
