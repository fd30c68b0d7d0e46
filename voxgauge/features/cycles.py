"""Single glottal cycles, found by matching each one's waveform to the next. Places count samples."""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, runs_of
from voxgauge.kernels.cache import kernel

_SHORTEST, _LONGEST, _WEAKEST_MATCH = 0.8, 1.25, 0.3
_AMPLITUDE_REACH = 0.2


class Cycles(NamedTuple):
    """NaN parts the runs of cycles that follow each other."""

    periods: Doubles
    amplitudes: Doubles
    """The root mean square around each cycle's peak, under a Hann window of 0.4 periods."""


def find_cycles(samples: Floats, periods: Doubles, hop: int) -> Cycles:
    """`periods` gives the period in each frame of `hop` samples, and 0 where it is unvoiced."""
    runs = [np.full((1, 2), np.nan)]
    for first, last in runs_of(periods > 0):
        middle, reach = (first + last) * hop // 2, int(periods[(first + last) // 2] / 2)
        near = samples[max(middle - reach, 0) : middle + reach]
        if len(near):
            peak = float(max(middle - reach, 0) + np.abs(near).argmax())
            before, after = (_follow(samples, periods, hop, first, last, peak, way) for way in (-1, 1))
            run = np.concatenate([before[:0:-1], after])
            runs.append(np.column_stack([np.append(np.diff(run[:, 0]), np.nan), run[:, 1]]))
            runs[-1][np.isnan(run[:, 1]) | np.roll(np.isnan(run[:, 1]), -1), 0] = np.nan
            runs.append(runs[0])
    return Cycles(*np.concatenate(runs).T)


@kernel
def _match(samples: Floats, start: int, width: int, low: int, high: int) -> tuple[float, float]:
    """Return the lag at which a window best matches, and the correlation. Between samples, a cosine is fitted."""
    if start + min(low - 1, 0) < 0 or start + max(high + 1, 0) + width > len(samples):
        return 0.0, np.nan
    own, values, power, other = samples[start : start + width], np.empty(high - low + 3), 1e-30, 1e-30
    for n in range(width):
        power += np.float64(own[n]) ** 2
        other += np.float64(samples[start + low - 1 + n]) ** 2
    for k in range(len(values)):
        moved, product = samples[start + low - 1 + k :], np.float32(0)
        for n in range(width):
            product += own[n] * moved[n]
        values[k] = product / np.sqrt(power * max(other, 1e-30))
        if k + 1 < len(values):
            other += np.float64(moved[width]) ** 2 - np.float64(moved[0]) ** 2
    best = 1 + values[1:-1].argmax()
    a, b, c = values[best - 1], values[best], values[best + 1]
    if b <= 0 or b < max(a, c) or not -2 * b < a + c < 2 * b:
        return float(low - 1 + best), b
    step = np.arccos((a + c) / (2 * b))
    phase = np.arctan((c - a) / (2 * b * np.sin(step)))
    return low - 1 + best + phase / step, b / np.cos(phase)


@kernel
def _follow(samples: Floats, periods: Doubles, hop: int, first: int, last: int, place: float, way: int) -> Doubles:
    """Return each cycle's place and amplitude, which is NaN where it does not match the one before."""
    found, count, matches = np.empty(((last - first) * hop // 4 + 2, 2)), 0, True
    while first * hop <= place < min(last * hop, len(samples)) and count < len(found):
        period = periods[int(place) // hop]
        reach, total, weights = _AMPLITUDE_REACH * period, 0.0, 1e-30
        for n in range(max(int(place - reach) + 1, 0), min(int(place + reach) + 1, len(samples))):
            weight = (0.5 + 0.5 * np.cos(np.pi * (n - place) / reach)) ** 2
            total, weights = total + weight * np.float64(samples[n]) ** 2, weights + weight
        found[count, 0], found[count, 1], count = place, np.sqrt(total / weights) if matches else np.nan, count + 1
        near, far = way * int(_SHORTEST * period), way * int(_LONGEST * period + 1)
        lag, match = _match(samples, round(place - period / 2), round(period), min(near, far), max(near, far))
        matches = match > _WEAKEST_MATCH
        place += lag if matches else way * period
    return found[:count]


@kernel
def correlations_at(samples: Floats, periods: Doubles, hop: int, least_width: int) -> Doubles:
    """How well each voiced frame matches itself one period later. NaN where that cannot be told."""
    found = np.full(len(periods), np.nan)
    for t in range(len(periods)):
        if periods[t] > 0:
            width, slack = max(least_width, round(periods[t])), 2 + int(0.08 * periods[t])
            start = round((t + 0.5) * hop - (width + periods[t]) / 2)
            found[t] = _match(samples, start, width, round(periods[t]) - slack, round(periods[t]) + slack)[1]
    return found
