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
    """Each row's roots, in no order. A root is exactly real, or lies beside its exact conjugate."""
    return _roots(np.ascontiguousarray(polynomials, np.float64))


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


@kernel
def _laguerre(a: Doubles, degree: int) -> complex:
    """One root. From 0 it is nearly the smallest, which keeps the division by it stable."""
    z = 0j
    for step in range(1, 200):
        value, slope, bend, noise, size = complex(a[0]), 0j, 0j, abs(a[0]), np.sqrt(z.real**2 + z.imag**2)
        for k in range(1, degree + 1):
            bend, slope, value = bend * z + slope, slope * z + value, value * z + a[k]
            noise = noise * size + abs(value.real) + abs(value.imag)
        if abs(value.real) + abs(value.imag) <= 4e-16 * noise:
            break
        g = slope / value
        spread = np.sqrt((degree - 1) * ((degree - 1) * g * g - 2 * degree * bend / value))
        larger = g + spread if (g * spread.conjugate()).real > 0 else g - spread
        move = degree / larger if larger != 0 else complex(1e3)
        # A flat middle would throw it far past the poles, which are near the unit circle; and it can cycle.
        move /= max(1.0, np.sqrt(move.real**2 + move.imag**2))
        z -= move if step % 10 else move * np.exp(1j * step) / 2
    return z


@kernel
def _roots(polynomials: Doubles) -> np.ndarray:
    """Find and divide out a root or pair at a time. The companion matrix's eigenvalues take far longer."""
    roots, a = (
        np.empty((len(polynomials), polynomials.shape[1] - 1), np.complex128),
        np.empty(polynomials.shape[1]),
    )
    for row in range(len(polynomials)):
        degree = roots.shape[1]
        for k in range(degree + 1):
            a[k] = polynomials[row, k]
        while degree:
            z = _laguerre(a, degree)
            if degree == 1 or abs(z.imag) <= 1e-9 * abs(z.real):
                roots[row, degree - 1] = z.real
                for k in range(1, degree):
                    a[k] += z.real * a[k - 1]
                degree -= 1
            else:
                roots[row, degree - 1], roots[row, degree - 2] = z, z.conjugate()
                a[1] += 2 * z.real * a[0]
                for k in range(2, degree - 1):
                    a[k] += 2 * z.real * a[k - 1] - (z.real**2 + z.imag**2) * a[k - 2]
                degree -= 2
    return roots
