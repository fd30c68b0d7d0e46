"""Finding recordings that are copies of each other, also after a change of gain, rate, codec or trim."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.corpus.audio import Audio
from voxgauge.features.spectra import Filterbank
from voxgauge.screening.selection import Scaler

_RATE, _SECONDS = 3000, 8
_CANDIDATES, _ROWS_AT_ONCE = 4, 500
_ALIKE, _LEAST_OVERLAP = 0.85, 0.5
_NEAR_SHARE, _LEAST_COLUMNS = 0.05, 8
_SPECTRUM = Filterbank(np.hanning(256), np.eye(129)[6:118], hop=128)


class Print(NamedTuple):
    """The low frequencies of the loudest seconds."""

    wave: np.ndarray
    spectrum: Floats

    @classmethod
    def of(cls, audio: Audio) -> "Print":
        wave, size = np.diff(audio.at(_RATE)), _SECONDS * _RATE
        if len(wave) > size:
            energies = np.cumsum(wave**2, dtype=np.float64)
            wave = wave[(energies[size:] - energies[:-size]).argmax() :][:size]
        wave = wave / (np.abs(wave).max() + np.float32(1e-20))
        powers = _SPECTRUM(wave).mean(axis=1)
        spectrum = np.log(powers + 1e-4 * powers.max() + 1e-30)
        return cls(wave.astype(np.float16), spectrum - spectrum.mean())


def _nearest(points: np.ndarray, count: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield each row, its nearest others, and their squared distances."""
    sizes = (points**2).sum(axis=1)
    for first in range(0, len(points) if len(points) > 1 else 0, _ROWS_AT_ONCE):
        block = points[first : first + _ROWS_AT_ONCE]
        distances = sizes[first : first + len(block), None] + sizes - 2 * block @ points.T
        distances[np.arange(len(block)), first + np.arange(len(block))] = np.inf
        others = np.argpartition(distances, min(count, len(points) - 1) - 1, axis=1)[
            :, : min(count, len(points) - 1)
        ]
        yield from zip(range(first, len(points)), others, np.take_along_axis(distances, others, axis=1))


def _is_copy(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether the two waves match where they overlap, at a lag that keeps half the energy of one of them."""
    from scipy.signal import correlate

    a, b = a.astype(np.float32), b.astype(np.float32)
    products = np.abs(correlate(a, b, method="fft"))
    lag = (peak := int(products.argmax())) - len(b) + 1
    ours, theirs = a[max(lag, 0) : lag + len(b)], b[max(-lag, 0) : len(a) - lag]
    # The best lag may lie between two samples, so a part of the next one's product belongs to it.
    beside = np.delete(products[max(peak - 1, 0) : peak + 2], min(peak, 1)).max(initial=0)
    overlap = max(ours @ ours / (a @ a + 1e-30), theirs @ theirs / (b @ b + 1e-30))
    match = (products[peak] + 0.3 * beside * (beside > 0.5 * products[peak])) / np.sqrt(
        (ours @ ours) * (theirs @ theirs) + 1e-30
    )
    return bool(overlap > _LEAST_OVERLAP and match > _ALIKE)


def copied_recordings(prints: Sequence[Print]) -> set[tuple[int, int]]:
    near = _nearest(np.array([own.spectrum for own in prints]), _CANDIDATES)
    pairs = {(min(row, other), max(row, other)) for row, others, _ in near for other in others.tolist()}
    return {(a, b) for a, b in pairs if _is_copy(prints[a].wave, prints[b].wave)}


def copied_rows(values: Doubles) -> set[tuple[int, int]]:
    """Rows of measures that lie far closer to each other than neighbours usually do."""
    scaler = Scaler.fitted(values)
    if np.count_nonzero(scaler.scales) < _LEAST_COLUMNS:  # a few measures agree by chance
        return set()
    near = [
        x
        for x in _nearest(scaler(values), _CANDIDATES)
        if 2 * np.isfinite(values[x[0], scaler.scales > 0]).mean() > 1
    ]
    limit = _NEAR_SHARE**2 * np.median([distances.max() for _, _, distances in near] or 0) + 1e-9
    return {
        (min(row, other), max(row, other)) for row, others, far in near for other in others[far < limit].tolist()
    }
