"""How well a cough detector agrees with marks, by frames of 10 ms and by events."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from voxgauge.arrays import Doubles, Longs
from voxgauge.cough.finding import Coughs
from voxgauge.cough.marks import Marks
from voxgauge.features.framing import frames_inside
from voxgauge.features.levels import FRAME
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.results import Cell

COLUMNS = ("figure", "trials", "value", "low", "high", "no_cough_anywhere")
_OVERLAP = 0.5
_LEVELS = 2000


def matches(found: Doubles, marked: Doubles) -> int:
    """Pair (start, end) spans one to one. A pair counts if it shares half of what it covers together."""
    shared = np.minimum(found[:, None, 1], marked[:, 1]) - np.maximum(found[:, None, 0], marked[:, 0])
    close = shared >= _OVERLAP * (np.diff(found) + np.diff(marked).T - shared)
    return int(close[linear_sum_assignment(close, maximize=True)].sum())


def cough_rows(results: Sequence[Coughs], marks: Marks) -> list[tuple[Cell, ...]]:
    """Intervals resample speakers, or recordings where speakers are not known."""
    tallies, counts = np.zeros((len(results), 2, _LEVELS)), np.zeros((len(results), 3))
    for k, result in enumerate(results):
        marked, found = (
            marks.of(result.utterance, result.seconds),
            np.array([x[:2] for x in result.coughs]).reshape(-1, 2),
        )
        odds = np.log((result.chances + 1e-8) / (1 - result.chances + 1e-8))
        levels = ((odds + 20) / 40 * _LEVELS).astype(int)
        np.add.at(tallies[k], (frames_inside(marked, len(odds), FRAME).astype(int), levels), 1)
        counts[k] = matches(found - result.utterance.start, marked), len(found), len(marked)

    def auc(i: Longs) -> float:
        others, coughs = tallies[i].sum(axis=0)
        return float(coughs @ (np.cumsum(others) - others / 2) / (coughs.sum() * others.sum() or np.nan))

    def accuracy(i: Longs) -> float:
        return float(
            (tallies[i, 0, : _LEVELS // 2].sum() + tallies[i, 1, _LEVELS // 2 :].sum()) / tallies[i].sum()
        )

    frames, events, quiet = int(tallies.sum()), int(counts[:, 2].sum()), tallies[:, 0].sum() / tallies.sum()
    figures = [
        ("frame AUC", frames, auc, 0.5),
        ("frame accuracy", frames, accuracy, round(float(quiet), 4)),
        ("event F1", events, lambda i: 2 * counts[i, 0].sum() / (counts[i, 1:].sum() or np.nan), 0.0),
        ("event precision", events, lambda i: counts[i, 0].sum() / (counts[i, 1].sum() or np.nan), None),
        ("event recall", events, lambda i: counts[i, 0].sum() / (counts[i, 2].sum() or np.nan), 0.0),
    ]
    owners = [result.utterance.speaker or result.utterance.name for result in results]
    return [(name, trials, *with_interval(figure, owners), baseline) for name, trials, figure, baseline in figures]
