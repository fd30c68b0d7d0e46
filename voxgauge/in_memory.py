"""The tasks on a NumPy array, for programs that already hold the audio."""

import functools
from dataclasses import replace

import numpy as np

from voxgauge.alignment import Alignment, align_observation
from voxgauge.corpus.audio import MAX_LONG_SECONDS, Audio
from voxgauge.jobs.local import sparing
from voxgauge.model import Model, load_model
from voxgauge.observation import observe_audio
from voxgauge.pronunciation.attempts import Choice
from voxgauge.pronunciation.records import Scores
from voxgauge.pronunciation.scoring import Scorer
from voxgauge.results import IN_MEMORY

_english = functools.cache(load_model)
_scorer = functools.lru_cache(maxsize=2)(Scorer)


@sparing(0)
def score_samples(
    samples: np.ndarray, rate: int, text: str, *, model: Model | None = None, attempt: Choice | None = None
) -> Scores:
    """Score samples shaped (samples,) or (samples, channels), by default with the bundled English model."""
    return _scorer(model or _english(), attempt)(
        replace(IN_MEMORY, text=text), Audio.from_array(samples, rate, max_seconds=MAX_LONG_SECONDS)
    )


@sparing(0)
def align_samples(samples: np.ndarray, rate: int, text: str, *, model: Model | None = None) -> Alignment:
    """Align samples shaped (samples,) or (samples, channels), by default with the bundled English model."""
    model, utterance = model or _english(), replace(IN_MEMORY, text=text)
    seen = observe_audio(Audio.from_array(samples, rate, max_seconds=MAX_LONG_SECONDS), model, text)
    return align_observation(utterance, model.language.expected_words(utterance), seen, model)
