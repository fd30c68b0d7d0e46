"""The one interface through which alignment, decoding and scoring see an acoustic model."""

import functools
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from voxgauge.acoustic.projection import Projection
from voxgauge.arrays import Bools, Floats, Ints
from voxgauge.features.frontend import FrontEnd


@dataclass(frozen=True, eq=False)
class Topology:
    """Each phone is a left-to-right chain of states. The first two arrays are (phones, states a phone)."""

    states: Ints
    """With `contexts`, these are the commonest states, for where the neighbours are not known."""
    stay_probabilities: Floats
    contexts: np.ndarray | None = None
    """Triphones: the state for each (left, phone, right, position).

    The first state depends on the left neighbour alone and the last on the right, which keeps a loop of
    triphones small enough to search exactly. The middle one may depend on both.
    """

    def __post_init__(self) -> None:
        stay = self.stay_probabilities
        if self.states.ndim != 2 or stay.shape != self.states.shape or not ((stay > 0) & (stay < 1)).all():
            raise ValueError("each state needs a probability of staying, between 0 and 1")
        if (table := self.contexts) is not None and table.shape != (len(stay),) * 3 + (3,):
            raise ValueError("the triphones do not fit the phones")

    @classmethod
    def untied(cls, phones: int, states_per_phone: int = 3) -> "Topology":
        states = np.arange(phones * states_per_phone, dtype=np.int32).reshape(phones, -1)
        return cls(states, np.full(states.shape, 0.75, np.float32))

    @classmethod
    def of_chains(cls, stay_probabilities: Floats) -> "Topology":
        """Untied states with these durations."""
        return cls(cls.untied(*stay_probabilities.shape).states, stay_probabilities)

    @property
    def states_per_phone(self) -> int:
        return self.states.shape[1]

    @functools.cached_property
    def all_states(self) -> Ints:
        return np.arange(int(np.max(self._table)) + 1, dtype=np.int32)

    @property
    def _table(self) -> np.ndarray:
        return self.states if self.contexts is None else self.contexts

    @functools.cached_property
    def roots(self) -> Ints:
        """Each state's `phone * states_per_phone + position`."""
        roots = np.zeros(len(self.all_states), np.int32)
        places = np.arange(self.states.size).reshape(self.states.shape)
        roots[self._table] = places if self.contexts is None else places[:, None]
        return roots

    def is_speech(self, states: Ints) -> Bools:
        """Whether each state belongs to a phone other than silence."""
        return self.roots[states] >= self.states_per_phone

    def between(self, lefts: np.ndarray, phones: np.ndarray, rights: np.ndarray) -> Ints:
        """Return the chains of phones that stand between these neighbours, with the positions as a last axis."""
        if self.contexts is None:
            return self.states[np.broadcast_arrays(lefts, phones, rights)[1]]
        return self.contexts[lefts, phones, rights].astype(np.int32)


class Emissions(Protocol):
    @property
    def front_end(self) -> FrontEnd: ...

    @property
    def topology(self) -> Topology: ...

    @property
    def projection(self) -> Projection | None: ...

    def log_likelihoods(self, frames: Floats, states: Ints) -> Floats:
        """Return (len(frames), len(states)) natural logs. Only these states need to be evaluated.

        `frames` are those of one whole utterance, as the front end gives them.
        """

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the parameters to store, named as the constructor takes them after front end and topology."""
