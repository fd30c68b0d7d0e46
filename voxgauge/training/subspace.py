"""Training a subspace GMM on another model's tree, features and alignments.

The background model is trained as a subspace model with one state. Its posteriors, with the given alignments, then
start the real one. A pass keeps the first-order sums of every substate and Gaussian, so that several rounds of
updates can follow each pass.
"""

import functools
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.projection import projected
from voxgauge.acoustic.sgmm import Posteriors, SubspaceMixtures
from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.corpus.records import Corpus, Utterance
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive
from voxgauge.features.extraction import features_of
from voxgauge.features.frontend import Imported
from voxgauge.jobs.progress import with_progress
from voxgauge.kernels.cache import kernel
from voxgauge.model import Band, Model
from voxgauge.training.batches import Batch, TrainingSet
from voxgauge.training.checkpoint import Checkpoint
from voxgauge.training.mixtures import Trained

MAX_CELLS = 4_000_000
"""Substates times Gaussians. The sums then take 650 MB."""
_BACKGROUND_FRAMES, _BACKGROUND_PASSES = 200_000, 6
_FRAMES_PER_GAUSSIAN, _FRAMES_PER_SUBSTATE = 500, 150
_ROUNDS = 3
_VECTOR_PRIOR_FRAMES, _SUBSPACE_PRIOR_FRAMES, _COVARIANCE_PRIOR_FRAMES = 5.0, 40.0, 100.0


class Sums(NamedTuple):
    counts: Doubles
    """(Gaussians, substates)."""
    firsts: Floats
    seconds: Doubles
    """(Gaussians, dimension, dimension)."""
    log_likelihood: float


