"""The bispectrum and wavelet sets, and the cry set's autocorrelation pitch and Teager energy, stated plainly."""

import numpy as np
import pywt
from scipy import signal, stats


def direct_reference(segments):
    total, bins = np.zeros((32, 32), complex), np.arange(32)
    for segment in segments:
        spectrum = np.fft.fft(segment * np.hanning(128))
        total += np.outer(spectrum[:32], spectrum[:32]) * spectrum[bins[:, None] + bins].conj()
    return np.abs(total) / segments.size


def indirect_reference(segments):
    lags, padded = np.arange(-40, 41), np.pad(segments, [(0, 0), (40, 40)])
    shifted = np.array([padded[:, 40 + lag : 168 + lag].ravel() for lag in lags])
    cumulants = (shifted * shifted[40]) @ shifted.T / segments.size
    gaps = np.minimum(np.abs(np.arange(-80, 81)) / 40, 1)
    parzen = np.where(gaps < 0.5, 1 - 6 * gaps**2 + 6 * gaps**3, 2 * (1 - gaps) ** 3)
    window = parzen[80 + lags[:, None]] * parzen[80 + lags] * parzen[80 + lags[:, None] - lags]
    return np.abs(np.fft.fft2(cumulants * window, (128, 128)))[:32, :32]


def bispectrum_reference(samples):
    """At 8 kHz."""
    segments = samples[: len(samples) // 128 * 128].reshape(-1, 128)
    return direct_reference(segments), indirect_reference(segments)


def wavelet_reference(samples):
    """At 16 kHz and of unit power, with no quiet frame."""
    packet, values = pywt.WaveletPacket(samples[: len(samples) // 320 * 320], "db8", "periodization"), []
    for level in 1, 2, 3:
        size = 640 >> level
        for node in packet.get_level(level, "freq"):
            frames = np.lib.stride_tricks.sliding_window_view(node.data**2, size)[:: size // 2]
            for track in 10 * np.log10(frames.sum(axis=1) / 640), stats.entropy(frames, axis=1):
                values += [track.mean(), track.std(), stats.skew(track), stats.kurtosis(track, fisher=False)]
    return values


def cry_reference(samples):
    """The book's way, which finds no modes: a low-pass filter, and the peak of each 30 ms's autocorrelation."""
    low = signal.sosfilt(signal.butter(4, 3000, fs=16000, output="sos"), samples)
    frames = np.lib.stride_tricks.sliding_window_view(low, 480)[::240]
    loud = frames[(energies := (frames**2).sum(axis=1)) > 0.01 * energies.max()]
    f0 = [16000 / (10 + np.correlate(frame, frame, "full")[489:580].argmax()) for frame in loud]
    return np.min(f0), np.mean(f0), np.max(f0), np.mean(samples[1:-1] ** 2 - samples[:-2] * samples[2:])
