"""The `wavelet` set: the energy and entropy of wavelet packets, in frames of 40 ms that overlap by half."""

import numpy as np

from voxgauge.arrays import moments
from voxgauge.measures.sound import Sound

WAVELET, LEVELS, STEP = "db8", 3, 320
COLUMNS = tuple(
    f"wp_{level}_{node}_{what}_{moment}"
    for level in range(1, LEVELS + 1)
    for node in range(2**level)
    for what in ("energy", "entropy")
    for moment in ("mean", "sd", "skewness", "kurtosis")
)
_MIN_FRAMES = 4


def wavelet_measures(sound: Sound) -> list[float]:
    """Nodes are in order of frequency. Those above the recording's bandwidth are undefined."""
    import pywt

    count = len(sound.samples) // STEP
    kept = np.flatnonzero(sound.sounding[1 : 2 * count - 2 : 2] | sound.sounding[2 : 2 * count - 1 : 2])
    if len(kept) < _MIN_FRAMES:
        return [np.nan] * len(COLUMNS)
    nodes, found = sound.samples[None, : count * STEP] / np.sqrt(sound.powers[sound.sounding].mean()), []
    for level in range(1, LEVELS + 1):
        halves = np.stack(pywt.dwt(nodes, WAVELET, "periodization"), axis=1)
        halves[1::2] = halves[1::2, ::-1].copy()  # decimating an upper half turns its spectrum over
        nodes = halves.reshape(2**level, -1)
        squares = (nodes * nodes).reshape(2**level, count, -1) + np.float32(1e-12)
        sums = np.array(
            [np.einsum("nfk->nf", squares), np.einsum("nfk,nfk->nf", squares, np.log(squares))], np.float64
        )
        energies, weighted = sums[:, :, kept] + sums[:, :, kept + 1]
        tracks = np.stack([10 * np.log10(energies / (2 * STEP)), np.log(energies) - weighted / energies], axis=1)
        found.append(np.moveaxis(moments(tracks, 1e-12), 0, -1))
        found[-1][np.arange(2**level) * 8000 / 2**level >= sound.bandwidth] = np.nan
    return np.concatenate(found, axis=None).tolist()
