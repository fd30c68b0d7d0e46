"""Precision and recall of detected word boundaries, matched one to one. Times are seconds."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Bools, Doubles, Longs
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.intervals import Tiers
from voxgauge.corpus.records import Interval
from voxgauge.corpus.tables import read_table
from voxgauge.corpus.textgrid import spoken
from voxgauge.errors import InputError, UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.prosody.candidates import Candidates, match_boundaries
from voxgauge.results import Cell

log = logging.getLogger(__name__)

COLUMNS = (
    *("detector", "tolerance_ms", "boundaries", "precision_at_60", "low", "high", "top_recall"),
    *("precision", "recall", "calibration_error"),
)
EVEN = "evenly spaced"
TOLERANCES = (0.1, 0.05)
_RECALL = 0.6


class Detections(NamedTuple):
    candidates: Candidates
    chosen: Bools


class Curve(NamedTuple):
    recalls: Doubles
    precisions: Doubles

    def precision_at(self, recall: float) -> float:
        """At the first point that reaches the recall."""
        reached = np.flatnonzero(self.recalls >= recall)
        return float(self.precisions[reached[0]]) if len(reached) else np.nan


def read_detections(path: Path) -> dict[str, Detections]:
    table = read_table(
        path, dict.fromkeys(["utt", "time", "strength", "boundary"], ()), required=["utt", "time", "strength"]
    )
    found: dict[str, list[list[float]]] = defaultdict(list)
    for row in table.rows:
        if table.overflows(row):
            raise InputError(
                f"{path}, line {row.line}: the row has more cells than the header.", "Write numbers with a point."
            )
        time, strength, chosen = (table.number(row, column) for column in ("time", "strength", "boundary"))
        found[table.text(row, "utt")] += [] if time is None else [[time, strength or 0, chosen or 0]]
    columns = {name: np.array(rows).reshape(-1, 3).T for name, rows in found.items()}
    return {name: Detections(Candidates(*values[:2]), values[2] > 0) for name, values in columns.items()}


def _curve(strengths: Doubles, right: Bools, total: int) -> Curve:
    order = np.argsort(-strengths, kind="stable")
    last_of_tie = np.flatnonzero(np.diff(strengths[order], append=-np.inf))
    hits = np.cumsum(right[order])[last_of_tie]
    return Curve(hits / max(total, 1), hits / (last_of_tie + 1))


def _evenly_spaced(utterances: Sequence[Sequence[Interval]], tolerance: float) -> Curve:
    points, total = [], sum(len(words) - 1 for words in utterances)
    for spacing in np.geomspace(2, tolerance, 40):
        counted = hits = 0
        for words in utterances[:: 1 + len(utterances) // 1000]:
            times = np.linspace(
                words[0].start, words[-1].end, round((words[-1].end - words[0].start) / spacing) + 1
            )[1:-1]
            counts, right = match_boundaries(Candidates(times, 0 * times), words, tolerance)
            counted, hits = counted + counts.sum(), hits + right.sum()
        points.append((hits * (1 + len(utterances) // 1000) / max(total, 1), hits / max(counted, 1)))
    return Curve(*np.array(points).T)


def evaluate_detections(
    detections: Mapping[str, Mapping[str, Detections]], reference: Tiers, tier: str, speakers: Mapping[str, str]
) -> tuple[list[tuple[Cell, ...]], dict[float, dict[str, Curve]]]:
    """Return the table, and each tolerance's curves. The utterances are those that any detector has a row for."""
    names = sorted(
        {name for found in detections.values() for name in found if spoken(reference.get((name, tier), []))}
    )
    for title, found in detections.items():
        if not found.keys() & set(names):
            advice = "Compare their names. For segments, the reference is the table from 'align --tier'."
            raise UsageError(f"the reference has no tier '{tier}' for any utterance of {title}.", advice)
        if unknown := sorted(found.keys() - set(names)):
            log.warning("These of %s have no reference, and are left out: %s", title, list_some(unknown))
    if spare := len({name for name, kind in reference if kind == tier} - set(names)):
        log.warning("%d utterances of the reference are in no table, and are left out.", spare)
    truth, nothing = (
        [spoken(reference[name, tier]) for name in names],
        Detections(Candidates(*np.empty((2, 0))), np.empty(0, bool)),
    )
    totals = np.array([len(words) - 1 for words in truth])
    rows: list[tuple[Cell, ...]] = []
    curves: dict[float, dict[str, Curve]] = {tolerance: {} for tolerance in TOLERANCES}
    for tolerance in TOLERANCES:
        for title, found in detections.items():
            trials = []
            for name, words in zip(names, truth):
                candidates, chosen = found.get(name, nothing)
                counts, right = match_boundaries(candidates, words, tolerance)
                trials.append(np.array([candidates.strengths, right, chosen])[:, counts])

            def curve(picked: Longs, trials: list[Doubles] = trials) -> Curve:
                strengths, right, _ = np.hstack([trials[index] for index in picked])
                return _curve(strengths, right > 0, totals[picked].sum())

            whole = curves[tolerance][title] = curve(np.arange(len(names)))
            best = with_interval(
                lambda i: curve(i).precision_at(_RECALL), [speakers.get(name, "") for name in names]
            )
            strengths, right, chosen = np.hstack(trials)
            gaps = np.bincount((10 * strengths).clip(0, 9).astype(int), strengths - right)
            figures = (
                whole.recalls.max(initial=0),
                right @ chosen / max(chosen.sum(), 1),
                right @ chosen / max(totals.sum(), 1),
            )
            calibration = (
                round(float(np.abs(gaps).sum()) / max(len(right), 1), 3) if tolerance == TOLERANCES[0] else None
            )
            rows.append(
                (
                    title,
                    round(1000 * tolerance),
                    int(totals.sum()),
                    *best,
                    *np.round(figures, 3).tolist(),
                    calibration,
                )
            )
        even = curves[tolerance][EVEN] = _evenly_spaced(truth, tolerance)
        rows.append(
            (
                EVEN,
                round(1000 * tolerance),
                int(totals.sum()),
                round(float(np.interp(_RECALL, *even)), 3),
                *[None] * 6,
            )
        )
    return rows, curves
