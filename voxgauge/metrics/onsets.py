"""Agreement of onsets with reference marks, in milliseconds. A missed onset is within no tolerance."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.folder import list_some
from voxgauge.errors import UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.onset.marks import Mark
from voxgauge.results import Cell

log = logging.getLogger(__name__)

COLUMNS = ("group", "trials", "figure", "value", "low", "high", "constant_guess")
GROUPINGS = ("phone_class", "first_phone")
_MIN_GROUP = 8


class Pairs(NamedTuple):
    found: Doubles
    """NaN where there is no onset. Both sides count from the stimulus where trials share a recording."""
    reference: Doubles
    marks: list[Mark]


def pair_onsets(found: Sequence[Mark], reference: Sequence[Mark]) -> Pairs:
    """Pair trials by their file, and by their stimulus time where a file has several."""
    by_file: dict[str, list[Mark]] = defaultdict(list)
    for mark in found:
        by_file[mark.key].append(mark)
    marks = [mark for mark in reference if mark.file and not mark.is_unchecked]
    if not any(mark.key in by_file and mark.onset_ms is not None for mark in marks):
        raise UsageError("the two tables have no marked trial in common.", "Compare their file columns.")
    if absent := [mark.file for mark in marks if mark.key not in by_file]:
        log.warning("These marks have no row among the onsets, and count as missed: %s", list_some(absent))
    times, repeats = [], Counter(mark.key for mark in marks)
    for mark in marks:
        rivals, origin = by_file[mark.key], 0.0
        if len(rivals) > 1 or repeats[mark.key] > 1:
            if mark.stimulus_ms is None:
                raise UsageError(f"{mark.file} has several trials.", "Give both tables a stimulus_ms column.")
            origin = mark.stimulus_ms
            rivals = [
                rival for rival in rivals if rival.stimulus_ms is not None and abs(rival.stimulus_ms - origin) < 1
            ]
        times.append(np.array([rivals[0].onset_ms if rivals else None, mark.onset_ms], float) - origin)
    ours, theirs = np.array(times).T
    return Pairs(ours, theirs, marks)


def _of_found(figure: Callable[[Doubles, Doubles], float]) -> Callable[[Doubles, Doubles], float]:
    def compute(found: Doubles, reference: Doubles) -> float:
        known = ~np.isnan(found)
        return figure(found[known], reference[known]) if known.sum() > 2 else np.nan

    return compute


def _within(limit: float) -> Callable[[Doubles, Doubles], float]:
    return lambda found, reference: float(np.mean(np.abs(found - reference).round(3) <= limit))


def _r_squared(found: Doubles, reference: Doubles) -> float:
    return float(np.corrcoef(found, reference)[0, 1] ** 2) if np.ptp(found) and np.ptp(reference) else 0.0


FIGURES: dict[str, Callable[[Doubles, Doubles], float]] = {
    **{f"within_{limit}_ms": _within(limit) for limit in (10, 20, 50)},
    "median_error_ms": lambda a, b: float(np.median(np.nan_to_num(np.abs(a - b), nan=np.inf))),
    "bias_ms": _of_found(lambda a, b: float(np.median(a - b))),
    "r_squared": _of_found(_r_squared),
    "residual_sd_ms": _of_found(lambda a, b: float(b.std(ddof=2) * np.sqrt(max(1 - _r_squared(a, b), 0)))),
    "missed": lambda a, b: float(np.isnan(a).mean()),
}


def groups_of(pairs: Pairs, column: str) -> dict[str, np.ndarray]:
    """The trials with a reference onset, for each value of the column that has enough of them."""
    labels = np.array([mark.labels.get(column, "") if mark.onset_ms is not None else "" for mark in pairs.marks])
    groups = {label: np.flatnonzero(labels == label) for label in sorted(set(labels.tolist()) - {""})}
    return {label: trials for label, trials in groups.items() if len(trials) >= _MIN_GROUP}


def onset_rows(pairs: Pairs, groupings: Sequence[str] = GROUPINGS) -> list[tuple[Cell, ...]]:
    """The baseline guesses the median reference onset for every trial."""
    spoken = np.flatnonzero(~np.isnan(pairs.reference))
    guess = np.full(len(pairs.found), np.median(pairs.reference[spoken]))

    def row(group: str, trials: np.ndarray, name: str) -> tuple[Cell, ...]:
        figure, found, reference = FIGURES[name], pairs.found[trials], pairs.reference[trials]
        value = with_interval(lambda i: figure(found[i], reference[i]), [pairs.marks[i].speaker for i in trials])
        return (
            group,
            len(trials),
            name,
            *value,
            round(float(figure(guess[trials], reference)), 4) if group == "all" else None,
        )

    rows = [row("all", spoken, name) for name in FIGURES]
    if len(silent := pairs.found[np.isnan(pairs.reference)]):
        rows.append(
            (
                "no response",
                len(silent),
                "given_an_onset",
                round(float(np.mean(~np.isnan(silent))), 4),
                None,
                None,
                1.0,
            )
        )
    for column in groupings:
        rows += [row(f"{column} {label}", trials, "bias_ms") for label, trials in groups_of(pairs, column).items()]
    return rows
