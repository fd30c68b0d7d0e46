"""Re-estimating Gaussian mixtures from summed statistics, and growing them."""

from dataclasses import dataclass, replace

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Doubles, Longs
from voxgauge.features.frontend import Imported

MIN_FRAMES_PER_GAUSSIAN = 20.0
_VARIANCE_FLOOR = 0.01
_VARIANCE_PRIOR_FRAMES = 2.0
_SPLIT_DEVIATIONS = 0.2


@dataclass(frozen=True)
class Statistics:
    sums: Doubles
    """(states, components, 2 * dimension + 1): each component's sums of `[x, x², 1]`."""
    entries: Doubles
    """How often each state was entered."""
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.sums + other.sums, self.entries + other.entries, self.log_likelihood + other.log_likelihood
        )

    @property
    def state_frames(self) -> Doubles:
        return self.sums[:, :, -1].sum(axis=1)


def flat_mixtures(topology: Topology, dimension: int) -> GaussianMixtures:
    """One standard Gaussian in each state, from which the first `update` starts."""
    ones = np.ones((len(topology.all_states), 1, dimension), np.float32)
    return GaussianMixtures(Imported(dimension), topology, ones[:, :, 0], 0 * ones, ones)


def update(model: GaussianMixtures, statistics: Statistics) -> GaussianMixtures:
    """Return the maximum-likelihood model. A state that saw no frames gets the mean and variance of all frames."""
    dimension = model.means.shape[2]
    pooled = statistics.sums.sum(axis=(0, 1))
    pooled /= pooled[-1]
    overall = np.maximum(pooled[dimension:-1] - pooled[:dimension] ** 2, 1e-6)
    sums = statistics.sums.copy()
    sums[statistics.state_frames < 1, 0] = pooled * 1e3
    counts = sums[:, :, -1:]
    alive = (counts >= 3) | (counts == counts.max(axis=1, keepdims=True))
    means = sums[:, :, :dimension] / np.maximum(counts, 1e-10)
    scatter = np.maximum(sums[:, :, dimension:-1] - counts * means**2, 0)
    variances = (scatter + _VARIANCE_PRIOR_FRAMES * overall) / (counts + _VARIANCE_PRIOR_FRAMES)
    weights = (counts * alive)[:, :, 0]
    topology = model.topology
    entries, frames = (np.bincount(topology.roots, x) for x in (statistics.entries, statistics.state_frames))
    stay = np.clip(1 - (entries + 1) / (frames + 4), 0.05, 0.98).astype(np.float32)
    return replace(
        model,
        topology=replace(topology, stay_probabilities=stay.reshape(topology.states.shape)),
        weights=(weights / weights.sum(axis=1, keepdims=True)).astype(np.float32),
        means=(means * alive).astype(np.float32),
        variances=np.maximum(variances, _VARIANCE_FLOOR * overall).astype(np.float32),
    )


def split(model: GaussianMixtures, state_frames: Doubles, components: Longs) -> GaussianMixtures:
    """Halve each state's heaviest Gaussians until it has its `components`, or too few frames for more."""
    extra = max(components.max() - model.weights.shape[1], 0)
    weights = np.pad(model.weights, [(0, 0), (0, extra)])
    means = np.pad(model.means, [(0, 0), (0, extra), (0, 0)])
    variances = np.pad(model.variances, [(0, 0), (0, extra), (0, 0)], constant_values=1)
    directions = np.random.default_rng(components.max()).standard_normal(means.shape[1:]).astype(np.float32)
    for state, free in np.argwhere((weights == 0) & (np.arange(weights.shape[1]) < components[:, None])):
        heaviest = weights[state].argmax()
        if weights[state, heaviest] * state_frames[state] >= 2 * MIN_FRAMES_PER_GAUSSIAN:
            step = _SPLIT_DEVIATIONS * np.sqrt(variances[state, heaviest]) * directions[free]
            weights[state, [heaviest, free]] = weights[state, heaviest] / 2
            variances[state, free] = variances[state, heaviest]
            means[state, [heaviest, free]] = means[state, heaviest] + np.stack([step, -step])
    return replace(model, weights=weights, means=means, variances=variances)