def train_sgmm(
    corpus: Corpus,
    model: Model,
    *,
    features: FeatureArchive | None = None,
    gaussians: int = 128,
    substates: int = 2500,
    iterations: int = 8,
    memory_mb: int = 700,
    checkpoint: Path | None = None,
    jobs: int = 0,
) -> Trained:
    """Small corpora get fewer Gaussians and substates than are asked for."""
    band, old = model.bands[0], model.bands[0].emissions
    if gaussians < 1 or iterations < 2 or gaussians * max(substates, len(old.topology.all_states)) > MAX_CELLS:
        advice = f"Use 2 iterations or more, and keep Gaussians times substates under {MAX_CELLS:,}."
        raise UsageError("the training settings are out of range.", advice)

    def load(utterance: Utterance) -> Floats:
        return features_of(utterance, old.front_end, features).frames

    data = TrainingSet.aligned_by(old, corpus, model.language, load, memory_mb=memory_mb, jobs=jobs)
    data.use(lambda utterance: projected(load(utterance), old.projection))
    total = sum(len(example.aligned.states) for example in data.examples)
    sample = np.concatenate(
        list(data.map(lambda batch: _sample(batch, old.topology, 1 + total // _BACKGROUND_FRAMES)))
    )
    background = train_background(sample, max(min(gaussians, len(sample) // _FRAMES_PER_GAUSSIAN), 1))
    states = old.topology.all_states
    sgmm = replace(
        background,
        topology=old.topology,
        vectors=background.vectors.repeat(len(states), axis=0),
        owners=states,
        substate_weights=np.ones(len(states), np.float32),
    )
    kept = Checkpoint(checkpoint).depending_on(data.checksums, sgmm.subspaces, substates, iterations)
    done, saved = kept.load()
    if done:
        sgmm = replace(sgmm, **{name: cast(Any, saved[name]) for name in sgmm.arrays()})
        data.restore(saved)
    for iteration in with_progress(range(done, iterations), iterations - done, "Training"):
        if iteration == iterations // 2:
            data.realign(sgmm)
        sums = _summed(sgmm, data.map(functools.partial(_counted, sgmm)))
        for _ in range(_ROUNDS):
            sgmm = update_shared(update_vectors(sgmm, sums), sums)
        if 0 < iteration < iterations - 3:
            growth = (substates / len(states)) ** (iteration / (iterations - 4))
            sgmm = _split(sgmm, sums, round(growth * len(states)))
        if iteration < iterations - 1:
            kept.save(iteration + 1, sgmm.arrays() | data.alignments())
    settings = {
        "gaussians": len(sgmm.subspaces),
        "leaves": len(states),
        "substates": len(sgmm.owners),
        "iterations": iterations,
        "utterances": len(data.examples),
        "log_likelihood_per_frame": round(sums.log_likelihood / total, 3),
    }
    emissions = replace(sgmm, front_end=old.front_end, projection=old.projection)
    return Trained(Model(model.language, (Band(emissions, band.log_bigram, settings=settings),)), data.failures)


def _sample(batch: Batch, topology: Topology, step: int) -> Floats:
    """Most silence is left out, so that it does not take a third of the Gaussians."""
    speech = topology.is_speech(batch.states)
    return batch.frames[speech | (np.arange(len(speech)) % 5 == 0)][::step]


def train_background(features: Floats, count: int) -> SubspaceMixtures:
    """Return a full-covariance mixture, as a subspace model of one state."""
    from sklearn.cluster import MiniBatchKMeans
    from threadpoolctl import threadpool_limits

    dimension, deviations = features.shape[1], features.std(axis=0) + 1e-3
    with threadpool_limits(1):
        nearest = MiniBatchKMeans(count, random_state=0, max_iter=3).fit_predict(features / deviations)
    nothing = np.zeros(len(features), np.int32)
    shares = Posteriors(
        np.arange(len(features), dtype=np.int32), nearest.astype(np.int32), nothing, 1 + 0 * features[:, 0]
    )
    for _ in range(_BACKGROUND_PASSES):
        counts, firsts = np.full((count, 1), 1e-3), np.zeros((count, 1, dimension), np.float32)
        _add_firsts(features, *shares, counts, firsts)
        means = firsts[:, 0] / counts
        scatter = _seconds(features, *shares, count) - counts[:, :, None] * means[:, :, None] * means[:, None]
        covariances, log_weights = _smoothed(scatter, counts[:, 0]), np.log(counts / counts.sum())
        precisions = 1 / np.diagonal(covariances, axis1=1, axis2=2)
        constants = log_weights + 0.5 * (np.log(precisions) - means**2 * precisions).sum(axis=1, keepdims=True)
        parameters = (
            np.hstack([means * precisions, -0.5 * precisions, constants]).T,
            np.dstack([np.broadcast_to(np.diag(deviations), covariances.shape), means]),
            np.hstack([np.zeros_like(means), log_weights]),
            covariances,
            np.eye(dimension + 1)[-1:],
        )
        model = SubspaceMixtures(
            Imported(dimension),
            Topology.untied(1, 1),
            *(np.ascontiguousarray(x, np.float32) for x in parameters),  # type: ignore[arg-type]
            owners=nothing[:1],  # type: ignore[misc]
            substate_weights=np.ones(1, np.float32),
        )
        shares = model.posteriors(features, nothing)[0]
    return model


def _counted(model: SubspaceMixtures, batch: Batch) -> tuple[Floats, Posteriors, Doubles, float]:
    shares, log_likelihood = model.posteriors(features := batch.frames, batch.states)
    return features, shares, _seconds(features, *shares, len(model.subspaces)), log_likelihood


def _summed(model: SubspaceMixtures, parts: Iterable[tuple[Floats, Posteriors, Doubles, float]]) -> Sums:
    count, dimension, _ = model.subspaces.shape
    counts, firsts = (
        np.zeros((count, len(model.owners))),
        np.zeros((count, len(model.owners), dimension), np.float32),
    )
    seconds, total = np.zeros((count, dimension, dimension)), 0.0
    for features, shares, squares, log_likelihood in parts:
        _add_firsts(features, *shares, counts, firsts)
        seconds, total = seconds + squares, total + log_likelihood
    return Sums(counts, firsts, seconds, total)


def _smoothed(scatter: Doubles, counts: Doubles) -> Doubles:
    usual = scatter.sum(axis=0) / counts.sum() + 1e-4 * np.eye(scatter.shape[1])
    return (scatter + _COVARIANCE_PRIOR_FRAMES * usual) / (counts + _COVARIANCE_PRIOR_FRAMES)[:, None, None]


def _outer(rows: np.ndarray) -> Doubles:
    return (rows[:, :, None] * rows[:, None].astype(np.float64)).reshape(len(rows), -1)


def usual_curvature(model: SubspaceMixtures, counts: Doubles) -> Doubles:
    return np.average(model.curvatures, axis=0, weights=counts + 1e-9)[:-1, :-1]


def update_vectors(model: SubspaceMixtures, sums: Sums) -> SubspaceMixtures:
    """A Newton step for each substate, with a weak pull towards the background model."""
    counts, vectors, size = sums.counts.T, model.vectors.astype(np.float64), model.vectors.shape[1]
    expected = counts.sum(axis=1, keepdims=True) * np.exp(model.log_weights)
    curvatures = (counts @ model.curvatures.reshape(-1, size * size)).reshape(-1, size, size)
    curvatures[:, :-1, :-1] += _VECTOR_PRIOR_FRAMES * usual_curvature(model, counts.sum(axis=0))
    gradients = sum(firsts @ pull for firsts, pull in zip(sums.firsts, model.pulls.astype(np.float32)))
    gradients = (
        gradients + (counts - expected) @ model.weight_directions - np.einsum("nab,nb->na", curvatures, vectors)
    )
    curvatures += (np.maximum(counts, expected) @ _outer(model.weight_directions)).reshape(-1, size, size)
    vectors[:, :-1] += np.linalg.solve(curvatures[:, :-1, :-1], gradients[:, :-1, None])[:, :, 0]
    frames = counts.sum(axis=1) + 1
    weights = frames / np.bincount(model.owners, frames)[model.owners]
    return replace(model, vectors=vectors.astype(np.float32), substate_weights=weights.astype(np.float32))


def update_shared(model: SubspaceMixtures, sums: Sums) -> SubspaceMixtures:
    """Re-estimate the subspaces, the covariances and the weights' directions."""
    counts, vectors, size = sums.counts, model.vectors, model.vectors.shape[1]
    outer = _outer(vectors)
    squares, crossed = (counts @ outer).reshape(-1, size, size), (vectors.T @ sums.firsts).astype(np.float64)
    # A Gaussian that few states use takes the subspace that is usual among the others.
    spread = squares.sum(axis=0) / counts.sum() + 1e-4 * np.eye(size)
    usual = model.subspaces.astype(np.float64)
    usual[:, :, :-1] = np.average(usual[:, :, :-1], axis=0, weights=counts.sum(axis=1) + 1e-9)
    prior = _SUBSPACE_PRIOR_FRAMES * spread
    subspaces = np.linalg.solve(squares + prior, crossed + prior @ usual.swapaxes(1, 2)).swapaxes(1, 2)
    explained = subspaces @ crossed
    scatter = sums.seconds - explained - explained.swapaxes(1, 2) + subspaces @ squares @ subspaces.swapaxes(1, 2)
    covariances = _smoothed(scatter, counts.sum(axis=1))

    expected = counts.sum(axis=0) * np.exp(model.log_weights.T)
    bounds = (np.maximum(counts, expected) @ outer).reshape(-1, size, size) + prior
    step = np.linalg.solve(bounds, ((counts - expected) @ vectors)[:, :, None])[:, :, 0]
    before = np.vdot(counts.T, model.log_weights)
    model = replace(model, subspaces=subspaces.astype(np.float32), covariances=covariances.astype(np.float32))
    for share in 1, 0.5, 0.25, 0.1:
        moved = replace(model, weight_directions=(model.weight_directions + share * step).astype(np.float32))
        if np.vdot(counts.T, moved.log_weights) >= before:
            return moved
    return model


def _split(model: SubspaceMixtures, sums: Sums, wanted: int) -> SubspaceMixtures:
    """Halve the busiest substates, by a tenth of a frame's deviation in a random direction."""
    frames = sums.counts.sum(axis=0)
    claims = frames / np.bincount(model.owners)[model.owners] ** 2  # or silence would take them all
    chosen = np.argsort(-claims, kind="stable")[: max(wanted - len(frames), 0)]
    chosen = chosen[frames[chosen] > 2 * _FRAMES_PER_SUBSTATE]
    root = np.linalg.inv(np.linalg.cholesky(usual_curvature(model, sums.counts.sum(axis=1))))
    steps = np.pad(
        0.1 * np.random.default_rng(wanted).normal(size=(len(chosen), len(root))) @ root, [(0, 0), (0, 1)]
    )
    vectors, weights = model.vectors.copy(), model.substate_weights.copy()
    vectors[chosen] -= steps
    weights[chosen] /= 2
    owners = np.append(model.owners, model.owners[chosen])
    order = np.argsort(owners, kind="stable")
    return replace(
        model,
        vectors=np.vstack([vectors, vectors[chosen] + 2 * steps])[order].astype(np.float32),
        owners=owners[order],
        substate_weights=np.append(weights, weights[chosen])[order],
    )


@kernel
def _add_firsts(
    features: Floats,
    frames: Ints,
    gaussians: Ints,
    substates: Ints,
    values: Floats,
    counts: Doubles,
    firsts: Floats,
) -> None:
    for n in range(len(values)):
        counts[gaussians[n], substates[n]] += values[n]
        target, x, value = firsts[gaussians[n], substates[n]], features[frames[n]], values[n]
        for d in range(len(x)):
            target[d] += value * x[d]


@kernel
def _seconds(
    features: Floats, frames: Ints, gaussians: Ints, substates: Ints, values: Floats, count: int
) -> Doubles:
    dimension = features.shape[1]
    seconds, weight = np.zeros((count, dimension, dimension)), 0.0
    for n in range(len(values)):
        weight += values[n]
        if n + 1 == len(values) or frames[n + 1] != frames[n] or gaussians[n + 1] != gaussians[n]:
            x = features[frames[n]]
            for a in range(dimension):
                target, scaled = seconds[gaussians[n], a], weight * x[a]
                for b in range(dimension):
                    target[b] += scaled * x[b]
            weight = 0.0
    return seconds
