"""MFCCs with deltas, normalised within one recording.

Plain mean and variance normalisation ruins a single word: the mean of "see" is mostly its vowel, and the
amount of silence moves it too. Here the statistics weigh speech frames only, and lean on the training
corpus's until the recording has enough frames to speak for itself. Powers are taken relative to the speech
level, and floored below it, so neither gain nor digital silence matters. A recording of over a minute is
normalised in windows between pauses, as its speakers and their distance may change.
"""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.corpus.audio import Audio
from voxgauge.errors import InputError, UsageError
from voxgauge.features.framing import too_brief
from voxgauge.features.spectra import Filterbank, triangular_weights
from voxgauge.kernels.cache import kernel

_SILENT_POWER = 1e-14
_WHOLE_FRAMES, _SHORTEST_WINDOW, _LONGEST_WINDOW = 6000, 600, 1800
_QUIETEST_WINDOW = 10 ** (-15 / 10)
"""A window's level is taken to be at least this share of the recording's, so that a long pause stays quiet."""


@dataclass(frozen=True)
class Mfcc:
    """The settings of the front end. Calling it gives (frames, 3 * cepstra) features."""

    sample_rate: int = 16000
    frame_shift: float = 0.01
    frame_length: float = 0.025
    bands: int = 32
    cepstra: int = 13
    min_frequency: float = 60.0
    max_frequency: float = 7600.0
    floor_db: float = 56.0
    mean_prior_frames: float = 50.0
    variance_prior_frames: float = 500.0
    prior_mean: tuple[float, ...] = ()
    prior_variance: tuple[float, ...] = ()
    warp: float = 1.0
    """Vocal tract length normalisation: a child's formants lie higher, and a warp under 1 brings them down."""

    def __post_init__(self) -> None:
        if not 0 <= self.min_frequency < 1000 <= self.max_frequency <= self.sample_rate / 2:
            advice = f"Choose from 1000 to {self.sample_rate // 2}."
            raise UsageError(f"{self.max_frequency:g} Hz cannot be the highest frequency.", advice)
        if not 0 < self.cepstra <= self.bands or {len(self.prior_mean), len(self.prior_variance)} - {
            0,
            self.cepstra,
        }:
            raise UsageError("the MFCC settings contradict each other.", "Check the numbers of cepstra and bands.")
        if not 0.5 <= self.warp <= 2:
            raise UsageError(f"{self.warp:g} cannot be a warp.", "Choose from 0.5 to 2.")

    @property
    def dimension(self) -> int:
        return 3 * self.cepstra

    @functools.cached_property
    def _filterbank(self) -> Filterbank:
        length = round(self.frame_length * self.sample_rate)
        frequencies = np.linspace(0, self.sample_rate / 2, (1 << (length - 1).bit_length()) // 2 + 1)
        if self.warp != 1:  # linear up to a knee, and from there to the top, which stays where it is
            knee = 0.85 * self.max_frequency / max(self.warp, 1)
            ends = self.max_frequency, self.sample_rate
            frequencies = np.interp(frequencies, [0, knee, *ends], [0, self.warp * knee, *ends])
        low, high, positions = (np.log1p(f / 700) for f in (self.min_frequency, self.max_frequency, frequencies))
        weights = triangular_weights(np.linspace(low, high, self.bands + 2), positions)
        hop = round(self.frame_shift * self.sample_rate)
        return Filterbank(np.hanning(length) ** 0.85, weights, hop=hop, preemphasis=0.97)

    @functools.cached_property
    def _cosines(self) -> Floats:
        cosines = np.cos(np.outer(np.arange(self.cepstra), np.arange(self.bands) + 0.5) * np.pi / self.bands)
        return (cosines / np.linalg.norm(cosines, axis=1, keepdims=True)).astype(np.float32)

    def powers(self, audio: Audio) -> Floats:
        """Return (bands, frames)."""
        if audio.seconds < 2 * self.frame_length:
            raise too_brief(audio)
        return np.ascontiguousarray(self._band_powers(audio.at(self.sample_rate)))

    def _band_powers(self, samples: Floats) -> Floats:
        return self._filterbank(samples)

    def raw_cepstra(self, audio: Audio) -> tuple[Floats, Floats]:
        """Return (cepstra, frames) before normalisation, and how much each frame counts as speech."""
        return self._cepstra(self.powers(audio))

    def _cepstra(self, powers: Floats, min_level: float = 0.0) -> tuple[Floats, Floats]:
        energies = powers.sum(axis=0)
        if not max(energies.max(), min_level) > _SILENT_POWER:
            raise InputError("the recording is digital silence.", "Check that the microphone was on.")
        level, weights = speech_level(energies, min_level)
        powers *= np.float32(1 / level)
        powers += np.float32(10 ** (-self.floor_db / 10))
        return _project(self._cosines, np.log(powers, out=powers)), weights

    def __call__(self, audio: Audio, repetitions: int = 1) -> Floats:
        return self.from_powers(self.powers(audio), repetitions)

    def from_powers(self, powers: Floats, repetitions: int = 1) -> Floats:
        """`powers` is overwritten."""
        if not self.prior_mean:
            raise UsageError("this front end has no corpus statistics.", "Make it with Mfcc().fitted(recordings).")
        priors = np.array([self.prior_mean, self.prior_variance])

        def normalised(part: Floats, min_level: float) -> Floats:
            cepstra, weights = self._cepstra(part, min_level)
            weights /= np.float32(max(repetitions * part.shape[1] / powers.shape[1], 1))
            return _normalise(cepstra, weights, priors, self.mean_prior_frames, self.variance_prior_frames)

        if powers.shape[1] <= _WHOLE_FRAMES:
            return normalised(powers, 0.0)
        energies, frames = powers.sum(axis=0), np.empty((powers.shape[1], self.dimension), np.float32)
        min_level = _QUIETEST_WINDOW * speech_level(energies + np.float32(1e-20), 0.0)[0]
        for first, last in _windows(energies):
            frames[first:last] = normalised(powers[:, first:last].copy(), min_level)
        return frames

    def fitted(self, raw: Iterable[tuple[Floats, Floats]]) -> "Mfcc":
        """Return these settings with the statistics of a corpus, given its `raw_cepstra`."""
        moments = np.array([(*_moments(cepstra, weights),) for cepstra, weights in raw])
        mean, variance = (tuple(float(f"{x:.5g}") for x in values) for values in moments.mean(axis=0))
        return replace(self, prior_mean=mean, prior_variance=tuple(max(value, 1e-2) for value in variance))


@functools.lru_cache(maxsize=128)
def warped(front_end: Mfcc, warp: float) -> Mfcc:
    """The same front end with another warp. Its filters are built once."""
    return replace(front_end, warp=warp)


def _windows(energies: Floats) -> Iterator[tuple[int, int]]:
    first, loudness = 0, np.convolve(np.sqrt(energies), np.hanning(41), "same")
    while first < len(energies):
        choices = loudness[first + _SHORTEST_WINDOW : first + _LONGEST_WINDOW]
        fits = len(energies) - first <= _LONGEST_WINDOW + _SHORTEST_WINDOW
        last = len(energies) if fits else first + _SHORTEST_WINDOW + int(choices.argmin())
        yield first, last
        first = last


@kernel
def speech_level(energies: Floats, min_level: float) -> tuple[float, Floats]:
    """The level is a mean of log energy that favours loud frames, so silence around a word does not move it."""
    logs, total, weight = np.empty(len(energies), np.float32), 0.0, 0.0
    for t in range(len(energies)):
        logs[t] = np.log(energies[t] + 1e-30)
        total += np.sqrt(energies[t]) * logs[t]
        weight += np.sqrt(energies[t])
    level = max(total / weight, np.log(min_level)) if weight else np.log(min_level)
    for t in range(len(energies)):
        logs[t] = 1 / (1 + np.exp(min((level - 5.0 - logs[t]) * 2.0, 50.0)))  # half weight 22 dB below the level
    return np.exp(level), logs


@kernel
def _project(matrix: Floats, columns: Floats) -> Floats:
    result = np.zeros((len(matrix), columns.shape[1]), np.float32)
    for row in range(len(matrix)):
        for band in range(len(columns)):
            weight = matrix[row, band]
            for t in range(columns.shape[1]):
                result[row, t] += weight * columns[band, t]
    return result


@kernel
def _moments(cepstra: Floats, weights: Floats) -> tuple[Doubles, Doubles]:
    means, variances = np.zeros(len(cepstra)), np.zeros(len(cepstra))
    for c in range(len(cepstra)):
        count = first = second = 0.0
        for t in range(len(weights)):
            value = np.float64(cepstra[c, t])
            count += weights[t]
            first += weights[t] * value
            second += weights[t] * value * value
        means[c], variances[c] = first / count, second / count - (first / count) ** 2
    return means, variances


@kernel
def _normalise(
    cepstra: Floats, weights: Floats, priors: Doubles, mean_frames: float, variance_frames: float
) -> Floats:
    """Normalise, and add Kaldi's deltas: a regression over five frames, applied once and twice."""
    size, length = cepstra.shape
    count = 0.0
    for t in range(length):
        count += weights[t]
    means, variances = _moments(cepstra, weights)
    features = np.empty((length, 3 * size), np.float32)
    row, deltas = np.empty(length + 8, np.float32), np.empty(length + 4, np.float32)
    for c in range(size):
        mean = (count * means[c] + mean_frames * priors[0, c]) / (count + mean_frames)
        scale = np.sqrt((count + variance_frames) / (count * variances[c] + variance_frames * priors[1, c]))
        for t in range(length + 8):
            row[t] = (cepstra[c, min(max(t - 4, 0), length - 1)] - mean) * scale
        for t in range(length + 4):
            deltas[t] = 0.1 * (row[t + 3] - row[t + 1]) + 0.2 * (row[t + 4] - row[t])
        for t in range(length):
            features[t, c] = row[t + 4]
            features[t, size + c] = deltas[t + 2]
            features[t, 2 * size + c] = 0.1 * (deltas[t + 3] - deltas[t + 1]) + 0.2 * (deltas[t + 4] - deltas[t])
    return features
