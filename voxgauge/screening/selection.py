"""Scaling and choosing measures. Everything here is fitted to one fold's training rows alone."""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Ints, Longs

_FURTHEST = 4.0
_LEAST_REDUNDANCY = 0.05


class Scaler(NamedTuple):
    """An undefined value becomes the median. A column that is mostly undefined, or constant, becomes 0."""

    centres: Doubles
    scales: Doubles

    @classmethod
    def fitted(cls, values: Doubles) -> "Scaler":
        ordered, counts = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)  # NaN sorts last
        low, centres, high = (
            ordered[np.round(q * np.maximum(counts - 1, 0)).astype(int), range(len(counts))]
            for q in (0.05, 0.5, 0.95)
        )
        spreads = np.nan_to_num(np.where(high > low, np.clip(values, low, high), values) - centres).std(axis=0)
        usable = (2 * counts >= len(values)) & (spreads > 1e-9 * np.abs(centres))
        return cls(np.nan_to_num(centres), np.divide(1, spreads, out=np.zeros(len(spreads)), where=usable))

    def __call__(self, values: Doubles) -> Doubles:
        return np.clip(np.nan_to_num((values - self.centres) * self.scales), -_FURTHEST, _FURTHEST)


def mrmr(scaled: Doubles, labels: Ints, count: int) -> Longs:
    """Rank up to `count` columns by their F statistic over their mean correlation with those ranked before."""
    centred = scaled - scaled.mean(axis=0)
    totals = (centred**2).sum(axis=0)
    members = labels == np.unique(labels)[:, None]
    between = ((members @ centred) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    relevances, units = between / np.maximum(totals - between, 1e-9), centred / np.sqrt(np.maximum(totals, 1e-30))
    free, redundancies, chosen = totals > 1e-9, np.zeros(len(totals)), list[int]()
    while len(chosen) < count and free.any():
        merits = relevances / np.maximum(redundancies / max(len(chosen), 1), _LEAST_REDUNDANCY)
        chosen.append(int(np.where(free, merits, -1).argmax()))
        free[chosen[-1]] = False
        redundancies += np.abs(units[:, chosen[-1]] @ units)
    return np.array(chosen, np.int64)
