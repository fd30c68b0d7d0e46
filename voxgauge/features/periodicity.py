"""Candidates for the fundamental frequency of each 10 ms frame, from 55 to 1,700 Hz.

A candidate is a peak of the normalised cross-correlation, which is centred on the frame whatever the lag. Its
salience, after Camacho and Harris's SWIPE', compares the spectrum at its first and prime harmonics with the
valleys between. Correlation cannot tell a period from its multiples, and salience can.
"""

import functools
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, plain
from voxgauge.features.spectra import Filterbank
from voxgauge.kernels.cache import kernel
from voxgauge.kernels.lanes import LANES, load, scratch, splat, store

RATE, HOP = 16000, 160
MIN_HZ, MAX_HZ = 55.0, 1700.0

_HALF_LAGS = 160
_BLOCK = HOP // 2
_MARGIN = 3 * _BLOCK + 2 * _HALF_LAGS
_KEPT = 6
_MIN_CORRELATION = 0.2
_BINS, _BIN_HZ = 224, RATE / 1024
_STEPS_PER_OCTAVE = 96
_FRAMES_AT_ONCE, _OVERLAP = 20_000, 96


class Candidates(NamedTuple):
    """Each is (frames, candidates). An unused place has a frequency of 0."""

    frequencies: Floats
    correlations: Floats
    saliences: Floats


def _section(hertz: float, damping: float, high: bool) -> list[float]:
    """A second-order high-pass or low-pass filter, by the bilinear transform."""
    k = np.tan(np.pi * hertz / RATE)
    forward = [1, -2, 1] if high else [k * k, 2 * k * k, k * k]
    return [value / (1 + damping * k + k * k) for value in (*forward, 2 * (k * k - 1), 1 - damping * k + k * k)]


