"""Moving the means of Gaussian mixtures towards new speech, given its sums from `accumulate`.

Each estimate has a prior that is worth some frames of the model's own, so little speech changes little.
"""

from dataclasses import replace

import numpy as np

from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.transforms import TransformSums, extended
from voxgauge.arrays import Doubles

_MAP_PRIOR_FRAMES, _MAP_ENOUGH_FRAMES = 20.0, 40.0
_MLLR_PRIOR_FRAMES = 1000.0
_CLASSES = 6


def map_means(model: GaussianMixtures, sums: Doubles, prior_frames: float | None = None) -> GaussianMixtures:
    """By default the prior is stronger while speech is scarce: a few Gaussians that moved would beat the rest."""
    enough = _MAP_ENOUGH_FRAMES * np.count_nonzero(model.weights)
    prior_frames = prior_frames or _MAP_PRIOR_FRAMES * (1 + (enough / sums[:, :, -1].sum()) ** 2)
    means = (prior_frames * model.means + sums[:, :, : model.means.shape[2]]) / (prior_frames + sums[:, :, -1:])
    return replace(model, means=means.astype(np.float32))


def interpolated(model: GaussianMixtures, background: GaussianMixtures, weight: float) -> GaussianMixtures:
    """Move every speech state's parameters towards the one state of `background`, and at weight 1 copy it.

    Gaussians are paired one to one, the nearest together. One with no partner only gains or loses weight.
    """
    from scipy.optimize import linear_sum_assignment

    weights, means, variances = (array.copy() for array in model.arrays().values())
    shares, centres, spreads = (array[0, background.weights[0] > 0] for array in background.arrays().values())
    for state in np.flatnonzero(model.topology.is_speech(model.topology.all_states)) if weight else ():
        is_used = model.weights[state] > 0
        costs = ((means[state, :, None] - centres) ** 2 / spreads).sum(axis=2)
        ours, theirs = linear_sum_assignment(np.where(is_used[:, None], costs, 1e9))
        pull = np.where(is_used[ours], weight, 1.0)[:, None]
        means[state, ours] += pull * (centres[theirs] - means[state, ours])
        variances[state, ours] += pull * (spreads[theirs] - variances[state, ours])
        weights[state] *= 1 - weight
        weights[state, ours] += weight * shares[theirs]
    return replace(model, weights=weights, means=means, variances=variances)


def mllr_means(model: GaussianMixtures, sums: Doubles) -> GaussianMixtures:
    """Transform silence and speech, and then each class of similar phones from where that left it."""
    from scipy.cluster.hierarchy import fcluster, linkage

    phones = model.topology.roots // model.topology.states_per_phone
    centres = (model.weights[:, :, None] * model.means).sum(axis=1) / np.sqrt(
        model.variances[model.weights > 0].mean(axis=0)
    )
    sounds = np.array([centres[phones == phone].mean(axis=0) for phone in range(1, phones.max() + 1)])
    classes = np.append(0, fcluster(linkage(sounds, "ward"), _CLASSES, "maxclust") if len(sounds) > 1 else [])
    means = model.means.astype(np.float64)
    groups = [phones == 0, phones > 0, *(classes[phones] == number for number in np.unique(classes[1:]))]
    for level, states in enumerate(groups if len(sounds) > 1 else groups[:2]):
        used = states[:, None] & (model.weights > 0)
        prior = _MLLR_PRIOR_FRAMES * (1 if level < 2 else 2) * model.weights[used][:, None] / states.sum()
        counts = sums[used][:, -1:] + prior
        targets = (sums[used][:, : means.shape[2]] + prior * means[used]) / counts
        inputs = extended(means[used])
        found = TransformSums.of(inputs, targets - means[used], counts / model.variances[used], 0)
        ridge = 1e-3 * np.eye(inputs.shape[1])
        means[used] += inputs @ np.linalg.solve(found.quadratic + ridge, found.linear[:, :, None])[:, :, 0].T
    return replace(model, means=means.astype(np.float32))
