"""The `cough` set: Zhu's temporal features of a cough's phases, and the spectra of two of them."""

import numpy as np

from voxgauge.cough.detector import bundled_detector
from voxgauge.cough.finding import coughs_in
from voxgauge.cough.phases import COMPRESSION, EXPULSION, INHALATION, OTHER
from voxgauge.features.framing import frames_inside
from voxgauge.measures.sound import MFCC, Sound, deviation, mean

_COUNTED, _TIMED, _HEARD = (
    (EXPULSION, INHALATION, OTHER),
    (EXPULSION, INHALATION, COMPRESSION),
    (EXPULSION, INHALATION),
)
COLUMNS = (
    "cough_count",
    *(f"cough_{phase}_rate" for phase in _COUNTED),
    *(f"cough_{phase}_{figure}" for phase in _TIMED for figure in ("mean", "sd")),
    *(f"cough_{phase}_ratio" for phase in _TIMED[1:]),
    *(f"cough_{phase}_mfcc_{k}" for phase in _HEARD for k in range(MFCC.cepstra)),
)


def cough_measures(sound: Sound) -> list[float]:
    phases = coughs_in(sound.audio, bundled_detector()).phases if sound.phases is None else sound.phases
    spans = {
        kind: np.array([x[:2] for x in phases if x.label == kind]).reshape(-1, 2) for kind in {*_COUNTED, *_TIMED}
    }
    lengths = {kind: own[:, 1] - own[:, 0] for kind, own in spans.items()}
    values = [len(spans[EXPULSION]), *(len(spans[kind]) / sound.audio.seconds for kind in _COUNTED)]
    values += [figure(lengths[kind]) for kind in _TIMED for figure in (mean, deviation)]
    values += [mean(lengths[kind]) / mean(lengths[EXPULSION]) for kind in _TIMED[1:]]
    cepstra = sound.mfcc.raw_cepstra(sound.audio)[0]
    for kind in _HEARD:
        values += map(mean, cepstra[:, frames_inside(spans[kind], cepstra.shape[1], MFCC.frame_shift)])
    return values
