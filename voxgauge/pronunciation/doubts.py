"""Reasons to distrust a recording, found in its samples."""

import numpy as np

from voxgauge.corpus.audio import Audio
from voxgauge.features.bandwidth import bandwidth
from voxgauge.features.steadiness import is_steady
from voxgauge.model import Model

NO_SPEECH = "no speech: only a steady sound"
MISMATCH = "little matches the transcript"
NARROW = "telephone-band audio: sounds like s, sh, f and th are less certain"
CLIPPED = "clipped: recorded too loud"

_CLIPPED_SHARE = 0.01


def recording_doubts(audio: Audio, model: Model) -> list[str]:
    if is_steady(audio):
        return [NO_SPEECH]
    samples, doubts = audio.samples, []
    if bandwidth(audio) < model.bands[0].emissions.front_end.max_frequency:
        doubts.append(NARROW)
    limit = 0.99 * max(samples.max(), -samples.min())
    if np.count_nonzero(samples > limit) + np.count_nonzero(samples < -limit) > _CLIPPED_SHARE * len(samples):
        doubts.append(CLIPPED)
    return doubts
