"""The grammars of a transcript and of a free phone loop. Phone 0 is silence."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.language import ExpectedWord
from voxgauge.search.graph import Grammar

_PAUSE, _NO_PAUSE = math.log(0.3), math.log(0.7)


class TranscriptGrammar(NamedTuple):
    grammar: Grammar
    word_indexes: Ints
    """The word that each unit belongs to, or -1 for silence."""


def transcript_grammar(words: Sequence[ExpectedWord]) -> TranscriptGrammar:
    """The words in order, each by any of its variants, with optional silence around every one."""
    phones: list[int] = []
    owners: list[int] = []
    links: list[tuple[int, int, float]] = []
    ends = [(-1, 0.0)]  # unit -1 is the start
    for index in range(len(words) + 1):
        pause = len(phones)
        phones.append(0)
        owners.append(-1)
        # Silence may repeat, so that a long pause can hold several breaths and noises.
        links += [(end, pause, _PAUSE) for end, _ in (*ends, (pause, 0.0))]
        before, ends = [(pause, 0.0), *((end, _NO_PAUSE) for end, _ in ends)], []
        for variant in words[index].variants if index < len(words) else ():
            first = len(phones)
            phones += variant.phones
            owners += [index] * len(variant.phones)
            links += [(source, first, weight + variant.log_weight) for source, weight in before]
            links += [(unit, unit + 1, 0.0) for unit in range(first, len(phones) - 1)]
            ends.append((len(phones) - 1, 0.0))
    initial, final = np.full((2, len(phones)), -np.inf, np.float32)
    for unit, weight in before:
        final[unit] = weight
    for _, unit, weight in (link for link in links if link[0] < 0):
        initial[unit] = weight
    sources, targets, weights = zip(*(link for link in links if link[0] >= 0))
    arcs = np.array(sources, np.int32), np.array(targets, np.int32), np.array(weights, np.float32)
    return TranscriptGrammar(
        Grammar(np.array(phones, np.int32), initial, final, *arcs), np.array(owners, np.int32)
    )


def phone_loop(log_bigram: Floats) -> Grammar:
    """Any phone after any other. `log_bigram[a, b]` weighs `b` after `a`; the edges count as silence."""
    size = len(log_bigram)
    sources, targets = np.indices((size, size), np.int32).reshape(2, -1)
    weights = np.array(log_bigram, np.float32)
    initial, final = weights[0].copy(), weights[:, 0].copy()
    initial[0] = final[0] = 0.0
    return Grammar(np.arange(size, dtype=np.int32), initial, final, sources, targets, weights.ravel())


def estimate_bigram(sequences: Iterable[Ints], phones: int) -> Floats:
    """Return add-one log probabilities of each phone after each other."""
    counts = np.ones((phones, phones))
    for sequence in sequences:
        np.add.at(counts, (sequence[:-1], sequence[1:]), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
