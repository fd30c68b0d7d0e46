"""Recognising phones with no transcript, under a zerogram or a bigram."""

from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Floats
from voxgauge.errors import InputError
from voxgauge.search.confusion import ConfusionNetwork, confusion_network
from voxgauge.search.forward_backward import Transitions, relative_likelihoods
from voxgauge.search.grammars import phone_loop
from voxgauge.search.graph import compile_grammar
from voxgauge.search.lattice import Lattice, build_lattice
from voxgauge.search.viterbi import viterbi

_ACOUSTIC_SCALE, _GRAMMAR_SCALE = 0.2, 1.5
"""Frames overlap, so their likelihoods overstate the evidence, and are scaled down against the grammar."""
_MIN_ARC_POSTERIOR = 1e-4


class Decoding(NamedTuple):
    lattice: Lattice
    network: ConfusionNetwork
    frame_log_likelihoods: Floats
    """Of the states along the best path."""


class PhoneDecoder:
    def __init__(self, topology: Topology, log_bigram: Floats | None) -> None:
        """Without `log_bigram`, every phone is equally likely after every other."""
        self._phones, self._length = topology.states.shape
        if log_bigram is None:
            log_bigram = np.full((self._phones, self._phones), -np.log(self._phones), np.float32)
        self._graph = compile_grammar(phone_loop(_GRAMMAR_SCALE * log_bigram), topology)
        self._transitions = Transitions.of(self._graph)

    def __call__(self, log_likelihoods: Floats) -> Decoding:
        """Decode (frames, states) log-likelihoods of all the model's states."""
        graph, scale, threshold = self._graph, _ACOUSTIC_SCALE, _MIN_ARC_POSTERIOR
        if path := viterbi(graph, log_likelihoods * np.float32(scale)):
            likelihoods = relative_likelihoods(log_likelihoods, scale)
            lattice = build_lattice(likelihoods, graph, self._transitions, self._length, min_posterior=threshold)
        if path is None or lattice is None:
            raise InputError("the recording is too short to hold a phone.", "Record it again.")
        network = confusion_network(lattice, path.segments(self._length), self._phones)
        return Decoding(lattice, network, log_likelihoods[np.arange(len(path.nodes)), graph.columns[path.nodes]])
