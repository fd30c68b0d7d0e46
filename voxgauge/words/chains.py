"""Whole-word HMMs: a left-to-right chain of Gaussian mixtures for each word, trained by Viterbi."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.features.frontend import Imported
from voxgauge.search.grammars import one_unit
from voxgauge.search.graph import Graph, compile_grammar
from voxgauge.search.viterbi import Path, viterbi
from voxgauge.training.update import Statistics, flat_mixtures, split, update

STATES = 10
_PASSES, _EXAMPLES_PER_GAUSSIAN, _MOST_GAUSSIANS, _MOST_EXAMPLES = 6, 15, 4, 100
_SHARED_VARIANCE = 0.5
"""So much of each variance is the mean of all. A few examples would make it far too small."""


@dataclass(frozen=True, eq=False)
class Chains:
    mixtures: GaussianMixtures

    @classmethod
    def from_arrays(cls, stay: Floats, weights: Floats, means: Floats, variances: Floats) -> "Chains":
        topology = Topology.of_chains(stay)
        return cls(GaussianMixtures(Imported(means.shape[2]), topology, weights, means, variances))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"stay": self.mixtures.topology.stay_probabilities, **self.mixtures.arrays()}

    @functools.cached_property
    def _graphs(self) -> list[Graph]:
        topology = self.mixtures.topology
        return [compile_grammar(one_unit(word), topology) for word in range(len(topology.states))]

    def _path(self, word: int, log_likelihoods: Floats) -> Path:
        return cast(Path, viterbi(self._graphs[word], log_likelihoods))

    def aligned(self, examples: Sequence[tuple[int, Floats]]) -> Iterator[Ints]:
        """Yield the places of each example's frames in its own word. A word's examples are heard at once."""
        for word, group in itertools.groupby(examples, lambda example: example[0]):
            own = [frames for _, frames in group]
            heard = self.mixtures.log_likelihoods(np.concatenate(own), self.mixtures.topology.states[word])
            for end, frames in zip(itertools.accumulate(map(len, own)), own):
                yield self._path(word, heard[end - len(frames) : end]).nodes

    def costs(self, frames: Floats) -> Doubles:
        """Each word's negative log-likelihood, for one value of one frame."""
        frames, states = _long_enough(frames), self.mixtures.topology.states.ravel()
        by_word = self.mixtures.log_likelihoods(frames, states).reshape(len(frames), -1, STATES).swapaxes(0, 1)
        return -np.array([self._path(*pair).log_likelihood for pair in enumerate(by_word)]) / frames.size


def _long_enough(frames: Floats) -> Floats:
    return np.repeat(frames, -(-3 * STATES // (2 * len(frames))), axis=0).astype(np.float32)


def train_chains(examples: Sequence[Floats], labels: Ints, words: int) -> Chains:
    """A word with no example gets the statistics of all frames."""
    own = [np.flatnonzero(labels == word) for word in range(words)]
    used = [
        (word, _long_enough(examples[k]))
        for word in range(words)
        for k in own[word][:: 1 + len(own[word]) // _MOST_EXAMPLES]
    ]
    features, topology = np.concatenate([frames for _, frames in used]), Topology.untied(words, STATES)
    chains = Chains(flat_mixtures(topology, features.shape[1]))
    sizes = np.repeat([np.clip(len(x) // _EXAMPLES_PER_GAUSSIAN, 1, _MOST_GAUSSIANS) for x in own], STATES)
    entries = np.repeat(np.bincount([word for word, _ in used], minlength=words), STATES).astype(np.float64)
    for number in range(_PASSES):
        places: Iterator[np.ndarray] = (
            chains.aligned(used) if number else (np.arange(len(x)) * STATES // len(x) for _, x in used)
        )
        states = np.concatenate([word * STATES + place for (word, _), place in zip(used, places)], dtype=np.int32)
        statistics = Statistics(chains.mixtures.accumulate(features, states)[0], entries, 0.0)
        mixtures = update(chains.mixtures, statistics)
        shared = _SHARED_VARIANCE * mixtures.variances[mixtures.weights > 0].mean(axis=0)
        mixtures = replace(mixtures, variances=(1 - _SHARED_VARIANCE) * mixtures.variances + shared)
        chains = Chains(split(mixtures, statistics.state_frames, sizes) if number == 1 else mixtures)
    return chains
