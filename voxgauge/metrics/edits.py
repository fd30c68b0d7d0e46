"""Edit distance between sequences of labels."""

from collections.abc import Sequence

import numpy as np

from voxgauge.arrays import Ints
from voxgauge.kernels.cache import kernel


def match_up(reference: Sequence[str], hypothesis: Sequence[str]) -> Ints:
    """Return, for each reference label, its partner's index in a cheapest alignment, or -1 if it was deleted."""
    codes: dict[str, int] = {}
    a, b = (
        np.array([codes.setdefault(label, len(codes)) for label in side], np.int32)
        for side in (reference, hypothesis)
    )
    return _match_up(a, b)


def count_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[int, int, int]:
    """Return substitutions, deletions and insertions."""
    pairs = [(label, hypothesis[j]) for label, j in zip(reference, match_up(reference, hypothesis)) if j >= 0]
    return sum(a != b for a, b in pairs), len(reference) - len(pairs), len(hypothesis) - len(pairs)


@kernel
def _match_up(a: Ints, b: Ints) -> Ints:
    costs = np.empty((len(a) + 1, len(b) + 1), np.int32)
    for i in range(len(a) + 1):
        for j in range(len(b) + 1):
            if i == 0 or j == 0:
                costs[i, j] = i + j
            else:
                costs[i, j] = min(
                    costs[i - 1, j - 1] + (a[i - 1] != b[j - 1]), costs[i - 1, j] + 1, costs[i, j - 1] + 1
                )
    partners = np.full(len(a), -1, np.int32)
    i, j = len(a), len(b)
    while i and j:
        if costs[i, j] == costs[i - 1, j - 1] + (a[i - 1] != b[j - 1]):
            i, j = i - 1, j - 1
            partners[i] = j
        elif costs[i, j] == costs[i - 1, j] + 1:
            i -= 1
        else:
            j -= 1
    return partners