@functools.cache
def _plan() -> tuple[Doubles, Filterbank, Floats]:
    hertz = _BIN_HZ * np.arange(1, _BINS + 1)
    steps = np.arange(np.log2(MAX_HZ / MIN_HZ) * _STEPS_PER_OCTAVE + 1)
    harmonics = hertz / (MIN_HZ * 2 ** (steps / _STEPS_PER_OCTAVE))[:, None]
    counted = np.array([n > 0 and all(n % d for d in range(2, n)) for n in range(int(harmonics.max()) + 2)], float)
    valleys = (counted[harmonics.astype(int)] + counted[harmonics.astype(int) + 1]) / 2
    waves = np.cos(2 * np.pi * harmonics)
    combs = waves * np.where(waves > 0, counted[harmonics.round().astype(int)], valleys) / np.sqrt(hertz)
    combs /= np.linalg.norm(np.maximum(combs, 0), axis=1, keepdims=True)
    sections = np.array([_section(45, 1.41, True), _section(1700, 2.2, False)])
    return (
        sections,
        Filterbank(np.hanning(384), np.eye(257)[1 : _BINS + 1], hop=HOP // 2),
        combs.astype(np.float32),
    )


def pitch_candidates(samples: Floats) -> tuple[Candidates, Floats]:
    """Return the candidates of 16 kHz samples, and (2, frames) powers: of each window, and of its middle 10 ms."""
    count, parts = (len(samples) + HOP // 2) // HOP, []
    for first in range(0, count, _FRAMES_AT_ONCE):  # the pieces overlap until the filters have settled
        start = max(first - _OVERLAP, 0)
        found = _in_one_piece(samples[start * HOP : (first + _FRAMES_AT_ONCE + _OVERLAP) * HOP])
        parts.append([array[first - start :][:_FRAMES_AT_ONCE] for array in found])
    *candidates, powers = map(np.concatenate, zip(*parts))
    return Candidates(*candidates), np.ascontiguousarray(powers.T)


def _in_one_piece(samples: Floats) -> tuple[Floats, ...]:
    sections, spectra, combs = _plan()
    count = (len(samples) + HOP // 2) // HOP
    signal = _filtered(plain(samples, np.float32), sections, count * HOP)
    roots = np.sqrt(np.sqrt(spectra(signal[_MARGIN:-_MARGIN:2]).T, order="C"))
    frequencies, correlations, saliences, powers = _candidates(signal, roots, combs)
    return frequencies, correlations, saliences, powers.T


@kernel
def _filtered(samples: Floats, sections: Doubles, size: int) -> Floats:
    result = np.zeros(size + 2 * _MARGIN, np.float32)
    a, b = sections[0], sections[1]
    a1, a2, b1, b2 = 0.0, 0.0, 0.0, 0.0
    for n in range(min(size, len(samples))):
        x = samples[n] - samples[0] + (1e-12 if n & 1 else 0.0)  # keeps silence away from denormal numbers
        y = a[0] * x + a1
        a1, a2 = a[1] * x - a[3] * y + a2, a[2] * x - a[4] * y
        z = b[0] * y + b1
        b1, b2 = b[1] * y - b[3] * z + b2, b[2] * y - b[4] * z
        result[_MARGIN + n] = z if abs(z) > 1e-10 else 0.0
    return result


@kernel
def _products(signal: Floats, mirrored: Floats, first: int, sums: Floats, at: int) -> None:
    """Sum one block's products of samples that lie either side of it: the even lags, then the odd ones."""
    last = len(signal) - 1
    for k in range(0, _HALF_LAGS, 2 * LANES):
        even0 = odd0 = even1 = odd1 = splat(0.0)
        for n in range(first, first + _BLOCK, 2):
            before0, before1 = load(mirrored, last - n + k), load(mirrored, last - n + k + LANES)
            even0 += before0 * load(signal, n + k)
            odd0 += before0 * load(signal, n + k + 1)
            even1 += before1 * load(signal, n + k + LANES)
            odd1 += before1 * load(signal, n + k + LANES + 1)
        store(sums, at + k, even0)
        store(sums, at + k + LANES, even1)
        store(sums, at + _HALF_LAGS + k, odd0)
        store(sums, at + _HALF_LAGS + k + LANES, odd1)


@kernel
def _inverse_levels(signal: Floats) -> Floats:
    """One over the root of the windowed energy around each sample. The window is the sum of two boxes."""
    energies, total = np.zeros(len(signal), np.float32), 0.0
    for n in range(3 * _BLOCK, len(signal) - 3 * _BLOCK):  # the margins are zeros
        entering = np.float64(signal[n + 3 * _BLOCK - 1]) ** 2 + np.float64(signal[n + 2 * _BLOCK - 1]) ** 2
        leaving = np.float64(signal[max(n - 3 * _BLOCK - 1, 0)]) ** 2 + np.float64(signal[n - 2 * _BLOCK - 1]) ** 2
        total += entering - leaving
        energies[n] = total
    for n in range(len(signal)):
        energies[n] = np.float32(2) / np.sqrt(abs(energies[n]) + np.float32(1e-11))
    return energies


@kernel
def _candidates(signal: Floats, roots: Floats, combs: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    count, width = len(roots), 2 * _HALF_LAGS
    found, powers = np.zeros((3, count, _KEPT), np.float32), np.empty((2, count), np.float32)
    mirrored, inverse = signal[::-1].copy(), _inverse_levels(signal)
    blocks, sums, ranks = scratch(6 * width), scratch(width), np.empty(_KEPT, np.float32)
    correlation = np.empty(width, np.float32)
    for t in range(count):
        centre = _MARGIN + t * HOP + _BLOCK
        for block in range(2 * t + 4 if t else 0, 2 * t + 6):
            _products(signal, mirrored, _MARGIN + (block - 2) * _BLOCK, blocks, block % 6 * width)
        for k in range(0, width, LANES):
            total = splat(0.0)
            for block in range(6):
                total += splat(0.5 if block % 5 == 0 else 1.0) * load(blocks, (2 * t + block) % 6 * width + k)
            store(sums, k, total)
        around = inverse[centre - _HALF_LAGS :]
        for k in range(_HALF_LAGS):
            before, after = around[np.uintp(_HALF_LAGS - k)], np.uintp(_HALF_LAGS + k)
            correlation[2 * k] = sums[k] * before * around[after]
            correlation[2 * k + 1] = sums[after] * before * around[after + np.uintp(1)]
        powers[0, t] = sums[0] / 5 + 1e-20
        powers[1, t] = (blocks[(2 * t + 2) % 6 * width] + blocks[(2 * t + 3) % 6 * width]) / 2 + 1e-20
        spectrum, norm = roots[t], np.float32(1e-20)
        for f in range(_BINS):
            norm += spectrum[f] * spectrum[f]
        ranks[:] = -np.inf
        for lag in range(np.uintp(RATE / MAX_HZ), np.uintp(RATE / MIN_HZ + 1)):
            left, peak, right = correlation[lag - np.uintp(1)], correlation[lag], correlation[lag + np.uintp(1)]
            if peak < _MIN_CORRELATION or peak <= left or peak < right:
                continue
            offset = 0.5 * (left - right) / (left - 2 * peak + right)
            hertz, height = RATE / (lag + offset), min(peak - 0.25 * (left - right) * offset, 1.0)
            comb = combs[min(max(int(np.log2(hertz / MIN_HZ) * _STEPS_PER_OCTAVE + 0.5), 0), len(combs) - 1)]
            salience = np.float32(0)
            for f in range(_BINS):
                salience += comb[f] * spectrum[f]
            salience /= np.sqrt(norm)
            worst = ranks.argmin()
            if height + salience > ranks[worst]:
                ranks[worst] = height + salience
                found[0, t, worst], found[1, t, worst], found[2, t, worst] = hertz, height, salience
    return found[0], found[1], found[2], powers
