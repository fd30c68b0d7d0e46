"""The onset in a NumPy array, for programs that already hold the audio."""

import functools

import numpy as np

from voxgauge.corpus.audio import MAX_LONG_SECONDS, Audio
from voxgauge.onset.marking import Onset, onset_of
from voxgauge.onset.model import OnsetModel, load_onset_model
from voxgauge.onset.response import find_response
from voxgauge.onset.trials import NO_AUDIO, Trial, Window

_bundled = functools.cache(load_onset_model)


def find_onset(
    samples: np.ndarray,
    rate: int,
    *,
    model: OnsetModel | None = None,
    window_ms: tuple[float | None, float | None] = (None, None),
    channel: int | None = None,
) -> Onset:
    """Find the response in samples shaped (samples,) or (samples, channels). `channel` counts from 1."""
    audio, (start, end) = (
        Audio.from_array(samples, rate, max_seconds=MAX_LONG_SECONDS, channels=True),
        Window.of_ms(*window_ms),
    )
    response = find_response(audio, model or _bundled(), max(start, 0), min(end, audio.seconds), channel)
    return onset_of(Trial(NO_AUDIO, ""), response)
