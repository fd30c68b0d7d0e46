"""The `voice` set: pitch, perturbation, noise, formants and the slope of the harmonics."""

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.features.cycles import correlations_at, find_cycles
from voxgauge.features.framing import emphasised, frames_at
from voxgauge.features.periodicity import HOP, RATE
from voxgauge.features.prediction import burg, poles
from voxgauge.measures.sound import Sound, deviation, mean, median

_PITCH = ("f0_mean", "f0_median", "f0_sd", "f0_sd_st", "f0_range_st")
_JITTER = ("jitter_local", "jitter_us", "jitter_rap", "jitter_ppq5")
_SHIMMER = ("shimmer_local", "shimmer_db", "shimmer_apq3", "shimmer_apq5", "shimmer_apq11")
_TRACT = ("f1", "f2", "f3", "b1", "b2", "b3", "h1_h2", "h1c_h2c", "h2c_h4c", "h1c_a1c", "h1c_a2c", "h1c_a3c")
COLUMNS = ("voiced_share", "level_sd", "cpps", "cpps_sd", *_PITCH, *_JITTER, *_SHIMMER, "hnr", "hnr_sd", *_TRACT)

_MIN_VOICED_FRAMES, _MIN_CYCLES = 5, 5
_PERIOD_FACTOR, _AMPLITUDE_FACTOR = 1.3, 1.6
"""Neighbouring cycles that differ by more are taken for a break, as in Praat."""
_MOST_TRACT_FRAMES, _FRAMES_AT_ONCE = 600, 2000
_CEPSTRUM_SECONDS, _CEPSTRUM_RATE = 0.0512, 10_000
_LOW_VOICE_HZ = 165.0


