"""Prosody of a NumPy array, for programs that already hold the audio."""

import functools
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.corpus.audio import MAX_LONG_SECONDS, Audio
from voxgauge.features.contours import measure_prosody
from voxgauge.features.framing import frame_centres
from voxgauge.features.pitch import FRAME_SHIFT, track_pitch
from voxgauge.prosody.analysis import boundary_finder
from voxgauge.prosody.candidates import Candidates
from voxgauge.prosody.model import ProsodyModel, load_prosody_model

_english = functools.cache(load_prosody_model)


class PitchTrack(NamedTuple):
    times: Doubles
    f0: Floats
    """In hertz, and 0 where unvoiced."""


def find_pitch(samples: np.ndarray, rate: int) -> PitchTrack:
    """Track samples shaped (samples,) or (samples, channels)."""
    f0 = track_pitch(Audio.from_array(samples, rate, max_seconds=MAX_LONG_SECONDS)).f0
    return PitchTrack(frame_centres(len(f0), FRAME_SHIFT), f0)


def find_boundaries(
    samples: np.ndarray, rate: int, *, model: ProsodyModel | None = None, method: str = "learned"
) -> Candidates:
    """Return the `times` and `strengths` of every candidate for the start of a word."""
    return boundary_finder(model or _english(), method)(
        measure_prosody(Audio.from_array(samples, rate, max_seconds=MAX_LONG_SECONDS))
    )
