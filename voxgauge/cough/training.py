"""Training the cough detector on marked recordings, and on copies of them in other voices, rooms and bands."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Floats, logistic
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.augmentation import distort, seeded_by
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.cough.marks import Marks
from voxgauge.errors import UsageError
from voxgauge.features.framing import frames_inside
from voxgauge.features.levels import DIMENSION, FRAME, RATE, band_levels
from voxgauge.jobs.spread import map_utterances, nothing_to_train_on
from voxgauge.training.checkpoint import Checkpoint
from voxgauge.training.descent import Lesson, descend

MAX_RECORDINGS = 1500
_WIDTH, _DILATIONS = 64, (1, 2, 4, 8, 16, 24, 4, 1)
_COPIES, _FRAMES, _PIECES = 8, 256, 8
_ONSET_SPREAD, _JITTER = 2.0, 0.15


class _Clip(NamedTuple):
    levels: np.ndarray
    targets: Floats


def _clips(utterance: Utterance, marks: Marks) -> list[_Clip]:
    random, samples, clips = seeded_by(utterance.name, 4), read_audio(utterance).at(RATE), []
    for copy in range(_COPIES):
        speed = np.exp(random.uniform(-0.2, 0.2)) if copy else 1.0
        own, spans = soxr.resample(samples, RATE * speed, RATE), marks.of(utterance, len(samples) / RATE) / speed
        if copy % 2:
            own = distort(own.astype(np.float64), RATE, random).samples
        if copy and random.random() < 0.3:
            own = Audio(Audio(own, RATE).at(8000), 8000).at(RATE)
        levels = band_levels(np.pad(own, (0, max(RATE // 10 - len(own), 0))))
        nearest = np.abs(np.arange(len(levels))[:, None] - spans[:, 0] / FRAME).min(axis=1, initial=99)
        targets = np.column_stack(
            [
                frames_inside(spans, len(levels), FRAME),
                np.exp(-0.5 * (np.minimum(nearest, 12) / _ONSET_SPREAD) ** 2),
            ]
        )
        clips.append(_Clip(levels.astype(np.float16), targets.astype(np.float32)))
    return clips


def train_coughs(
    corpus: Corpus, marks: Marks, *, steps: int = 2000, checkpoint: Path | None = None, jobs: int = 0
) -> tuple[Convolutions, list[Failure]]:
    """A recording with no mark holds no cough. Of a very large corpus, an even sample is used."""
    marks.check(corpus)
    results, failures = apart(
        map_utterances(lambda u: _clips(u, marks), corpus.at_most(MAX_RECORDINGS), jobs=jobs, label="Copying")
    )
    if not (clips := [clip for own in results for clip in own]):
        raise nothing_to_train_on(failures)
    levels, targets = map(np.concatenate, zip(*clips))
    if not targets[:, 0].any():
        raise UsageError("no cough is marked inside these recordings.", "Check the unit of the marks' times.")

    def lessons() -> Iterator[Sequence[Lesson]]:
        random = np.random.default_rng(0)
        while True:
            yield [_lesson(levels, targets, random) for _ in range(2)]

    network = Convolutions.untrained(DIMENSION, _WIDTH, _DILATIONS, 2)
    kept = Checkpoint(checkpoint).depending_on(levels, targets, steps)
    return descend(
        network, lessons(), steps=steps, rate=3e-3, decay=0.2, orthogonal=True, checkpoint=kept, jobs=jobs
    ), failures


def _lesson(levels: np.ndarray, targets: Floats, random: np.random.Generator) -> Lesson:
    at = (np.arange(_FRAMES)[:, None] + random.integers(len(levels), size=_PIECES)) % len(levels)
    shaken = levels[at] + _JITTER * random.standard_normal((_PIECES, DIMENSION), np.float32)
    # Rounding keeps denormal numbers, which are very slow, out of the matrix products.
    return Lesson(shaken, lambda outputs: (logistic(outputs) - targets[at]).round(7))
