"""The likelihood ratio of one Gaussian mixture for each label, over a recording's frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.corpus.audio import Audio
from voxgauge.features.periodicity import RATE
from voxgauge.measures.sound import Sound
from voxgauge.screening.classifier import INNER_FOLDS, calibration, group_weights, softmax
from voxgauge.screening.folds import splits_of
from voxgauge.training.background import train_background

FRAMES = "frames"
_KEPT, _WIDTH, _COMPONENTS, _MOST_FRAMES = 100, 24, 32, 20_000
COLUMNS = [f"frame_{k}" for k in range(_KEPT * _WIDTH)]
"""An even sample of a recording's loud frames, end to end: cepstra 1 to 12, and their slopes."""


def frames_of(sound: Sound) -> Doubles:
    cepstra, weights = sound.mfcc.raw_cepstra(Audio(sound.samples, RATE))
    own, loud = cepstra[1 : 1 + _WIDTH // 2], np.flatnonzero(weights > 0.5)
    return (
        np.vstack([own, np.gradient(own, axis=1)])
        .T[loud[np.arange(_KEPT) * len(loud) // _KEPT]]
        .ravel()
        .astype(float)
    )


def _frames(values: Doubles) -> Floats:
    return values.reshape(-1, _WIDTH).astype(np.float32)


def _scores(mixtures: Sequence[GaussianMixtures], values: Doubles) -> Doubles:
    frames, state = _frames(values), np.zeros(1, np.int32)
    means = np.column_stack(
        [own.log_likelihoods(frames, state).reshape(len(values), -1).mean(axis=1) for own in mixtures]
    )
    return (means - means.mean(axis=1, keepdims=True)).astype(np.float64)


class MixtureClassifier(NamedTuple):
    mixtures: tuple[GaussianMixtures, ...]
    slope: float
    biases: Doubles

    def __call__(self, values: Doubles) -> Doubles:
        return softmax(self.slope * _scores(self.mixtures, values) + self.biases)


def fit_mixtures(values: Doubles, labels: Ints, groups: Ints, classes: int) -> MixtureClassifier:
    def fitted(rows: np.ndarray) -> tuple[GaussianMixtures, ...]:
        parts = (_frames(values[rows[labels[rows] == k] if k in labels[rows] else rows]) for k in range(classes))
        return tuple(train_background(x[:: 1 + len(x) // _MOST_FRAMES], _COMPONENTS) for x in parts)

    held_out = np.zeros((len(labels), classes))
    for train, test in splits_of(labels, groups, INNER_FOLDS, 0):
        held_out[test] = _scores(fitted(train), values[test])
    return MixtureClassifier(fitted(np.arange(len(labels))), *calibration(held_out, labels, group_weights(groups)))
