"""Intervals from resampling whole speakers, whose phones are not independent of each other."""

from collections.abc import Callable, Sequence

import numpy as np

from voxgauge.arrays import Longs

Figure = tuple[float | None, float | None, float | None]
"""A value and the ends of its 95% interval. Each is None where it does not exist."""


def with_interval(statistic: Callable[[Longs], float], speakers: Sequence[str], *, draws: int = 300) -> Figure:
    """`statistic` takes indexes of trials. There is no interval unless every trial's speaker is known."""
    value, low, high = statistic(np.arange(len(speakers))), np.nan, np.nan
    names, owners = np.unique(speakers, return_inverse=True)
    if len(names) > 2 and all(names):
        trials = np.split(np.argsort(owners), np.cumsum(np.bincount(owners))[:-1])
        picks = np.random.default_rng(0).integers(len(names), size=(draws, len(names)))
        values = np.array([statistic(np.concatenate([trials[index] for index in pick])) for pick in picks])
        if np.isfinite(values).any():
            low, high = np.nanpercentile(values, [2.5, 97.5])
    value, low, high = (round(float(x), 4) if np.isfinite(x) else None for x in (value, low, high))  # type: ignore[assignment]
    return value, low, high
