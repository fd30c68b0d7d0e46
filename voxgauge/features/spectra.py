"""Short-time power spectra, summed into bands.

One kernel frames, windows, transforms and sums `LANES` frames at a time, so that no spectrum leaves the cache.
"""

from typing import Any

import numpy as np

from voxgauge.arrays import Floats, Ints, plain
from voxgauge.kernels.cache import inlined, kernel
from voxgauge.kernels.lanes import LANES, load, scratch, splat, store, transpose


class Filterbank:
    """Band powers of windowed frames. `weights` is (bands, bins), over the bins of a power-of-two FFT."""

    def __init__(self, window: np.ndarray, weights: np.ndarray, *, hop: int, preemphasis: float = 0.0) -> None:
        half = weights.shape[1] - 1
        if half < 2 or half & (half - 1) or not 2 <= len(window) <= 2 * half or hop < 1:
            raise ValueError("the weights must span a power-of-two FFT that holds the window")
        self._window = window.astype(np.float32)
        self._weights = np.ascontiguousarray(weights, np.float32)
        used = self._weights != 0
        self._spans = np.column_stack([used.argmax(1), half + 1 - used[:, ::-1].argmax(1)]).astype(np.int32)
        self._hop, self._preemphasis = hop, float(preemphasis)
        angles = np.pi * np.arange(2 * half) / half
        self._twiddles = np.column_stack([np.cos(angles), -np.sin(angles)]).astype(np.float32)
        bits = half.bit_length() - 1
        self._reversed = np.array([int(f"{index:0{bits}b}"[::-1], 2) for index in range(half)], np.int32)

    def __call__(self, samples: Floats) -> Floats:
        """Return (bands, frames) powers. The signal is mirrored at its ends."""
        count = (len(samples) + self._hop // 2) // self._hop
        settings = self._window, self._hop, self._preemphasis, self._twiddles, self._reversed
        samples = plain(samples, np.float32)
        return _band_powers(samples, count, *settings, self._weights, self._spans)[:, :count]


def triangular_weights(edges: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Return (len(edges) - 2, len(positions)) triangles, each from one edge to the next but one."""
    left, centre, right = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    return np.maximum(0, np.minimum((positions - left) / (centre - left), (right - positions) / (right - centre)))


@kernel
def _gather(samples: Floats, first: int, hop: int, length: int, frames: Floats) -> None:
    size = len(samples)
    if first >= 0 and first + (LANES - 1) * hop + length + LANES <= size:
        for n in range(0, length, LANES):
            transpose(samples, first + n, hop, frames, n * LANES)
        return
    for lane in range(LANES):
        for n in range(length):
            index = first + lane * hop + n
            while not 0 <= index < size:
                index = -index - 1 if index < 0 else 2 * size - 1 - index
            frames[n * LANES + lane] = samples[index]


@inlined
def _store_rotated(z: Floats, at: int, re: Any, im: Any, cos: Any, sin: Any) -> None:
    store(z, at, re * cos - im * sin)
    store(z, at + LANES, re * sin + im * cos)


@kernel
def _transform(z: Floats, twiddles: Floats) -> None:
    """A radix-4 FFT in place. Real and imaginary parts alternate, and the result is in bit-reversed order."""
    size, quarter, turn = len(twiddles) * LANES, len(twiddles) * LANES // 4, 2
    while quarter >= 2 * LANES:
        for k in range(quarter // (2 * LANES)):
            w1, w2, w3 = np.uintp(k * turn), np.uintp(2 * k * turn), np.uintp(3 * k * turn)
            cos1, cos2, cos3 = splat(twiddles[w1, 0]), splat(twiddles[w2, 0]), splat(twiddles[w3, 0])
            sin1, sin2, sin3 = splat(twiddles[w1, 1]), splat(twiddles[w2, 1]), splat(twiddles[w3, 1])
            a = 2 * k * LANES
            while a < size:
                b, c, d = a + quarter, a + 2 * quarter, a + 3 * quarter
                a_re, a_im, c_re, c_im = load(z, a), load(z, a + LANES), load(z, c), load(z, c + LANES)
                b_re, b_im, d_re, d_im = load(z, b), load(z, b + LANES), load(z, d), load(z, d + LANES)
                re0, im0, re1, im1 = a_re + c_re, a_im + c_im, a_re - c_re, a_im - c_im
                re2, im2, re3, im3 = b_re + d_re, b_im + d_im, b_im - d_im, d_re - b_re
                store(z, a, re0 + re2)
                store(z, a + LANES, im0 + im2)
                _store_rotated(z, b, re0 - re2, im0 - im2, cos2, sin2)
                _store_rotated(z, c, re1 + re3, im1 + im3, cos1, sin1)
                _store_rotated(z, d, re1 - re3, im1 - im3, cos3, sin3)
                a += 4 * quarter
        quarter, turn = quarter // 4, turn * 4
    if quarter == LANES:  # an odd power of two leaves one radix-2 step
        for pair in range(0, size, 4 * LANES):
            for a in (pair, pair + LANES):
                first, second = load(z, a), load(z, a + 2 * LANES)
                store(z, a, first + second)
                store(z, a + 2 * LANES, first - second)


@kernel
def _band_powers(
    samples: Floats,
    count: int,
    window: Floats,
    hop: int,
    preemphasis: float,
    twiddles: Floats,
    reversed_index: Ints,
    weights: Floats,
    spans: Ints,
) -> Floats:
    half, length = len(reversed_index), len(window)
    padded = (count + LANES - 1) // LANES * LANES
    powers = np.empty((len(weights), padded), np.float32)
    z, spectrum = scratch(max(2 * half, LANES) * LANES), scratch((half + 1) * LANES)
    for frame in range(0, count, LANES):
        _gather(samples, frame * hop + hop // 2 - length // 2, hop, length, z)
        total = splat(0.0)
        for n in range(length):
            total += load(z, n * LANES)
        mean = total * splat(1 / length)
        previous = load(z, 0) - mean
        for n in range(length):
            value = load(z, n * LANES) - mean
            store(z, n * LANES, (value - splat(preemphasis) * previous) * splat(window[n]))
            previous = value
        for n in range(length, 2 * half):
            store(z, n * LANES, splat(0.0))
        # Even and odd samples go in as one complex signal of half the length, and are pulled apart after.
        _transform(z, twiddles)
        for k in range(half + 1):
            a, b = 2 * LANES * reversed_index[k & (half - 1)], 2 * LANES * reversed_index[-k & (half - 1)]
            a_re, a_im, b_re, b_im = load(z, a), load(z, a + LANES), load(z, b), load(z, b + LANES)
            cos, sin = splat(twiddles[k, 0]), splat(twiddles[k, 1])
            re = a_re + b_re + cos * (a_im + b_im) - sin * (b_re - a_re)
            im = a_im - b_im + sin * (a_im + b_im) + cos * (b_re - a_re)
            store(spectrum, k * LANES, (re * re + im * im) * splat(0.25))
        for band in range(len(weights)):
            total = splat(0.0)
            for k in range(spans[band, 0], spans[band, 1]):
                total += splat(weights[band, k]) * load(spectrum, k * LANES)
            store(powers, band * padded + frame, total)
    return powers
