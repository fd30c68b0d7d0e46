"""Equal error rate, DET curves, and the area under a ROC curve.

Scores are higher for better pronunciations. A trial is one phone, accepted when its score reaches the threshold.
"""

from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Bools, Doubles


class DetCurve(NamedTuple):
    """From accepting nothing to accepting everything."""

    false_accept_rates: Doubles
    false_reject_rates: Doubles


def det_curve(scores: Doubles, *, is_correct: Bools) -> DetCurve:
    order = np.argsort(-scores)
    last_of_tie = np.append(np.diff(scores[order]) != 0, True)
    accepted_right, accepted_wrong = (np.cumsum(kind[order])[last_of_tie] for kind in (is_correct, ~is_correct))
    return DetCurve(
        np.append(0, accepted_wrong / accepted_wrong[-1]), np.append(1, 1 - accepted_right / accepted_right[-1])
    )


def equal_error_rate(scores: Doubles, *, is_correct: Bools) -> float:
    """Return the rate at which both errors are equally likely, or NaN unless both kinds of trial occur."""
    if is_correct.all() or not is_correct.any():
        return np.nan
    accepts, rejects = det_curve(scores, is_correct=is_correct)
    return float(np.interp(0, accepts - rejects, accepts))


def area_under_curve(scores: Doubles, labels: np.ndarray) -> float:
    """`scores` is (trials, classes). Return the mean area of each class against the rest; NaN for one."""
    areas = []
    for label in [1] if scores.shape[1] == 2 else range(scores.shape[1]):
        own, rest = scores[labels == label, label], np.sort(scores[labels != label, label])
        if len(own) and len(rest):
            areas.append((rest.searchsorted(own, "left") + rest.searchsorted(own, "right")).mean() / 2 / len(rest))
    return sum(areas) / len(areas) if areas else np.nan
