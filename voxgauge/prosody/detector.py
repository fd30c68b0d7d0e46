"""The learned detector of word boundaries. It hears pitch, voicing and energy in four broad bands."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Floats, logistic
from voxgauge.corpus.records import Interval
from voxgauge.features.contours import RANGE_DB, Prosody, slopes, smoothed
from voxgauge.features.pitch import FRAME_SHIFT
from voxgauge.prosody.candidates import Calibration, Candidates, candidates_at_peaks
from voxgauge.training.descent import Lesson, descend

DIMENSION = 10

_WIDTH, _DILATIONS = 48, (1, 2, 4, 8, 16, 32, 1, 3, 9)
_CROP, _CROPS_PER_LESSON, _LESSONS_PER_STEP = 200, 12, 2
_SPREAD_FRAMES = 2.5
_EPOCHS, _MIN_STEPS, _MAX_STEPS = 30, 300, 12_000
_MARGIN = 20


def _measures(prosody: Prosody) -> Floats:
    """Semitones, voicing, periodicity, then decibels overall and in each band, between margins of silence."""
    rows = [
        prosody.semitones,
        prosody.f0 > 0,
        prosody.periodicity,
        prosody.energy,
        *prosody.relative(prosody.powers),
    ]
    padded = np.pad(np.array(rows, np.float32), ((0, 0), (_MARGIN, _MARGIN)), "edge")
    padded[1:3, :_MARGIN] = padded[1:3, -_MARGIN:] = 0
    padded[3:, :_MARGIN] = padded[3:, -_MARGIN:] = -RANGE_DB
    return padded


def _inputs(measures: Floats) -> Floats:
    semitones, voiced, periodicity, energy = measures[:4]
    changes = np.tanh(1.5 * slopes(semitones)), slopes(energy, 1) / 3
    columns = (
        np.tanh(semitones / 10) * 2.5,
        2 * voiced - 1,
        3 * periodicity - 2,
        *changes,
        *(measures[3:] / 12 + 1.7),
    )
    return np.column_stack(columns).astype(np.float32)


@dataclass(frozen=True)
class BoundaryDetector:
    network: Convolutions
    calibration: Calibration = Calibration()  # noqa: RUF009

    def __post_init__(self) -> None:
        if len(self.network.layers[0]) != DIMENSION + 1:
            raise ValueError("its network does not fit the features")

    def __call__(self, prosody: Prosody) -> Candidates:
        logits = self.network(_inputs(_measures(prosody)))[_MARGIN:-_MARGIN, 0]
        return self.calibration(candidates_at_peaks(smoothed(logistic(logits), 5)))


def _crop(measures: Floats, starts: np.ndarray, random: np.random.Generator) -> tuple[Floats, Floats]:
    """A piece of the utterance, as another speaker might say it in another room, and its targets."""
    step, length = random.uniform(0.78, 1.28), measures.shape[1]
    spare = length - _CROP * step
    places = np.clip(
        random.uniform(min(spare, -40), max(spare + 40, 0)) + step * np.arange(_CROP), 0, length - 1.001
    )
    before, share = places.astype(int), (places % 1).astype(np.float32)
    piece = measures[:, before] * (1 - share) + measures[:, before + 1] * share
    piece[0] = piece[0] * random.uniform(0.6, 1.5) + random.normal(0, 1.5)
    gains = random.normal(0, np.array([[1.5, 3, 3, 4, 6]]).T) - 40 * (random.random() < 0.1) * np.eye(5)[:, 4:]
    noise = random.uniform(-75, -30) + random.normal(0, 4, (5, 1)) + random.normal(0, 1.2, (5, _CROP))
    powers = np.maximum(10 ** (piece[3:] / 10) - 10 ** (-RANGE_DB / 10), 0) * 10 ** (gains / 10)
    piece[3:] = 10 * np.log10(powers + 10 ** (noise / 10) + 10 ** (-RANGE_DB / 10))
    nearest = np.abs(places[:, None] - starts).min(axis=1, initial=99)
    return _inputs(piece), np.exp(-0.5 * np.minimum(nearest / _SPREAD_FRAMES, 6) ** 2).astype(np.float32)


def _gradient(targets: Floats, outputs: Floats) -> Floats:
    return (logistic(outputs) - targets[:, :, None]).round(6)


def fit_boundary_network(
    examples: Sequence[tuple[Prosody, Sequence[Interval]]], start: Convolutions | None = None, *, jobs: int = 0
) -> Convolutions:
    """The words' times count from the start of each example."""
    data = [
        (_measures(prosody), np.array([word.start for word in words[1:]]) / FRAME_SHIFT + _MARGIN)
        for prosody, words in examples
    ]
    ends = np.cumsum([measures.shape[1] for measures, _ in data])
    random = np.random.default_rng(0)

    def lesson() -> Lesson:
        picks = np.searchsorted(ends, random.integers(ends[-1], size=_CROPS_PER_LESSON), "right")
        inputs, targets = (
            np.stack(side, axis=1) for side in zip(*(_crop(*data[int(pick)], random) for pick in picks))
        )
        return Lesson(inputs, functools.partial(_gradient, targets))

    def groups() -> Iterator[list[Lesson]]:
        while True:
            yield [lesson() for _ in range(_LESSONS_PER_STEP)]

    steps = int(
        np.clip(_EPOCHS * ends[-1] / (_CROP * _CROPS_PER_LESSON * _LESSONS_PER_STEP), _MIN_STEPS, _MAX_STEPS)
    )
    network = start or Convolutions.untrained(DIMENSION, _WIDTH, _DILATIONS, 1)
    return descend(network, groups(), steps=steps, rate=2e-3 if start else 4e-3, decay=0.05, jobs=jobs)
