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

_THRESHOLD, _MEDIAN_FRAMES, _PATCHES, _BATCH = 0.2, 3, 2, 16


def over_time(gradients: Floats) -> Doubles:
    """Zhu's spectro-temporal map: (time, cells) gradients, with each frame weighted by its salient cells."""
    sizes = np.abs(gradients, dtype=np.float64)
    salient = sizes * (sizes >= _THRESHOLD * sizes.max())
    weights = (salient * sizes).sum(axis=1) / (salient.sum(axis=1) + 1e-300)
    weights = median_filter((weights - weights.min()) / (np.ptp(weights) + 1e-300), _MEDIAN_FRAMES)
    return weights @ sizes / len(sizes)


def _gradients(ensemble: Ensemble, spans: Floats, labels: Ints) -> Floats:
    """Of the log odds of each span's own class."""
    frames = torch.from_numpy(spans).requires_grad_()
    with on_one_thread():
        odds = torch.stack([member(frames) for member in ensemble.members]).sum(dim=0)
        own = odds[np.arange(len(labels)), labels.astype(np.int64)] - odds.mean(dim=1)
        return torch.autograd.grad(own.sum(), frames)[0].numpy()


class Saliency(NamedTuple):
    """Each is (bands, rates)."""

    attention: Doubles
    """The mean map, with a mean of 1."""
    f_ratios: Doubles
    """How far the classes' maps differ, over how far those of one class do."""

    @classmethod
    def of(cls, ensemble: Ensemble, recordings: Iterable[Floats], labels: Ints) -> "Saliency":
        """Each recording gives one span: the first its first, the second its second, and so on in turn."""
        cuts = (spans_of(frames, ensemble.design.span) for frames in recordings)
        spans = np.stack([own[k % len(own)] for k, own in enumerate(cuts)])
        batches = (
            _gradients(ensemble, spans[k : k + _BATCH], labels[k : k + _BATCH])
            for k in range(0, len(spans), _BATCH)
        )
        maps = np.array([over_time(own) for batch in batches for own in batch]).reshape(
            -1, *ensemble.design.front_end.shape
        )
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
