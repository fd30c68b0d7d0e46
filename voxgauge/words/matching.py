"""Choosing a word for a recording, from its distances to the examples and from whole-word HMMs."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.search.dtw import Templates
from voxgauge.words.frames import View, viewed

REACH = 2.0
"""A word further than this many times the nearest is only known to be that far."""
NEIGHBOURS = 5
CONFIDENCE_VIEW: View = "sounds"
"""Its distances tell best whether a word was taught at all, whichever method chose the answer."""


class Method(NamedTuple):
    view: View
    votes: int = 0
    """So many nearest examples vote, as in the paper. With 0, the word whose nearest few are nearest wins."""
    hmm_weight: float = 0.0
    """From 0, for distances alone, to 1 for the HMMs alone."""

    @property
    def title(self) -> str:
        warping = f"DTW on {self.view}" + (f", {self.votes} nearest voting" if self.votes else "")
        return {0.0: warping, 1.0: "whole-word HMMs"}.get(self.hmm_weight, f"{warping} with whole-word HMMs")


CANDIDATES = {
    "auto": (
        Method("sounds", hmm_weight=0.5),
        Method("sounds"),
        Method("voice"),
        Method("voice", hmm_weight=0.5),
        Method("sounds", hmm_weight=1.0),
        Method("cepstra"),
    ),
    "dtw": tuple(Method("cepstra", votes) for votes in (1, 3, NEIGHBOURS)),
    "hmm": (Method("sounds", hmm_weight=1.0),),
}
"""What cross-validation chooses between. The first is taken where it cannot tell."""


class Examples:
    """The examples under one view. Threads may share it."""

    def __init__(self, frames: Sequence[Floats], labels: Ints, words: int, view: View) -> None:
        self._templates = Templates([viewed(own, view) for own in frames])
        self._labels, self._words, self._view = labels, words, view

    def nearest(self, frames: Floats) -> Floats:
        """Return (words, NEIGHBOURS) distances for a frame, in order."""
        query = viewed(frames, self._view)
        return self._templates.nearest(query, self._labels, self._words, NEIGHBOURS, per_frame=True, reach=REACH)

    def distances(self, frames: Floats) -> np.ndarray:
        query = viewed(frames, self._view)
        return self._templates.distances(query) / (self._templates.lengths + len(query)).astype(np.float32)


def word_distances(nearest: Floats, counts: Ints) -> Doubles:
    """The mean of each word's nearest third. Every word gets the same number, where it has that many examples."""
    # It is called a great many times on a few numbers, where NumPy's median and clip are slow.
    taken = np.minimum(min(max(round(statistics.median(counts[counts > 0].tolist()) / 3), 1), NEIGHBOURS), counts)
    capped = np.minimum(np.maximum(nearest, 1e-4), REACH * max(nearest.min(), 1e-4))
    sums = capped.cumsum(axis=1, dtype=np.float64)[np.arange(len(counts)), np.maximum(taken - 1, 0)]
    return np.where(counts > 0, sums / np.maximum(taken, 1), np.inf)


def costs_of(method: Method, nearest: Floats, distances: Doubles, hmm_costs: Doubles | None) -> Doubles:
    """The word with the least cost wins."""
    costs = np.log(distances)
    if method.votes:
        voters = np.argsort(nearest, axis=None, kind="stable")[: method.votes]
        voters = voters[nearest.flat[voters] <= REACH * nearest.min()] // NEIGHBOURS
        return 1e-3 * costs - np.bincount(voters, minlength=len(costs))
    if hmm_costs is None or not method.hmm_weight:
        return costs
    return np.where(
        np.isfinite(costs), np.nan_to_num(costs) * (1 - method.hmm_weight) + method.hmm_weight * hmm_costs, np.inf
    )
