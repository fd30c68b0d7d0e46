"""The learned detector: stretches of speech in a trial, and where the first begins. Times are seconds."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Doubles, Floats, logistic, runs_of, softmax
from voxgauge.features.levels import FRAME, HOP, RATE, STEPS_PER_FRAME, band_levels, decibels_over_noise

STEP = FRAME / STEPS_PER_FRAME
MIN_SECONDS = 0.1
PAUSE_SECONDS = 0.25
"""A shorter silence, such as a stop's closure, does not end a stretch of speech."""

_SUREST_FRAMES = 6
_PART_CERTAINTY, _STRETCH_CERTAINTY = 0.6, 0.9
FAINT_DB, _FAINT_CERTAINTY = 19.0, 0.995
_LOUD_DB, _SYLLABLE_FRAMES = 30.0, 10
_REACH = 0.3
_TOLERANCE = 0.02


class Stretch(NamedTuple):
    start: float
    end: float
    certainty: float


def joined(parts: Iterable[Stretch]) -> list[Stretch]:
    """Join the stretches that no pause parts."""
    found: list[Stretch] = []
    for part in parts:
        if found and part.start - found[-1].end < PAUSE_SECONDS:
            found[-1] = Stretch(found[-1].start, part.end, max(found[-1].certainty, part.certainty))
        else:
            found.append(part)
    return found


class Framing(NamedTuple):
    """Frames that are tied to the loudest sample, so that cutting a recording elsewhere gives the same frames."""

    levels: Floats
    origin: float

    @classmethod
    def of(cls, samples: Floats) -> "Framing":
        """The samples are at 16 kHz, and last at least `MIN_SECONDS`."""
        first = int(np.abs(samples).argmax()) % HOP
        return cls(band_levels(samples[first:]), first / RATE)


@dataclass(frozen=True)
class Hearing:
    speech: Doubles
    """Each frame's probability of being speech."""
    onset_logits: Doubles
    """For each step of 2 ms."""
    framing: Framing

    @classmethod
    def of(cls, framing: Framing, network: Convolutions) -> "Hearing":
        outputs = network(framing.levels).astype(np.float64)
        return cls(logistic(outputs[:, 0]), outputs[:, 1:].ravel(), framing)

    @property
    def origin(self) -> float:
        return self.framing.origin

    @property
    def end(self) -> float:
        return self.origin + len(self.speech) * FRAME

    def _frames(self, start: float, end: float) -> slice:
        return slice(*(max(round((time - self.origin) / FRAME), 0) for time in (start, end)))

    def certainty(self, start: float, end: float) -> float:
        """The mean probability of speech in the likeliest frames between two times."""
        return float(np.sort(self.speech[self._frames(start, end)])[-_SUREST_FRAMES:].sum()) / _SUREST_FRAMES

    def _is_response(self, stretch: Stretch) -> bool:
        """A faint sound needs more certainty: with nothing louder to compare, a breath can pass for speech."""
        if not _STRETCH_CERTAINTY <= stretch.certainty < _FAINT_CERTAINTY:
            return stretch.certainty >= _FAINT_CERTAINTY
        return bool(self._loudest(stretch.start, stretch.end).mean() > FAINT_DB)

    def _loudest(self, start: float, end: float, count: int = _SUREST_FRAMES) -> Floats:
        return np.sort(decibels_over_noise(self.framing.levels[self._frames(start, end)]))[-count:]

    def confidence_in_silence(self, start: float, end: float) -> float:
        """How sure it is that nobody spoke. A loud sound as long as a syllable is worth a look, whatever it is."""
        held = self._loudest(start, end, _SYLLABLE_FRAMES)[:1].sum()
        return (1 - self.certainty(start, end)) * float(np.interp(held, [FAINT_DB, _LOUD_DB], [1, 0.1]))

    def stretches(self) -> list[Stretch]:
        spans = (self.origin + FRAME * np.array(runs_of(self.speech > 0.5))).tolist()
        parts = (Stretch(start, end, self.certainty(start, end)) for start, end in spans)
        return list(filter(self._is_response, joined(part for part in parts if part.certainty >= _PART_CERTAINTY)))

    def _posterior(self, stretch: Stretch, after: float) -> tuple[Doubles, Doubles]:
        ends = after, min(stretch.start + _REACH, stretch.end)
        first, last = (max(round((time - self.origin) / STEP), 0) for time in ends)
        weights = softmax(self.onset_logits[first:last])
        return self.origin + (np.arange(first, first + len(weights)) + 0.5) * STEP, weights

    def onset(self, stretch: Stretch, after: float = 0.0) -> float:
        """Return the centre of the cluster of onsets that holds the median, around the stretch's start."""
        times, weights = self._posterior(stretch, max(after, stretch.start - _REACH))
        onset = times[np.searchsorted(np.cumsum(weights), 0.5)]
        for _ in range(3):
            near = weights * np.exp(-0.5 * ((times - onset) / 0.012) ** 2)
            onset = near @ times / near.sum()
        return float(onset)

    def confidence(self, onset: float, stretch: Stretch, after: float = 0.0) -> float:
        """Return the probability that the stretch is speech, and that it begins within 20 ms of `onset`."""
        times, weights = self._posterior(stretch, after)
        return stretch.certainty * float(weights @ np.clip(2 - 1.5 * np.abs(times - onset) / _TOLERANCE, 0, 1))
