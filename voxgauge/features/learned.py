"""Cepstra of a learned filterbank. Everything after the band powers is as for MFCCs."""

import functools
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.errors import UsageError
from voxgauge.features.framing import emphasised
from voxgauge.features.mfcc import Mfcc

_FRAMES_AT_ONCE, _STEPS_PER_HOP = 50, 2


def responses(filters: np.ndarray, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies, and each filter's gain in power at them."""
    return np.fft.rfftfreq(2048, 1 / rate), np.abs(np.fft.rfft(filters, 2048)) ** 2


@dataclass(frozen=True)
class LearnedCepstra(Mfcc):
    taps: tuple[float, ...] = ()
    """`bands` filters end to end, in order of frequency."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.warp != 1:
            raise UsageError("a learned filterbank cannot be warped.", "Leave VTLN out, or use MFCCs.")
        if not self.taps or len(self.taps) % self.bands:
            raise ValueError("the taps do not fit the bands")

    @functools.cached_property
    def filters(self) -> Floats:
        return np.array(self.taps, np.float32).reshape(self.bands, -1)

    def _band_powers(self, samples: Floats) -> Floats:
        """The square of each filter's mean magnitude over a frame. Frames are centred as those of MFCCs are."""
        hop, length = round(self.frame_shift * self.sample_rate), self.filters.shape[1]
        step, count = hop // _STEPS_PER_HOP, (len(samples) + hop // 2) // hop
        steps = round(self.frame_length * self.sample_rate / step)
        before = (steps * step - hop + length) // 2
        padded = np.pad(emphasised(samples), (before, before + 2 * hop), "symmetric")
        windows = np.lib.stride_tricks.sliding_window_view(padded, length)[
            : ((count - 1) * _STEPS_PER_HOP + steps) * step
        ]
        parts = (
            windows[first : first + _FRAMES_AT_ONCE * hop]
            for first in range(0, len(windows), _FRAMES_AT_ONCE * hop)
        )
        means = np.vstack(
            [
                np.abs(np.ascontiguousarray(x) @ self.filters.T).reshape(-1, step, self.bands).mean(axis=1)
                for x in parts
            ]
        )
        return np.mean([means[k::_STEPS_PER_HOP][:count] for k in range(steps)], axis=0).T ** 2
