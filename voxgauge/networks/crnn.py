"""Zhu's MTR-CRNN: 3D convolutions over the modulation tensorgram, then three bidirectional GRUs."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from voxgauge.networks.parts import Dropout, Network, Stage

PATCH = 6, 3
"""Bands by rates."""
_BLOCKS = ((4, (3, 1, 1)), (8, (2, 2, 1)), (16, (1, 2, 2)))
"""Each one's channels, and how it pools time, bands and rates. Means learn from fewer recordings than maxima."""
_HIDDEN = 128


class Crnn(Network):
    mask: Tensor

    def __init__(self, bands: int, rates: int, classes: int, patches: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        mask = torch.full((bands, rates), 0.0 if patches else 1.0)
        for band, rate in patches:
            mask[band : band + PATCH[0], rate : rate + PATCH[1]] = 1
        self.register_buffer("mask", mask, persistent=False)
        self.blocks, before = nn.Sequential(), 1
        for channels, pool in _BLOCKS:
            convolution = nn.Conv3d(before, channels, 3, padding=1, bias=False)
            self.blocks.extend(
                [convolution, nn.BatchNorm3d(channels), nn.AvgPool3d(pool, ceil_mode=True), nn.ReLU()]
            )
            before, bands, rates = channels, -(-bands // pool[1]), -(-rates // pool[2])
        self.narrow = nn.Linear(before * bands * rates, _HIDDEN)
        self.recurrent = nn.GRU(_HIDDEN, _HIDDEN, 3, batch_first=True, bidirectional=True)
        self.norm = nn.LayerNorm(2 * _HIDDEN)
        self.head = nn.Sequential(Dropout(0.7), nn.Linear(2 * _HIDDEN, classes))

    def forward(self, frames: Tensor) -> Tensor:
        tensorgram = (frames.unflatten(2, self.mask.shape) * self.mask)[:, None]
        steps = self.narrow(self.blocks(tensorgram).transpose(1, 2).flatten(2))
        return self.head(self.norm(self.recurrent(steps)[0]).amax(dim=1))

    def stages(self) -> list[Stage]:
        return [Stage(self, self.cross_entropy, epochs=30, rate=1e-3)]
