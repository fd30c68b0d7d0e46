"""Folds that share no group. A group is a speaker, joined with any who share a recording with them."""

import numpy as np

from voxgauge.arrays import Ints, Longs

Split = tuple[Longs, Longs]
"""The rows to train on, and those to test."""


def splits_of(labels: Ints, groups: Ints, count: int, seed: int) -> list[Split]:
    """Each label's groups are dealt out in turn, in a random order. There may be fewer than `count` folds."""
    _, firsts, owners = np.unique(groups, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(firsts))
    order = order[np.argsort(labels[firsts][order], kind="stable")]
    folds = (np.argsort(order) % count)[owners]
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
