"""The `wavrx` set: what WavRx's two branches make of a pretrained encoder's layers."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from voxgauge.corpus.audio import Audio
from voxgauge.features.layers import Layers
from voxgauge.features.periodicity import RATE
from voxgauge.measures.sound import Sound
from voxgauge.networks.design import BRANCHES, Design

if TYPE_CHECKING:
    from voxgauge.networks.ensemble import Ensemble

WAVRX = "wavrx"
_MOST_SECONDS = 30


@dataclass(frozen=True, eq=False)
class WavRxSet:
    ensemble: "Ensemble"

    @classmethod
    def untrained(cls, layers: Layers) -> "WavRxSet":
        """The layers weigh the same, and pooling is the plain mean and deviation."""
        network = (design := Design(WAVRX, layers, 2, 0)).built().eval()
        from voxgauge.networks.ensemble import Ensemble

        return cls(Ensemble(design, (network,)))

    @functools.cached_property
    def columns(self) -> tuple[str, ...]:
        design = self.ensemble.design
        return tuple(
            f"{WAVRX}_{branch}_{figure}_{channel}"
            for branch in BRANCHES[design.kind]
            for figure in ("mean", "sd")
            for channel in range(design.front_end.shape[1])
        )

    def measure(self, sound: Sound) -> list[float]:
        """A long recording gives the mean of its equal parts, so memory does not grow with it."""
        parts = np.array_split(sound.samples, -(-len(sound.samples) // (_MOST_SECONDS * RATE)))
        frames = (self.ensemble.design.front_end(Audio(part, RATE)) for part in parts)
        return np.mean([self.ensemble.pooled(own) for own in frames], axis=0).tolist()
