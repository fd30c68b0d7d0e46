"""The page of a screening study: its findings, its ROC curves and its figures. It holds no audio."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from voxgauge import __version__
from voxgauge.corpus.records import Failure
from voxgauge.features.tensorgram import BANDS_HZ, RATES_HZ
from voxgauge.metrics.detection import det_curve
from voxgauge.reports.outputs import text_file
from voxgauge.reports.templating import template
from voxgauge.screening.details import saliency_maps
from voxgauge.screening.findings import COLUMNS, NO_DIAGNOSIS, Findings

_COLOURS = ("#0b4fa8", "#d55e00", "#009e73", "#cc79a7", "#b58900", "#56b4e9", "#555555", "#7b3294")
_MAPS = "Attention, over its mean", "F-ratio between labels"
_GRID = np.linspace(0, 1, 201)


def _curve(chances: np.ndarray, labels: np.ndarray) -> str:
    """The mean over repeats, and with more than two labels over each against the rest."""
    kinds = [1] if chances.shape[2] == 2 else np.unique(labels)
    curves = [
        det_curve(own[:, k], is_correct=labels == k)
        for own in chances
        for k in kinds
        if 0 < np.mean(labels == k) < 1
    ]
    heights = np.mean([np.interp(_GRID, *curve) for curve in curves] or [1 - _GRID], axis=0)
    return "0,100 " + " ".join(f"{100 * x:.1f},{100 * y:.1f}" for x, y in zip(_GRID, heights))


def write_screening_page(
    findings: Findings, failures: Sequence[Failure], path: Path, *, overwrite: bool = False
) -> None:
    trials = findings.trials
    models = [title for title in trials.chances if title not in findings.baselines]
    shown = [*models[: max(len(_COLOURS) - len(findings.baselines), 1)], *findings.baselines]
    maps = saliency_maps(findings)
    curves = [
        (title, colour, _curve(trials.chances[title], trials.labels))
        for title, colour in zip(shown, itertools.cycle(_COLOURS))
    ]
    with text_file(path, overwrite=overwrite) as stream:
        stream.write(
            template("screening.html").render(
                findings=findings,
                rows=[dict(zip(COLUMNS, row)) for row in findings.rows],
                counts=list(zip(findings.classes, np.bincount(trials.labels, minlength=len(findings.classes)))),
                curves=curves,
                maps=() if maps is None else zip(_MAPS, maps),
                bands=BANDS_HZ,
                rates=RATES_HZ,
                failures=failures,
                caution=NO_DIAGNOSIS,
                version=__version__,
            )
        )
