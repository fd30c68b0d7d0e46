"""Cry units, and the book's ten cry modes within them, by rule. Everything counts frames of 10 ms."""

import functools
import itertools

import numpy as np

from voxgauge.arrays import Bools, Doubles, Floats, Longs, runs_of
from voxgauge.features.periodicity import HOP, RATE
from voxgauge.features.spectra import Filterbank
from voxgauge.kernels.cache import kernel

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
    noise, peak = np.quantile(levels, [0.05, 0.98])
    limit = np.clip(noise + _OVER_NOISE_DB, peak - _UNDER_PEAK_DB, peak - _WEAK_DB)
    loud = levels > limit
    for start, end in runs_of(~loud):
        loud[start:end] = end - start < _MIN_GAP and start > 0 and end < len(loud)
    return [(start, end) for start, end in runs_of(loud) if end - start >= _MIN_UNIT]


@functools.cache
def _narrow_band() -> Filterbank:
    return Filterbank(np.hanning(640), np.eye(_SIZE // 4 + 1, _SIZE // 2 + 1), hop=HOP)


def harmonic_breaks(samples: Floats, f0: Doubles) -> tuple[Doubles, np.ndarray]:
    """Return F0, and the frames with lines between its harmonics. A track that followed those lines is doubled."""
    powers, frames = _narrow_band()(samples), np.arange(len(f0))

    def comb(first: float, step: float) -> Doubles:
        bins = np.rint((first + step * np.arange(3))[:, None] * f0 * (_SIZE / RATE)).astype(int)
        return 10 * np.log10(powers[np.minimum(bins, len(powers) - 1), frames] + 1e-12)

    # An odd line is set against the mean of its neighbours, so that the spectrum's slope cancels.
    dips = ((comb(2, 2) + comb(4, 2)) / 2 - comb(3, 2)).min(axis=0)
    halved = (f0 > _LOWEST_CRY_HZ / 2) & (f0 < _HIGHEST_HALVED_HZ)
    halved &= np.convolve(halved & (dips > 3), np.ones(_MIN_MODE))[_MIN_MODE // 2 :][: len(f0)] > _MIN_MODE / 2
    between = comb(1.5, 1)
    lined = (between - np.maximum(comb(1.25, 1), comb(1.75, 1))).mean(axis=0) > 8
    lined &= (comb(1, 1) - between).mean(axis=0) < 25
    return np.where(halved, 2 * f0, f0), halved | (lined & (f0 > _LOWEST_CRY_HZ))


@kernel
def _smoothed(values: Doubles, span: int) -> Doubles:
    """Under a Hann window. The ends are mirrored upside down, so that a line goes on straight past them."""
    last, padded = len(values) - 1, np.empty(len(values) + span - 1)
    for k in range(len(padded)):
        turns, at = divmod(k - span // 2, max(2 * last, 1))
        value = values[at] if at <= last else 2 * values[last] - values[2 * last - at]
        padded[k] = value + 2 * turns * (values[last] - values[0])
    result = np.zeros(len(values))
    for k in range(span):
        weight = (1 - np.cos(2 * np.pi * (k + 1) / (span + 1))) / (span + 1)
        for t in range(len(values)):
            result[t] += weight * padded[t + k]
    return result


@kernel
def _modes_of_tune(f0: Doubles, weak: Bools) -> Longs:
    """The modes of one voiced stretch, by its contour. Leaps, such as a shift of register, are taken out of it."""
    count = len(f0)
    tune, modes = np.zeros(count), np.full(count, FLAT)
    for t in range(1, count):
        step = 12 * np.log2(f0[t] / f0[t - 1])
        tune[t] = tune[t - 1] + (step if abs(step) < 2 else 0.0)
    trend = _smoothed(tune, _SPAN)
    course, quick = _smoothed(trend, _SPAN), _smoothed(tune, 3)
    for t in range(count):
        wobbles = 0
        for k in range(t - _SPAN // 2, t + _SPAN // 2 + 1):
            at = min(k % (2 * count), (-1 - k) % (2 * count))  # mirrored at the ends
            wobbles += abs(quick[at] - trend[at]) > _WOBBLE
        before, after = max(t - 1, 0), min(t + 1, count - 1)
        slope = 100 * (course[after] - course[before]) / max(after - before, 1)
        if wobbles > _SPAN // 2:
            modes[t] = WEAK if weak[t] else VIBRATION
        elif abs(slope) > _SLOPE:
            modes[t] = RISING if slope > 0 else FALLING
    return modes


def _without_flickers(modes: Longs) -> Longs:
    """A brief mode becomes the nearest lasting one, or the commonest if none lasts."""
    runs = np.cumsum(np.append(False, modes[1:] != modes[:-1]))
    if not len(kept := np.flatnonzero(np.bincount(runs)[runs] >= _MIN_MODE)):
        return np.full_like(modes, np.bincount(modes).argmax())
    return modes[kept[np.interp(np.arange(len(modes)), kept, np.arange(len(kept))).round().astype(int)]]


def modes_of(units: list[tuple[int, int]], levels: Doubles, f0: Doubles, breaks: np.ndarray) -> Longs:
    """Return each frame's index in `MODES`, or -1 outside the units."""
    from scipy.ndimage import uniform_filter1d

    modes, is_weak = np.full(len(levels), -1), levels < np.quantile(levels, 0.98) - _WEAK_DB
    for (start, end), (after, later) in itertools.pairwise([*units, (len(levels) + _BREATH_GAP + 1, 0)]):
        own, weak, pitch = np.full(end - start, DYSPHONATION), is_weak[start:end], f0[start:end]
        for first, last in runs_of(pitch > 0):
            own[first:last] = _modes_of_tune(pitch[first:last], weak[first:last])
        own[(pitch > 0) & breaks[start:end]], own[pitch > _HYPER_HZ] = BREAK, HYPER
        votes = uniform_filter1d(1.0 * (own[:, None] == np.arange(len(MODES))), _MIN_MODE, axis=0, mode="constant")
        votes[:, DYSPHONATION] *= np.where(weak, 0.2, 1)  # a voice that fades is not turbulent
        own = _without_flickers(votes.argmax(axis=1))
        for first, last in runs_of((own == WEAK) | (own == VIBRATION))[-1:]:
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
