"""Names for the array types in signatures, and arithmetic that NumPy lacks."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bools = NDArray[np.bool_]


def plain(array: np.ndarray, kind: type) -> np.ndarray:
    """The array, or a copy, in the one form that a kernel is compiled for. `np.require` takes far longer."""
    return array if array.dtype == kind and array.flags.carray else np.array(array, kind, order="C")


def logistic(logits: np.ndarray) -> np.ndarray:
    """Turn log odds into probabilities. Unlike an exponential, tanh cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


def log_softmax(logits: np.ndarray) -> np.ndarray:
    """Of each row. SciPy's takes longer to import than a recording takes to score."""
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def moments(values: np.ndarray, least_deviation: float) -> np.ndarray:
    """Return the mean, standard deviation, skewness and kurtosis of the last axis, along a new first one."""
    means, deviations = values.mean(axis=-1), values.std(axis=-1)
    scaled = (values - means[..., None]) / (deviations[..., None] + least_deviation)
    cubes = scaled * scaled * scaled
    return np.array([means, deviations, cubes.mean(axis=-1), (cubes * scaled).mean(axis=-1)])


def runs_of(mask: np.ndarray) -> list[list[int]]:
    """Return where each run of true values starts and ends."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
