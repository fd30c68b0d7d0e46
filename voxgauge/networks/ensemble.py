"""Networks of one design that answer together, on the CPU."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import torch

from voxgauge.arrays import Doubles, Floats
from voxgauge.networks.design import Design
from voxgauge.networks.parts import Network, on_one_thread
from voxgauge.networks.spans import at_least, spans_of
from voxgauge.networks.wavrx import WINDOW, WavRx


@dataclass(frozen=True, eq=False)
class Ensemble:
    design: Design
    members: tuple[Network, ...]

    def _mean(self, answer: Callable[[Network, torch.Tensor], torch.Tensor], batch: Floats) -> Doubles:
        with on_one_thread(), torch.inference_mode():
            frames = torch.from_numpy(batch).float()
            return torch.cat([answer(member, frames) for member in self.members]).double().mean(dim=0).numpy()

    def odds(self, frames: Floats) -> Doubles:
        """The log odds of each class, with a mean of 0, averaged over one recording's spans."""
        odds = self._mean(Network.__call__, spans_of(frames, self.design.span))
        return odds - odds.mean()

    def pooled(self, frames: Floats) -> Doubles:
        """WavRx's branches, over the whole of one recording."""
        return self._mean(lambda member, x: cast(WavRx, member).pooled(x), at_least(frames, WINDOW)[None])
