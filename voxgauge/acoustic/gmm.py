"""Mixtures of diagonal Gaussians, one for each HMM state.

A Gaussian's log-likelihood is a dot product with `[x, x², 1]`. The kernels take that product for a block of
frames in registers, and reduce it to the state's log-likelihood before it leaves the cache.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.projection import Projection, projected
from voxgauge.arrays import Doubles, Floats, Ints, Longs, plain
from voxgauge.features.frontend import FrontEnd
from voxgauge.kernels.cache import kernel
from voxgauge.kernels.lanes import LANES, exp, load, log, maximum, scratch, splat, store

_BLOCK = 2 * LANES
_GROUP = 4
_UNUSED = -1e30
_STEPS = 65536.0


@dataclass(frozen=True)
class GaussianMixtures:
    """`weights` is (states, components); `means` and `variances` add a last axis. Unused components weigh 0."""

    front_end: FrontEnd
    topology: Topology
    weights: Floats
    means: Floats
    variances: Floats
    projection: Projection | None = None
    """From the front end's frames to the features that the Gaussians describe."""

    def __post_init__(self) -> None:
        shape = (
            len(self.topology.all_states),
            self.weights.shape[-1],
            (self.projection or self.front_end).dimension,
        )
        if not (self.means.shape == self.variances.shape == shape and self.weights.shape == shape[:2]):
            raise ValueError("the mixtures do not fit the topology and the front end")

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights, "means": self.means, "variances": self.variances}

    @functools.cached_property
    def _coefficients(self) -> Floats:
        """(states, groups of components, 2 * dimension + 1, components in a group)."""
        means, precisions = self.means.astype(np.float64), 1 / self.variances.astype(np.float64)
        constants = 0.5 * (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(axis=2)
        constants += np.log(self.weights, out=np.full_like(constants, _UNUSED), where=self.weights > 0)
        states, components, dimension = means.shape
        packed = np.zeros((states, components + -components % _GROUP, 2 * dimension + 1), np.float32)
        packed[:, :, -1] = _UNUSED
        packed[:, :components] = np.dstack([means * precisions, -0.5 * precisions, constants])
        return np.ascontiguousarray(packed.reshape(states, -1, _GROUP, 2 * dimension + 1).swapaxes(2, 3))

    @functools.cached_property
    def _groups(self) -> Longs:
        """How many groups of components each state uses."""
        return (self.weights.shape[1] - 1 - (self.weights[:, ::-1] > 0).argmax(axis=1)) // _GROUP + 1

    def _checked(self, frames: Floats, states: Ints) -> tuple[Floats, Ints]:
        if frames.shape[1:] != self.means.shape[2:] or not _all_below(states, len(self.means)):
            raise ValueError("the frames or the states do not belong to this model")
        return plain(frames, np.float32), plain(states, np.int32)

    def log_likelihoods(self, frames: Floats, states: Ints) -> Floats:
        features = projected(frames, self.projection)
        return _log_likelihoods(*self._checked(features, states), self._coefficients, self._groups)

    def best_components(self, features: Floats, states: Ints) -> Longs:
        """Given each projected frame's state, return its likeliest Gaussian in that state."""
        if len(features) != len(states):
            raise ValueError("each frame needs one state")
        return _best_components(*self._checked(features, states), self._coefficients, self._groups)

    def accumulate(self, features: Floats, states: Ints) -> tuple[Doubles, float]:
        """Given each projected frame's state, return each component's sums of `[x, x², 1]`, and the likelihood."""
        return self.accumulate_batches([(features, states)])

    def accumulate_batches(self, batches: Iterable[tuple[Floats, Ints]]) -> tuple[Doubles, float]:
        """Every term is a whole number of 2^-16, so sums are exact: how batches are grouped changes no bit."""
        count, groups, terms, _ = self._coefficients.shape
        sums, log_likelihood = np.zeros((count, groups * _GROUP, terms + -terms % LANES)), 0
        for batch in batches:
            if len(batch[0]) != len(batch[1]):
                raise ValueError("each frame needs one state")
            features, states = self._checked(*batch)
            order = np.argsort(states.astype(np.uint16) if count < 1 << 16 else states, kind="stable")
            log_likelihood += round(
                _STEPS * _accumulate(features, states, order, self._coefficients, self._groups, sums)
            )
        return sums[:, : self.weights.shape[1], :terms] / _STEPS, log_likelihood / _STEPS


@kernel
def _all_below(values: Ints, limit: int) -> bool:
    wrong = 0
    for value in values:
        wrong += not 0 <= value < limit
    return wrong == 0


@kernel
def _place(frames: Floats, frame: int, block: Floats, lane: int) -> None:
    dimension = frames.shape[1]
    for d in range(dimension):
        value = frames[frame, d]
        block[np.uintp(d * _BLOCK + lane)] = value
        block[np.uintp((dimension + d) * _BLOCK + lane)] = value * value


@kernel
def _evaluate(
    block: Floats, coefficients: Floats, state: int, groups: int, components: Floats, totals: Floats
) -> None:
    """Fill `totals` with the state's log-likelihoods and `components` with each Gaussian's share of them.

    The shares still have to be divided by the second half of `totals`.
    """
    terms = coefficients.shape[2] - 1
    for group in range(groups):
        c = coefficients[state, group]
        a0 = b0 = splat(c[terms, 0])
        a1 = b1 = splat(c[terms, 1])
        a2 = b2 = splat(c[terms, 2])
        a3 = b3 = splat(c[terms, 3])
        for term in range(terms):
            a, b = load(block, term * _BLOCK), load(block, term * _BLOCK + LANES)
            c0, c1, c2, c3 = splat(c[term, 0]), splat(c[term, 1]), splat(c[term, 2]), splat(c[term, 3])
            a0, a1, a2, a3 = a0 + c0 * a, a1 + c1 * a, a2 + c2 * a, a3 + c3 * a
            b0, b1, b2, b3 = b0 + c0 * b, b1 + c1 * b, b2 + c2 * b, b3 + c3 * b
        for offset, value in enumerate((a0, b0, a1, b1, a2, b2, a3, b3)):
            store(components, group * _GROUP * _BLOCK + offset * LANES, value)
    for lane in range(0, _BLOCK, LANES):
        top, total = splat(_UNUSED), splat(0.0)
        for at in range(lane, groups * _GROUP * _BLOCK, _BLOCK):
            top = maximum(top, load(components, at))
        for at in range(lane, groups * _GROUP * _BLOCK, _BLOCK):
            share = exp(load(components, at) - top)
            store(components, at, share)
            total += share
        store(totals, lane, top + log(total))
        store(totals, _BLOCK + lane, total)


@kernel
def _log_likelihoods(frames: Floats, states: Ints, coefficients: Floats, groups: Longs) -> Floats:
    result = np.empty((len(frames), len(states)), np.float32)
    block = scratch(2 * frames.shape[1] * _BLOCK)
    components, totals = scratch(coefficients.shape[1] * _GROUP * _BLOCK), scratch(2 * _BLOCK)
    for first in range(0, len(frames), _BLOCK):
        size = min(_BLOCK, len(frames) - first)
        for lane in range(size):
            _place(frames, first + lane, block, lane)
        for column in range(len(states)):
            state = states[column]
            _evaluate(block, coefficients, state, groups[state], components, totals)
            for lane in range(size):
                result[np.uintp(first + lane), column] = totals[lane]
    return result


@kernel
def _best_components(features: Floats, states: Ints, coefficients: Floats, groups: Longs) -> Longs:
    best, dimension, values = np.zeros(len(states), np.int64), features.shape[1], np.empty(_GROUP, np.float32)
    for t in range(len(states)):
        top = -np.inf
        for group in range(groups[states[t]]):
            c = coefficients[states[t], group]
            for k in range(_GROUP):
                values[k] = c[2 * dimension, k]
            for d in range(dimension):
                x = features[t, d]
                for k in range(_GROUP):
                    values[k] += x * (c[d, k] + x * c[dimension + d, k])
            for k in range(_GROUP):
                if values[k] > top:
                    top, best[t] = values[k], group * _GROUP + k
    return best


@kernel
def _accumulate(
    frames: Floats, states: Ints, order: Longs, coefficients: Floats, groups: Longs, sums: Doubles
) -> float:
    count, terms = coefficients.shape[1] * _GROUP, coefficients.shape[2]
    width, log_likelihood = sums.shape[2], 0.0
    block, rows = scratch(width * _BLOCK), scratch(_BLOCK * width)
    components, totals, partial = scratch(count * _BLOCK), scratch(2 * _BLOCK), scratch(_GROUP * width)
    first = 0
    while first < len(order):
        state, size = states[order[first]], 0
        while size < _BLOCK and first + size < len(order) and states[order[first + size]] == state:
            _place(frames, order[first + size], block, size)
            for term in range(terms - 1):
                rows[np.uintp(size * width + term)] = block[np.uintp(term * _BLOCK + size)]
            rows[size * width + terms - 1] = 1.0
            size += 1
        _evaluate(block, coefficients, state, groups[state], components, totals)
        for at in range(0, groups[state] * _GROUP * _BLOCK, LANES):
            store(components, at, load(components, at) / load(totals, _BLOCK + at % _BLOCK))
        for lane in range(size):
            log_likelihood += totals[lane]
        for g in range(0, groups[state] * _GROUP, _GROUP):
            for term in range(0, width, LANES):
                s0 = s1 = s2 = s3 = splat(0.0)
                for lane in range(size):
                    row, at = load(rows, lane * width + term), g * _BLOCK + lane
                    s0 += splat(components[np.uintp(at)]) * row
                    s1 += splat(components[np.uintp(at + _BLOCK)]) * row
                    s2 += splat(components[np.uintp(at + 2 * _BLOCK)]) * row
                    s3 += splat(components[np.uintp(at + 3 * _BLOCK)]) * row
                for offset, value in enumerate((s0, s1, s2, s3)):
                    store(partial, offset * width + term, value)
            target = sums[state, g : g + _GROUP].reshape(-1)
            for at in range(_GROUP * width):
                target[at] += np.rint(partial[at] * np.float32(_STEPS))
        first += size
    return log_likelihood
