"""Chronset's formulas in plain NumPy, at the reference program's padding. Slow, and easy to check."""

import numpy as np
from scipy.ndimage import convolve1d, label
from scipy.signal import detrend
from scipy.signal.windows import dpss, gaussian


def reference_features(samples, rate):
    signal, zero = samples.astype(float), samples == 0
    runs = zero & np.roll(zero, 1) & np.roll(zero, -1)
    signal[runs] = np.random.default_rng(0).normal(0, 1e-5 * np.abs(signal).max() + 1e-12, runs.sum())
    for size in len(signal), rate // 2, rate // 4, rate // 10:
        signal = detrend(signal, bp=np.arange(0, len(signal), size))
    signal = np.diff(signal)

    length = round(rate / 100)
    tapers, size = dpss(length, 5, 9), 64 * 2 ** int(np.ceil(np.log2(length)))
    kept = np.fft.rfftfreq(size, 1 / rate) >= 80
    rows = []
    for start in np.arange(1 + (len(signal) - length) * 1000 // rate) * rate // 1000:
        spectra = np.fft.rfft(tapers * signal[start : start + length], size)[:, kept]
        power = np.mean(np.abs(spectra) ** 2, axis=0)
        pairs = np.mean(np.sqrt(np.arange(1, 9))[:, None] * spectra[:-1] * spectra[1:].conj(), axis=0)
        by_time, by_frequency = pairs.real, -pairs.imag
        rows.append(
            [
                np.max(20 * np.log1p(power) / np.log(10)),
                np.log(power).mean() - np.log(power.mean()),
                np.max(by_time**2 * by_frequency),
                np.sum(by_time**2),
                np.arctan(np.max(by_time**2) / np.max(by_frequency**2)),
                np.log(np.abs(np.fft.fft(by_frequency)) ** 2).mean(),
            ]
        )
    features = np.array(rows).T
    features[2, features[2] < 0.05 * features[2].max()] = 0
    for values, frames in zip(features, [20, 20, 6, 20, 20, 20]):
        smooth = convolve1d(values, gaussian(frames, (frames - 1) / 5), mode="nearest")
        values[:] = (smooth - smooth.min()) / np.ptp(smooth)
    return features


def reference_onset(features, thresholds):
    """In milliseconds. A frame's time is the middle of its window."""
    votes = features > np.array(thresholds)[:, None]
    votes[[1, 4]] = (features < np.array(thresholds)[:, None])[[1, 4]]
    spans, count = label(votes.sum(axis=0) >= 4)
    loud = label(votes[0])[0]
    for span in (spans == number for number in range(1, count + 1)):
        if span.sum() >= 35:
            touching = loud[span & votes[0]]
            return max(np.argmax(loud == touching[0] if len(touching) else span) + 5 - 10, 0)
    return np.nan
