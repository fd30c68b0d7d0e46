"""The `lp` set, which is Zhu's source and tract features, and the `mfcc` set."""

import numpy as np

from voxgauge.arrays import Doubles, moments
from voxgauge.corpus.audio import Audio
from voxgauge.features.framing import frames_at
from voxgauge.features.periodicity import HOP, RATE
from voxgauge.features.prediction import burg, residuals
from voxgauge.measures.sound import MFCC, Sound, deviation, mean

_ORDER, _LENGTH, _MOST_FRAMES = 18, 400, 3000
_MOMENTS = ("mean", "sd", "skewness", "kurtosis")
LP_COLUMNS = (
    *(f"lp_a{k}" for k in range(1, _ORDER + 1)),
    "lp_f0_mean",
    "lp_f0_sd",
    *(
        f"lp_{kind}_{moment}_{over}"
        for kind in ("voiced", "unvoiced")
        for moment in _MOMENTS
        for over in ("mean", "sd")
    ),
)
MFCC_COLUMNS = tuple(f"mfcc_{k}_{what}" for what in ("mean", "sd", "delta_sd") for k in range(MFCC.cepstra))


def lp_measures(sound: Sound) -> list[float]:
    samples = sound.samples / np.sqrt(sound.powers[sound.sounding].mean())
    (polynomials, voiced), (_, unvoiced) = (
        _analysed(samples, kind & sound.sounding) for kind in (sound.f0 > 0, sound.f0 == 0)
    )
    f0 = sound.f0[sound.f0 > 0]
    spreads = (figure(moment) for moment in (*voiced, *unvoiced) for figure in (mean, deviation))
    return [*map(mean, -polynomials.T[1:]), mean(f0), deviation(f0), *spreads]


def _analysed(samples: np.ndarray, chosen: np.ndarray) -> tuple[Doubles, Doubles]:
    """Return the polynomials of an even sample of these frames, and (4, frames) moments of their residuals."""
    numbers = np.flatnonzero(chosen)
    frames = frames_at(samples, (numbers[:: 1 + len(numbers) // _MOST_FRAMES] + 0.5) * HOP, _LENGTH)
    polynomials = burg(frames, _ORDER)
    errors = residuals(frames.astype(np.float64), polynomials)[:, _ORDER:]
    return polynomials, moments(errors, 1e-30)


def mfcc_measures(sound: Sound) -> list[float]:
    cepstra, weights = sound.mfcc.raw_cepstra(Audio(sound.samples, RATE))
    own, deltas = cepstra[:, weights > 0.5], np.gradient(cepstra, axis=1)[:, weights > 0.5]
    return [*map(mean, own), *map(deviation, own), *map(deviation, deltas)]
