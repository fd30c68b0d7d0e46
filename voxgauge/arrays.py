"""Names for the array types in signatures, and arithmetic that NumPy lacks."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bools = NDArray[np.bool_]


def logistic(logits: np.ndarray) -> np.ndarray:
    """Turn log odds into probabilities. Unlike an exponential, tanh cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def runs_of(mask: np.ndarray) -> list[list[int]]:
    """Return where each run of true values starts and ends."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
