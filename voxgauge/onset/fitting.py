"""Training the onset detector: for each frame whether it is speech, and for each trial where speech begins."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Floats
from voxgauge.features.levels import DIMENSION, HOP, RATE, STEPS_PER_FRAME, band_levels
from voxgauge.jobs.local import map_pieces
from voxgauge.onset.labelling import Clip
from voxgauge.onset.simulation import MAX_SAMPLES, Laboratory
from voxgauge.training.descent import Lesson, descend

_WIDTH = 64
_DILATIONS = (1, 2, 4, 8, 16, 24, 2, 1)
_TRIALS_PER_LESSON = 12
_LESSONS_PER_STEP = 2
_LESSONS_PER_ROUND = 400
_PASSES_PER_ROUND = 3
_ONSET_SPREAD = 0.003 * RATE
_RIVALS_AFTER = 0.3 * RATE
_SPEECH_WEIGHT = 0.1


class Example(NamedTuple):
    levels: Floats
    spans: Sequence[tuple[float, float]]
    """In samples."""


def lesson_of(examples: Sequence[Example], speech_weight: float = _SPEECH_WEIGHT) -> Lesson:
    """Join examples of one length."""
    count = len(examples[0].levels)
    centres = (np.arange(count) + 0.5) * HOP
    steps = (np.arange(count * STEPS_PER_FRAME) + 0.5) * HOP / STEPS_PER_FRAME
    speech = np.zeros((count, len(examples)), np.float32)
    onsets = np.zeros((len(examples), len(steps)), np.float32)
    barred = np.zeros_like(onsets)
    for index, (_, spans) in enumerate(examples):
        for start, end in spans:
            inside = np.minimum((centres - start) / HOP, (end - centres) / (4 * HOP))
            speech[:, index] = np.maximum(speech[:, index], np.clip(0.5 + inside, 0, 1))
        if spans and 0 <= spans[0][0] < count * HOP:
            onsets[index] = softmax(-0.5 * ((steps - spans[0][0]) / _ONSET_SPREAD) ** 2).round(6)
            barred[index, steps > spans[0][0] + _RIVALS_AFTER] = -np.inf

    def gradient(outputs: Floats) -> Floats:
        found = softmax(outputs[:, :, 1:].transpose(1, 0, 2).reshape(len(examples), -1) + barred, axis=1)
        by_onset = (found * onsets.sum(axis=1, keepdims=True) - onsets).reshape(len(examples), count, -1)
        by_speech = speech_weight * (expit(outputs[:, :, 0]) - speech)
        # Rounding keeps denormal numbers, which are very slow, out of the matrix products.
        return np.dstack([by_speech, by_onset.transpose(1, 0, 2)]).round(7)

    return Lesson(np.stack([example.levels for example in examples], axis=1), gradient)


def _simulated_lesson(laboratory: Laboratory, seed: tuple[int, ...]) -> Lesson:
    random = np.random.default_rng(seed)
    # Lessons of a step run side by side, so they share a length.
    size = HOP * int(np.random.default_rng(seed[:-1]).integers(60, MAX_SAMPLES // HOP + 1))
    trials = (laboratory.trial(size, random) for _ in range(_TRIALS_PER_LESSON))
    return lesson_of([Example(band_levels(samples), spans) for samples, spans in trials])


def _groups(clips: Sequence[Clip], steps: int, seed: int, jobs: int) -> Iterator[list[Lesson]]:
    size = min(_LESSONS_PER_ROUND // _LESSONS_PER_STEP, -(-steps // _PASSES_PER_ROUND))
    for number in itertools.count():
        random = np.random.default_rng([seed, number])
        make = functools.partial(_simulated_lesson, Laboratory(clips, random))
        seeds = list(itertools.product([seed], [number], range(size), range(_LESSONS_PER_STEP)))
        lessons = list(map_pieces(make, seeds, jobs=jobs))
        for _ in range(_PASSES_PER_ROUND):
            for group in random.permutation(size):
                yield lessons[group * _LESSONS_PER_STEP :][:_LESSONS_PER_STEP]


def fit_detector(clips: Sequence[Clip], *, steps: int, seed: int = 0, jobs: int = 0) -> Convolutions:
    network = Convolutions.untrained(DIMENSION, _WIDTH, _DILATIONS, 1 + STEPS_PER_FRAME, seed)
    return descend(network, _groups(clips, steps, seed, jobs), steps=steps, rate=3e-3, decay=0.02, jobs=jobs)
