"""Linear transforms of features: LDA, MLLT and fMLLR. Each is (inputs + 1, outputs), with the bias last.

MLLT and fMLLR follow Gales (1998), with each frame given wholly to the best Gaussian of its state.
"""

from dataclasses import dataclass

import numpy as np

from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Doubles, Floats, Ints

_SWEEPS = 10


def extended(rows: np.ndarray) -> np.ndarray:
    return np.column_stack([rows, np.ones(len(rows), rows.dtype)])


@dataclass(frozen=True)
class ClassSums:
    firsts: Doubles
    """(classes, dimension + 1): the sums of `[x, 1]`."""
    seconds: Doubles

    @classmethod
    def of(cls, rows: np.ndarray, classes: np.ndarray, count: int) -> "ClassSums":
        from scipy.sparse import csr_array

        members = csr_array((np.ones(len(rows)), (classes, np.arange(len(rows)))), (count, len(rows)))
        precise = rows.astype(np.float64)
        return cls(members @ extended(precise), precise.T @ precise)

    def __add__(self, other: "ClassSums") -> "ClassSums":
        return ClassSums(self.firsts + other.firsts, self.seconds + other.seconds)

    def lda(self, dimension: int) -> Doubles:
        """Return the directions that part the classes best, with zero mean and unit variance within a class."""
        from scipy.linalg import eigh

        sums, counts = self.firsts[:, :-1], self.firsts[:, -1:]
        total, mean = counts.sum(), sums.sum(axis=0) / counts.sum()
        between = (sums / np.maximum(counts, 1e-9)).T @ sums / total
        within = self.seconds / total - between
        within += 1e-4 * np.mean(np.diag(within)) * np.eye(len(within))
        directions = eigh(between - np.outer(mean, mean), within)[1][:, ::-1][:, :dimension]
        directions = directions * np.sign(
            directions[np.abs(directions).argmax(axis=0), range(directions.shape[1])]
        )
        return np.vstack([directions, -mean @ directions])


@dataclass(frozen=True)
class TransformSums:
    """Output `i` has the objective `w @ linear[i] - w @ quadratic[i] @ w / 2`, beside `frames * log det`."""

    quadratic: Doubles
    linear: Doubles
    frames: float

    @classmethod
    def for_fmllr(cls, model: GaussianMixtures, features: Floats, states: Ints) -> "TransformSums":
        chosen = states, model.best_components(features, states)
        return cls.of(extended(features), model.means[chosen], 1 / model.variances[chosen], len(features))

    @classmethod
    def for_mllt(cls, model: GaussianMixtures, features: Floats, states: Ints) -> "TransformSums":
        chosen = states, model.best_components(features, states)
        residuals = features - model.means[chosen]
        return cls.of(residuals, 0 * residuals, 1 / model.variances[chosen], len(features))

    @classmethod
    def of(cls, inputs: np.ndarray, targets: np.ndarray, precisions: np.ndarray, frames: float) -> "TransformSums":
        quadratic = np.array([(inputs * column[:, None]).T @ inputs for column in precisions.T], np.float64)
        return cls(quadratic, ((targets * precisions).T @ inputs).astype(np.float64), frames)

    @classmethod
    def prior(cls, model: GaussianMixtures, frames: float) -> "TransformSums":
        """The sums that the model expects of this many frames. Alone, they give the identity."""
        used = model.weights > 0
        means, variances = model.means[used].astype(np.float64), model.variances[used].astype(np.float64)
        precisions = frames / len(used) * model.weights[used][:, None] / variances
        sums, diagonal = cls.of(extended(means), means, precisions, frames), np.arange(means.shape[1])
        sums.quadratic[:, diagonal, diagonal] += precisions.T @ variances
        return sums

    def __add__(self, other: "TransformSums") -> "TransformSums":
        return TransformSums(
            self.quadratic + other.quadratic, self.linear + other.linear, self.frames + other.frames
        )

    def solve(self) -> Doubles:
        """Return the likeliest transform, by improving one output at a time."""
        size, width = self.linear.shape
        rows, inverses = np.eye(size, width), np.linalg.inv(self.quadratic + 1e-6 * np.eye(width))
        cofactors, inverse = np.zeros(width), np.eye(size)
        for i in list(range(size)) * _SWEEPS:
            cofactors[:size] = inverse[:, i]
            towards = inverses[i] @ cofactors
            a, b = towards @ cofactors, towards @ self.linear[i]
            row = (np.sqrt(b * b + 4 * a * self.frames) - b) / (2 * a) * towards + inverses[i] @ self.linear[i]
            change = (row - rows[i])[:size] @ inverse  # Sherman and Morrison's update of the inverse
            inverse, rows[i] = inverse - np.outer(inverse[:, i], change) / (1 + change[i]), row
        return np.pad(rows, [(0, 0), (0, size + 1 - width)]).T
