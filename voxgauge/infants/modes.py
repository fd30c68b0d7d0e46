"""Cry units, and the book's ten cry modes within them, by rule. Everything counts frames of 10 ms."""

import functools
import itertools

import numpy as np

from voxgauge.arrays import Doubles, Floats, Longs, runs_of
from voxgauge.features.periodicity import HOP, RATE
from voxgauge.features.spectra import Filterbank

MODES = (
    "flat",
    "rising",
    "falling",
    "double harmonic break",
    "glottal roll",
    "weak vibration",
    "vibration",
    "hyperphonation",
    "inspiratory phonation",
    "dysphonation",
)
FLAT, RISING, FALLING, BREAK, ROLL, WEAK, VIBRATION, HYPER, INSPIRATORY, DYSPHONATION = range(10)

_OVER_NOISE_DB, _UNDER_PEAK_DB, _WEAK_DB = 8.0, 27.0, 10.0
_MIN_UNIT, _MIN_GAP, _MAX_BREATH, _BREATH_GAP, _MIN_MODE = 8, 5, 25, 30, 9
_HYPER_HZ, _LOWEST_CRY_HZ, _HIGHEST_HALVED_HZ = 1000.0, 250.0, 340.0
_SLOPE, _WOBBLE = 2.5, 0.3
"""Semitones a second of a rise or fall, and the root mean square in semitones of a vibration."""
_SPAN = 21
_SIZE = 1024


def units_in(levels: Doubles) -> list[tuple[int, int]]:
    """A unit is the sound of one breath. `levels` are in decibels."""
    peak = np.quantile(levels, 0.98)
    limit = np.clip(np.quantile(levels, 0.05) + _OVER_NOISE_DB, peak - _UNDER_PEAK_DB, peak - _WEAK_DB)
    loud = levels > limit
    for start, end in runs_of(~loud):
        loud[start:end] = end - start < _MIN_GAP and start > 0 and end < len(loud)
    return [(start, end) for start, end in runs_of(loud) if end - start >= _MIN_UNIT]


@functools.cache
def _narrow_band() -> Filterbank:
    return Filterbank(np.hanning(640), np.eye(_SIZE // 4 + 1, _SIZE // 2 + 1), hop=HOP)


def harmonic_breaks(samples: Floats, f0: Doubles) -> tuple[Doubles, np.ndarray]:
    """Return F0, and the frames with lines between its harmonics. A track that followed those lines is doubled."""
    levels = 10 * np.log10(_narrow_band()(samples)[:, : len(f0)] + 1e-12)

    def comb(first: float, step: float) -> Doubles:
        bins = np.round(np.outer(first + step * np.arange(3), f0) * _SIZE / RATE).astype(int)
        return np.take_along_axis(levels, np.minimum(bins, len(levels) - 1), axis=0)

    # An odd line is set against the mean of its neighbours, so that the spectrum's slope cancels.
    dips = ((comb(2, 2) + comb(4, 2)) / 2 - comb(3, 2)).min(axis=0)
    halved = (f0 > _LOWEST_CRY_HZ / 2) & (f0 < _HIGHEST_HALVED_HZ)
    halved &= np.convolve(halved & (dips > 3), np.ones(_MIN_MODE))[_MIN_MODE // 2 :][: len(f0)] > _MIN_MODE / 2
    between = comb(1.5, 1)
    lined = (between - np.maximum(comb(1.25, 1), comb(1.75, 1))).mean(axis=0) > 8
    lined &= (comb(1, 1) - between).mean(axis=0) < 25
    return np.where(halved, 2 * f0, f0), halved | (lined & (f0 > _LOWEST_CRY_HZ))


def _smoothed(values: Doubles, span: int) -> Doubles:
    """A line goes on straight past the ends."""
    padded = np.pad(values, span // 2, "reflect", reflect_type="odd")
    return np.convolve(padded, np.hanning(span + 2)[1:-1] / (span + 1) * 2, "valid")


def _without_flickers(modes: Longs) -> Longs:
    """A brief mode becomes the nearest lasting one, or the commonest if none lasts."""
    runs = np.split(np.arange(len(modes)), np.flatnonzero(np.diff(modes)) + 1)
    if not (lasting := [run for run in runs if len(run) >= _MIN_MODE]):
        return np.full_like(modes, np.bincount(modes).argmax())
    kept = np.concatenate(lasting)
    return modes[kept[np.interp(np.arange(len(modes)), kept, np.arange(len(kept))).round().astype(int)]]


def modes_of(units: list[tuple[int, int]], levels: Doubles, f0: Doubles, breaks: np.ndarray) -> Longs:
    """Return each frame's index in `MODES`, or -1 outside the units."""
    from scipy.ndimage import median_filter, uniform_filter1d

    modes, peak = np.full(len(levels), -1), np.quantile(levels, 0.98)
    for (start, end), (after, later) in itertools.pairwise([*units, (len(levels) + _BREATH_GAP + 1, 0)]):
        own, weak, voiced = (
            np.full(end - start, DYSPHONATION),
            levels[start:end] < peak - _WEAK_DB,
            f0[start:end] > 0,
        )
        for first, last in runs_of(voiced):
            # Leaps, such as a shift of register, are taken out of the contour.
            steps = np.diff(12 * np.log2(f0[start + first : start + last]), prepend=np.nan)
            tune = np.cumsum(np.where(np.abs(steps) < 2, steps, 0))
            trend = _smoothed(tune, _SPAN)
            slopes = 100 * np.gradient(_smoothed(trend, _SPAN)) if len(tune) > 1 else 0 * tune
            wobbles = median_filter(np.abs(_smoothed(tune, 3) - trend), _SPAN, mode="reflect") > _WOBBLE
            own[first:last] = np.select(
                [wobbles, slopes > _SLOPE, slopes < -_SLOPE],
                [np.where(weak[first:last], WEAK, VIBRATION), RISING, FALLING],
                FLAT,
            )
        own[voiced & breaks[start:end]], own[f0[start:end] > _HYPER_HZ] = BREAK, HYPER
        votes = uniform_filter1d(1.0 * (own[:, None] == np.arange(len(MODES))), _MIN_MODE, axis=0, mode="constant")
        votes[:, DYSPHONATION] *= np.where(weak, 0.2, 1)  # a voice that fades is not turbulent
        own = _without_flickers(votes.argmax(axis=1))
        for first, last in runs_of(np.isin(own, (WEAK, VIBRATION)))[-1:]:
            fades = levels[start + first : start + last]
            if (
                len(own) - last < _MIN_MODE
                and np.median(fades[: len(fades) // 3 + 1]) > np.median(fades[-len(fades) // 3 :]) + 5
            ):
                own[first:] = ROLL
        if end - start <= _MAX_BREATH < later - after and after - end <= _BREATH_GAP:
            own[:] = INSPIRATORY
        modes[start:end] = own
    return modes
