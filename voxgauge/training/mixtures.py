"""Viterbi training of Gaussian mixtures, which grow by splitting."""

from collections.abc import Container
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.projection import Projection
from voxgauge.arrays import Longs
from voxgauge.corpus.records import Failure
from voxgauge.features.frontend import FrontEnd
from voxgauge.jobs.progress import with_progress
from voxgauge.model import Band, Model
from voxgauge.search.grammars import estimate_bigram
from voxgauge.training.batches import TrainingSet
from voxgauge.training.checkpoint import Checkpoint
from voxgauge.training.update import Statistics, flat_mixtures, split, update


class Trained(NamedTuple):
    model: Model
    failures: list[Failure]
    """The utterances that it could not learn from."""


class Transforms(Protocol):
    """Transforms of the features that are learned along with the mixtures."""

    def improve(self, iteration: int, data: TrainingSet, model: GaussianMixtures) -> GaussianMixtures:
        """Called before each pass. It may change the data's features, and return a model that fits them."""

    def arrays(self) -> dict[str, np.ndarray]: ...

    def restore(self, arrays: dict[str, np.ndarray], data: TrainingSet) -> None: ...


def grow_mixtures(
    data: TrainingSet,
    topology: Topology,
    sizes: Longs,
    iterations: int,
    realign_at: Container[int],
    checkpoint: Checkpoint,
    transforms: Transforms | None = None,
) -> tuple[GaussianMixtures, Statistics]:
    """Grow from one Gaussian a state to `sizes`."""
    model = flat_mixtures(topology, data.batches[0].frames.shape[1])
    checkpoint = checkpoint.depending_on(data.checksums, topology.roots, sizes, iterations)
    done, saved = checkpoint.load()
    if done:
        topology = replace(topology, stay_probabilities=saved["stay"])
        model = GaussianMixtures(model.front_end, topology, saved["weights"], saved["means"], saved["variances"])
        data.restore(saved)
        if transforms:
            transforms.restore(saved, data)
    for iteration in with_progress(range(done, iterations), iterations - done, "Training"):
        model = transforms.improve(iteration, data, model) if transforms else model
        statistics = data.accumulate(model, realign=iteration in realign_at)
        model = update(model, statistics)
        grown = min((iteration + 1) / (0.75 * iterations), 1.0)
        if iteration < iterations - 1:
            model = split(model, statistics.state_frames, np.round(sizes**grown).astype(np.int64))
            learned = {"stay": model.topology.stay_probabilities, **(transforms.arrays() if transforms else {})}
            checkpoint.save(iteration + 1, model.arrays() | data.alignments() | learned)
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
