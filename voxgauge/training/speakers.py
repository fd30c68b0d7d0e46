"""What sets one speaker's features apart: the length of the vocal tract, and an fMLLR transform."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.projection import projected
from voxgauge.acoustic.transforms import TransformSums
from voxgauge.arrays import Doubles, Ints
from voxgauge.corpus.audio import Audio
from voxgauge.errors import UsageError
from voxgauge.features.mfcc import Mfcc, warped

WARPS = tuple(round(0.76 + 0.03 * step, 2) for step in range(16))
_FMLLR_PRIOR_FRAMES = 1000.0
_WARP_PRIOR = 2000.0
"""Nats for the square of a warp's log, so that a second or two of speech moves it little."""
_ENOUGH_FRAMES = 2000


def fmllr_prior(model: GaussianMixtures) -> TransformSums:
    return TransformSums.prior(model, _FMLLR_PRIOR_FRAMES)


def best_warp(model: GaussianMixtures, speech: Iterable[tuple[Audio, Ints]]) -> float:
    """Each recording comes with its frames' states. Those under 0 and those of silence are not counted."""
    if not isinstance(front_end := model.front_end, Mfcc):
        raise UsageError("imported features cannot be warped.", "Use a model that computes its own.")
    totals: Doubles = -_WARP_PRIOR * np.log(np.array(WARPS) / front_end.warp) ** 2
    frames = 0
    for audio, states in speech:
        used = (states >= 0) & model.topology.is_speech(states)
        audio = replace(audio, samples=audio.at(front_end.sample_rate), rate=front_end.sample_rate)
        for index, warp in enumerate(WARPS):
            features = projected(warped(front_end, warp)(audio), model.projection)[used]
            chosen = states[used], model.best_components(features, states[used])
            spread = model.variances[chosen]
            totals[index] += np.log(model.weights[chosen]).sum()
            totals[index] -= 0.5 * ((features - model.means[chosen]) ** 2 / spread + np.log(spread)).sum()
        if (frames := frames + int(used.sum())) > _ENOUGH_FRAMES:
            break
    return WARPS[totals.argmax()] if frames else front_end.warp
