"""Rewarding words whose edges agree with prosodic boundaries (Szaszák's Thesis III)."""

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.prosody.candidates import TOLERANCE, Candidates

_USUAL_GAIN = 0.35
"""Taken from every word, or rescoring would simply favour more words."""


def boundary_bonuses(candidates: Candidates, starts: np.ndarray, ends: np.ndarray) -> Doubles:
    """Return a bonus for each word, given its times in seconds.

    Each boundary is a cosine bump, 100 ms to either side and as high as its strength. A word gains the mean height
    at its two ends, and loses the bumps that lie further inside it than that.
    """
    step = TOLERANCE / 10
    size = int(max(ends.max(initial=0), candidates.times.max(initial=0)) / step) + 2
    spikes = np.bincount((candidates.times / step).round().astype(int), candidates.strengths, size)
    bump = np.cos(np.linspace(-np.pi / 2, np.pi / 2, 21))
    heights = np.convolve(spikes, bump)[10:-10]
    areas = np.append(0, np.cumsum(heights)) / bump.sum()
    first, last = ((times / step).round().astype(int) for times in (starts, ends))
    inside = np.maximum(areas[np.maximum(last - 10, 0)] - areas[np.minimum(first + 11, size)], 0)
    return (heights[first] + heights[last]) / 2 - inside - _USUAL_GAIN
