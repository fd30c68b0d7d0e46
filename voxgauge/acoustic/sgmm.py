"""The subspace Gaussian mixture model (Povey and others, 2011), with Yin and Rose's shared offsets.

All states share one set of full-covariance Gaussians. A substate is a vector `v` whose last element is 1. It moves
Gaussian `i` to `subspaces[i] @ v`, and weighs it by the softmax of `weight_directions @ v`. With `v` otherwise
zero, the model is its universal background model. Only the few Gaussians nearest to a frame are evaluated.
"""

import functools
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.projection import Projection, projected
from voxgauge.arrays import Doubles, Floats, Ints, Longs, log_softmax
from voxgauge.features.frontend import FrontEnd
from voxgauge.kernels.cache import kernel
from voxgauge.kernels.lanes import LANES, exp, load, maximum, scratch, splat, store

SELECTED = 10
_FRAMES_AT_ONCE, _FRAMES_PER_PRODUCT = 4096, 16
_MIN_POSTERIOR = 0.003


class Posteriors(NamedTuple):
    """One entry for each likely combination."""

    frames: Ints
    gaussians: Ints
    substates: Ints
    values: Floats


@dataclass(frozen=True, eq=False)
class SubspaceMixtures:
    front_end: FrontEnd
    topology: Topology
    selector: Floats
    """(2 * dimension + 1, Gaussians): the background model with diagonal covariances, over `[x, x², 1]`."""
    subspaces: Floats
    """(Gaussians, dimension, size of a vector)."""
    weight_directions: Floats
    covariances: Floats
    vectors: Floats
    owners: Ints
    """The state of each substate, in order."""
    substate_weights: Floats
    projection: Projection | None = None

    def __post_init__(self) -> None:
        count, dimension, size = self.subspaces.shape
        found = [x.shape for x in (self.selector, self.weight_directions, self.covariances, self.vectors)]
        wanted = [
            (2 * dimension + 1, count),
            (count, size),
            (count, dimension, dimension),
            (len(self.owners), size),
        ]
        fits = np.array_equal(np.unique(self.owners), self.topology.all_states) and all(np.diff(self.owners) >= 0)
        if found != wanted or not fits or dimension != (self.projection or self.front_end).dimension:
            raise ValueError("the subspaces do not fit the topology and the front end")

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)[2:-1]}

    @functools.cached_property
    def pulls(self) -> Doubles:
        """Each precision matrix times its subspace."""
        return np.linalg.solve(self.covariances.astype(np.float64), self.subspaces.astype(np.float64))

    @functools.cached_property
    def curvatures(self) -> Doubles:
        """(Gaussians, size, size): how fast a frame's log-likelihood falls as `v` moves."""
        return self.subspaces.swapaxes(1, 2) @ self.pulls

    @functools.cached_property
    def log_weights(self) -> Doubles:
        return log_softmax(self.vectors.astype(np.float64) @ self.weight_directions.T)

    @functools.cached_property
    def _constants(self) -> Floats:
        """(Gaussians, substates): every term that does not depend on the frame."""
        squares = np.array(
            [((self.vectors @ curvature) * self.vectors).sum(axis=1) for curvature in self.curvatures]
        )
        volumes = np.linalg.slogdet(2 * np.pi * self.covariances.astype(np.float64))[1]
        weights = self.log_weights.T + np.log(np.maximum(self.substate_weights, 1e-8))
        return np.ascontiguousarray(weights - 0.5 * (squares + volumes[:, None]), np.float32)

    @functools.cached_property
    def _products(self) -> Floats:
        whitening = np.linalg.cholesky(np.linalg.inv(self.covariances.astype(np.float64)))
        return np.concatenate([whitening, self.pulls], axis=2).astype(np.float32)

    @functools.cached_property
    def _firsts(self) -> Longs:
        return np.searchsorted(self.owners, np.arange(self.owners[-1] + 2))

    def _select(self, features: Floats) -> tuple[Longs, Floats]:
        """Return each frame's Gaussians, and rows whose product with `v` is the part that depends on the frame."""
        dimension, kept = features.shape[1], min(SELECTED, len(self.subspaces))
        nearness = np.hstack([features, features**2]) @ self.selector[:-1] + self.selector[-1]
        chosen = np.argpartition(nearness, -kept, axis=1)[:, -kept:].copy()
        order = np.argsort(chosen.ravel().astype(np.uint16), kind="stable")
        gathered, rows = features[order // kept], np.empty((len(order), self._products.shape[2]), np.float32)
        ends = np.cumsum(np.bincount(chosen.ravel(), minlength=len(self.subspaces))).tolist()
        for product, start, end in zip(self._products, [0, *ends], ends):
            np.matmul(gathered[start:end], product, out=rows[start:end])
        rows[:, -1] -= 0.5 * np.einsum("rd,rd->r", rows[:, :dimension], rows[:, :dimension])
        terms = np.empty((len(order), self.vectors.shape[1]), np.float32)
        terms[order] = rows[:, dimension:]
        return chosen, terms.reshape(*chosen.shape, -1)

    def log_likelihoods(self, frames: Floats, states: Ints) -> Floats:
        features, counts = projected(frames, self.projection), np.diff(self._firsts)[states]
        ends = np.cumsum(counts)
        substates = np.repeat(self._firsts[states] - ends + counts, counts) + np.arange(ends[-1])
        substates = np.pad(substates, (0, -len(substates) % LANES), "edge")
        vectors, constants = self.vectors[substates].T.copy(), self._constants.take(substates, axis=1)
        result = np.empty((len(features), len(states)), np.float32)
        for first in range(0, len(features), _FRAMES_AT_ONCE):
            chosen, terms = self._select(features[first : first + _FRAMES_AT_ONCE])
            for start in range(0, len(chosen), _FRAMES_PER_PRODUCT):
                block = slice(start, start + _FRAMES_PER_PRODUCT)
                scores = terms[block].reshape(-1, len(vectors)) @ vectors
                _sum_by_state(scores, chosen[block], constants, ends, result[first + start :])
        return result

    def posteriors(self, features: Floats, states: Ints) -> tuple[Posteriors, float]:
        """Given each projected frame's state, share it among Gaussians and substates. Also give the likelihood."""
        if len(features) != len(states) or not 0 <= states.min() <= states.max() <= self.owners[-1]:
            raise ValueError("each frame needs one of the model's states")
        places, values, total = _share(
            *self._select(features), states, self._firsts, self.vectors, self._constants
        )
        return Posteriors(*np.ascontiguousarray(places.T), values), total  # type: ignore[call-arg]


@kernel
def _sum_by_state(scores: Floats, chosen: Longs, constants: Floats, ends: Longs, result: Floats) -> None:
    kept, width = chosen.shape[1], scores.shape[1]
    tops, totals = scratch(width), scratch(width)
    for t in range(len(chosen)):
        for n in range(0, width, LANES):
            top, total = splat(-1e30), splat(0.0)
            for k in range(kept):
                at = (t * kept + k) * width + n
                score = load(scores, at) + load(constants, chosen[t, k] * width + n)
                store(scores, at, score)
                top = maximum(top, score)
            for k in range(kept):
                total += exp(load(scores, (t * kept + k) * width + n) - top)
            store(tops, n, top)
            store(totals, n, total)
        first = 0
        for column in range(len(ends)):
            best, summed = tops[first], np.float32(0)
            for n in range(first + 1, ends[column]):
                best = max(best, tops[n])
            for n in range(first, ends[column]):
                summed += (
                    totals[n] if tops[n] == best else totals[n] * np.exp(max(tops[n] - best, np.float32(-30)))
                )
            result[t, column], first = best + np.log(summed), ends[column]


@kernel
def _share(
    chosen: Longs, terms: Floats, states: Ints, firsts: Longs, vectors: Floats, constants: Floats
) -> tuple[Ints, Floats, float]:
    kept, most = chosen.shape[1], np.diff(firsts).max()
    room = 4 * len(states) + kept * most
    places, values, scores = np.empty((room, 3), np.int32), np.empty(room, np.float32), np.empty((kept, most))
    count, log_likelihood = 0, 0.0
    for t in range(len(states)):
        first, size = firsts[states[t]], firsts[states[t] + 1] - firsts[states[t]]
        top, total = -np.inf, 0.0
        for k in range(kept):
            for m in range(size):
                term, vector, score = terms[t, k], vectors[first + m], constants[chosen[t, k], first + m]
                for s in range(len(vector)):
                    score += term[s] * vector[s]
                scores[k, m], top = score, max(top, score)
        for k in range(kept):
            for m in range(size):
                scores[k, m] = np.exp(scores[k, m] - top)
                total += scores[k, m]
        log_likelihood += top + np.log(total)
        if count + kept * most > len(values):
            places, values = np.concatenate((places, places)), np.concatenate((values, values))
        for k in range(kept):
            for m in range(size):
                if scores[k, m] > _MIN_POSTERIOR * total:
                    places[count, 0], places[count, 1], places[count, 2] = t, chosen[t, k], first + m
                    values[count] = scores[k, m] / total
                    count += 1
    return places[:count], values[:count], log_likelihood
