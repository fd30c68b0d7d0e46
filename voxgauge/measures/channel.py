"""The `channel` set: what a recording tells of its microphone, room and handling, and not of the voice."""

import functools

import numpy as np

from voxgauge.features.periodicity import HOP, RATE
from voxgauge.features.spectra import Filterbank
from voxgauge.measures.sound import Sound

_EDGES = (0, 90, 200, 400, 800, 1500, 2500, 3400, 4400, 5600, 7000, 8000)
COLUMNS = (
    *(f"channel_{name}" for name in ("rate", "bandwidth", "seconds", "zeros", "peak", "clipped", "noise")),
    *(f"channel_noise_{hertz}" for hertz in _EDGES[:-1]),
)
_PAUSE_DB, _MIN_PAUSE_FRAMES = 15.0, 5


@functools.cache
def _bands() -> Filterbank:
    owners = np.searchsorted(_EDGES, np.fft.rfftfreq(512, 1 / RATE), "right") - 1
    return Filterbank(np.hanning(512), np.arange(len(_EDGES) - 1)[:, None] == owners, hop=HOP)


def channel_measures(sound: Sound) -> list[float]:
    """Noise is that of the quieter half of the pauses. A recording with no pause has none."""
    audio, powers = sound.audio, _bands()(sound.samples).astype(np.float64)
    sizes, energies = np.abs(audio.samples), powers.sum(axis=0)
    peak = float(sizes.max())
    values = [
        audio.rate,
        sound.bandwidth,
        audio.seconds,
        audio.seconds - sound.trimmed.seconds,
        20 * np.log10(peak),
    ]
    values.append(100 * float(np.mean(sizes > 0.99 * peak)))
    pauses = np.flatnonzero((energies > 0) & (energies < np.quantile(energies, 0.95) * 10 ** (-_PAUSE_DB / 10)))
    if len(pauses) < _MIN_PAUSE_FRAMES:
        return values + [np.nan] * len(_EDGES)
    noise = np.median(powers[:, pauses[energies[pauses] <= np.median(energies[pauses])]], axis=1) + 1e-30
    full_scale = 256 * np.sum(np.hanning(512) ** 2)
    return [
        *values,
        10 * np.log10(noise.sum() * peak**2 / full_scale),
        *(10 * np.log10(noise / noise.sum() + 1e-8)),
    ]
