"""The first pass of word decoding: a beam search under a bigram, which keeps every likely word with its times.

The pronunciations are an ordinary graph with no links between words. Backing off would need a link for every pair,
so this kernel joins word ends to word starts itself. Each pronunciation ends in its own optional silence, so a
pause does not lose the word before it. Word 0 is the start of the sentence, which is silence alone. Weights are
natural logs.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.corpus.language import ExpectedWord
from voxgauge.kernels.cache import inlined, kernel
from voxgauge.search.graph import Grammar, compile_grammar
from voxgauge.search.ngram import END, NEVER, START, Ngrams

LOG_TEN = math.log(10)
_ENDS_PER_FRAME = 24


class Arcs(NamedTuple):
    """In order of their ends. A word is spoken from frame `starts` to `spoken_ends`; a pause fills the rest."""

    words: Ints
    starts: Ints
    spoken_ends: Ints
    ends: Ints
    acoustics: Doubles


class _Bigram(NamedTuple):
    """The words that follow word `w` are `followers` from `offsets[w]` to `offsets[w + 1]`, in order."""

    unigrams: Doubles
    backoffs: Doubles
    endings: Doubles
    offsets: Ints
    followers: Ints
    weights: Doubles


def _bigram(ngrams: Ngrams, labels: Sequence[str], penalty: float) -> _Bigram:
    index = {label: number for number, label in enumerate(labels)}
    pairs = sorted(
        (index[words[0]], index[words[1]], weight)
        for words, weight in ngrams.probabilities.items()
        if len(words) == 2 and words[0] in index and index.get(words[1])
    )
    before, after, weights = np.array(pairs).reshape(-1, 3).T
    return _Bigram(
        LOG_TEN * np.array([NEVER, *(ngrams.log10((), label) for label in labels[1:])]) - penalty,
        LOG_TEN * np.array([ngrams.backoffs.get((label,), 0.0) * (ngrams.order > 1) for label in labels]),
        LOG_TEN * np.array([ngrams.log10((label,), END) for label in labels]),
        np.searchsorted(before, np.arange(len(labels) + 1)).astype(np.int32),
        after.astype(np.int32),
        LOG_TEN * weights - penalty,
    )


class WordSearch:
    def __init__(
        self, words: Sequence[ExpectedWord], topology: Topology, ngrams: Ngrams, *, penalty: float, scale: float
    ) -> None:
        """`scale` multiplies the acoustic weights, HMM transitions too; `penalty` is taken for each word."""
        self.labels = (START, *(word.label for word in words))
        variants = [(0, (), 0.0), *((n, *variant) for n, word in enumerate(words, 1) for variant in word.variants)]
        phones = np.array([phone for _, spoken, _ in variants for phone in (*spoken, 0)], np.int32)
        firsts = np.cumsum([0, *(len(spoken) + 1 for _, spoken, _ in variants)])
        inner = np.delete(np.arange(len(phones), dtype=np.int32), firsts[1:] - 1)
        zeros = np.zeros(len(phones), np.float32)
        # Triphones are used inside a word. At its edges, a phone takes its commonest first or last state.
        before, after = np.roll(phones, 1), np.roll(phones, -1)
        chains = topology.between(before, phones, after)
        for edge, neighbours in (0, before), (-1, after):
            chains[neighbours == 0, edge] = topology.states[phones[neighbours == 0], edge]
        units = np.arange(len(phones), dtype=np.int32)
        graph = compile_grammar(
            Grammar(units, zeros, zeros, inner, inner + 1, zeros[: len(inner)]),
            Topology(chains, topology.stay_probabilities[phones]),
        )
        self.states, self._scale = graph.states, scale
        owners, weights = (
            np.array([word for word, _, _ in variants], np.int32),
            np.array([w for _, _, w in variants]),
        )
        arcs = (scale * np.asarray(x, float) for x in (graph.stay, graph.advance, graph.final))
        bounds = (firsts * topology.states_per_phone).astype(np.int32)
        self._bigram = _bigram(ngrams, self.labels, penalty)
        lexicon = graph.columns, *arcs, bounds, owners, weights, topology.states_per_phone
        self._tables: tuple[Any, ...] = *lexicon, *self._bigram

    def __call__(self, log_likelihoods: Floats, *, beam: float, lattice_beam: float) -> Arcs | None:
        """Return the arcs within `lattice_beam` of the best path, or None if no path ends with the audio."""
        if log_likelihoods.shape[1:] != self.states.shape:
            raise ValueError("there must be one column of log-likelihoods for each state")
        scaled = np.ascontiguousarray(log_likelihoods * np.float32(self._scale), np.float32)
        entries, scores = _search(scaled, beam, *self._tables)
        kept = _within_beam(entries, scores, len(scaled), *self._bigram, lattice_beam)
        words, starts, spoken_ends, ends = entries[kept].T
        return Arcs(words, starts, spoken_ends, ends, scores[kept, 1]) if kept.any() else None


@kernel
def _search(
    log_likelihoods: Floats,
    beam: float,
    columns: Ints,
    stay: Doubles,
    advance: Doubles,
    leave: Doubles,
    bounds: Ints,
    owners: Ints,
    variant_weights: Doubles,
    silence: int,
    unigrams: Doubles,
    backoffs: Doubles,
    endings: Doubles,
    offsets: Ints,
    followers: Ints,
    weights: Doubles,
) -> tuple[Ints, Doubles]:
    """Return each word end as (word, start, spoken end, end), with its (total, acoustic) score."""
    length, size = len(log_likelihoods), len(columns)
    # A token has a score, the score and frame with which it entered its word, and the frame where it fell silent.
    scores, entered = np.full(size, -np.inf), np.zeros(size)
    starts, silent = np.zeros(size, np.int32), np.zeros(size, np.int32)
    reach = np.zeros(len(owners), np.int32)  # how many of each pronunciation's first nodes may be alive
    entries = np.empty((length * _ENDS_PER_FRAME, 4), np.int32)
    entry_scores, count, first_entry = np.empty((length * _ENDS_PER_FRAME, 2)), 0, 0
    entering, floor = np.empty(len(unigrams)), -beam
    for t in range(length):
        backed_off = backoffs[0] if t == 0 else -np.inf
        for e in range(first_entry, count):
            backed_off = max(backed_off, entry_scores[e, 0] + backoffs[entries[e, 0]])
        for word in range(len(unigrams)):
            entering[word] = backed_off + unigrams[word]
        for e in range(first_entry - (t == 0), count):
            word, score = (int(entries[e, 0]), entry_scores[e, 0]) if t else (0, 0.0)
            for at in range(offsets[word], offsets[word + 1]):
                entering[followers[at]] = max(entering[followers[at]], score + weights[at])
        entering[0] = 0.0 if t == 0 else -np.inf

        best, emitted, first_entry, worst = -np.inf, log_likelihoods[t], count, count
        for v in range(len(owners)):
            arriving = entering[owners[v]] + variant_weights[v]
            if reach[v] == 0 and arriving < floor:
                continue
            first, end, pause = bounds[v], bounds[v + 1], bounds[v + 1] - silence
            again = scores[end - 1] + leave[end - 1], entered[end - 1], starts[end - 1], silent[end - 1]
            alive = 0
            for n in range(min(first + reach[v], end - 1), first - 1, -1):
                score = scores[n] + stay[n]
                if n == first and arriving > score:
                    score, entered[n], starts[n], silent[n] = arriving, entering[owners[v]], t, t
                elif n > first and scores[n - 1] + advance[n] > score:
                    score, entered[n], starts[n] = scores[n - 1] + advance[n], entered[n - 1], starts[n - 1]
                    silent[n] = t if n == pause else silent[n - 1]
                if n == pause and again[0] > score:
                    score, entered[n], starts[n], silent[n] = again
                scores[n] = score + emitted[columns[n]] if score >= floor else -np.inf
                best, alive = max(best, scores[n]), max(alive, (n - first + 1) * (score >= floor))
            reach[v] = alive
            if first + alive < pause:
                continue
            node = (
                end - 1
                if pause == first or scores[end - 1] + leave[end - 1] > scores[pause - 1] + leave[pause - 1]
                else pause - 1
            )
            score = scores[node] + leave[node]
            full = count - first_entry == _ENDS_PER_FRAME
            if score > -np.inf and not (full and score <= entry_scores[worst, 0]):
                e = worst if full else count
                count += not full
                entries[e, 0], entries[e, 1], entries[e, 3] = owners[v], starts[node], t + 1
                entries[e, 2] = silent[node] if node == end - 1 else t + 1
                entry_scores[e] = score, score - entered[node]
                worst = first_entry + int(entry_scores[first_entry:count, 0].argmin())
        floor = best - beam
    return entries[:count], entry_scores[:count]


@inlined
def _follows(
    before: int, word: int, unigrams: Doubles, backoffs: Doubles, offsets: Ints, followers: Ints, weights: Doubles
) -> float:
    low, high = offsets[before], offsets[before + 1]
    while low < high:
        middle = (low + high) // 2
        if followers[middle] == word:
            return max(weights[middle], backoffs[before] + unigrams[word])
        low, high = (middle + 1, high) if followers[middle] < word else (low, middle)
    return backoffs[before] + unigrams[word]


@kernel
def _within_beam(
    entries: Ints,
    scores: Doubles,
    length: int,
    unigrams: Doubles,
    backoffs: Doubles,
    endings: Doubles,
    offsets: Ints,
    followers: Ints,
    weights: Doubles,
    beam: float,
) -> np.ndarray:
    """Go backwards, passing each surviving arc's best future on to the arcs that end where it starts."""
    futures, best = np.full(len(entries), -np.inf), -np.inf
    ending_from = np.full(length + 2, len(entries))
    for e in range(len(entries) - 1, -1, -1):
        ending_from[entries[e, 3]] = e
        if entries[e, 3] == length:
            futures[e] = endings[entries[e, 0]]
            best = max(best, scores[e, 0] + futures[e])
    kept = np.zeros(len(entries), np.bool_)
    for e in range(len(entries) - 1, -1, -1):
        kept[e] = futures[e] > -np.inf and scores[e, 0] + futures[e] >= best - beam - 1e-6
        before = ending_from[entries[e, 1]]
        while kept[e] and before < e and entries[before, 3] == entries[e, 1]:
            weight = _follows(entries[before, 0], entries[e, 0], unigrams, backoffs, offsets, followers, weights)
            futures[before] = max(futures[before], weight + scores[e, 1] + futures[e])
            before += 1
    return kept
