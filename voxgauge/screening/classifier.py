"""A calibrated classifier. Scaling, selection, tuning and calibration all use its own training rows alone."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Ints, Longs
from voxgauge.metrics.detection import area_under_curve
from voxgauge.screening.folds import splits_of
from voxgauge.screening.machines import Block, Machine, aligned, fit_machines, principal
from voxgauge.screening.selection import Scaler, mrmr, with_cores

FUSIONS = ("kernel", "early", "pca", "two-stage")
_COUNTS, _COSTS = (5, 20, 80), (0.3, 3.0)
INNER_FOLDS = 4
_LEAST_SLOPE = 0.02


class Stage(NamedTuple):
    machines: tuple[Machine, ...]
    """The better half of the settings, averaged. With a small study, picking the one best is mostly luck."""
    slope: float
    biases: Doubles

    def __call__(self, scaled: Doubles) -> Doubles:
        """Return the log odds of each class, were all equally common."""
        return (
            self.slope * _by_class(np.mean([machine(scaled) for machine in self.machines], axis=0)) + self.biases
        )


class Classifier(NamedTuple):
    scaler: Scaler
    stages: tuple[Stage, ...]
    """With several, a row is positive if any stage says so."""

    def __call__(self, values: Doubles) -> Doubles:
        """Return (rows, classes) probabilities, were all classes equally common."""
        scaled = self.scaler(values)
        return _most_positive([softmax(stage(scaled)) for stage in self.stages])


def _most_positive(chances: Sequence[Doubles]) -> Doubles:
    stacked = np.array(chances)
    return stacked[stacked[:, :, -1].argmax(axis=0), np.arange(stacked.shape[1])]


def softmax(odds: Doubles) -> Doubles:
    shares = np.exp(odds - odds.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def _by_class(decisions: Doubles) -> Doubles:
    return decisions * [-0.5, 0.5] if decisions.shape[1] == 1 else decisions


def group_weights(groups: Ints) -> Doubles:
    """A group of many rows weighs as much as one of few."""
    owners = np.unique(groups, return_inverse=True)[1]
    return 1 / np.bincount(owners)[owners]


def fit_classifier(
    values: Doubles,
    labels: Ints,
    groups: Ints,
    sets: Sequence[Longs],
    fusion: str,
    classes: int,
    grids: Sequence[Longs] = (),
) -> Classifier:
    """`sets` holds the columns of each set of measures, and `grids` those that are matrices, for HOSVD."""
    sets = [with_cores(columns, grids, values.shape[1]) for columns in sets]
    stages = [[own] for own in sets] if fusion == "two-stage" else [sets]
    return Classifier(
        Scaler.fitted(values, grids),
        tuple(_fit_stage(values, labels, groups, own, fusion, classes, grids) for own in stages),
    )


def _fit_stage(
    values: Doubles,
    labels: Ints,
    groups: Ints,
    sets: Sequence[Longs],
    fusion: str,
    classes: int,
    grids: Sequence[Longs],
) -> Stage:
    weights = group_weights(groups)
    sets = [np.concatenate(sets)] if fusion == "early" else sets
    counts = sorted({min(count, max(map(len, sets))) for count in _COUNTS})

    def every_setting(rows: Longs) -> tuple[Scaler, list[Machine]]:
        scaler = Scaler.fitted(values[rows], grids)
        scaled, own, machines = scaler(values[rows]), labels[rows], []
        ranked = [columns[mrmr(scaled[:, columns], own, counts[-1])] for columns in sets]
        for count, is_radial in itertools.product(counts, (False, True)):
            blocks = [Block(columns[:count], np.empty(0)) for columns in ranked]
            if fusion == "pca":
                blocks = [
                    principal(Block(np.concatenate([block.columns for block in blocks]), np.empty(0)), scaled)
                ]
            blocks = aligned(blocks, scaled, own, is_radial) if len(blocks) > 1 else blocks
            machines += fit_machines(blocks, is_radial, _COSTS, scaled, own, weights[rows], classes)
        return scaler, machines

    final = every_setting(np.arange(len(labels)))[1]
    held_out = np.zeros((len(final), len(labels), classes))
    for train, test in splits_of(labels, groups, INNER_FOLDS, 0):
        scaler, machines = every_setting(train)
        held_out[:, test] = [_by_class(machine(scaler(values[test]))) for machine in machines]
    best = np.argsort([-np.nan_to_num(area_under_curve(x, labels)) for x in held_out], kind="stable")[
        : (len(final) + 1) // 2
    ]
    return Stage(tuple(final[k] for k in best), *calibration(held_out[best].mean(axis=0), labels, weights))


def calibration(decisions: Doubles, labels: Ints, weights: Doubles) -> tuple[float, Doubles]:
    """Platt's fit, with one slope that cannot turn negative: by chance it would, and reverse the ranking."""
    from scipy.optimize import minimize

    truth = labels[:, None] == np.arange(decisions.shape[1])
    balanced = weights * weights.sum() / truth.shape[1] / (weights @ truth)[labels]

    def loss(parameters: Doubles) -> tuple[float, Doubles]:
        chances = softmax(parameters[0] * decisions + parameters[1:])
        errors, pulls = balanced[:, None] * (chances - truth), np.append(0.3, np.ones(truth.shape[1])) * parameters
        slopes = np.append(np.sum(errors * decisions), errors.sum(axis=0))
        return float(pulls @ parameters / 2 - balanced @ np.log(chances[truth] + 1e-300)), slopes + pulls

    bounds = [(_LEAST_SLOPE, None), *[(None, None)] * truth.shape[1]]
    found = minimize(loss, np.append(1.0, np.zeros(truth.shape[1])), jac=True, bounds=bounds).x
    return float(found[0]), found[1:]
