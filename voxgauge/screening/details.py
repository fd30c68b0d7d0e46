"""The tables behind a study's figures: each held-out prediction, and each cell of a saliency map."""

from collections.abc import Iterator

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.features.tensorgram import BANDS_HZ, RATES_HZ
from voxgauge.results import Cell
from voxgauge.screening.findings import Findings
from voxgauge.screening.study import Study

SALIENCY_COLUMNS = "band_hz", "rate_hz", "attention", "f_ratio"


def prediction_columns(study: Study) -> tuple[str, ...]:
    return "system", "utt", "speaker", "truth", "label", *(f"p_{name}" for name in study.classes)


def prediction_rows(study: Study, findings: Findings) -> Iterator[tuple[Cell, ...]]:
    """Probabilities are means over the shuffles, were all labels equally common."""
    for result in findings.results:
        for name, speaker, label, chances in zip(
            study.names, study.speakers, study.labels, result.chances.mean(axis=0)
        ):
            if np.isfinite(chances).all():
                labels = study.classes[label], study.classes[chances.argmax()]
                yield result.title, name, speaker.strip(), *labels, *chances.round(6).tolist()


def saliency_maps(findings: Findings) -> Doubles | None:
    """Return (2, bands, rates): attention and F-ratios, as means over the folds. Only MTR-CRNN has them."""
    return next((np.mean(result.saliencies, axis=0) for result in findings.results if result.saliencies), None)


def saliency_rows(maps: Doubles) -> Iterator[tuple[Cell, ...]]:
    for band, rate in np.ndindex(maps.shape[1:]):
        yield round(float(BANDS_HZ[band])), round(float(RATES_HZ[rate]), 1), *maps[:, band, rate].round(3).tolist()
