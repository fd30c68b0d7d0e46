"""A residual stack of dilated convolutions over time, stored as plain arrays.

Frames are (time, inputs), or (time, batch, inputs). Each layer is a matrix with its bias as the last row. A
block's three taps lie side by side in its matrix, so that a block is one matrix product.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.kernels.cache import kernel


@dataclass(frozen=True, eq=False)
class Convolutions:
    layers: tuple[Floats, ...]
    """The input layer, one block for each dilation, and the output layer."""
    dilations: tuple[int, ...]

    def __post_init__(self) -> None:
        first, *blocks, last = self.layers
        width = first.shape[1]
        if [block.shape for block in blocks] != [(width + 1, 3 * width)] * len(self.dilations):
            raise ValueError("the blocks do not fit the dilations")
        if len(last) != width + 1 or min(self.dilations, default=1) < 1:
            raise ValueError("the layers do not fit each other")

    @classmethod
    def untrained(
        cls, inputs: int, width: int, dilations: Sequence[int], outputs: int, seed: int = 0
    ) -> "Convolutions":
        random = np.random.default_rng(seed)
        shapes = [(inputs, width, 1.0), *[(width, 3 * width, 0.5 / len(dilations)) for _ in dilations]]
        layers = (
            np.vstack([random.normal(0, np.sqrt(gain / rows), (rows, columns)), np.zeros(columns)])
            for rows, columns, gain in (*shapes, (width, outputs, 0.1))
        )
        return cls(tuple(layer.astype(np.float32) for layer in layers), tuple(dilations))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Convolutions":
        layers = (np.ascontiguousarray(arrays[f"layer{index}"], np.float32) for index in range(len(arrays) - 1))
        return cls(tuple(layers), tuple(arrays["dilations"].tolist()))

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"layer{i}": layer for i, layer in enumerate(self.layers)} | {
            "dilations": np.array(self.dilations)
        }

    def __call__(self, frames: Floats, trace: list[Floats] | None = None) -> Floats:
        """Return the outputs of each frame. `trace` collects each layer's inputs, for `gradients`."""
        first, *blocks, last = self.layers
        rows = frames.reshape(-1, frames.shape[-1]).astype(np.float32, copy=False)
        stream = rows @ first[:-1] + first[-1]
        active = np.maximum(stream, 0)
        if trace is not None:
            trace += [rows, active]
        for block, dilation in zip(blocks, self.dilations):
            active = _add_taps(stream, active @ block[:-1], block[-1], dilation * len(rows) // len(frames))
            if trace is not None:
                trace.append(active)
        return (active @ last[:-1] + last[-1]).reshape(*frames.shape[:-1], -1)

    def gradients(self, trace: list[Floats], by_output: Floats, layers: int | None = None) -> list[Floats]:
        """Return a loss's gradient for each layer, or the first so many, given its gradient for the outputs."""
        wanted = range(len(self.layers))[:layers]
        rows = by_output.reshape(-1, by_output.shape[-1]).astype(np.float32)
        by_stream = np.zeros(trace[1].shape, np.float32)
        found = [np.vstack([trace[-1].T @ rows, rows.sum(axis=0)])] if len(self.layers) - 1 in wanted else []
        for index in range(len(self.dilations), -1, -1):
            shift = self.dilations[index - 1] * len(by_stream) // len(by_output) if index else 0
            rows, by_bias = _spread_taps(by_stream, rows @ self.layers[index + 1][:-1].T, trace[index + 1], shift)
            if index in wanted:
                width = self.layers[index].shape[1]
                found.append(np.vstack([trace[index].T @ rows[:, :width], by_bias[:width]]))
        return found[::-1]


@kernel
def _add_taps(stream: Floats, taps: Floats, bias: Floats, shift: int) -> Floats:
    """Add each row's own, earlier and later tap to the stream, and return the stream rectified."""
    count, width = stream.shape
    active, nothing = np.empty_like(stream), np.zeros(width, np.float32)
    for row in range(count):
        values, own, result = stream[row], taps[row], active[row]
        earlier = taps[row - shift, width:] if row >= shift else nothing
        later = taps[row + shift, 2 * width :] if row + shift < count else nothing
        for c in range(width):
            values[c] += own[c] + earlier[c] + later[c] + bias[c]
        for c in range(width):
            result[c] = values[c] if values[c] > 0 else np.float32(0)
    return active


@kernel
def _spread_taps(by_stream: Floats, by_active: Floats, active: Floats, shift: int) -> tuple[Floats, Floats]:
    """The reverse of `_add_taps`: update the stream's gradient, and return those of the taps and the bias."""
    count, width = by_stream.shape
    by_taps, by_bias = np.empty((count, 3 * width), np.float32), np.zeros(3 * width, np.float32)
    for row in range(count):
        values, passed, gate = by_stream[row], by_active[row], active[row]
        for c in range(width):
            values[c] += passed[c] * np.float32(gate[c] > 0)
        for c in range(width):
            by_bias[c] += values[c]
    nothing = np.zeros(width, np.float32)
    for row in range(count):
        for tap, source in enumerate((row, row + shift, row - shift)):
            values, target = by_stream[source] if 0 <= source < count else nothing, by_taps[row, tap * width :]
            for c in range(width):
                target[c] = values[c]
    return by_taps, by_bias
