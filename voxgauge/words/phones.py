"""Telling which of some words was said, with a phone model."""

from collections.abc import Sequence

import numpy as np

from voxgauge.acoustic.emissions import Emissions, Topology
from voxgauge.arrays import Doubles, Floats
from voxgauge.corpus.language import ExpectedWord, Language
from voxgauge.corpus.records import Recording, Utterance
from voxgauge.errors import InputError, UsageError
from voxgauge.search.grammars import transcript_grammar
from voxgauge.search.graph import compile_grammar
from voxgauge.search.viterbi import viterbi

_MIN_SPEECH_FRAMES = 10
_SMALLEST_LOSS = 1.0
"""Added to each word's loss for a frame, so that ratios of two small losses mean little."""


def pronounced(words: Sequence[str], language: Language) -> list[list[ExpectedWord]]:
    try:
        return [language.expected_words(Utterance(word, Recording(word, ""), word)) for word in words]
    except InputError as error:
        raise UsageError(error.cause, error.advice) from None


class Vocabulary:
    """Words or phrases, each with optional silence around it. Threads may share it."""

    def __init__(self, items: Sequence[Sequence[ExpectedWord]], topology: Topology) -> None:
        self._graphs = [compile_grammar(transcript_grammar(words).grammar, topology) for words in items]

    def distances(self, emissions: Emissions, frames: Floats) -> Doubles | None:
        """What each loses to the best state, for a frame of speech. None with no speech, or if none fits."""
        log_likelihoods = emissions.log_likelihoods(frames, emissions.topology.all_states)
        best = log_likelihoods.max(axis=1)
        speech = np.count_nonzero(emissions.topology.is_speech(log_likelihoods.argmax(axis=1).astype(np.int32)))
        paths = (viterbi(graph, log_likelihoods.take(graph.states, axis=1)) for graph in self._graphs)
        totals = np.array([path.log_likelihood if path else -np.inf for path in paths])
        if speech < min(_MIN_SPEECH_FRAMES, len(frames) // 3) or totals.max() == -np.inf:
            return None
        return (best.sum(dtype=np.float64) - totals) / max(speech, 1) + _SMALLEST_LOSS
