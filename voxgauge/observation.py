"""The frames of an utterance, and the band of the model that they belong to."""

import re
from typing import NamedTuple

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import MAX_SECONDS, Audio, read_audio
from voxgauge.corpus.records import Utterance
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive
from voxgauge.features.frontend import Imported
from voxgauge.model import Band, Model


class Observation(NamedTuple):
    band: Band
    frames: Floats
    seconds: float


def repetitions(text: str | None) -> int:
    """How many times over the text says its words: 1 for a sentence, and 10 for one word said ten times."""
    words = re.findall(r"\w+", (text or "").lower())
    return len(words) // len(set(words)) if words else 1


def observe_audio(audio: Audio, model: Model, text: str | None = None) -> Observation:
    """`text` is what should be said, where the task knows it: a drill of one word is normalised as that word."""
    band = model.band_for(audio)
    return Observation(band, band.emissions.front_end(audio, repetitions(text)), audio.seconds)


def observe(
    utterance: Utterance,
    model: Model,
    features: FeatureArchive | None = None,
    text: str | None = None,
    max_seconds: float = MAX_SECONDS,
) -> Observation:
    """Take stored features where they are current, and compute them from the audio otherwise."""
    if features is not None:
        band = next((band for band in model.bands if band.emissions.front_end == features.front_end), None)
        if band is None:
            advice = "Leave --features out, or make them with 'voxgauge features compute --model'."
            raise UsageError(
                f"the features in {features.folder} were not made with this model's settings.", advice
            )
        usable = repetitions(text) == 1 or isinstance(features.front_end, Imported)
        if usable and (stored := features.get(utterance)):
            return Observation(band, stored.frames, stored.seconds)
    return observe_audio(read_audio(utterance, max_seconds=max_seconds), model, text)
