"""Agreement of predicted labels with true ones. UAR is the mean of the classes' recalls."""

import itertools
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from voxgauge.corpus.folder import list_some
from voxgauge.corpus.listing import label_key, read_labels
from voxgauge.corpus.tables import read_table
from voxgauge.errors import UsageError
from voxgauge.metrics.bootstrap import with_interval
from voxgauge.results import Cell

log = logging.getLogger(__name__)

COLUMNS = ("figure", "trials", "value", "low", "high", "majority_class")
_MAX_CLASSES_IN_PAIRS = 6


def uar(truth: np.ndarray, found: np.ndarray) -> float:
    return float(np.mean([np.mean(found[truth == label] == label) for label in np.unique(truth)]))


def label_rows(
    predictions: Path, reference: Mapping[str, str], column: str, groups: Mapping[str, str]
) -> list[tuple[Cell, ...]]:
    """A missing prediction is wrong. With columns `p_LABEL`, each pair of classes is also judged alone."""
    predicted, names = read_labels(predictions, column), [name for name in reference if reference[name]]
    if not predicted.keys() & set(names):
        raise UsageError("the two tables have no labelled utterance in common.", "Compare their names.")
    if absent := [name for name in names if name not in predicted]:
        log.warning("These have no prediction, and count as wrong: %s", list_some(absent))
    spellings = {label_key(label): label for label in reference.values()}
    truth = np.array([reference[name] for name in names])
    found = np.array([spellings.get(label_key(predicted.get(name, "")), "") for name in names])
    classes, sizes = np.unique(truth, return_counts=True)

    def row(title: str, trials: np.ndarray, answers: np.ndarray, baseline: float) -> tuple[Cell, ...]:
        value = with_interval(
            lambda i: uar(truth[trials[i]], answers[trials[i]]), [groups.get(names[i], "") for i in trials]
        )
        return title, len(trials), *value, round(baseline, 3)

    rows = [row("UAR", np.arange(len(names)), found, 1 / len(classes))]
    rows += [
        row(f"recall of {x}", np.flatnonzero(truth == x), found, float(x == classes[sizes.argmax()]))
        for x in classes
    ]
    table = read_table(predictions, dict.fromkeys(["utt", *(f"p_{label}" for label in classes)], ()), required=[])
    by_name = {table.text(line, "utt"): line for line in table.rows}
    for a, b in itertools.combinations(classes, 2) if 2 < len(classes) <= _MAX_CLASSES_IN_PAIRS else ():
        if {"utt", f"p_{a}", f"p_{b}"} <= table.positions.keys():
            chances = {name: [table.number(line, f"p_{x}") or 0 for x in (a, b)] for name, line in by_name.items()}
            likelier = {name: a if first >= second else b for name, (first, second) in chances.items()}
            answers = np.array([likelier.get(name, "") for name in names])
            rows.append(row(f"UAR, {a} against {b}", np.flatnonzero(np.isin(truth, [a, b])), answers, 0.5))
    return rows
