"""Equal error rate and DET curves.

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
