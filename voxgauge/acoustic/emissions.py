"""The one interface through which alignment, decoding and scoring see an acoustic model."""

import functools
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from voxgauge.arrays import Floats, Ints
from voxgauge.features.frontend import FrontEnd


@dataclass(frozen=True)
class Topology:
    """Each phone is a left-to-right chain of states. Both arrays are (phones, states a phone)."""

    states: Ints
    stay_probabilities: Floats

    def __post_init__(self) -> None:
        stay = self.stay_probabilities
        if self.states.ndim != 2 or stay.shape != self.states.shape or not ((stay > 0) & (stay < 1)).all():
            raise ValueError("each state needs a probability of staying, between 0 and 1")

    @classmethod
    def untied(cls, phones: int, states_per_phone: int = 3) -> "Topology":
        states = np.arange(phones * states_per_phone, dtype=np.int32).reshape(phones, -1)
        return cls(states, np.full(states.shape, 0.75, np.float32))

    @property
    def states_per_phone(self) -> int:
        return self.states.shape[1]

    @functools.cached_property
    def all_states(self) -> Ints:
        return np.arange(self.states.max() + 1, dtype=np.int32)


class Emissions(Protocol):
    @property
    def front_end(self) -> FrontEnd: ...

    @property
    def topology(self) -> Topology: ...

    def log_likelihoods(self, frames: Floats, states: Ints) -> Floats:
        """Return (len(frames), len(states)) natural logs. Only these states need to be evaluated."""

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the parameters to store, named as the constructor takes them after front end and topology."""
