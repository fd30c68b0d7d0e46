"""One mixture of Gaussians for all of a speaker's sounds, with no regard to phones."""

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Floats
from voxgauge.features.frontend import Imported
from voxgauge.training.update import Statistics, flat_mixtures, split, update

_PASSES = 12


def one_state(weights: Floats, means: Floats, variances: Floats) -> GaussianMixtures:
    return GaussianMixtures(Imported(means.shape[2]), Topology.untied(1, 1), weights, means, variances)


def train_background(features: Floats, components: int) -> GaussianMixtures:
    """Return a model of one state. With few frames it has fewer components."""
    model, states = flat_mixtures(Topology.untied(1, 1), features.shape[1]), np.zeros(len(features), np.int32)
    for number in range(_PASSES):
        statistics = Statistics(model.accumulate(features, states)[0], np.ones(1), 0.0)
        model = update(model, statistics)
        if number < _PASSES - 3:
            model = split(model, statistics.state_frames, np.array([min(2 ** (1 + number // 2), components)]))
    return model
