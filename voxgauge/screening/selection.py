"""Scaling and choosing measures. Everything here is fitted to one fold's training rows alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Ints, Longs

_FURTHEST = 4.0
_RANK = 8
_CORE = _RANK * (_RANK + 1) // 2
_LEAST_REDUNDANCY = 0.05


class Scaler(NamedTuple):
    """An undefined value becomes the median. A column that is mostly undefined, or constant, becomes 0."""

    centres: Doubles
    scales: Doubles
    reduction: Doubles
    """Maps the scaled columns to further ones: the HOSVD core of each of the `grids` that it was fitted with."""

    @classmethod
    def fitted(cls, values: Doubles, grids: Sequence[Longs] = ()) -> "Scaler":
        ordered, counts = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)  # NaN sorts last
        low, centres, high = (
            ordered[np.round(q * np.maximum(counts - 1, 0)).astype(int), range(len(counts))]
            for q in (0.05, 0.5, 0.95)
        )
        spreads = np.nan_to_num(np.where(high > low, np.clip(values, low, high), values) - centres).std(axis=0)
        usable = (2 * counts >= len(values)) & (spreads > 1e-9 * np.abs(centres))
        scales = np.divide(1, spreads, out=np.zeros(len(spreads)), where=usable)
        plain = cls(np.nan_to_num(centres), scales, np.empty((len(scales), 0)))
        return plain._replace(
            reduction=np.hstack([plain.reduction, *(_core(plain(values), grid) for grid in grids)])
        )

    def __call__(self, values: Doubles) -> Doubles:
        scaled = np.clip(np.nan_to_num((values - self.centres) * self.scales), -_FURTHEST, _FURTHEST)
        return np.hstack([scaled, scaled @ self.reduction]) if self.reduction.size else scaled


def hosvd_axes(tensor: Doubles, mode: int, rank: int) -> Doubles:
    """Return the leading left singular vectors of the tensor, unfolded along one mode."""
    unfolded = np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)
    return np.linalg.eigh(unfolded @ unfolded.T)[1][:, ::-1][:, :rank]


def _core(scaled: Doubles, grid: Longs) -> Doubles:
    """`grid` gives the column in each cell of a symmetric matrix, so both modes have the same axes."""
    axes = hosvd_axes((scaled - scaled.mean(axis=0))[:, grid], 1, _RANK)
    first, second = np.triu_indices(_RANK)
    reduction = np.zeros((scaled.shape[1], _CORE))
    np.add.at(reduction, grid, axes[:, None, first] * axes[:, second])
    return reduction / ((scaled @ reduction).std(axis=0) + 1e-9)


def with_cores(columns: Longs, grids: Sequence[Longs], count: int) -> Longs:
    """Of `count` columns in all, put each grid's core in place of its cells."""
    for k, grid in enumerate(grids):
        if np.isin(grid, columns).all():
            columns = np.append(np.setdiff1d(columns, grid), count + k * _CORE + np.arange(_CORE))
    return columns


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
