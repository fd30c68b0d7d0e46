"""The six multitaper features of Chronset (Roux, Armstrong and Carreiras, 2017), every millisecond.

The reference program pads each transform 64-fold. Twofold padding already determines every spectrum exactly, so it
is used here, and the one feature that depends on the padding is computed as the reference's padding would give it.
"""

import functools
from typing import NamedTuple

import numpy as np
import scipy.fft
from scipy.ndimage import convolve1d

from voxgauge.arrays import Doubles, Floats
from voxgauge.kernels.cache import kernel

NAMES = ("amplitude", "entropy", "spectral_change", "amplitude_modulation", "frequency_modulation", "harmonics")
WINDOW_MS = 10

_TAPERS, _TIME_BANDWIDTH = 9, 5
_LOWEST_HZ = 80
_PADDING, _REFERENCE_PADDING = 2, 64
_SMOOTHING_FRAMES = (20, 20, 6, 20, 20, 20)
_FRAMES_AT_ONCE = 48


class _Plan(NamedTuple):
    tapers: Floats
    size: int
    bin_weights: Floats
    """Each bin's share of the range from 80 Hz up."""
    to_quefrencies: Floats
    quefrency_weights: Floats


def slepian_tapers(length: int) -> Doubles:
    """The eigenvectors of Slepian's tridiagonal matrix, with the usual signs."""
    n = np.arange(length)
    diagonal = ((length - 1) / 2 - n) ** 2 * np.cos(2 * np.pi * _TIME_BANDWIDTH / length)
    tapers = np.linalg.eigh(np.diag(diagonal) + np.diag(n[1:] * (length - n[1:]) / 2, -1))[1].T[::-1][:_TAPERS]
    first_lobes = (tapers**2 > 1 / length).argmax(axis=1)
    return tapers * np.sign(tapers[np.arange(_TAPERS), first_lobes])[:, None]


