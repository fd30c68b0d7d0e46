"""Support vector machines as plain arrays, on one block of measures or on a weighted sum of several's kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Ints, Longs

_EXPLAINED, _MOST_COMPONENTS = 0.95, 40


class Block(NamedTuple):
    columns: Longs
    axes: Doubles
    """(columns, components) after PCA, and otherwise empty."""
    weight: float = 1.0

    def __call__(self, scaled: Doubles) -> Doubles:
        own = scaled[:, self.columns] / max(len(self.columns), 1) ** 0.5
        return own @ self.axes if self.axes.size else own


def principal(block: Block, scaled: Doubles) -> Block:
    if not len(block.columns):
        return block
    _, sizes, axes = np.linalg.svd((own := block(scaled)) - own.mean(axis=0), full_matrices=False)
    count = 1 + np.searchsorted(np.cumsum(sizes**2), _EXPLAINED * np.sum(sizes**2))
    return block._replace(axes=axes[: min(count, _MOST_COMPONENTS)].T)


def kernel_between(a: Doubles, b: Doubles, is_radial: bool) -> Doubles:
    products = a @ b.T
    return np.exp(products - 0.5 * ((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1))) if is_radial else products


def aligned(blocks: Sequence[Block], scaled: Doubles, labels: Ints, is_radial: bool) -> list[Block]:
    """Multiple kernel learning: weigh each block by its kernel's centred alignment with the labels (Cortes)."""
    ideal, merits = 1.0 * (labels[:, None] == np.unique(labels)), []
    ideal -= ideal.mean(axis=0)
    for block in blocks:
        gram = kernel_between(own := block(scaled), own, is_radial)
        gram = gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()
        merits.append(max(np.sum(ideal * (gram @ ideal)) / (np.linalg.norm(gram) + 1e-30), 1e-9))
    return [block._replace(weight=merit / sum(merits)) for block, merit in zip(blocks, merits)]


class Machine(NamedTuple):
    blocks: tuple[Block, ...]
    is_radial: bool
    supports: tuple[Doubles, ...]
    coefficients: Doubles
    """(supports + 1, outputs), with the bias last. Two classes have one output, and more have one each."""

    def __call__(self, scaled: Doubles) -> Doubles:
        grams = (
            x.weight * kernel_between(x(scaled), own, self.is_radial) for x, own in zip(self.blocks, self.supports)
        )
        return sum(grams) @ self.coefficients[:-1] + self.coefficients[-1]


def fit_machines(
    blocks: Sequence[Block],
    is_radial: bool,
    costs: Sequence[float],
    scaled: Doubles,
    labels: Ints,
    weights: Doubles,
    classes: int,
) -> list[Machine]:
    """Return one for each cost. A class and the rest weigh the same, and decisions have a deviation of 1."""
    from sklearn import config_context
    from sklearn.svm import SVC

    points = [block(scaled) for block in blocks]
    gram = np.sum([x.weight * kernel_between(own, own, is_radial) for x, own in zip(blocks, points)], axis=0)
    machines = []
    for cost in costs:
        coefficients = np.zeros((len(labels) + 1, 1 if classes == 2 else classes))
        for output in range(coefficients.shape[1]):
            if not 0 < np.sum(mine := labels == output + (classes == 2)) < len(labels):
                continue
            balanced = weights * weights.sum() / 2 / np.where(mine, weights[mine].sum(), weights[~mine].sum())
            with config_context(assume_finite=True, skip_parameter_validation=True):
                fitted = SVC(C=cost, kernel="precomputed").fit(gram, mine, balanced)
            coefficients[fitted.support_, output] = fitted.dual_coef_[0]
            # With a low cost the SVM's own bias is arbitrary, so the boundary is put midway between the classes.
            decisions = gram @ coefficients[:-1, output]
            coefficients[-1, output] = -np.average(decisions, weights=balanced)
            coefficients[:, output] /= max(decisions.std(), 1e-6)
        used = coefficients[:-1].any(axis=1)
        machines.append(
            Machine(tuple(blocks), is_radial, tuple(x[used] for x in points), coefficients[np.append(used, True)])
        )
    return machines
