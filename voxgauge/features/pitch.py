"""The pitch tracker. Frame `t` is centred `t + 0.5` frame shifts into the audio.

It needs no range. A first search finds where the voice lies, and a second leans towards that, except where the
first found a sustained note elsewhere.
"""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Bools, Doubles, Floats
from voxgauge.corpus.audio import Audio
from voxgauge.features.framing import too_brief
from voxgauge.features.mfcc import speech_level
from voxgauge.features.periodicity import HOP, RATE, Candidates, pitch_candidates
from voxgauge.kernels.cache import kernel

FRAME_SHIFT = HOP / RATE

_LOUD_DB, _BANG = 12.0, 8.0
_MAINS_HZ, _HUM_FRAMES = (60, 100, 120), 25
_SUSTAINED_FRAMES, _SUSTAINED_CORRELATION = 18, 0.7


class Pitch(NamedTuple):
    f0: Floats
    """In hertz, and 0 where unvoiced."""
    periodicity: Floats
    """The normalised correlation at that period, or the frame's best where unvoiced."""


class Weights(NamedTuple):
    """What a candidate gains, in units of its correlation. Chosen on synthetic voices and training speakers."""

    salience: float = 0.7
    purity: float = 0.01
    per_octave_up: float = 0.04
    unvoiced: float = 0.68
    quiet_from_db: float = 18.0
    per_quiet_db: float = 0.08
    per_hollow_db: float = 0.1
    loud: float = 0.08
    per_octave_jump: float = 0.75
    voicing_change: float = 0.28
    free_octaves: float = 0.75
    per_octave_away: float = 1.5
    most_for_away: float = 0.45


def track_pitch(audio: Audio) -> Pitch:
    if audio.seconds < FRAME_SHIFT:
        raise too_brief(audio)
    samples = audio.at(RATE)
    peak = max(samples.max(), -samples.min(), 1e-30)
    return choose_pitch(*pitch_candidates(samples / np.float32(peak)), Weights())


def voice_level(powers: Floats, periodic: Bools) -> np.float32:
    """The speech level, leaving out bangs: frames far louder than any periodic one."""
    loudest = np.sort(powers[periodic])[-3:]
    kept = powers[powers <= _BANG * loudest[0]] if len(loudest) == 3 else powers
    return np.float32(speech_level(kept + np.float32(1e-20), 0.0)[0])


def _without_hum(candidates: Candidates, quiet: Bools) -> Candidates:
    """A note at a mains frequency that fills the quiet frames is no voice."""
    frequencies, clear = candidates.frequencies[quiet], candidates.correlations[quiet] > 0.6
    for hertz in _MAINS_HZ:
        near = np.abs(frequencies - hertz) < 0.015 * hertz
        if np.count_nonzero(near & clear) > max(_HUM_FRAMES, 0.3 * len(frequencies)):
            frequencies[np.abs(frequencies - hertz) < 0.05 * hertz] = 0
    cleaned = candidates.frequencies.copy()
    cleaned[quiet] = frequencies
    return candidates._replace(frequencies=cleaned)


def choose_pitch(candidates: Candidates, powers: Floats, weights: Weights) -> Pitch:
    powers = powers / voice_level(powers[0], candidates.correlations.max(axis=1) > 0.75)
    return Pitch(*_choose(*_without_hum(candidates, powers[0] < 0.1), powers, *weights))


@kernel
def _best_path(octaves: Doubles, gains: Doubles, per_jump: float, change: float) -> np.ndarray:
    """The last place of each frame is unvoiced."""
    count, size = gains.shape
    choices, scores, new = np.zeros((count, size), np.uint8), gains[0].copy(), np.empty(size)
    for t in range(1, count):
        for k in range(size):
            best = -np.inf
            for j in range(size if gains[t, k] > -np.inf else 0):
                if k == size - 1 or j == size - 1:
                    cost = change * (j != k)
                else:
                    cost = per_jump * min(abs(octaves[t, k] - octaves[t - 1, j]), 2.0)
                if scores[j] - cost > best:
                    best, choices[t, k] = scores[j] - cost, j
            new[k] = best + gains[t, k]
        scores, new = new, scores
    path = np.empty(count, np.int64)
    path[-1] = scores.argmax()
    for t in range(count - 1, 0, -1):
        path[t - 1] = choices[t, path[t]]
    return path


@kernel
def _sustained(path: np.ndarray, octaves: Doubles, correlations: Floats) -> Bools:
    """Mark the stretches of the path that are long, smooth and clearly periodic."""
    count, size = octaves.shape
    marked, first, total = np.zeros(count, np.bool_), 0, 0.0
    for t in range(count):
        if path[t] == size:
            first = t + 1
            continue
        total += correlations[t, path[t]]
        if t + 1 == count or path[t + 1] == size or abs(octaves[t + 1, path[t + 1]] - octaves[t, path[t]]) > 0.2:
            length = t + 1 - first
            marked[first : t + 1] = length >= _SUSTAINED_FRAMES and total > _SUSTAINED_CORRELATION * length
            first, total = t + 1, 0.0
    return marked


@kernel
def _choose(
    frequencies: Floats,
    correlations: Floats,
    saliences: Floats,
    powers: Floats,
    salience: float,
    purity: float,
    per_octave_up: float,
    unvoiced: float,
    quiet_from_db: float,
    per_quiet_db: float,
    per_hollow_db: float,
    loud: float,
    per_octave_jump: float,
    voicing_change: float,
    free_octaves: float,
    per_octave_away: float,
    most_for_away: float,
) -> tuple[Floats, Floats]:
    count, size = frequencies.shape
    octaves, gains = np.zeros((count, size)), np.full((count, size + 1), -np.inf)
    for t in range(count):
        below = -10 * np.log10(powers[0, t])
        gains[t, size] = unvoiced + per_quiet_db * max(below - quiet_from_db, 0)
        # Only vowels are this loud in the low band, even where creak or a room has blurred their period.
        gains[t, size] -= loud * min(max(1 - below / _LOUD_DB, 0), 1)
        # The window reaches into a voiced stretch from outside it, and then its middle is the quiet part.
        gains[t, size] += per_hollow_db * min(max(10 * np.log10(powers[0, t] / powers[1, t]) - 2, 0), 10)
        for k in range(size):
            if frequencies[t, k] > 0:
                octaves[t, k], r = np.log2(frequencies[t, k] / 200), correlations[t, k]
                gains[t, k] = (
                    r - purity * np.log(1.02 - r) + salience * saliences[t, k] + per_octave_up * octaves[t, k]
                )
    path = _best_path(octaves, gains, per_octave_jump, voicing_change)

    semitones = np.zeros(96)
    for t in range(count):
        if path[t] < size:
            semitones[int(12 * octaves[t, path[t]] + 48.5)] += max(gains[t, path[t]] - gains[t, size], 0)
    middle, below, total = 0, semitones[0], semitones.sum()
    while below < total / 2:
        middle += 1
        below += semitones[middle]
    sustained = _sustained(path, octaves, correlations)
    for t in range(count):
        for k in range(size):
            away = max(abs(octaves[t, k] - (middle - 48) / 12) - free_octaves, 0)
            gains[t, k] -= 0 if sustained[t] and k == path[t] else min(per_octave_away * away, most_for_away)
    path = _best_path(octaves, gains, per_octave_jump, voicing_change)

    f0, periodicity = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for t in range(count):
        for k in range(size):
            if k == path[t] or path[t] == size:
                periodicity[t] = max(periodicity[t], correlations[t, k])
        f0[t] = frequencies[t, path[t]] if path[t] < size else 0
    return f0, periodicity
