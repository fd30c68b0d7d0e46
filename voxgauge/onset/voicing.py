"""A second look at a trial in which the network heard nobody: a loud sound with a voice's pitch is a response.

The network hears band levels, which show little of periodicity. A short, muffled word whose hiss starts and stops
with it, as after a noise gate, can look to it like a knock.
"""

from collections.abc import Sequence

import numpy as np

from voxgauge.arrays import Floats, runs_of
from voxgauge.corpus.audio import Audio
from voxgauge.features.levels import FRAME, HOP, RATE, decibels_over_noise
from voxgauge.onset.detector import FAINT_DB, Hearing, Stretch, joined

_VOICED_DB, _VOICED_FRAMES, _MARGIN_FRAMES = 25.0, 6, 5
_VOICE_HZ = (70.0, 450.0)
_PERIODICITY = (0.7, 0.985)
_SPREAD, _UNEVENNESS = 0.015, 0.0015
"""Of log F0: its interquartile range, and the change in its step. A glide has the first, and a beep neither."""
_DOUBT = 0.5


def voiced_stretches(
    samples: Floats, hearing: Hearing, heard: Sequence[Stretch], start: float, end: float
) -> list[Stretch]:
    """The loud, voiced sounds that reach between two times, apart from the stretches already `heard`."""
    decibels, found = decibels_over_noise(hearing.framing.levels), []
    framed = samples[round(hearing.origin * RATE) :]
    for first, last in runs_of(decibels > FAINT_DB):
        begins, ends = hearing.origin + first * FRAME, hearing.origin + last * FRAME
        if ends <= start or begins >= end or any(begins < other.end and other.start < ends for other in heard):
            continue
        around = slice(max(first - _MARGIN_FRAMES, 0), min(last + _MARGIN_FRAMES, len(decibels)))
        loud = decibels[around] > _VOICED_DB
        if loud.sum() >= _VOICED_FRAMES and _has_a_voice(framed[around.start * HOP : around.stop * HOP], loud):
            found.append(Stretch(begins, ends, _DOUBT * hearing.certainty(begins, ends)))
    return joined(found)


def _has_a_voice(samples: Floats, loud: np.ndarray) -> bool:
    from voxgauge.features.pitch import track_pitch

    f0, periodicity = track_pitch(Audio(samples, RATE))
    runs = (slice(*run) for run in runs_of(loud & (f0 > 0)) if run[1] - run[0] >= _VOICED_FRAMES)
    return any(
        _VOICE_HZ[0] < np.median(f0[run]) < _VOICE_HZ[1]
        and _PERIODICITY[0] < np.median(periodicity[run]) < _PERIODICITY[1]
        and np.ptp(np.quantile(np.log(f0[run]), [0.25, 0.75])) > _SPREAD
        and np.median(np.abs(np.diff(np.log(f0[run]), 2))) > _UNEVENNESS
        for run in runs
    )
