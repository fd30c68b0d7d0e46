"""Small convolutional networks over a sequence of phones, whose mean outputs are log odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Doubles, Floats

DILATIONS = (1, 2)
GAP = sum(DILATIONS)
"""The rows of zeros around a sequence, so that a network never sees from one into the next."""


@dataclass(frozen=True, eq=False)
class ScoringHeads:
    means: Floats
    scales: Floats
    sounds: tuple[Convolutions, ...]
    """Whether each phone is the expected one."""
    raters: tuple[Convolutions, ...]
    """The raters' mark for the phone, and then each grade. There are none without ratings."""
    grades: tuple[str, ...]

    def __post_init__(self) -> None:
        inputs = {len(self.scales), *(len(net.layers[0]) - 1 for net in self.sounds + self.raters)}
        outputs = {net.layers[-1].shape[1] for net in self.raters}
        if not self.sounds or inputs != {len(self.means)} or outputs - {1 + len(self.grades)}:
            raise ValueError("the scoring heads do not fit each other")

    @classmethod
    def from_arrays(
        cls, groups: Mapping[str, Mapping[str, np.ndarray]], grades: tuple[str, ...]
    ) -> "ScoringHeads":
        sounds, raters = (
            tuple(Convolutions.from_arrays(groups[name]) for name in sorted(groups) if name.startswith(kind))
            for kind in ("sound", "rater")
        )
        return cls(groups["inputs"]["means"], groups["inputs"]["scales"], sounds, raters, grades)

    def arrays(self) -> dict[str, dict[str, np.ndarray]]:
        kinds = {"sound": self.sounds, "rater": self.raters}
        groups = {f"{kind}{k}": net.arrays() for kind, nets in kinds.items() for k, net in enumerate(nets)}
        return groups | {"inputs": {"means": self.means, "scales": self.scales}}

    def __call__(self, inputs: Floats) -> tuple[Doubles, Doubles | None]:
        """Return the sounds' log odds (phones,), and the raters' (phones, 1 + grades)."""
        rows = np.pad((inputs - self.means) * self.scales, [(GAP, GAP), (0, 0)])

        def mean(networks: Sequence[Convolutions]) -> Doubles:
            return np.mean([network(rows)[GAP:-GAP] for network in networks], axis=0, dtype=np.float64)

        return mean(self.sounds)[:, 0], mean(self.raters) if self.raters else None
