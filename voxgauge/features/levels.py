"""Band levels for finding where sounds begin, at 16 kHz and every 10 ms.

A frame holds a fine spectrum against the noise floor and against the loudest sound, and five coarse spectra 2 ms
apart against the noise floor. So neither the gain nor the colour of the noise matters.
"""

import functools

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.features.spectra import Filterbank, triangular_weights

RATE = 16000
HOP = 160
FRAME = HOP / RATE
STEPS_PER_FRAME = 5
_FINE_BANDS = 30
_COARSE_EDGES = (0, 180, 550, 1100, 1900, 3100, 4900, 6700, 8000)
DIMENSION = 2 * _FINE_BANDS + STEPS_PER_FRAME * (len(_COARSE_EDGES) - 2)

_RANGE = 1e-8
_SCALE = 0.3
_BLOCK_FRAMES = 4
_FLOOR_QUANTILE = 0.15


@functools.cache
def _filterbanks() -> tuple[Filterbank, Filterbank]:
    def bank(edges: np.ndarray, positions: np.ndarray, length: int, hop: int) -> Filterbank:
        window = np.hanning(length + 2)[1:-1]
        return Filterbank(window / window.sum(), triangular_weights(edges, positions), hop=hop)

    mels = np.log1p(np.linspace(0, RATE / 2, 257) / 500)
    return (
        bank(np.linspace(mels[1], mels[250], _FINE_BANDS + 2), mels, 400, HOP),
        bank(np.array(_COARSE_EDGES), np.linspace(0, RATE / 2, 65), 128, HOP // STEPS_PER_FRAME),
    )


def band_levels(samples: Floats) -> Floats:
    """Return (len(samples) // HOP, DIMENSION). There must be at least four frames."""
    count = len(samples) // HOP
    fine, coarse = (bank(samples[: count * HOP]) for bank in _filterbanks())
    blocks = count // _BLOCK_FRAMES

    def block_means(powers: Floats) -> Floats:
        size = powers.shape[1] // count * _BLOCK_FRAMES
        return np.einsum("bks->bk", powers[:, : blocks * size].reshape(len(powers), blocks, size)) / size

    means = np.vstack([block_means(fine), block_means(coarse)])
    energies = fine.sum(axis=0)
    peak = np.float32(np.convolve(energies, np.full(_BLOCK_FRAMES, 1 / _BLOCK_FRAMES)).max() + 1e-20)
    # Recorders pad with zeros, which say nothing of the room.
    live = means[:, means.sum(axis=0) >= min(1e-3 * _RANGE * peak, means.sum(axis=0).max())]
    rank = int(_FLOOR_QUANTILE * live.shape[1])
    floors = np.partition(live, rank, axis=1)[:, rank, None] + _RANGE * peak

    levels = np.empty((DIMENSION, count), np.float32)
    np.divide(fine, floors[:_FINE_BANDS], out=levels[:_FINE_BANDS])
    levels[_FINE_BANDS : 2 * _FINE_BANDS] = fine * (1e4 / peak) + 1e4 * _RANGE
    steps = (coarse / floors[_FINE_BANDS:]).reshape(len(coarse), count, STEPS_PER_FRAME)
    levels[2 * _FINE_BANDS :].reshape(len(coarse), STEPS_PER_FRAME, count)[:] = steps.transpose(0, 2, 1)
    levels[:_FINE_BANDS] += 0.5
    levels[2 * _FINE_BANDS :] += 0.5
    np.log(levels, out=levels)
    levels *= _SCALE
    return levels.T


def decibels_over_noise(levels: Floats) -> Floats:
    """How far each frame's strongest band stands above the noise floor."""
    return levels[:, :_FINE_BANDS].max(axis=1) * np.float32(10 / np.log(10) / _SCALE)
