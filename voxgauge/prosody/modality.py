"""A sentence's modality, from its melody and if asked its words. Every class is taken as equally likely."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxgauge.arrays import Doubles, Longs, log_softmax, softmax
from voxgauge.corpus.lexicon import word_key
from voxgauge.features.contours import Prosody, slopes, smoothed

_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_FROM_THE_END = (0, 3, 6, 10, 15, 20, 26, 33, 41, 50, 62, 80)
_FROM_THE_START = (0, 5, 10, 16, 24, 34, 46, 60)
_SHARES = 6
_WORD_BUCKETS = 4096
_FOLDS = 5
_MELODY_C, _WORDS_C = 0.008, 0.5


def _means(values: np.ndarray, edges: tuple[int, ...]) -> list[float]:
    held = np.pad(values, (0, edges[-1]), "edge")
    return [float(held[first:last].mean()) for first, last in zip(edges, edges[1:])]


def melody_measures(prosody: Prosody) -> Doubles:
    """The contours near the end, near the start and in equal parts, and their spread. The gain does not matter."""
    first, last = prosody.speech_span()
    prosody = prosody.part(first, last)
    energy = prosody.energy
    # Pitch is heard in the loud, voiced frames, so time is counted in those.
    heard = np.flatnonzero((prosody.f0 > 0) & (energy > -22))
    heard = heard if len(heard) else np.arange(len(energy))
    pitch = np.clip(smoothed(prosody.semitones, 3), -14, 14)
    bands = prosody.relative(prosody.powers)
    measures: list[Any] = []
    for contour in pitch[heard], energy[heard]:
        measures += _means(contour[::-1], _FROM_THE_END) + _means(contour, _FROM_THE_START)
        measures += [part.mean() for part in np.array_split(np.repeat(contour, _SHARES), _SHARES)]
        measures += [
            *np.quantile(contour, _QUANTILES),
            contour.argmax() / len(heard),
            contour.argmin() / len(heard),
        ]
        tail = contour[-45:]
        measures += [
            tail.max(),
            tail.min(),
            np.max(tail - np.minimum.accumulate(tail)),
            np.max(np.maximum.accumulate(tail) - tail),
        ]
    measures += [*np.quantile(slopes(pitch)[heard], _QUANTILES), np.log(len(energy)), len(heard) / len(energy)]
    measures += _means(prosody.periodicity[::-1], _FROM_THE_END[::3]) + _means(
        prosody.periodicity, _FROM_THE_START[::2]
    )
    for frames in heard, heard[-30:]:
        measures += [*(bands[:3, frames] - energy[frames]).mean(axis=1), prosody.periodicity[frames].mean()]
    ending = np.array(_means(pitch[::-1], _FROM_THE_END))
    measures += [
        *np.maximum(ending[0] - ending[2:7], 0),
        *np.maximum(ending[:3], 0),
        pitch[-12:].max() - pitch[-50:].min(),
    ]
    measures.append(np.log2(np.median(prosody.f0[heard]) + 1))
    return np.array(measures)


def word_measures(text: str) -> Doubles:
    """Which words there are, and which come first. Punctuation is not seen, and no word can be read back."""
    words, measures = re.findall(r"\w+", word_key(text)), np.zeros(_WORD_BUCKETS)
    cues = (
        dict.fromkeys(words, 0.6)
        | {f"^{word}": 1 for word in words[:2]}
        | {f"^^{word[:2]}": 1 for word in words[:1]}
    )
    for cue, weight in cues.items():
        measures[zlib.crc32(cue.encode(errors="replace")) % _WORD_BUCKETS] += weight
    return measures


@dataclass(frozen=True)
class ModalityClassifier:
    labels: tuple[str, ...]
    weights: Mapping[str, np.ndarray]
    """`melody`, and perhaps `melody_and_words`: each (measures + 1, labels), with the bias last."""

    def __call__(self, prosody: Prosody, text: str | None = None) -> Doubles:
        """Return each label's probability."""
        measures = np.concatenate([melody_measures(prosody), () if text is None else word_measures(text), [1]])
        return softmax(measures @ self.weights["melody" if text is None else "melody_and_words"])


def _linear(inputs: Doubles, classes: Longs, c: float) -> Doubles:
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(C=c, class_weight="balanced", max_iter=500).fit(inputs, classes)
    weights = np.vstack([fitted.coef_.T, fitted.intercept_])
    return weights if weights.shape[1] > 1 else np.hstack([-weights, weights]) / 2


def _stacked(parts: Sequence[tuple[Doubles, float]], classes: Longs) -> Doubles:
    """Fit each part alone, and weigh the parts by how they do on sentences that they did not see."""
    from scipy.optimize import minimize

    folds = np.empty(len(classes), int)
    for label in np.unique(classes):  # neighbours in a corpus are alike, so they stay together
        members = np.flatnonzero(classes == label)
        folds[members] = np.arange(len(members)) * _FOLDS // len(members)
    unseen = np.zeros((len(classes), len(parts), classes.max() + 1))
    for index, (inputs, c) in enumerate(parts):
        for fold in np.unique(folds):
            weights = _linear(inputs[folds != fold], classes[folds != fold], c)
            unseen[folds == fold, index] = inputs[folds == fold] @ weights[:-1] + weights[-1]
    shares = 1 / (np.bincount(classes)[classes] * unseen.shape[2])

    def cost(mix: Doubles) -> float:
        logits = np.tensordot(unseen, mix[: len(parts)], (1, 0)) + mix[len(parts) :]
        misses = -log_softmax(logits)[np.arange(len(classes)), classes]
        return float(shares @ misses + ((mix - plain) ** 2).sum() / len(classes))

    plain = np.append(np.ones(len(parts)), np.zeros(unseen.shape[2]))
    mix = minimize(cost, plain, bounds=[(0.1, 5)] * len(parts) + [(-5, 5)] * unseen.shape[2]).x
    mixed = [_linear(inputs, classes, c) * weight for (inputs, c), weight in zip(parts, mix)]
    biases = mix[len(parts) :] + sum(weights[-1] for weights in mixed)
    return np.vstack([*(weights[:-1] for weights in mixed), biases])


def fit_modality(
    sentences: Sequence[Prosody], labels: Sequence[str], texts: Sequence[str] | None
) -> ModalityClassifier:
    names, classes = np.unique(labels, return_inverse=True)
    melody = np.array([melody_measures(prosody) for prosody in sentences])
    mean, scale = melody.mean(axis=0), melody.std(axis=0) + 1e-2
    parts = [((melody - mean) / scale, _MELODY_C)]
    weights = {"melody": _stacked(parts, classes)}
    if texts is not None:
        weights["melody_and_words"] = _stacked(
            [*parts, (np.array([word_measures(text) for text in texts]), _WORDS_C)], classes
        )
    for matrix in weights.values():
        matrix[: len(scale)] /= scale[:, None]
        matrix[-1] -= mean @ matrix[: len(scale)]
    return ModalityClassifier(tuple(names.tolist()), weights)
