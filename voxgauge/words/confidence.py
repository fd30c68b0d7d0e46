"""The chance that an answer is right, where the word may never have been taught.

It is a logistic function of two signs: how far the answer is, and how much further the next word is. Held-out
examples give the right and wrong answers to fit it to. Each also stands for an untaught word, with its own word
struck from the list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, logistic

_UNTAUGHT_SHARE = 0.2
_WIDEST_MARGIN = 0.5
_STIFFNESS, _RIDGE = 1.0, 0.03
_SPARED, _DEVIATIONS, _MIN_TRIALS = 0.99, 2.6, 8
_LENIENT = 0.05


class Calibration(NamedTuple):
    weights: tuple[float, ...]
    """Of the signs, and a constant."""
    threshold: float = _LENIENT
    """An answer with less confidence is `unknown`."""

    def __call__(self, signs: Doubles) -> float:
        return round(float(logistic(signs @ self.weights)), 4)


FOR_EXAMPLES = Calibration((-13.0, 6.0, -14.5))
FOR_PHONES = Calibration((-2.0, 8.0, 1.0))
"""What stands before any of the user's own examples are seen."""


def signs_of(distances: Doubles, answer: int) -> Doubles:
    """`distances` are positive, and infinite for a word that is not on the list."""
    rival = np.delete(distances, answer).min(initial=np.inf)
    margin = np.clip(np.log(rival / distances[answer]), -_WIDEST_MARGIN, _WIDEST_MARGIN)
    return np.array([np.log(distances[answer]), margin if np.isfinite(rival) else _WIDEST_MARGIN / 2, 1.0])


class HeldOut(NamedTuple):
    taught: Doubles
    is_right: bool
    untaught: Doubles | None
    """The signs of the answer that is given without the true word."""


def calibrate(trials: Sequence[HeldOut], prior: Calibration) -> Calibration:
    """The threshold spares about 99% of the right answers, and any that is likelier right than not."""
    if len(trials) < _MIN_TRIALS:
        return prior
    unknown = [trial.untaught for trial in trials if trial.untaught is not None]
    signs = np.array([*(trial.taught for trial in trials), *unknown])
    truth = np.append([trial.is_right for trial in trials], np.zeros(len(unknown)))
    counts = np.repeat([1, _UNTAUGHT_SHARE / (1 - _UNTAUGHT_SHARE)], [len(trials), len(unknown)])
    # The prior holds the log odds of these trials near what it would give them itself.
    stiffness = _STIFFNESS * signs.T @ signs / len(signs) + np.diag([1e-3, 4, 1e-3]) * _RIDGE
    weights = start = np.array(prior.weights)
    for _ in range(60):
        chances = logistic(signs @ weights)
        slope = signs.T @ (counts * (chances - truth)) + stiffness @ (weights - start)
        step = np.linalg.solve(signs.T * (counts * chances * (1 - chances)) @ signs + stiffness, slope)
        weights = weights - step / max(np.abs(signs @ step).max() / 2, 1)
    if len(odds := signs[truth > 0] @ weights) < _MIN_TRIALS:
        return Calibration(tuple(weights.round(4).tolist()))
    low = min(np.quantile(odds, 1 - _SPARED), odds.mean() - _DEVIATIONS * odds.std(), 0.0)
    return Calibration(tuple(weights.round(4).tolist()), round(float(logistic(np.array(low))), 4))