@functools.cache
def _plan(rate: int) -> _Plan:
    length = round(rate * WINDOW_MS / 1000)
    size, reference = (padding << (length - 1).bit_length() for padding in (_PADDING, _REFERENCE_PADDING))
    bins = np.arange(size // 2 + 1)
    weights = np.clip(bins + 0.5 - _LOWEST_HZ * size / rate, 0, 1) * np.where(bins == bins[-1], 0.5, 1)
    # The frequency derivative is a sine series in the lag, so its transform over the reference's bins is a sum of
    # geometric series. Its log power is smooth at all but the lowest quefrencies, and a sample gives its mean.
    first = -(-_LOWEST_HZ * reference // rate)
    count, lags = reference // 2 + 1 - first, np.arange(1, length)
    edges = np.append(np.linspace(0, length / 2, 21)[:-1], np.geomspace(length / 2, count / 2, 21))
    turns = np.round((edges[:-1] + edges[1:]) / 2) / count

    def series(steps: Doubles) -> np.ndarray:
        rates = steps[:, None] - turns
        return np.exp(1j * np.pi * (2 * first * steps[:, None] + (count - 1) * rates)) * (
            np.sinc(count * rates) / np.sinc(rates)
        )

    by_lag = series(lags / reference) - series(-lags / reference)
    matrix = np.sin(2 * np.pi * np.outer(bins, lags) / size) @ np.hstack([by_lag.real, by_lag.imag])
    arrays = slepian_tapers(length), weights / weights.sum(), matrix, np.diff(edges) / edges[-1]
    tapers, weights, matrix, shares = (np.ascontiguousarray(array, np.float32) for array in arrays)
    return _Plan(tapers, size, weights, matrix, shares)


def prepared(samples: Floats, rate: int) -> Doubles:
    """Fill runs of zeros with faint noise, remove trends, and take the first difference."""
    signal, zero = samples.astype(np.float64), samples == 0
    in_run = zero & np.roll(zero, 1) & np.roll(zero, -1)
    signal[in_run] = np.random.default_rng(0).normal(0, 1e-5 * np.abs(signal).max() + 1e-12, in_run.sum())
    for size in len(signal), rate // 2, rate // 4, rate // 10:
        whole = len(signal) // size * size
        for pieces in signal[:whole].reshape(-1, size), signal[None, whole:]:
            if pieces.shape[1] > 1:
                ramp = np.linspace(-1, 1, pieces.shape[1])
                pieces -= pieces.mean(axis=1, keepdims=True) + np.outer(pieces @ ramp / (ramp @ ramp), ramp)
    return np.diff(signal)


def multitaper_features(samples: Floats, rate: int) -> Floats:
    """Return (6, frames), each scaled to 0..1. Frame `t` spans the 10 ms from `t` ms on."""
    plan, signal = _plan(rate), prepared(samples, rate)
    length, scale = plan.tapers.shape[1], np.abs(signal).max() / 100  # keeps sixth powers within float32
    windows = np.lib.stride_tricks.sliding_window_view((signal / scale).astype(np.float32), length)
    starts = np.arange(1 + (len(windows) - 1) * 1000 // rate) * rate // 1000
    features = np.empty((len(starts), len(NAMES)))
    padded = np.zeros((_FRAMES_AT_ONCE, _TAPERS, plan.size), np.float32)
    for first in range(0, len(starts), _FRAMES_AT_ONCE):
        frames, rows = windows[starts[first : first + _FRAMES_AT_ONCE]], features[first : first + _FRAMES_AT_ONCE]
        np.multiply(frames[:, None], plan.tapers, out=padded[: len(frames), :, :length])
        powers, by_frequency = _measure(scipy.fft.rfft(padded[: len(frames)]), plan.bin_weights, rows)
        rows[:, 1] = np.log(powers + 1e-30) @ plan.bin_weights - np.log(powers @ plan.bin_weights + 1e-30)
        real, imaginary = np.hsplit(by_frequency @ plan.to_quefrencies, 2)
        rows[:, 5] = np.log(real**2 + imaginary**2 + 1e-30) @ plan.quefrency_weights
    features[:, 0] = np.log1p(features[:, 0] * scale**2)
    features[features[:, 2] < 0.05 * features[:, 2].max(), 2] = 0
    smooth = np.array(
        [
            convolve1d(values, np.exp(-0.5 * np.linspace(-2.5, 2.5, frames) ** 2), mode="nearest")
            for values, frames in zip(features.T, _SMOOTHING_FRAMES)
        ]
    )
    smooth -= smooth.min(axis=1, keepdims=True)
    return (smooth / (smooth.max(axis=1, keepdims=True) + 1e-300)).astype(np.float32)


@kernel
def _measure(spectra: np.ndarray, weights: Floats, features: Doubles) -> tuple[Floats, Floats]:
    """Fill in the features that need no logarithm. Return the powers and their frequency derivatives."""
    count, tapers, bins = spectra.shape
    powers, by_frequency = np.zeros((count, bins), np.float32), np.zeros((count, bins), np.float32)
    by_time = np.empty(bins, np.float32)
    for t in range(count):
        by_time[:] = 0
        power, slope = powers[t], by_frequency[t]
        for k in range(tapers):
            this, after = spectra[t, k], spectra[t, min(k + 1, tapers - 1)]
            weight = np.float32(np.sqrt(k + 1) / (tapers - 1) if k + 1 < tapers else 0)
            for f in range(bins):
                a, b = this[f], after[f]
                power[f] += (a.real * a.real + a.imag * a.imag) * np.float32(1 / tapers)
                by_time[f] += weight * (a.real * b.real + a.imag * b.imag)
                slope[f] -= weight * (a.imag * b.real - a.real * b.imag)
        top = change = modulation = top_time = top_frequency = 0.0
        for f in range(bins):
            if weights[f] > 0:
                squared = np.float64(by_time[f]) ** 2
                top, change = max(top, power[f]), max(change, squared * slope[f])
                top_time, top_frequency = max(top_time, squared), max(top_frequency, np.float64(slope[f]) ** 2)
                modulation += weights[f] * squared
        features[t, 0], features[t, 2], features[t, 3] = top, change, modulation
        features[t, 4] = np.arctan2(top_time, top_frequency)
    return powers, by_frequency
