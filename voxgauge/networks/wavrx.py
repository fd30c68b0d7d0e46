"""Zhu's WavRx: a weighted sum of an encoder's layers, pooled over time and over the rates at which it swings."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from voxgauge.networks.parts import AttentivePooling, Dropout, Network, Stage

WINDOW, STEP = 13, 3
"""In rows of 20 ms: the nearest to the thesis's 256 ms and 64 ms."""
_EMBEDDING = 768


def dynamics_of(rows: Tensor) -> Tensor:
    """Return (batch, rates, width): the log of each channel's mean power at 0, 3.8, ... 23 Hz."""
    places = torch.arange(WINDOW, device=rows.device)
    angles = 2 * torch.pi / WINDOW * places[: WINDOW // 2 + 1, None] * places
    waves = torch.cat([angles.cos(), angles[1:].sin()]) * torch.hamming_window(WINDOW, device=rows.device)
    windows = rows.unfold(1, WINDOW, STEP).transpose(2, 3)
    cosines, sines = (waves @ windows).square().mean(dim=1).split(WINDOW // 2 + 1, dim=1)
    return (cosines + nn.functional.pad(sines, (0, 0, 1, 0)) + 1e-6).log()


class WavRx(Network):
    def __init__(self, layers: int, width: int, classes: int, branches: Sequence[str]) -> None:
        super().__init__()
        self.merits = nn.Parameter(torch.zeros(layers))
        self.pools = nn.ModuleDict({branch: AttentivePooling(width) for branch in branches})
        pooled = 2 * width * len(branches)
        self.head = nn.Sequential(
            nn.BatchNorm1d(pooled, affine=False),
            nn.Linear(pooled, min(_EMBEDDING, pooled)),
            Dropout(0.25),
            nn.LeakyReLU(0.1),
            nn.Linear(min(_EMBEDDING, pooled), classes),
        )

    def pooled(self, frames: Tensor) -> Tensor:
        """Return the means and the deviations of each branch, side by side."""
        # A few hundred small steps must be able to move these far.
        shares = (30 * self.merits).softmax(dim=0)
        rows = shares @ frames.unflatten(2, (len(shares), -1)).float()
        return torch.cat(
            [pool(rows if name == "temporal" else dynamics_of(rows)) for name, pool in self.pools.items()], 1
        )

    def forward(self, frames: Tensor) -> Tensor:
        return self.head(self.pooled(frames))

    def stages(self) -> list[Stage]:
        return [Stage(self, self.cross_entropy, epochs=8, rate=3e-4)]
