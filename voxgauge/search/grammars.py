"""The grammars of a transcript, a free phone loop and a single unit. Phone 0 is silence."""

import bisect
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.language import ExpectedWord, line_bounds
from voxgauge.search.graph import Grammar

_PAUSE, _NO_PAUSE = math.log(0.3), math.log(0.7)


PAUSE, OTHER = -1, -2
_NEARBY_WORDS = 4


class Liberties(NamedTuple):
    """What it costs a reader, in nats, to depart from the transcript. Infinity forbids."""

    skip: float = 60.0
    skip_more: float = 10.0
    other: float = 50.0
    repeat: float = 60.0
    needed: frozenset[int] = frozenset()
    """The words that may not be skipped."""
    no_other: frozenset[int] = frozenset()
    """The words before which there may be no other speech."""
    no_repeat: frozenset[int] = frozenset()
    """The words that may not be said again alone."""


class TranscriptGrammar(NamedTuple):
    grammar: Grammar
    word_indexes: Ints
    """The word that each unit belongs to, or `PAUSE`, or `OTHER` for other speech."""


def transcript_grammar(words: Sequence[ExpectedWord], liberties: Liberties | None = None) -> TranscriptGrammar:
    """The words in order, each by any of its variants, with optional silence around every one."""
    phones: list[int] = []
    owners: list[int] = []
    links: list[tuple[int, int, float]] = []
    ends = [-1]  # unit -1 is the start
    pauses: list[int] = []
    befores: list[list[tuple[int, float]]] = []
    starts: list[list[tuple[int, float]]] = []
    for index in range(len(words) + 1):
        pauses.append(pause := len(phones))
        phones.append(0)
        owners.append(PAUSE)
        # Silence may repeat, so that a long pause can hold several breaths and noises.
        links += [(end, pause, _PAUSE) for end in (*ends, pause)]
        before = [(pause, 0.0), *((end, _NO_PAUSE) for end in ends)]
        if liberties and index not in liberties.no_other:
            phones.append(0)
            owners.append(OTHER)
            links += [(pause + 1, pause, 0.0), *((source, pause + 1, -liberties.other) for source, _ in before)]
            before.append((pause + 1, 0.0))
        befores.append(before)
        starts.append([])
        ends = []
        for variant in words[index].variants if index < len(words) else ():
            starts[-1].append((first := len(phones), variant.log_weight))
            phones += variant.phones
            owners += [index] * len(variant.phones)
            links += [(source, first, weight + variant.log_weight) for source, weight in before]
            links += [(unit, unit + 1, 0.0) for unit in range(first, len(phones) - 1)]
            ends.append(len(phones) - 1)
    initial, final = np.full((2, len(phones)), -np.inf, np.float32)
    for unit, weight in before:
        final[unit] = weight
    for gap, word, cost, after_pause in _jumps(words, liberties) if liberties else ():
        for source, weight in befores[gap][: 1 if after_pause else None]:
            links += [(source, first, weight + own - cost) for first, own in starts[word]]
            if word == len(words) and source >= 0:
                final[source] = weight - cost
            elif word > gap and source == pauses[gap]:  # in a pause, skips can follow each other
                links.append((source, pauses[word], -cost))
    for _, unit, weight in (link for link in links if link[0] < 0):
        initial[unit] = weight
    sources, targets, weights = zip(*(link for link in links if link[0] >= 0))
    arcs = np.array(sources, np.int32), np.array(targets, np.int32), np.array(weights, np.float32)
    return TranscriptGrammar(
        Grammar(np.array(phones, np.int32), initial, final, *arcs), np.array(owners, np.int32)
    )


def _jumps(words: Sequence[ExpectedWord], liberties: Liberties) -> Iterator[tuple[int, int, float, bool]]:
    """Yield the gap that a reader leaves, the word that comes next, the cost, and whether it needs a pause."""
    count = len(words)
    lines = line_bounds(words)
    for gap in range(count + 1):
        line = bisect.bisect_left(lines, gap)
        limit = min((word for word in liberties.needed if word >= gap), default=count)
        near = range(gap + 1, gap + _NEARBY_WORDS)
        for word in sorted({*near, *lines[line : line + _NEARBY_WORDS], count}) if gap else range(1, count + 1):
            if gap < word <= limit and liberties.skip < math.inf:
                skipped = min(word - gap, 2 * _NEARBY_WORDS)
                yield gap, word, liberties.skip + liberties.skip_more * (skipped - 1), gap > 0 and word > near.stop
        back = {max(gap - 1, 0)} - liberties.no_repeat | {gap * (gap < count)}
        back |= {lines[max(line - 1, 0)]} if lines[line] == gap else set()
        for word in sorted(back) if liberties.repeat < math.inf else ():
            if word < gap:
                yield gap, word, liberties.repeat, True


def phone_loop(log_bigram: Floats) -> Grammar:
    """Any phone after any other. `log_bigram[a, b]` weighs `b` after `a`; the edges count as silence."""
    size = len(log_bigram)
    sources, targets = np.indices((size, size), np.int32).reshape(2, -1)
    weights = np.array(log_bigram, np.float32)
    initial, final = weights[0].copy(), weights[:, 0].copy()
    initial[0] = final[0] = 0.0
    return Grammar(np.arange(size, dtype=np.int32), initial, final, sources, targets, weights.ravel())


def one_unit(phone: int) -> Grammar:
    """One chain of states from the first frame to the last, such as a whole word's."""
    free, none = np.zeros(1, np.float32), np.zeros(0, np.int32)
    return Grammar(np.array([phone], np.int32), free, free, none, none, free[:0])


def estimate_bigram(sequences: Iterable[Ints], phones: int) -> Floats:
    """Return add-one log probabilities of each phone after each other."""
    counts = np.ones((phones, phones))
    for sequence in sequences:
        np.add.at(counts, (sequence[:-1], sequence[1:]), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
