"""Zhu's SLIM: how style goes with words is learned from real speech alone, and then helps to tell fakes.

Style is the mean of the earlier half of the encoder's layers, and linguistics that of the later. Class 0 is real.
"""

import torch
from torch import Tensor, nn

from voxgauge.networks.parts import AttentivePooling, Dropout, Network, Stage

_SIZE, _REDUNDANCY = 256, 0.007


class Slim(Network):
    def __init__(self, layers: int, width: int, classes: int) -> None:
        super().__init__()
        self.layers, size = layers, min(_SIZE, width // 2)
        self.compressors = nn.ModuleList(
            nn.Sequential(nn.Linear(width, size, bias=False), nn.BatchNorm1d(size, affine=False)) for _ in range(2)
        )
        self.projectors = nn.ModuleList(
            nn.Sequential(
                AttentivePooling(width),
                nn.BatchNorm1d(2 * width, affine=False),
                nn.Linear(2 * width, size),
                nn.ReLU(),
            )
            for _ in range(2)
        )
        self.head = nn.Sequential(
            nn.BatchNorm1d(5 * size, affine=False),
            nn.Linear(5 * size, size),
            Dropout(0.25),
            nn.ReLU(),
            nn.Linear(size, classes),
        )

    def _subspaces(self, frames: Tensor) -> list[Tensor]:
        halves = frames.unflatten(2, (self.layers, -1)).float().tensor_split(2, dim=2)
        return [half.mean(dim=2) for half in halves]

    def _dependent(self, subspaces: list[Tensor]) -> list[Tensor]:
        return [own(x.flatten(0, 1)).unflatten(0, x.shape[:2]) for own, x in zip(self.compressors, subspaces)]

    def contrast(self, frames: Tensor, _: Tensor) -> Tensor:
        """The two sides must agree, and the features of each must not repeat one another."""
        style, linguistics = self._dependent(self._subspaces(frames))
        loss, identity = (style - linguistics).square().mean(), torch.eye(style.shape[2], device=style.device)
        # Over frames: the thesis takes each recording's mean, but a batch has fewer of those than features.
        for rows in (style[:, ::4].flatten(0, 1), linguistics[:, ::4].flatten(0, 1)):
            loss = loss + _REDUNDANCY * (rows.T @ rows / len(rows) - identity).square().sum(dim=1).mean()
        return loss

    def forward(self, frames: Tensor) -> Tensor:
        subspaces = self._subspaces(frames)
        style, linguistics = self._dependent(subspaces)
        distances = ((style - linguistics).square().mean(dim=1) + 1e-6).log()
        projected = [own(x) for own, x in zip(self.projectors, subspaces)]
        return self.head(torch.cat([style.mean(dim=1), linguistics.mean(dim=1), distances, *projected], dim=1))

    def stages(self) -> list[Stage]:
        return [
            Stage(self.compressors, self.contrast, epochs=4, rate=5e-3, only_label=0),
            Stage(nn.ModuleList([self.projectors, self.head]), self.cross_entropy, epochs=12, rate=5e-4),
        ]
