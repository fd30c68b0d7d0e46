"""Viterbi training of Gaussian mixtures, which grow by splitting."""

import functools
from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.projection import Projection
from voxgauge.arrays import Longs
from voxgauge.corpus.records import Failure
from voxgauge.features.frontend import FrontEnd, Imported
from voxgauge.jobs.local import with_progress
from voxgauge.model import Band, Model
from voxgauge.search.grammars import estimate_bigram
from voxgauge.training.batches import Batch, TrainingSet
from voxgauge.training.update import Statistics, split, update

_SILENCE_FACTOR = 4
"""Silence gets more Gaussians: it has far more frames than any phone, and every kind of noise to cover."""


class Trained(NamedTuple):
    model: Model
    failures: list[Failure]
    """The utterances that it could not learn from."""


def grow_mixtures(
    data: TrainingSet,
    topology: Topology,
    sizes: Longs,
    iterations: int,
    realign_at: Container[int] = (),
    transform: Callable[[int, GaussianMixtures], GaussianMixtures] | None = None,
) -> tuple[GaussianMixtures, Statistics]:
    """Grow from one Gaussian a state to `sizes`. Before each pass, `transform` may change features and model."""
    dimension = data.batches[0].frames.shape[1]
    ones = np.ones((len(sizes), 1, dimension), np.float32)
    model = GaussianMixtures(Imported(dimension), topology, ones[:, :, 0], 0 * ones, ones)
    sizes = sizes * np.where(topology.roots < topology.states_per_phone, _SILENCE_FACTOR, 1)
    for iteration in with_progress(range(iterations), iterations, "Training"):
        model = transform(iteration, model) if transform else model
        statistics = data.sum(functools.partial(Batch.accumulate, model=model, realign=iteration in realign_at))
        model = update(model, statistics)
        grown = min((iteration + 1) / (0.75 * iterations), 1.0)
        if iteration < iterations - 1:
            model = split(model, statistics.state_frames, np.round(sizes**grown).astype(np.int64))
    return model, statistics


def finished(
    data: TrainingSet,
    mixtures: GaussianMixtures,
    statistics: Statistics,
    front_end: FrontEnd,
    projection: Projection | None,
    settings: dict[str, Any],
) -> Trained:
    """Give the mixtures their front end, and a bigram from the alignments."""
    examples, frames = data.examples, float(statistics.state_frames.sum())
    sequences = (example.aligned.phones(mixtures.topology)[0] for example in examples)
    settings = settings | {
        "gaussians": int((mixtures.weights > 0).sum()),
        "utterances": len(examples),
        "hours": round(frames * front_end.frame_shift / 3600, 3),
        "log_likelihood_per_frame": round(statistics.log_likelihood / frames, 3),
    }
    emissions = replace(mixtures, front_end=front_end, projection=projection)
    band = Band(emissions, estimate_bigram(sequences, len(data.language.phones)), settings=settings)
    return Trained(Model(data.language, (band,)), data.failures)
