"""Agreement of phone scores with raters' marks, which run from 0 to a top mark."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Longs
from voxgauge.corpus.ratings import Mark, Place, check_ratings, read_grades, read_marks
from voxgauge.corpus.tables import read_table
from voxgauge.errors import UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.metrics.detection import equal_error_rate
from voxgauge.pronunciation.records import PASS_MARK
from voxgauge.results import Cell

COLUMNS = ("score", "phones", "unscored", "figure", "value", "low", "high", "group")
_KINDS_OF_SCORE = ("score", "posterior", "gop")


class Trials(NamedTuple):
    scores: Doubles
    ratings: Doubles
    speakers: list[str]
    unscored: int
    """Rated phones that have no score, or whose score is for another phone."""
    utterances: Longs
    marks: list[Mark]

    def only(self, group: str) -> "Trials":
        kept = np.flatnonzero([mark.group == group for mark in self.marks])
        marks = [self.marks[k] for k in kept]
        return Trials(
            self.scores[kept], self.ratings[kept], [m.speaker for m in marks], 0, self.utterances[kept], marks
        )

    def by_session(self) -> "Trials":
        """One trial for each speaker's phone: its mean score, and the rating that most of its tries reach."""
        if not all(mark.speaker and mark.phone for mark in self.marks):
            raise UsageError("sessions need each rating's speaker and phone.", "Add those columns to the ratings.")
        tries = defaultdict(list)
        for k, mark in enumerate(self.marks):
            tries[mark.speaker, mark.phone].append(k)
        values = np.array([(self.scores[own].mean(), np.median(self.ratings[own])) for own in tries.values()])
        marks, speakers = [self.marks[own[0]] for own in tries.values()], [speaker for speaker, _ in tries]
        return Trials(values[:, 0], values[:, 1], speakers, self.unscored, np.arange(len(marks)), marks)


def pair_up(scores: Mapping[Place, Mark], ratings: Mapping[Place, Mark]) -> Trials:
    shared = ((place, scores[place], rating) for place, rating in ratings.items() if place in scores)
    pairs = [(place[0], a, b) for place, a, b in shared if not (a.phone and b.phone) or a.phone == b.phone]
    if len(pairs) < 2:
        raise UsageError("the scores and the ratings are not about the same phones.", "Compare their utt columns.")
    values, marks = np.array([(a.value, b.value) for _, a, b in pairs]), [rating for _, _, rating in pairs]
    utterances = np.unique([name for name, _, _ in pairs], return_inverse=True)[1]
    speakers = [mark.speaker for mark in marks]
    return Trials(values[:, 0], values[:, 1], speakers, len(ratings) - len(pairs), utterances, marks)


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
    group: str = "",
) -> dict[str, Trials]:
    """Pair each column of scores with the ratings. `baseline` holds the training speakers' ratings."""
    marks = read_marks(ratings, group=group)
    check_ratings(marks, top, source=str(ratings))
    columns = columns or list(read_table(scores, dict.fromkeys(_KINDS_OF_SCORE, ()), required=["score"]).positions)
    trials = {column: pair_up(read_marks(scores, column), marks) for column in columns}
    if baseline is not None:
        trials["no audio"] = pair_up(phone_means(read_marks(baseline), marks, top), marks)
    return trials


def correlation(a: Doubles, b: Doubles) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else np.nan


def agreement_rows(name: str, trials: Trials, *, top: float, wrong_below: float) -> list[tuple[Cell, ...]]:
    """Give the figures of all trials, and then of each group.

    The squared error is on the raters' scale, and is given only for scores that run from 0 to 1. Within
    utterances, each one's mean is taken from its scores and its ratings, so a guess at the speaker earns nothing.
    """
    groups = {None: trials} | {
        group: trials.only(group) for group in sorted({m.group for m in trials.marks} - {""})
    }
    return [
        (name, len(part.scores), part.unscored, key, *with_interval(figure, part.speakers), group)
        for group, part in groups.items()
        for key, figure in _figures(name, part, top, wrong_below).items()
    ]


def grade_rows(scores: Path, ratings: Path, top: float) -> list[tuple[Cell, ...]]:
    """The correlation of each grade that both tables have, over words or over utterances."""
    ours, rows = read_grades(scores), list[tuple[Cell, ...]]()
    for name, marks in read_grades(ratings, top).items() if ours else ():
        if len(units := [unit for unit in marks if unit in ours.get(name, ())]) > 1:
            a, b = np.array([(ours[name][unit].value, marks[unit].value) for unit in units]).T
            figure = with_interval(lambda i: correlation(a[i], b[i]), [marks[unit].speaker for unit in units])  # noqa: B023
            rows.append((name, len(units), len(marks) - len(units), "correlation", *figure, None))
    return rows


def _figures(name: str, trials: Trials, top: float, wrong_below: float) -> dict[str, Callable[[Longs], float]]:
    scores, ratings, owners = trials.scores, trials.ratings, trials.utterances
    wrong, flagged, sizes = ratings < wrong_below, scores < PASS_MARK, np.maximum(np.bincount(owners), 1)
    own, rated = (x - (np.bincount(owners, x) / sizes)[owners] for x in (scores, ratings))
    figures = {
        "correlation": lambda i: correlation(scores[i], ratings[i]),
        "eer": lambda i: equal_error_rate(scores[i], is_correct=~wrong[i]),
    }
    if scores.min() >= 0 and scores.max() <= 1:
        figures["mse"] = lambda i: float(np.mean((top * scores[i] - ratings[i]) ** 2))
    if sizes.max() > 1:
        figures["within_utterances"] = lambda i: correlation(own[i], rated[i])
    if name == "score":
        figures["recall"] = lambda i: (flagged & wrong)[i].sum() / (wrong[i].sum() or np.nan)
        figures["false_alarms"] = lambda i: (flagged & ~wrong)[i].sum() / ((~wrong[i]).sum() or np.nan)
    return figures
