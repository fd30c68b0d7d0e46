"""Stress peaks (Szaszák's Thesis I): syllables that stand out from a sliding window around them."""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Longs, logistic
from voxgauge.corpus.records import Interval
from voxgauge.features.contours import Prosody, smoothed
from voxgauge.features.pitch import FRAME_SHIFT
from voxgauge.prosody.candidates import Candidates, local_maxima

THRESHOLD = 0.5
"""In standard deviations above the window's mean. The thesis takes 0.5 to 1.5."""

_WINDOW_FRAMES = 81
_NUCLEUS_DB = -22
_LONGEST_HALF_SYLLABLE = 20


class Syllables(NamedTuple):
    starts: Longs
    """The frame of the dip in energy before each nucleus."""
    ends: Longs
    prominences: Doubles


def find_syllables(prosody: Prosody, evidence: str = "both") -> Syllables:
    """`evidence` is `f0`, `energy` or `both`, which takes the weaker of the two."""
    energy = smoothed(prosody.energy, 5)
    nuclei = local_maxima(energy)
    nuclei = nuclei[(prosody.f0[nuclei] > 0) & (energy[nuclei] > _NUCLEUS_DB)]
    edges = [0, *nuclei.tolist(), len(energy) - 1]

    def dip(first: int, last: int) -> int:
        return first + int(energy[first : last + 1].argmin())

    starts = [dip(max(before, at - _LONGEST_HALF_SYLLABLE), at) for before, at in zip(edges, edges[1:-1])]
    ends = [dip(at, min(after, at + _LONGEST_HALF_SYLLABLE)) for at, after in zip(edges[1:], edges[2:])]
    weights = (prosody.f0 > 0) + 1e-6
    scores = {}
    for name, contour in ("f0", smoothed(prosody.semitones, 7)), ("energy", energy):
        total, mean, square = (smoothed(weights * contour**power, _WINDOW_FRAMES) for power in range(3))
        mean /= total
        scores[name] = ((contour - mean) / np.sqrt(np.maximum(square / total - mean**2, 0.05)))[nuclei]
    prominences = np.minimum(*scores.values()) if evidence == "both" else scores[evidence]
    return Syllables(np.array(starts, int), np.array(ends, int), prominences)


def stress_boundaries(syllables: Syllables, stress: str = "first") -> Candidates:
    """`stress` is the syllable that the language stresses: `first`, `penultimate` or `last`.

    A strength of 0.5 is a prominence at the threshold.
    """
    later = {"first": 0, "last": 1, "penultimate": 2}[stress]
    starts = syllables.starts[later:]
    prominences = syllables.prominences[: len(starts)]
    inner = np.arange(len(starts)) + later > 0
    return Candidates(starts[inner].astype(float) * FRAME_SHIFT, logistic(prominences[inner] - THRESHOLD))


def stressed_syllables(prosody: Prosody, evidence: str = "both") -> list[Interval]:
    """Each is labelled with its prominence."""
    syllables = zip(*(column.tolist() for column in find_syllables(prosody, evidence)))
    return [Interval(a * FRAME_SHIFT, b * FRAME_SHIFT, f"{x:.1f}") for a, b, x in syllables if x >= THRESHOLD]
