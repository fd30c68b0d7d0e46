"""The one training loop. It runs on a GPU if there is one, and hands the network back on the CPU.

A step's examples and dropout depend on the seed and the step's number alone, so a run that is taken up from its
checkpoint ends with the same bits as one that was never stopped.
"""

import math
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from voxgauge.arrays import Doubles, Ints
from voxgauge.features.archive import FeatureArchive
from voxgauge.jobs.local import stop_if_abandoned
from voxgauge.networks.design import Design
from voxgauge.networks.parts import Dropout, Network, on_one_thread
from voxgauge.networks.spans import at_least
from voxgauge.training.checkpoint import Checkpoint

BATCH = 16
SECONDS_BETWEEN_CHECKPOINTS = 20.0
_LEAST_STEPS, _WARM_UP_SHARE, _DECAY = 60, 0.1, 0.05
_seeding = threading.Lock()


class Examples(NamedTuple):
    archive: FeatureArchive
    keys: Sequence[str]
    labels: Ints

    def drawn(self, shares: Doubles, span: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        rows, spans = random.choice(len(shares), BATCH, p=shares), []
        for key in (self.keys[row] for row in rows):
            length = self.archive.length_of(key)
            start = int(random.integers(max(length - span, 0) + 1))
            spans.append(at_least(self.archive.read(key, start, min(span, length)).frames, span))
        return np.stack(spans), self.labels[rows].astype(np.int64)


def fit_network(design: Design, examples: Examples, seed: int, epochs: int | None, folder: Path) -> Network:
    """Classes are drawn equally often. `epochs` replaces each stage's own, and `folder` keeps the state."""
    stamps = [(key, examples.archive.stamp_of(key)) for key in examples.keys]
    key = Checkpoint().depending_on(design.described(), stamps, examples.labels, seed, epochs).key
    checkpoint = Checkpoint(folder / f"{key[:16]}.npz", key)
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = design.built()
    done, saved = checkpoint.load(quietly=True)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.deterministic = True
    (network.holding(saved) if done else network).to(device)
    first, kept = 0, time.monotonic()
    with on_one_thread():
        for stage in network.stages():
            is_used = (
                np.ones(len(stamps), bool) if stage.only_label is None else examples.labels == stage.only_label
            )
            shares = is_used / np.bincount(examples.labels)[examples.labels]
            steps = max(math.ceil((epochs or stage.epochs) * is_used.sum() / BATCH), 0 if epochs else _LEAST_STEPS)
            if done < first + steps and is_used.any():
                network.eval().requires_grad_(False)
                parameters = stage.trained.train().requires_grad_(True).parameters()
                optimiser = torch.optim.AdamW(parameters, weight_decay=_DECAY, fused=True)
                if done > first:
                    _restore(optimiser, saved)
                for step in range(max(done - first, 0), steps):
                    stop_if_abandoned()
                    random = np.random.default_rng([seed, first + step])
                    for part in network.modules():
                        if isinstance(part, Dropout):
                            part.random = random
                    batch = examples.drawn(shares / shares.sum(), design.span, random)
                    size = min((step + 1) / (_WARM_UP_SHARE * steps), 1, 1.5 * (1 - step / steps))
                    optimiser.param_groups[0]["lr"] = stage.rate * size
                    optimiser.zero_grad()
                    stage.loss(*(torch.from_numpy(x).to(device) for x in batch)).backward()
                    optimiser.step()
                    if step + 1 == steps or time.monotonic() - kept >= SECONDS_BETWEEN_CHECKPOINTS:
                        moments = {} if step + 1 == steps else _moments(optimiser)
                        checkpoint.save(first + step + 1, network.arrays() | moments)
                        kept = time.monotonic()
            first += steps
    network.zero_grad()
    return network.cpu().eval().requires_grad_(False)


def _moments(optimiser: torch.optim.Optimizer) -> dict[str, np.ndarray]:
    state = optimiser.state_dict()["state"]
    return {f"adam {k} {name}": value.cpu().numpy() for k, own in state.items() for name, value in own.items()}


def _restore(optimiser: torch.optim.Optimizer, saved: dict[str, np.ndarray]) -> None:
    state: dict[int, dict[str, torch.Tensor]] = {}
    for _, k, name in (key.split() for key in saved if key.startswith("adam ")):
        state.setdefault(int(k), {})[name] = torch.as_tensor(saved[f"adam {k} {name}"])
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
