"""Pitch and energy as contours, every 10 ms: what every prosodic model sees."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.corpus.audio import Audio
from voxgauge.features.periodicity import HOP, RATE
from voxgauge.features.pitch import FRAME_SHIFT, track_pitch, voice_level
from voxgauge.features.spectra import Filterbank

RANGE_DB = 50.0
_BAND_EDGES = (30, 400, 1100, 3400, 8001)
_PITCH_SMOOTHING_FRAMES = 7
_SPEECH_DB, _SPARE_FRAMES = -20, 4


class Prosody(NamedTuple):
    f0: Floats
    periodicity: Floats
    powers: Floats
    """(4, frames): the mean square of the samples, in four broad bands."""

    @property
    def decibels(self) -> Floats:
        """Against full scale."""
        return 10 * np.log10(self.powers.sum(axis=0) + 1e-12)

    def relative(self, powers: Floats) -> Floats:
        """Turn powers into decibels against the speech level, with a soft floor."""
        level = voice_level(self.powers.sum(axis=0), self.f0 > 0)
        return 10 * np.log10(powers / level + np.float32(10 ** (-RANGE_DB / 10)))

    @property
    def energy(self) -> Floats:
        return self.relative(self.powers.sum(axis=0))

    @property
    def semitones(self) -> Doubles:
        """From the median, and joined by straight lines where unvoiced."""
        if not len(voiced := np.flatnonzero(self.f0)):
            return np.zeros(len(self.f0))
        values = 12 * np.log2(self.f0[voiced])
        return np.interp(np.arange(len(self.f0)), voiced, values - np.median(values))

    def speech_span(self) -> tuple[int, int]:
        """The frames from the first loud one to the last. The bass is left out, as it rings on in a room."""
        energy = smoothed(self.relative(self.powers[1:].sum(axis=0)), 5)
        loud = np.flatnonzero(energy > energy.max() + _SPEECH_DB)
        return max(int(loud[0]) - _SPARE_FRAMES, 0), min(int(loud[-1]) + 1 + _SPARE_FRAMES, len(energy))

    def part(self, first: int, last: int) -> "Prosody":
        return Prosody(self.f0[first:last], self.periodicity[first:last], self.powers[:, first:last])


@functools.cache
def _bands() -> Filterbank:
    window, hertz = np.hanning(402)[1:-1], np.fft.rfftfreq(512, 1 / RATE)
    inside = np.array([(low <= hertz) & (hertz < high) for low, high in zip(_BAND_EDGES, _BAND_EDGES[1:])])
    return Filterbank(window, inside / (256 * window @ window), hop=HOP)


def measure_prosody(audio: Audio) -> Prosody:
    samples = audio.at(RATE)
    return Prosody(*track_pitch(Audio(samples, RATE)), np.ascontiguousarray(_bands()(samples)))


def smoothed(values: np.ndarray, frames: int) -> Doubles:
    """A moving mean over an odd number of frames, with the ends held."""
    return np.convolve(np.pad(values, frames // 2, "edge"), np.full(frames | 1, 1 / (frames | 1)), "valid")


def slopes(values: np.ndarray, reach: int = 2) -> Doubles:
    """The slope a frame of a line fitted to `reach` frames on either side."""
    steps = np.arange(-reach, reach + 1)
    return np.correlate(np.pad(values, reach, "edge"), steps / (steps @ steps), "valid")


@dataclass(frozen=True)
class Contours:
    """Szaszák's six features: smoothed pitch and energy, each with its delta and double delta."""

    energy_frames: int = 11
    delta_reach: int = 4
    frame_shift = FRAME_SHIFT
    dimension = 6
    max_frequency = 0.0
    names = ("semitones", "semitones_delta", "semitones_delta2", "level", "level_delta", "level_delta2")

    def of(self, prosody: Prosody) -> Floats:
        columns = []
        pitch = smoothed(prosody.semitones, max(_PITCH_SMOOTHING_FRAMES, self.energy_frames // 2))
        for contour in pitch, smoothed(prosody.energy, self.energy_frames):
            delta = slopes(contour, self.delta_reach)
            columns += [contour, delta, slopes(delta, self.delta_reach)]
        return np.column_stack(columns).astype(np.float32)

    def __call__(self, audio: Audio, repetitions: int = 1) -> Floats:
        return self.of(measure_prosody(audio))
