"""Which parts of the tensorgram MTR-CRNN attends to, and where that differs by class."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import median_filter
from scipy.signal import convolve2d

from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.networks.crnn import PATCH
from voxgauge.networks.ensemble import Ensemble
from voxgauge.networks.parts import on_one_thread
from voxgauge.networks.spans import spans_of

_THRESHOLD, _MEDIAN_FRAMES, _PATCHES = 0.2, 3, 2


def over_time(gradients: Floats) -> Doubles:
    """Zhu's spectro-temporal map: (time, cells) gradients, with each frame weighted by its salient cells."""
    sizes = np.abs(gradients, dtype=np.float64)
    salient = sizes * (sizes >= _THRESHOLD * sizes.max())
    weights = (salient * sizes).sum(axis=1) / (salient.sum(axis=1) + 1e-300)
    weights = median_filter((weights - weights.min()) / (np.ptp(weights) + 1e-300), _MEDIAN_FRAMES)
    return weights @ sizes / len(sizes)


def map_of(ensemble: Ensemble, frames: Floats, label: int) -> Doubles:
    """Return one recording's (bands, rates) map, for the log odds of its own class."""
    spans = torch.from_numpy(spans_of(frames, ensemble.design.span)).requires_grad_()
    with on_one_thread():
        odds = torch.cat([member(spans) for member in ensemble.members])
        (gradients,) = torch.autograd.grad((odds[:, label] - odds.mean(dim=1)).sum(), spans)
    return over_time(gradients.flatten(0, 1).numpy()).reshape(ensemble.design.front_end.shape)


class Saliency(NamedTuple):
    """Each is (bands, rates)."""

    attention: Doubles
    """The mean map, with a mean of 1."""
    f_ratios: Doubles
    """How far the classes' maps differ, over how far those of one class do."""

    @classmethod
    def of(cls, ensemble: Ensemble, recordings: Iterable[Floats], labels: Ints) -> "Saliency":
        maps = np.array([map_of(ensemble, frames, label) for frames, label in zip(recordings, labels.tolist())])
        maps /= maps.mean(axis=(1, 2), keepdims=True) + 1e-300
        kinds, owners = np.unique(labels, return_inverse=True)
        means = np.array([maps[labels == kind].mean(axis=0) for kind in kinds])[owners]
        between = ((means - maps.mean(axis=0)) ** 2).sum(axis=0) / (len(kinds) - 1)
        within = ((maps - means) ** 2).sum(axis=0) / (len(maps) - len(kinds))
        return cls(maps.mean(axis=0), between / (within + 1e-12))

    def patches(self) -> tuple[tuple[int, int], ...]:
        """The first band and rate of the most attended patches that do not overlap.

        The thesis goes by F-ratios. Those are noise once a network is nearly linear, as its gradient is then the
        same for every class.
        """
        sums, found = convolve2d(self.attention, np.ones(PATCH), "valid"), []
        for _ in range(_PATCHES):
            band, rate = map(int, np.unravel_index(sums.argmax(), sums.shape))
            sums[max(band - PATCH[0] + 1, 0) : band + PATCH[0], max(rate - PATCH[1] + 1, 0) : rate + PATCH[1]] = -1
            found.append((band, rate))
        return tuple(found)
