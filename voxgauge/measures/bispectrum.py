"""The `bispectrum` set: how strongly two frequencies and their sum keep a fixed phase, up to 2 kHz each."""

import functools

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.features.framing import blocks_of
from voxgauge.measures.sound import Sound

RATE, SIZE, BINS, LAGS = 8000, 128, 32, 40
CELLS, CELL_HZ = 16, 125
_METHODS, _UPPER = ("direct", "indirect"), np.triu_indices(CELLS)
COLUMNS = tuple(f"bis_{method}_{CELL_HZ * a}_{CELL_HZ * b}" for method in _METHODS for a, b in zip(*_UPPER))
_MOST_SEGMENTS, _MIN_SEGMENTS = 4000, 8


def grids() -> list[np.ndarray]:
    """For each method, the name of the column in each cell of its symmetric matrix."""
    places = np.zeros((CELLS, CELLS), int)
    places[_UPPER] = places.T[_UPPER] = np.arange(len(_UPPER[0]))
    return [own[places] for own in np.reshape(COLUMNS, (len(_METHODS), -1))]


def direct(segments: Floats) -> Doubles:
    """(BINS, BINS) magnitudes of the mean of X(a) X(b) X*(a + b), over (segments, SIZE) under a Hann window."""
    spectra = np.ascontiguousarray(np.fft.rfft(segments * np.hanning(SIZE).astype(np.float32)).T)
    sums = np.lib.stride_tricks.sliding_window_view(spectra.conj(), BINS, axis=0)
    return np.abs(np.array([(spectra[:BINS] * sums[a].T) @ spectra[a] for a in range(BINS)])) / (
        len(segments) * SIZE
    )


@functools.cache
def _lag_plane() -> tuple[tuple[np.ndarray, np.ndarray], Doubles, np.ndarray]:
    """A cumulant depends only on the gaps between its three times, so every lag folds onto 0 <= m <= n."""
    lags = np.arange(-LAGS, LAGS + 1)
    first, middle, last = np.sort(np.broadcast_arrays(0, lags[:, None], lags), axis=0)
    gaps = np.minimum([middle - first, last - middle, last - first], LAGS) / LAGS
    window = np.where(gaps < 0.5, 1 - 6 * gaps**2 + 6 * gaps**3, 2 * (1 - gaps) ** 3).prod(axis=0)  # Parzen's
    places = np.minimum(middle - first, LAGS), np.minimum(last - first, LAGS)
    return places, window, np.exp(-2j * np.pi * np.outer(np.arange(BINS), lags) / SIZE)


def indirect(segments: Floats) -> Doubles:
    """The same, as the Fourier transform of the segments' third-order cumulants under a lag window."""
    flat, cumulants = np.pad(segments, [(0, 0), (0, LAGS)]).ravel(), np.zeros((LAGS + 1, LAGS + 1))
    for part in np.array_split(np.lib.stride_tricks.sliding_window_view(flat, LAGS + 1), 1 + len(flat) // 4000):
        lagged = np.ascontiguousarray(part.T)
        cumulants += (lagged * lagged[0]) @ lagged.T
    places, window, waves = _lag_plane()
    return np.abs(waves @ (window * cumulants[places]) @ waves.T) / segments.size


def bispectrum_measures(sound: Sound) -> list[float]:
    segments = blocks_of(sound.trimmed.at(RATE), SIZE)
    segments = segments[
        sound.sounding.take((np.arange(len(segments)) * SIZE + SIZE // 2) * 100 // RATE, mode="clip")
    ]
    if len(segments) < _MIN_SEGMENTS:
        return [np.nan] * len(COLUMNS)
    segments = segments[:: 1 + len(segments) // _MOST_SEGMENTS]
    segments = segments - segments.mean(axis=1, keepdims=True)
    segments /= segments.std() + np.float32(1e-20)
    cells = (
        method(segments).reshape(CELLS, BINS // CELLS, CELLS, -1).mean(axis=(1, 3))
        for method in (direct, indirect)
    )
    return np.concatenate([10 * np.log10(own[_UPPER] + 1e-12) for own in cells]).tolist()
