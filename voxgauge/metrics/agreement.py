"""Agreement of phone scores with raters' marks, which run from 0 to a top mark."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.tables import read_table
from voxgauge.errors import UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.metrics.detection import equal_error_rate
from voxgauge.corpus.ratings import Mark, Place, read_marks
from voxgauge.results import Cell

COLUMNS = ("score", "phones", "unscored", "figure", "value", "low", "high")
_KINDS_OF_SCORE = ("score", "posterior", "gop")


class Trials(NamedTuple):
    scores: Doubles
    ratings: Doubles
    speakers: list[str]
    unscored: int
    """Rated phones that have no score, or whose score is for another phone."""


def pair_up(scores: Mapping[Place, Mark], ratings: Mapping[Place, Mark]) -> Trials:
    pairs = [(scores[place], rating) for place, rating in ratings.items() if place in scores]
    pairs = [
        (score, rating)
        for score, rating in pairs
        if not (score.phone and rating.phone) or score.phone == rating.phone
    ]
    if len(pairs) < 2:
        raise UsageError("the scores and the ratings are not about the same phones.", "Compare their utt columns.")
    values = np.array([(score.value, rating.value) for score, rating in pairs])
    return Trials(values[:, 0], values[:, 1], [rating.speaker for _, rating in pairs], len(ratings) - len(pairs))


def phone_means(training: Mapping[Place, Mark], ratings: Mapping[Place, Mark], top: float) -> dict[Place, Mark]:
    """The baseline that hears nothing: each phone's mean rating among the training speakers."""
    seen = defaultdict(list)
    for mark in training.values():
        seen[mark.phone].append(mark.value / top)
    means = {phone: float(np.mean(values)) for phone, values in seen.items()}
    overall = float(np.mean([mark.value / top for mark in training.values()]))
    return {place: mark._replace(value=means.get(mark.phone, overall)) for place, mark in ratings.items()}


def read_trials(
    scores: Path,
    ratings: Path,
    *,
    columns: Sequence[str] | None = None,
    baseline: Path | None = None,
    top: float = 2.0,
) -> dict[str, Trials]:
    """Pair each column of scores with the ratings. `baseline` holds the training speakers' ratings."""
    marks = read_marks(ratings)
    if any(not 0 <= mark.value <= top for mark in marks.values()):
        raise UsageError(f"{ratings} has ratings outside 0 to {top:g}.", "Give the best mark with --top-rating.")
    columns = columns or list(read_table(scores, dict.fromkeys(_KINDS_OF_SCORE, ()), required=["score"]).positions)
    trials = {column: pair_up(read_marks(scores, column), marks) for column in columns}
    if baseline is not None:
        trials["no audio"] = pair_up(phone_means(read_marks(baseline), marks, top), marks)
    return trials


def correlation(a: Doubles, b: Doubles) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else np.nan


def agreement_rows(name: str, trials: Trials, *, top: float, wrong_below: float) -> list[tuple[Cell, ...]]:
    """The squared error is on the raters' scale, and is given only for scores that run from 0 to 1."""
    scores, ratings = trials.scores, trials.ratings
    figures = {
        "correlation": lambda i: correlation(scores[i], ratings[i]),
        "eer": lambda i: equal_error_rate(scores[i], is_correct=ratings[i] >= wrong_below),
    }
    if scores.min() >= 0 and scores.max() <= 1:
        figures["mse"] = lambda i: float(np.mean((top * scores[i] - ratings[i]) ** 2))
    return [
        (name, len(scores), trials.unscored, key, *with_interval(figures[key], trials.speakers)) for key in figures
    ]
