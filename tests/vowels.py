"""Synthetic vowels with known cycles, noise and formants."""

import numpy as np
import soxr
from scipy.signal import lfilter

FINE = 192_000


def vowel(
    f0=120,
    jitter=0.0,
    shimmer=0.0,
    hnr=None,
    formants=(700, 1200, 2600, 3500, 4500),
    seconds=1.5,
    rate=16000,
    seed=0,
):
    """Return the samples, and the local jitter and shimmer of its pulses in percent."""
    random, count = np.random.default_rng(seed), int(seconds * f0)
    periods = np.round(FINE / f0 * (1 + jitter * random.standard_normal(count))).astype(int)
    amplitudes = 1 + shimmer * random.standard_normal(count)
    pulses = np.zeros(periods.sum())
    pulses[np.cumsum(periods) - periods] = amplitudes
    samples = lfilter([1], [1, -0.97], soxr.resample(pulses, FINE, rate))
    for k, hertz in enumerate(x for x in formants if x < rate / 2):
        radius = np.exp(-np.pi * (110 + 30 * k) / rate)
        samples = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hertz / rate), radius**2], samples)
    samples -= samples.mean()
    if hnr is not None:
        samples += samples.std() * 10 ** (-hnr / 20) * random.standard_normal(len(samples))
    local = (100 * np.abs(np.diff(x)).mean() / x.mean() for x in (periods, amplitudes))
    return 0.5 * samples / np.abs(samples).max(), *local
