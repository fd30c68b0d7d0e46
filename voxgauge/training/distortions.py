"""Endless made-up variations of aligned speech, for a network to learn from.

Voices, rooms, microphones and noise are changed in the band powers, which costs far less than changing the
samples. Words are cut out alone, and runs of phones are shuffled, so that the network learns to hear a phone
rather than to guess it from the word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.audio import Audio
from voxgauge.corpus.augmentation import Random, no_speech
from voxgauge.features.mfcc import Mfcc, warped
from voxgauge.kernels.cache import kernel

IGNORED = -1
_MAX_FRAMES = 350
_MARGIN_FRAMES = 25
_NOISE_FRAMES = 3000


class Clip(NamedTuple):
    samples: np.ndarray
    """float16, at the front end's rate."""
    labels: Ints
    """Each frame's `phone * 3 + position`, or `IGNORED`."""
    words: Ints
    """(words, 2): the frames where each starts and ends."""


class Distorter:
    def __init__(self, clips: Sequence[Clip], front_end: Mfcc) -> None:
        self._clips, self._front_end = clips, front_end
        self._hop = round(front_end.frame_shift * front_end.sample_rate)
        self._shares = np.cumsum([np.diff(clip.words).sum() for clip in clips], dtype=float)
        random, rate = np.random.default_rng(0), front_end.sample_rate
        white = random.standard_normal(_NOISE_FRAMES * self._hop)
        self._hiss = front_end.powers(Audio(white.astype(np.float32), rate))
        spectrum, frequencies = np.fft.rfft(white), np.fft.rfftfreq(len(white), 1 / rate)
        telephones = (
            np.fft.irfft(spectrum * ((low < frequencies) & (frequencies < high))).astype(np.float32)
            for low, high in ((0, 3750), (0, 3850), (100, 3800), (250, 3500), (0, 5300))
        )
        self._narrow = [front_end.powers(Audio(x, rate)).sum(axis=1) / self._hiss.sum(axis=1) for x in telephones]
        self._hiss /= self._hiss.mean(axis=1, keepdims=True)
        self._sounds = [front_end.powers(no_speech(rate, random))[:, :80] for _ in range(300)]

    def frames(self, count: int, random: Random) -> tuple[Floats, Ints]:
        """Return `count` frames of examples end to end, with their labels."""
        parts: list[tuple[Floats, Ints]] = []
        while sum(len(labels) for _, labels in parts) < count:
            parts.append(self.example(random))
        frames, labels = map(np.concatenate, zip(*parts))
        return frames[:count], labels[:count]

    def example(self, random: Random) -> tuple[Floats, Ints]:
        if random.random() < 0.02:
            powers = self._sounds[random.integers(len(self._sounds))].copy()
            return self._front_end.from_powers(powers), silence_labels(powers.shape[1])
        powers, labels = self._cut(random)
        tempo = np.exp(random.uniform(-0.35, 0.2))
        at = np.arange(0, len(labels) - 1, tempo, dtype=np.float32)
        early, share = at.astype(np.int64), at % 1
        powers = powers[:, early] * (1 - share) + powers[:, np.minimum(early + 1, len(labels) - 1)] * share
        frames = self._front_end.from_powers(self._distorted(np.ascontiguousarray(powers), random))
        labels = labels[np.round(at).astype(np.int64)]
        if random.random() < 0.25:
            phones = np.flatnonzero(np.diff(labels // 3)) + 1
            runs = np.split(np.arange(len(labels)), phones[random.random(len(phones)) < 0.5])
            order = np.concatenate([runs[k] for k in random.permutation(len(runs))])
            frames, labels = frames[order], labels[order]
        return frames, labels

    def _cut(self, random: Random) -> tuple[Floats, Ints]:
        clip = self._clips[np.searchsorted(self._shares, random.random() * self._shares[-1])]
        words, alone = clip.words, random.random() < 0.6
        lengths = np.cumsum(np.diff(words)[:, 0] ** (2 if alone else 0))
        first = last = int(np.searchsorted(lengths, random.random() * lengths[-1]))
        if not alone:
            last = max(int(np.searchsorted(words[:, 1], words[first, 0] + _MAX_FRAMES)) - 1, first)
            first = min(int(np.searchsorted(words[:, 0], words[last, 1] - _MAX_FRAMES)), first)
        before, after = np.maximum(random.integers(-10, _MARGIN_FRAMES, 2), 0)
        start = max(words[first, 0] - before, words[first - 1, 1] if first else 0)
        end = min(words[last, 1] + after, words[last + 1, 0] if last + 1 < len(words) else len(clip.labels))
        start, end = max(min(start, end - 6), 0), max(end, 6)
        samples = clip.samples[start * self._hop : end * self._hop].astype(np.float32)
        front_end = warped(self._front_end, round(float(np.exp(random.triangular(-0.22, 0, 0.26))), 2))
        powers = front_end.powers(Audio(samples, front_end.sample_rate)) + np.float32(1e-10)
        labels = clip.labels[start:end][: powers.shape[1]]
        if random.random() < 0.3:  # recorders and synthesisers pad with zeros
            before, after = random.integers(3, 15, 2)
            powers = np.pad(powers, [(0, 0), (before, after)])
            labels = np.concatenate([silence_labels(before), labels, silence_labels(after)])
        return powers, labels

    def _distorted(self, powers: Floats, random: Random) -> Floats:
        bands, count = powers.shape

        def curve(decibels: float) -> np.ndarray:
            knots = random.normal(0, decibels, 7) + np.linspace(-1, 1, 7) * random.normal(0, decibels)
            return 10 ** (np.interp(np.linspace(0, 6, bands), np.arange(7), knots) / 10)[:, None]

        if random.random() < 0.3:
            decay = 10 ** (-6 * self._front_end.frame_shift / random.uniform(0.15, 0.7))
            _reverberate(powers, decay, 10 ** (-random.uniform(0, 18) / 10))
        if random.random() < 0.6:
            shape = curve(5) * powers.mean(axis=1, keepdims=True) ** random.uniform(0, 0.7)
            shape *= powers.mean() / shape.mean() * 10 ** (-random.uniform(8, 45) / 10)
            powers += shape * self._hiss.take(np.arange(count) + random.integers(_NOISE_FRAMES), 1, mode="wrap")
        if random.random() < 0.7:
            powers *= curve(4)
        if random.random() < 0.5:
            low = random.integers(bands)
            masked = powers[low : low + random.integers(1, 5)]
            masked[:] = np.exp(np.log(masked + 1e-7 * powers.mean()).mean(axis=1, keepdims=True))
        if random.random() < 0.25:
            powers *= self._narrow[random.integers(len(self._narrow))][:, None]
        return powers


def silence_labels(count: int) -> Ints:
    return (3 * np.arange(count) // count).astype(np.int32)


@kernel
def _reverberate(powers: Floats, decay: float, strength: float) -> None:
    for band in powers:
        echo = 0.0
        for t in range(len(band)):
            direct = band[t]
            band[t] += strength * echo
            echo = decay * echo + (1 - decay) * direct
