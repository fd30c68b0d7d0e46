"""Made-up trials with a known onset: a clip among other sounds, in a room, through a microphone, with noise."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.fft
import soxr
from scipy.signal import butter, lfilter

from voxgauge.arrays import Floats
from voxgauge.corpus.augmentation import Random, coloured_noise, in_a_room, through_a_microphone
from voxgauge.features.levels import RATE
from voxgauge.onset import sounds
from voxgauge.onset.labelling import Clip
from voxgauge.onset.sounds import add, gain, log_uniform
from voxgauge.onset.variation import varied

Item = TypeVar("Item")

MAX_SAMPLES = 2 * RATE
_FFT_SIZE = 40960
_STOCK = 48
# Each kind of sound, how often a trial has it, and its peak in decibels beside the speech's.
_EVENTS = (
    (sounds.lip_smack, 0.35, (-40, -3)),
    (sounds.key_click, 0.2, (-35, 6)),
    (sounds.thump, 0.12, (-35, 3)),
    (sounds.trigger, 0.04, (-20, 6)),
    (sounds.breath, 0.35, (-42, -12)),
)


class Simulated(NamedTuple):
    samples: Floats
    spans: list[tuple[int, int]]
    """The samples at which each stretch of speech starts and ends. The first may start before 0."""


def _pick(stock: Sequence[Item], random: Random) -> Item:
    return stock[int(random.integers(len(stock)))]


class Laboratory:
    """A stock of rooms, microphones, noises and events, which many trials draw on. Threads may share it."""

    def __init__(self, clips: Sequence[Clip], random: Random) -> None:
        self._clips = clips
        self._events = [[make(random) for _ in range(3 * _STOCK)] for make, *_ in _EVENTS]
        self._beeps = [sounds.beep(random) for _ in range(_STOCK)]
        self._hums = [sounds.hum(MAX_SAMPLES, random) for _ in range(_STOCK // 2)]
        self._noises = [coloured_noise(2 * MAX_SAMPLES, RATE, random).astype(np.float32) for _ in range(_STOCK)]
        self._noises[:4] = random.standard_normal((4, 2 * MAX_SAMPLES), np.float32)
        self._responses = []
        for _ in range(_STOCK):
            response = np.eye(1, _FFT_SIZE - MAX_SAMPLES)[0]
            for change, chance in (in_a_room, 0.4), (through_a_microphone, 0.7):
                response = change(response, RATE, random) if random.random() < chance else response
            if random.random() < 0.25:
                response = lfilter(*butter(random.integers(1, 5), random.uniform(1500, 6000), fs=RATE), response)
            self._responses.append(scipy.fft.rfft(response.astype(np.float32), _FFT_SIZE))

    def trial(self, size: int, random: Random) -> Simulated:
        trial, clip = np.zeros(size, np.float32), varied(_pick(self._clips, random), random)
        kind, onset = random.random(), int(random.uniform(0.01 * RATE, size - 0.15 * RATE))
        spans: list[tuple[int, int]] = []
        if kind < 0.15:
            add(clip.samples[: max(clip.onset - RATE // 15, 0)], onset - clip.onset, to=trial)
        else:
            onset = -int(random.uniform(0, 0.7) * (clip.offset - clip.onset)) if kind < 0.19 else onset
            self._speak(trial, clip, onset, spans)
            if random.random() < 0.2:
                again = varied(_pick(self._clips, random), random)
                again.samples[:] *= gain(random, -8, 10)
                self._speak(trial, again, spans[0][1] + int(random.uniform(0.15, 0.7) * RATE), spans)
        self._disturb(trial, onset, clip.voiced and bool(spans), random)
        response = _pick(self._responses, random)
        scale = np.abs(trial).max() + 1e-9
        trial = scipy.fft.irfft(scipy.fft.rfft(trial, _FFT_SIZE) * response)[:size]
        trial *= scale / (np.abs(trial).max() + 1e-9)

        level = gain(random, -62, -20) if random.random() < 0.85 else gain(random, -85, -55)
        noise = _pick(self._noises, random)[random.integers(MAX_SAMPLES) :][:size] * np.float32(level)
        if random.random() < 0.3:  # a fan, a gain control or a splice changes the noise
            corners = random.integers(size) + np.array([0, log_uniform(random, 100, size)])
            noise *= np.interp(np.arange(size), corners, random.permutation([1, gain(random, -8, 5)]))
        trial += noise
        if random.random() < 0.35:
            trial += _pick(self._hums, random)[:size] * np.float32(min(level * gain(random, -5, 25), 0.25))
        if random.random() < 0.08:
            trial[: random.integers(max(onset, 1))] = 0
        elif spans and random.random() < 0.05:  # a noise gate, or a trimmed recording
            trial[: max(onset - random.integers(300), 0)] = trial[
                max(spans[-1][1] + random.integers(-500, 1500), 0) :
            ] = 0
        if random.random() < 0.05:
            trial = np.clip(trial, -(limit := random.uniform(0.2, 0.8)), limit)
        if random.random() < 0.18:
            rate = random.choice([8000, 8000, 11025])
            trial = np.resize(soxr.resample(soxr.resample(trial, RATE, rate), rate, RATE), size)
        if random.random() < 0.15:
            trial = np.round(trial * np.float32(log_uniform(random, 100, 5000)))
        return Simulated(trial.astype(np.float32), [span for span in spans if span[0] < size - RATE // 50])

    @staticmethod
    def _speak(trial: Floats, clip: Clip, onset: int, spans: list[tuple[int, int]]) -> None:
        add(clip.samples, onset - clip.onset, to=trial)
        spans.append((onset, onset + clip.offset - clip.onset))

    def _disturb(self, trial: Floats, onset: int, voiced: bool, random: Random) -> None:
        def place(stock: Sequence[np.ndarray], level: float) -> None:
            sound = _pick(stock, random).astype(np.float32) * np.float32(level)
            # Most come shortly before the response. One that ran into it could not be told from a consonant.
            gap = int(
                log_uniform(random, 0.02 + 0.1 * min(level, 0.4) + 0.04 * (len(sound) > RATE // 8), 0.7) * RATE
            )
            later = onset + int(random.uniform(0.1, 1.5) * RATE)
            add(sound, onset - gap - len(sound) if random.random() < 0.75 else later, to=trial)

        for stock, (_, chance, decibels) in zip(self._events, _EVENTS):
            for _ in range(2):
                if random.random() < chance / 2:
                    place(stock, gain(random, *decibels))
        if random.random() < 0.3:  # real breaths and smacks, from before another word
            other = _pick(self._clips, random)
            if (size := other.onset - RATE // 15) > RATE // 10:
                before = other.samples[:size] * np.minimum(np.arange(size)[::-1] / 300, 1)
                place([before], min(gain(random, -3, 15), 0.4 / (np.abs(before).max() + 1e-9)))
        if voiced and random.random() < 0.3:  # air flows before the voice starts
            sound = _pick(self._events[-1], random)
            sound = sound[random.integers(len(sound) // 3) :] * np.float32(gain(random, -54, -32))
            add(sound, onset - int(random.uniform(0.015, 0.08) * RATE), to=trial)
        if random.random() < 0.15:
            start = 0 if random.random() < 0.4 else int(random.uniform(-0.03, 0.3) * RATE)
            add(_pick(self._beeps, random) * np.float32(gain(random, -30, 6)), start, to=trial)
