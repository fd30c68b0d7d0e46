"""Zhu's modulation tensorgram: how fast, and how far, the level of each band of the spectrum swings.

A frame holds 23 gammatone bands by 8 rates of modulation, measured over 256 ms, every 64 ms. Values are
logarithms, with a mean of 0 and a deviation of 1 over the recording.
"""

import functools
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import Audio
from voxgauge.features.spectra import Filterbank

_RATE, _WINDOW, _HOP = 16000, 160, 32
_SPAN, _STEP = 128, 32
"""In samples of an envelope, which has 500 a second."""
_ERB_CORNER, _ERB_LEAST, _QUALITY = 228.8, 24.7, 2.0
_FLOOR = 1e-4

BANDS_HZ = np.geomspace(125 + _ERB_CORNER, _RATE / 2 + _ERB_CORNER, 24)[:-1] - _ERB_CORNER
RATES_HZ = np.geomspace(3, 32, 8)


@functools.cache
def _gammatones() -> Filterbank:
    """The power responses of fourth-order filters, each an ERB wide (Glasberg and Moore)."""
    widths = 1.019 * _ERB_LEAST * (1 + BANDS_HZ[:, None] / _ERB_CORNER)
    weights = (1 + ((np.fft.rfftfreq(256, 1 / _RATE) - BANDS_HZ[:, None]) / widths) ** 2) ** -4.0
    return Filterbank(np.hanning(_WINDOW), np.where(weights > 1e-6, weights, 0), hop=_HOP)


@functools.cache
def _modulation_filters() -> tuple[Floats, Floats]:
    """Return a windowed DFT, as cosines and then sines, and the band-pass weights that group its powers."""
    rates, window = np.arange(1.0, 65), np.hamming(_SPAN)[:, None]
    angles = 2 * np.pi * np.arange(_SPAN)[:, None] * rates * _HOP / _RATE
    waves = np.hstack([np.cos(angles), np.sin(angles)]) * window
    waves -= window * waves.sum(axis=0) / window.sum()  # a steady level would leak into every rate under 8 Hz
    weights = 1 / (1 + (_QUALITY * (rates[:, None] / RATES_HZ - RATES_HZ / rates[:, None])) ** 2)
    return waves.astype(np.float32), np.tile(weights / weights.sum(axis=0), (2, 1)).astype(np.float32)


@dataclass(frozen=True)
class Tensorgram:
    frame_shift = _STEP * _HOP / _RATE
    max_frequency = _RATE / 2
    shape = len(BANDS_HZ), len(RATES_HZ)
    dimension = len(BANDS_HZ) * len(RATES_HZ)

    def __call__(self, audio: Audio, repetitions: int = 1) -> Floats:
        envelopes = np.sqrt(_gammatones()(audio.at(_RATE)))
        envelopes = np.pad(envelopes, [(0, 0), (0, max(_SPAN - envelopes.shape[1], 0))], "symmetric")
        windows = np.lib.stride_tricks.sliding_window_view(envelopes, _SPAN, axis=1)[:, ::_STEP]
        waves, weights = _modulation_filters()
        depths = np.sqrt((windows.transpose(1, 0, 2).reshape(-1, _SPAN) @ waves) ** 2 @ weights)
        logs = np.log(depths + _FLOOR * depths.max() + np.float32(1e-20)).reshape(-1, self.dimension)
        return (logs - logs.mean()) / (logs.std() + np.float32(1e-6))
