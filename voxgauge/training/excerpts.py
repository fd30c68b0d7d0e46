"""Cut, spliced and distorted excerpts of aligned speech, for the heads on an encoder to learn from.

Running an encoder is dear, so each utterance has a small, fixed set, whose frames are cached. Single words stand
for therapy's word lists. In a splice, one phone's sound is replaced by another's or cut out, so that a head learns
to hear what was said, where the encoder might lean towards the word that it knows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import soxr

from voxgauge.arrays import Ints, Longs
from voxgauge.corpus.audio import Audio
from voxgauge.corpus.augmentation import Random, distort, no_speech, seeded_by
from voxgauge.features.encoder import RATE
from voxgauge.training.distortions import IGNORED, silence_labels
from voxgauge.training.marked import Marked

_HOP, _FADE = RATE // 100, RATE // 400
_FRAMES_PER_WORD, _FRAMES_PER_PHRASE, _PHRASE_FRAMES = 260, 600, 220
_NOISE_SHARE, _TELEPHONE_SHARE = 0.04, 0.22
_MIN_SPLICED_FRAMES, _MAX_SPLICED_FRAMES = 5, 30


class Excerpt(NamedTuple):
    sources: Longs
    """The utterance's frames that it is made of. With none, it is noise."""
    words: range
    spliced: tuple[tuple[int, int], ...] = ()
    """The word and the position of each phone that is no longer there."""
    seed: int | None = None
    """Of the distortions. With none, this is the utterance as it was recorded."""
    speed: float = 1.0

    def audio(self, samples: np.ndarray) -> Audio:
        if self.seed is None:
            return Audio(samples, RATE)
        random = np.random.default_rng(self.seed)
        if not len(self.sources):
            return no_speech(RATE, random)
        padded, joined = np.pad(samples, (_FADE, _HOP + _FADE)), np.zeros(len(self.sources) * _HOP + 2 * _FADE)
        starts = np.flatnonzero(np.diff(self.sources, prepend=-9) != 1)
        for start, run in zip(starts, np.split(self.sources, starts[1:])):
            piece = padded[run[0] * _HOP : (run[-1] + 1) * _HOP + 2 * _FADE]
            ramp = np.minimum(np.arange(len(piece)) / (2 * _FADE), 1)
            joined[start * _HOP :][: len(piece)] += piece * ramp * ramp[::-1]
        joined = soxr.resample(joined[_FADE:-_FADE], RATE * self.speed, RATE)
        audio = distort(joined, RATE, random) if random.random() < 0.6 else Audio(joined.astype(np.float32), RATE)
        return Audio(audio.at(8000), 8000) if self.is_narrow else audio

    @property
    def is_narrow(self) -> bool:
        return self.seed is not None and len(self.sources) > 0 and self.seed % 100 < 100 * _TELEPHONE_SHARE

    def labels(self, speech: Marked, frames: int) -> Ints:
        if not len(self.sources):
            return silence_labels(frames)
        return speech.states[self.sources.take(((np.arange(frames) + 0.5) * self.speed).astype(int), mode="clip")]


def excerpts_of(name: str, speech: Marked) -> Iterator[Excerpt]:
    """The first is the whole utterance. They depend on its name and its alignment alone."""
    random, edges = seeded_by(name, 2), speech.edges
    yield Excerpt(np.arange(len(speech.states)), range(len(edges)))
    lengths = np.array([min(len(word.phones), 5) for word in speech.words]) ** 2
    for frames_each, reach in (_FRAMES_PER_WORD, 0), (_FRAMES_PER_PHRASE, _PHRASE_FRAMES):
        for _ in range(int(len(speech.states) / frames_each + random.random())):
            first = last = int(random.choice(len(edges), p=lengths / lengths.sum()))
            last = max(int(np.searchsorted(edges[:, 1], edges[first, 0] + reach)) - 1, first)
            first = min(int(np.searchsorted(edges[:, 0], edges[last, 1] - reach)), first)
            before, after = np.maximum(random.integers(-10, 35, 2), 0)
            start = max(edges[first, 0] - before, edges[first - 1, 1] if first else 0)
            end = min(edges[last, 1] + after, edges[last + 1, 0] if last + 1 < len(edges) else len(speech.states))
            words = range(first, last + 1)
            sources, spliced = _spliced(speech, words, np.arange(start, end), random)
            speed = round(float(np.exp(random.triangular(-0.2, 0, 0.25))), 2) if random.random() < 0.6 else 1.0
            if len(sources) >= 12:
                yield Excerpt(sources, words, spliced, int(random.integers(1 << 30)), speed)
    if random.random() < _NOISE_SHARE:
        yield Excerpt(np.arange(0), range(0), seed=int(random.integers(1 << 30)))


def _spliced(
    speech: Marked, words: range, sources: Longs, random: Random
) -> tuple[Longs, tuple[tuple[int, int], ...]]:
    usable = {
        (index, position): np.arange(start, end)
        for index, word in enumerate(speech.words)
        for position, (start, end) in enumerate(zip(word.bounds, word.bounds[1:]))
        if _MIN_SPLICED_FRAMES <= end - start <= _MAX_SPLICED_FRAMES and speech.states[start] != IGNORED
    }
    places, spliced = list(usable), []
    for word in reversed(words):  # so that the frames before a splice keep their places
        own = [place for place in places if place[0] == word]
        if len(own) < 2 or random.random() > 0.3:
            continue
        place, donor = own[random.integers(len(own))], usable[places[random.integers(len(places))]]
        start, end = usable[place][[0, -1]] + [0, 1]
        around = speech.states.take([start - 1, start, end], mode="clip") // 3
        if speech.states[donor[0]] // 3 not in around and around[1] not in around[::2]:
            instead = donor if random.random() < 0.75 else donor[:0]
            sources = np.concatenate([sources[: start - sources[0]], instead, sources[end - sources[0] :]])
            spliced.append(place)
    return sources, tuple(spliced)