def voice_measures(sound: Sound) -> list[float]:
    voiced, prominences = sound.f0 > 0, _cepstral_prominences(sound)[sound.sounding]
    levels = 10 * np.log10(np.convolve(sound.powers, np.ones(5), "same")[sound.sounding])
    values = [
        100 * mean(1.0 * voiced[sound.sounding]),
        deviation(levels),
        mean(prominences),
        deviation(prominences),
    ]
    if np.count_nonzero(voiced) < _MIN_VOICED_FRAMES:
        return values + [np.nan] * (len(COLUMNS) - len(values))
    f0, periods = sound.f0[voiced], np.divide(RATE, sound.f0, out=np.zeros(len(voiced)), where=voiced)
    semitones = 12 * np.log2(f0)
    values += [
        mean(f0),
        median(f0),
        deviation(f0),
        deviation(semitones),
        np.ptp(np.percentile(semitones, [5, 95])),
    ]
    lengths, amplitudes = find_cycles(sound.samples, periods, HOP)
    steady = _within(lengths, _PERIOD_FACTOR)
    jitters = [_perturbation(lengths, steady, size) for size in (2, 3, 5)]
    values += [jitters[0], jitters[0] / 100 * mean(lengths) / RATE * 1e6, *jitters[1:]]
    steady &= _within(amplitudes, _AMPLITUDE_FACTOR)
    shimmers = [_perturbation(amplitudes, steady, size) for size in (2, 3, 5, 11)]
    values += [
        shimmers[0],
        mean(np.abs(np.diff(20 * np.log10(amplitudes + 1e-30)))[steady], _MIN_CYCLES),
        *shimmers[1:],
    ]
    matches = np.clip(correlations_at(sound.samples, periods, HOP, RATE // 75), 1e-3, 1 - 1e-6)
    ratios = 10 * np.log10(matches / (1 - matches))
    return [*values, mean(ratios), deviation(ratios), *_tract(sound, median(f0))]


def _within(values: Doubles, factor: float) -> np.ndarray:
    return (values[1:] < factor * values[:-1]) & (values[:-1] < factor * values[1:])


def _perturbation(values: Doubles, steady: np.ndarray, size: int) -> float:
    """The mean departure from the next value, or from the mean of `size` around it, in percent of the mean."""
    if len(values) <= size:
        return np.nan
    usable = np.convolve(steady, np.ones(size - 1), "valid") == size - 1
    windows = np.lib.stride_tricks.sliding_window_view(values, size)[usable]
    departures = windows[:, size // 2] - (windows[:, 0] if size == 2 else windows.mean(axis=1))
    return 100 * mean(np.abs(departures), _MIN_CYCLES) / mean(windows[:, size // 2])


def _above_50_hz(samples: Floats, rate: int) -> Floats:
    return emphasised(samples, np.exp(-2 * np.pi * 50 / rate))


def _cepstral_prominences(sound: Sound) -> Doubles:
    """Each frame's cepstral peak between 60 and 500 Hz, over a line through its smoothed cepstrum, in dB."""
    rate = min(_CEPSTRUM_RATE, int(2 * sound.bandwidth))
    samples, length = _above_50_hz(sound.trimmed.at(rate), rate), round(_CEPSTRUM_SECONDS * rate)
    window, count = np.hanning(length).astype(np.float32), len(sound.powers)
    quefrencies, width = np.arange(rate // 1000, 256), max(round(rate / 2000), 1)
    basis = np.vander(quefrencies, 2).astype(np.float32)
    fit, found = np.linalg.pinv(basis).T, []
    low, high = np.searchsorted(quefrencies, [rate / 500, rate / 60])
    for first in range(0, count, _FRAMES_AT_ONCE):
        numbers = np.arange(first - 1, min(first + _FRAMES_AT_ONCE, count) + 1)
        powers = np.abs(np.fft.rfft(frames_at(samples, (numbers + 0.5) * rate / 100, length) * window, 512)) ** 2
        cepstra = np.fft.irfft(np.log(powers + 1e-9 * powers.mean(axis=1, keepdims=True) + 1e-30))[:, :270] ** 2
        cepstra = cepstra[:-2] + cepstra[1:-1] + cepstra[2:]
        smooth = sum(cepstra[:, quefrencies[0] + k - width // 2 :][:, : len(quefrencies)] for k in range(width))
        levels = 10 * np.log10(smooth + np.float32(1e-30))
        peaks = low + levels[:, low:high].argmax(axis=1)
        found.append(levels[np.arange(len(peaks)), peaks] - ((levels @ fit) * basis[peaks]).sum(axis=1))
    return np.concatenate(found, dtype=np.float64)


def _tract(sound: Sound, usual_f0: float) -> list[float]:
    """Medians over an even sample of the voiced frames."""
    voiced = np.flatnonzero(sound.f0)
    voiced = voiced[:: 2 + len(voiced) // _MOST_TRACT_FRAMES]
    ceiling = min(5000 if usual_f0 < _LOW_VOICE_HZ else 5500, int(sound.bandwidth))
    rate, f0 = 2 * ceiling, sound.f0[voiced, None]
    samples, centres, length = sound.trimmed.at(rate), (voiced + 0.5) * rate / 100, rate // 20
    window = np.exp(-12 * np.linspace(-1, 1, length) ** 2)
    roots = poles(
        burg(frames_at(_above_50_hz(samples, rate), centres, length) * window, 2 * min(ceiling // 1000, 5))
    )
    hertz = np.angle(roots) * rate / (2 * np.pi)
    hertz[(hertz < 50) | (hertz > ceiling - 50)] = np.nan
    lowest = np.pad(np.argsort(hertz, axis=1), [(0, 0), (0, 2)], "edge")[:, :3]
    formants = np.take_along_axis(hertz, lowest, axis=1)
    widths = -np.log(np.abs(np.take_along_axis(roots, lowest, axis=1)) + 1e-30) * rate / np.pi + 0 * formants

    # H1, H2, H4, and the strongest harmonic beside each formant.
    spectra = np.abs(np.fft.rfft(frames_at(samples, centres, length) * np.hanning(length), 2048))
    places = np.hstack([f0 * [1, 2, 4], formants])
    around = places[:, :, None] + f0[:, :, None] * np.outer([0.2] * 3 + [0.6] * 3, np.linspace(-1, 1, 41))
    bins = np.nan_to_num(around * 2048 / rate).round().clip(0, 1024).astype(int)
    near = np.take_along_axis(spectra[:, None], bins, axis=2)
    levels = np.where(places < ceiling, 20 * np.log10(near.max(axis=2) + 1e-30), np.nan)
    where = np.take_along_axis(around, near.argmax(axis=2)[:, :, None], axis=2)
    # Iseli and Alwan's correction takes out each formant's gain. Measured bandwidths are too noisy for it.
    radii, angles = np.exp(-np.pi * (80 + 0.024 * formants[:, None]) / rate), 2 * np.pi * formants[:, None] / rate
    sides = (1 - 2 * radii * np.cos(2 * np.pi * where / rate + sign * angles) + radii**2 for sign in (1, -1))
    gains = 10 * np.log10((1 - 2 * radii * np.cos(angles) + radii**2) ** 2 / (next(sides) * next(sides)))
    h1, h2, h4, a1, a2, a3 = (levels - gains[:, :, :2].sum(axis=2)).T
    slopes = levels[:, 0] - levels[:, 1], h1 - h2, h2 - h4, h1 - a1, h1 - a2, h1 - a3 + gains[:, 5, 2]
    return [median(values) for values in (*formants.T, *widths.T, *slopes)]
