"""The `modulation` set: Zhu's modulation spectrogram, in 20 by 20 bins, and the shapes of its rows and columns."""

import functools

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.features.periodicity import RATE
from voxgauge.features.spectra import Filterbank
from voxgauge.measures.sound import Sound

BANDS, BAND_HZ, RATES = 20, 400, 20
SIZE, HOP = 256, 128
_SHAPES = ("centroid", "spread", "skewness", "kurtosis", "entropy", "flatness", "crest", "flux")
_ROWS, _COLUMNS = [f"f{BAND_HZ * band}" for band in range(BANDS)], [f"m{rate}" for rate in range(RATES)]
COLUMNS = (
    "mod_depth",
    *(f"mod_{band}_{rate}" for band in _ROWS for rate in _COLUMNS),
    *(f"mod_{line}_{shape}" for line in _ROWS + _COLUMNS for shape in _SHAPES),
)
_MIN_SECONDS = 0.5
_OWNERS = np.arange(SIZE // 2) * RATE // SIZE // BAND_HZ


@functools.cache
def _spectrum() -> Filterbank:
    return Filterbank(np.hanning(SIZE + 1)[:-1], np.eye(SIZE // 2, SIZE // 2 + 1), hop=HOP)


def modulation_spectrogram(samples: Floats, bands: int = BANDS) -> tuple[Doubles, float]:
    """Return the (bands, rates) shares of the power that fluctuates, and its part in all the power."""
    from scipy.fft import rfft

    envelopes = np.sqrt(_spectrum()(samples)[bands > _OWNERS])
    whole = float(np.vdot(envelopes, envelopes))
    envelopes -= envelopes.mean(axis=1, keepdims=True)
    # Padded to whole seconds, each hertz has as many bins. With one, the lowest would hold only the mean.
    seconds = max(-(-envelopes.shape[1] * HOP // RATE), 3)
    spectra = rfft(envelopes, seconds * RATE // HOP)[:, : RATES * seconds].view(np.float32)
    parts = spectra.reshape(len(spectra), RATES, -1)
    powers = np.einsum("frk,frk->fr", parts, parts).astype(np.float64) + 1e-30
    powers = np.add.reduceat(powers, np.searchsorted(_OWNERS, range(bands)))
    return powers / powers.sum(), 2 * powers.sum() / (seconds * RATE // HOP) / (whole + 1e-30)


def descriptors(lines: Doubles, places: np.ndarray) -> Doubles:
    """Return (len(lines), 8), taking each line as a distribution over `places`."""
    shares = lines / lines.sum(axis=1, keepdims=True)
    centroids = shares @ places
    offsets, logs = places - centroids[:, None], np.log(shares)
    squares = shares * offsets * offsets
    spreads = np.sqrt(squares.sum(axis=1)) + 1e-30
    skews, tails = (squares * offsets).sum(axis=1) / spreads**3, (squares * offsets**2).sum(axis=1) / spreads**4
    entropies, flatnesses = (
        -(shares * logs).sum(axis=1) / np.log(len(places)),
        np.exp(logs.mean(axis=1)) * len(places),
    )
    steps = np.linalg.norm(np.diff(shares, axis=0), axis=1)
    crests, fluxes = shares.max(axis=1) * len(places), np.append(steps[:1], steps)
    return np.column_stack([centroids, spreads, skews, tails, entropies, flatnesses, crests, fluxes])


def modulation_measures(sound: Sound) -> list[float]:
    """The bands above the recording's bandwidth are undefined."""
    if sound.trimmed.seconds < _MIN_SECONDS:
        return [np.nan] * len(COLUMNS)
    bands = min(int(sound.bandwidth // BAND_HZ), BANDS)
    shares, depth = modulation_spectrogram(sound.samples, bands)
    levels, rows = np.full((BANDS, RATES), np.nan), np.full((BANDS, len(_SHAPES)), np.nan)
    levels[:bands], rows[:bands] = 10 * np.log10(shares), descriptors(shares, np.arange(RATES) + 0.5)
    columns = descriptors(shares.T, BAND_HZ * (np.arange(bands) + 0.5))
    return np.concatenate([[10 * np.log10(depth)], levels, rows, columns], axis=None).tolist()
