"""A small feed-forward network, stored as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.kernels.cache import kernel
from voxgauge.kernels.lanes import LANES, load, maximum, scratch, splat, store


@dataclass(frozen=True)
class Network:
    """Each layer is (inputs + 1, outputs), with the bias last. A rectifier stands between layers."""

    layers: tuple[Floats, ...]

    def __post_init__(self) -> None:
        if any(a.shape[1] + 1 != len(b) for a, b in zip(self.layers, self.layers[1:])):
            raise ValueError("the layers do not fit each other")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Network":
        return cls(
            tuple(np.ascontiguousarray(arrays[f"layer{index}"], np.float32) for index in range(len(arrays)))
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"layer{index}": layer for index, layer in enumerate(self.layers)}

    def __call__(self, inputs: np.ndarray) -> Floats:
        """Map (rows, inputs) to (rows, outputs). A row's result does not depend on the rows around it."""
        if inputs.shape[1] + 1 != len(self.layers[0]):
            raise ValueError("the inputs do not fit the network")
        values = np.ascontiguousarray(inputs.T, np.float32)
        for layer in self.layers:
            values = _apply(layer, values, -np.inf if layer is self.layers[-1] else 0.0)
        return values.T


@kernel
def _apply(layer: Floats, values: Floats, floor: float) -> Floats:
    size, rows = values.shape
    outputs = layer.shape[1]
    result = np.empty((outputs, rows), np.float32)
    block, totals = scratch(size * LANES), scratch(4 * LANES)
    for first in range(0, rows, LANES):
        count = min(LANES, rows - first)
        for i in range(size):
            for lane in range(count):
                block[np.uintp(i * LANES + lane)] = values[i, np.uintp(first + lane)]
        for o in range(0, outputs, 4):
            o0, o1 = np.uintp(o), np.uintp(min(o + 1, outputs - 1))
            o2, o3 = np.uintp(min(o + 2, outputs - 1)), np.uintp(min(o + 3, outputs - 1))
            s0, s1 = splat(layer[size, o0]), splat(layer[size, o1])
            s2, s3 = splat(layer[size, o2]), splat(layer[size, o3])
            for i in range(size):
                x = load(block, i * LANES)
                s0, s1 = s0 + splat(layer[i, o0]) * x, s1 + splat(layer[i, o1]) * x
                s2, s3 = s2 + splat(layer[i, o2]) * x, s3 + splat(layer[i, o3]) * x
            for offset, total in enumerate((s0, s1, s2, s3)):
                store(totals, offset * LANES, maximum(total, splat(floor)))
            for offset in range(min(4, outputs - o)):
                for lane in range(count):
                    result[np.uintp(o + offset), np.uintp(first + lane)] = totals[np.uintp(offset * LANES + lane)]
    return result
