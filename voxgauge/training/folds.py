"""Holding examples out, with all those of one owner, such as a speaker, on the same side."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Split = tuple[list[Item], list[Item]]
"""What to train on, and what is held out."""


def parted(items: Sequence[Item], is_held: Iterable[bool]) -> Split[Item]:
    sides: Split[Item] = [], []
    for item, held in zip(items, is_held, strict=True):
        sides[bool(held)].append(item)
    return sides


def hold_out(items: Sequence[Item], owners: Sequence[str] | range, share: float) -> Split[Item]:
    """Hold out a share of the owners, the same on every run: at least one, unless there is only one."""
    names, numbers = np.unique(owners, return_inverse=True)
    held = np.random.default_rng(0).permutation(len(names))[: max(round(share * len(names)), len(names) > 1)]
    return parted(items, np.isin(numbers, held))


def folds_by_owner(
    items: Sequence[Item], owners: Sequence[str | None], names: Sequence[str], count: int
) -> list[Split[Item]]:
    """Deal the `names` out to `count` folds in turn, and hold out each fold's items."""
    folds = (set(names[fold::count]) for fold in range(count))
    return [parted(items, (owner in held for owner in owners)) for held in folds]
