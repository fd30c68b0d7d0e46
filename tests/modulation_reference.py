"""The modulation set, stated plainly in SciPy."""

import numpy as np
from scipy import signal, stats


def _shape(line, before, places):
    shares = line / line.sum()
    centroid = np.sum(shares * places)
    spread = np.sqrt(np.sum(shares * (places - centroid) ** 2))
    moments = (np.sum(shares * ((places - centroid) / spread) ** k) for k in (3, 4))
    evenness = stats.entropy(shares, base=len(line)), stats.gmean(line) / line.mean(), line.max() / line.mean()
    return centroid, spread, *moments, *evenness, np.linalg.norm(shares - before / before.sum())


def modulation_reference(samples):
    """At 16 kHz. Return the shares in dB, the rows' descriptors and the columns'."""
    padded = np.pad(samples, (64, 192), "symmetric")
    hertz, _, spectra = signal.stft(padded, 16000, nperseg=256, detrend="constant", boundary=None, padded=False)
    envelopes = np.abs(spectra)[:, : (len(samples) + 64) // 128]
    size = 125 * max(-(-envelopes.shape[1] // 125), 3)
    powers = np.abs(np.fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True), size)) ** 2
    rates = np.arange(powers.shape[1]) * 125 // size
    rows = np.array([powers[hertz // 400 == band].sum(axis=0) for band in range(20)])
    bins = np.column_stack([rows[:, rates == rate].sum(axis=1) for rate in range(20)])
    shapes = (
        [_shape(line, lines[abs(k - 1)], (np.arange(20) + 0.5) * step) for k, line in enumerate(lines)]
        for lines, step in ((bins, 1), (bins.T, 400))
    )
    return np.concatenate([10 * np.log10(bins / bins.sum()), *shapes], axis=None)
