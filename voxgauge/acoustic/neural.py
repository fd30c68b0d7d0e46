"""Emissions from a small convolutional network: each state's posterior over its prior."""

from dataclasses import dataclass

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Floats, Ints, log_softmax
from voxgauge.features.frontend import FrontEnd

FRAMES_PER_ROW = 2
"""The network takes and gives this many frames side by side, which halves its cost."""
_SHARPNESS = 3.0
"""Gaussians overstate their evidence about this much. Doing the same lets one set of scales serve every model."""
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class NeuralEmissions:
    front_end: FrontEnd
    topology: Topology
    network: Convolutions
    log_priors: Floats

    def __post_init__(self) -> None:
        inputs, outputs = len(self.network.layers[0]) - 1, self.network.layers[-1].shape[1]
        states = len(self.topology.all_states)
        if (inputs, outputs) != (FRAMES_PER_ROW * self.front_end.dimension, FRAMES_PER_ROW * states):
            raise ValueError("the network does not fit the topology and the front end")

    @classmethod
    def from_arrays(cls, front_end: FrontEnd, topology: Topology, **arrays: np.ndarray) -> "NeuralEmissions":
        log_priors = arrays.pop("log_priors")
        return cls(front_end, topology, Convolutions.from_arrays(arrays), log_priors)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"log_priors": self.log_priors, **self.network.arrays()}

    @property
    def projection(self) -> None:
        return None

    def posteriors(self, frames: Floats) -> Floats:
        return np.exp(self.log_likelihoods(frames, self.topology.all_states) / _SHARPNESS + self.log_priors)

    def log_likelihoods(self, frames: Floats, states: Ints) -> Floats:
        count = -(-len(frames) // FRAMES_PER_ROW)
        rows = frames.take(np.arange(count * FRAMES_PER_ROW), axis=0, mode="clip").reshape(count, -1)
        reach, result = sum(self.network.dilations), np.empty((count * FRAMES_PER_ROW, len(states)), np.float32)
        for first in range(0, count, _ROWS_AT_ONCE):  # the pieces overlap by all that an output can see
            start = max(first - reach, 0)
            outputs = self.network(rows[start : first + _ROWS_AT_ONCE + reach])[first - start :][:_ROWS_AT_ONCE]
            piece = log_softmax(outputs.reshape(-1, len(self.log_priors))) - self.log_priors
            result[first * FRAMES_PER_ROW :][: len(piece)] = _SHARPNESS * piece.take(states, axis=1)
        return result[: len(frames)]
