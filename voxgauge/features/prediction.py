"""Linear prediction by Burg's method. A polynomial is `[1, a1, ..., ap]`, and its roots are the filter's poles."""

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.kernels.cache import kernel


def burg(frames: np.ndarray, order: int) -> Doubles:
    """Return (len(frames), order + 1) polynomials."""
    if frames.shape[1] <= order:
        raise ValueError("a frame must be longer than the order")
    return _burg(np.ascontiguousarray(frames, np.float64), order)


def poles(polynomials: Doubles) -> np.ndarray:
    order = polynomials.shape[1] - 1
    companions = np.tile(np.eye(order, k=-1), (len(polynomials), 1, 1))
    companions[:, 0] = -polynomials[:, 1:]
    return np.linalg.eigvals(companions).astype(np.complex128)


def residuals(frames: np.ndarray, polynomials: Doubles) -> Doubles:
    """Each frame through its own inverse filter, with zeros before it."""
    size = polynomials.shape[1]
    lagged = np.lib.stride_tricks.sliding_window_view(np.pad(frames, [(0, 0), (size - 1, 0)]), size, axis=1)
    return np.einsum("fnk,fk->fn", lagged, np.ascontiguousarray(polynomials[:, ::-1]))


@kernel
def _burg(frames: Doubles, order: int) -> Doubles:
    polynomials, size = np.zeros((len(frames), order + 1)), frames.shape[1]
    forward, backward, before = np.empty(size), np.empty(size), np.empty(order + 1)
    for index in range(len(frames)):
        a = polynomials[index]
        a[0] = 1.0
        for n in range(size):
            forward[n] = backward[n] = frames[index, n]
        for m in range(1, order + 1):
            ahead, cross, power = forward[m:], 0.0, 1e-300
            for n in range(len(ahead)):
                cross += ahead[n] * backward[n]
                power += ahead[n] * ahead[n] + backward[n] * backward[n]
            reflection = -2 * cross / power
            for n in range(len(ahead)):
                ahead[n], backward[n] = ahead[n] + reflection * backward[n], backward[n] + reflection * ahead[n]
            for k in range(m + 1):
                before[k] = a[k]
            for k in range(1, m + 1):
                a[k] += reflection * before[m - k]
    return polynomials
