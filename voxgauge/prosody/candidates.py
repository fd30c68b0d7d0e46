"""Candidate boundaries, and how they are matched with true ones. Times are seconds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Bools, Doubles, Longs, logistic
from voxgauge.corpus.records import Interval
from voxgauge.features.pitch import FRAME_SHIFT

TOLERANCE = 0.1
_APART_FRAMES = 6


class Candidates(NamedTuple):
    times: Doubles
    strengths: Doubles


class Calibration(NamedTuple):
    """A logistic curve from a score's log odds to the chance that a word begins within 100 ms."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, candidates: Candidates) -> Candidates:
        logits = self.slope * log_odds(candidates.strengths) + self.intercept
        return candidates._replace(strengths=logistic(logits))


def log_odds(scores: Doubles) -> Doubles:
    scores = np.clip(scores, 1e-6, 1 - 1e-3)
    return np.log(scores / (1 - scores))


def local_maxima(values: np.ndarray) -> Longs:
    """The frames that are higher than the few before them, and no lower than the few after."""
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(values, _APART_FRAMES, constant_values=-np.inf), 2 * _APART_FRAMES + 1
    )
    return np.flatnonzero(windows.argmax(axis=1) == _APART_FRAMES)


def candidates_at_peaks(scores: Doubles) -> Candidates:
    """`scores[t]` is for a boundary at the start of frame `t`."""
    frames = local_maxima(scores)
    frames = frames[frames > 0]
    return Candidates(frames.astype(float) * FRAME_SHIFT, scores[frames])


def match_boundaries(
    candidates: Candidates, words: Sequence[Interval], tolerance: float = TOLERANCE
) -> tuple[Bools, Bools]:
    """Return which candidates count, and which are right.

    A boundary is the start of any word but the first. From the strongest down, each candidate takes the nearest
    free one. Those left over that lie at either edge of the speech do not count.
    """
    free, reach = np.array([word.start for word in words[1:]]), tolerance + 1e-6
    right = np.zeros(len(candidates.times), bool)
    for index in np.argsort(-candidates.strengths, kind="stable") if len(free) else ():
        distances = np.abs(free - candidates.times[index])
        if distances[nearest := distances.argmin()] <= reach:
            right[index], free[nearest] = True, np.inf
    at_edge = (np.abs(candidates.times[:, None] - [words[0].start, words[-1].end]) <= reach).any(axis=1)
    return right | ~at_edge, right


def fit_calibration(trials: Sequence[tuple[Candidates, Sequence[Interval]]]) -> Calibration:
    from sklearn.linear_model import LogisticRegression

    scores, labels = [np.empty(0)], [np.empty(0, bool)]
    for candidates, words in trials:
        scores.append(log_odds(candidates.strengths))
        labels.append(match_boundaries(candidates, words)[1])
    if len(np.unique(right := np.concatenate(labels))) < 2:
        return Calibration()
    fitted = LogisticRegression(C=10).fit(np.concatenate(scores)[:, None], right)
    return Calibration(max(float(fitted.coef_[0, 0]), 0.01), float(fitted.intercept_[0]))
