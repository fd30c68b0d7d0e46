"""What the networks are made of, and what the training loop asks of them. Frames are (batch, time, values)."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

_threads_before: list[int] = []
_counting = threading.Lock()


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Our workers each run a network, and more threads would sum in another order."""
    with _counting:
        _threads_before.append(torch.get_num_threads())
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _counting:
            torch.set_num_threads(_threads_before.pop())


class Stage(NamedTuple):
    trained: nn.Module
    """The rest is frozen."""
    loss: Callable[[Tensor, Tensor], Tensor]
    """From frames and labels."""
    epochs: int
    rate: float
    only_label: int | None = None


class Network(nn.Module):
    """It turns frames into the log odds of each class."""

    def stages(self) -> list[Stage]:
        raise NotImplementedError

    def cross_entropy(self, frames: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(frames), labels, label_smoothing=0.1)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def holding(self, arrays: Mapping[str, np.ndarray]) -> "Network":
        try:
            self.load_state_dict({name: torch.as_tensor(arrays[name]) for name in self.state_dict()})
        except RuntimeError:
            raise ValueError("its network does not match its parameters") from None
        return self.eval().requires_grad_(False)


class Dropout(nn.Module):
    """PyTorch's own draws from a generator that all threads share, so no run could be repeated."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share, self.random = share, np.random.default_rng(0)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        return x * torch.from_numpy(self.random.random(x.shape) >= self.share).to(x) / (1 - self.share)


class AttentivePooling(nn.Module):
    """The weighted mean and deviation over the middle axis (Okabe). Untrained, all weights are equal."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden, self.merit = nn.Linear(width, 32), nn.Parameter(torch.zeros(32))

    def forward(self, x: Tensor) -> Tensor:
        weights = (self.hidden(x).tanh() @ self.merit).softmax(dim=1)[:, None]
        mean = weights @ x
        return torch.cat([mean, (weights @ (x - mean).square() + 1e-8).sqrt()], dim=2)[:, 0]
