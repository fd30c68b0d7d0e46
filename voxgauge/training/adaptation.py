"""Adapting one emission model to speech whose usable frames are known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, cast

import numpy as np

from voxgauge.acoustic.adaptation import map_means, mllr_means
from voxgauge.acoustic.emissions import Emissions
from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.acoustic.projection import Projection, projected
from voxgauge.acoustic.transforms import TransformSums
from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.audio import Audio
from voxgauge.features.mfcc import Mfcc, warped
from voxgauge.model import Band, mixtures_of
from voxgauge.training.descent import Lesson, descend
from voxgauge.training.neural import FRAMES_PER_LESSON, lesson_of
from voxgauge.training.speakers import best_warp, fmllr_prior

Method = Literal["mllr", "map", "mllr+map", "fmllr", "vtln"]

MAX_UTTERANCES = 5000
_EPOCHS, _MAX_STEPS = 12, 1500
_RATES = {"mllr": 6e-3, "map": 8e-4, "mllr+map": 8e-4}
_TRUST, _HALF_TRUST_FRAMES = 0.6, 1000


class Heard(NamedTuple):
    frames: Floats
    states: Ints
    """Under 0 where a frame must not be learned from."""
    audio: Callable[[], Audio]


def adapt_emissions(band: Band, speech: Sequence[Heard], method: Method, *, jobs: int = 0) -> Emissions:
    if isinstance(band.emissions, NeuralEmissions) and method in _RATES:
        return _fine_tuned(band.emissions, speech, method, jobs)
    model = mixtures_of(band)
    if method == "vtln":
        warp = best_warp(model, ((heard.audio(), heard.states) for heard in speech))
        return replace(model, front_end=warped(cast(Mfcc, model.front_end), warp))
    features = np.concatenate([projected(heard.frames, model.projection)[heard.states >= 0] for heard in speech])
    states = np.concatenate([heard.states[heard.states >= 0] for heard in speech])
    if method == "fmllr":
        spoken = model.topology.is_speech(states)
        affine = (fmllr_prior(model) + TransformSums.for_fmllr(model, features[spoken], states[spoken])).solve()
        return replace(model, projection=(model.projection or Projection.identity(features.shape[1])).then(affine))
    for step in method.split("+"):
        model = {"mllr": mllr_means, "map": map_means}[step](model, model.accumulate(features, states)[0])
    return model


def _fine_tuned(model: NeuralEmissions, speech: Sequence[Heard], method: Method, jobs: int) -> NeuralEmissions:
    """MLLR's counterpart is the linear first layer, and MAP's every layer. The old opinion is the prior."""
    frames, states = np.concatenate([h.frames for h in speech]), np.concatenate([h.states for h in speech])
    spoken = int((states >= model.topology.states_per_phone).sum())
    trust, random = _TRUST * spoken / (spoken + _HALF_TRUST_FRAMES), np.random.default_rng(0)

    def lessons() -> Iterator[list[Lesson]]:
        while True:
            at = (random.integers(len(states), size=(4, 1)) + np.arange(FRAMES_PER_LESSON // 4)) % len(states)
            yield [lesson_of(frames[half], states[half], model.network, trust) for half in at.reshape(2, -1)]

    steps = min(max(_EPOCHS * spoken // FRAMES_PER_LESSON, 1), _MAX_STEPS)
    layers = 1 if method == "mllr" else None
    return replace(
        model,
        network=descend(
            model.network, lessons(), steps=steps, rate=trust * _RATES[method], layers=layers, jobs=jobs
        ),
    )
