"""Fitting a stack of convolutions by Adam, with a learning rate that warms up and then falls to zero."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Floats
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.progress import with_progress
from voxgauge.training.checkpoint import NO_CHECKPOINT, Checkpoint

_STEPS_BETWEEN_CHECKPOINTS = 100
_WARM_UP_SHARE = 0.03
_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.99
_MAX_NORM_OVER_USUAL = 2.0
_ADAMS_STEP = 0.2
"""The usual size of one weight's step under Adam, over the learning rate."""


class Lesson(NamedTuple):
    frames: Floats
    """(time, batch, inputs)."""
    gradient: Callable[[Floats], Floats]
    """From the network's outputs to the loss's gradient for them."""


def descend(
    network: Convolutions,
    lessons: Iterable[Sequence[Lesson]],
    *,
    steps: int,
    rate: float,
    decay: float = 0.0,
    orthogonal: bool = False,
    layers: int | None = None,
    checkpoint: Checkpoint = NO_CHECKPOINT,
    jobs: int = 0,
    label: str | None = "Training",
) -> Convolutions:
    """Take one step for each group of lessons. Those of a group run in parallel, and are summed in order.

    With `orthogonal`, the blocks follow their orthogonalised momentum (Muon), which needs far fewer steps.
    With `layers`, only the first so many are changed.
    """
    from threadpoolctl import threadpool_limits

    network = replace(network, layers=tuple(layer.copy() for layer in network.layers))
    means, squares = ([np.zeros_like(layer) for layer in network.layers] for _ in range(2))
    state = {f"state{k}": array for k, array in enumerate([*network.layers, *means, *squares])}
    done, saved = checkpoint.load()
    usual_norm = float(saved["usual_norm"]) if done else np.inf
    for name in state if done else ():
        state[name][:] = saved[name]

    def learn(lesson: Lesson) -> list[Floats]:
        trace: list[Floats] = []
        by_output = lesson.gradient(network(lesson.frames, trace))
        return network.gradients(trace, by_output, layers)

    def advance(gradients: list[Floats], scale: float, size: float, unbiased: float, index: int) -> None:
        layer, gradient, mean, square = network.layers[index], gradients[index], means[index], squares[index]
        gradient *= scale
        mean += (1 - _MOMENTUM) * (gradient - mean)
        if orthogonal and 0 < index < len(means) - 1:
            direction = _orthogonalised(_MOMENTUM * mean + (1 - _MOMENTUM) * gradient)
            direction *= _ADAMS_STEP * layer.shape[1] ** 0.5
        else:
            square += (1 - _SQUARE_MOMENTUM) * (gradient * gradient - square)
            direction = unbiased * mean / (np.sqrt(square) + 1e-12)
        layer -= size * (direction + decay * layer)

    with threadpool_limits(1):
        groups = itertools.islice(lessons, done, steps)
        for step, group in enumerate(with_progress(groups, steps - done, label) if label else groups, done + 1):
            gradients = [np.sum(parts, axis=0) for parts in zip(*map_pieces(learn, group, jobs=jobs))]
            norm = float(np.sqrt(sum(np.vdot(gradient, gradient) for gradient in gradients))) + 1e-12
            clipped = min(norm, _MAX_NORM_OVER_USUAL * usual_norm)
            usual_norm = clipped if step == 1 else 0.95 * usual_norm + 0.05 * clipped
            size = rate * min(step / (_WARM_UP_SHARE * steps), 1, 1.5 * (1 - (step - 1) / steps))
            unbiased = (1 - _SQUARE_MOMENTUM**step) ** 0.5 / (1 - _MOMENTUM**step)
            move = functools.partial(advance, gradients, clipped / norm, size, unbiased)
            list(map_pieces(move, range(len(gradients)), jobs=jobs if orthogonal else 1))
            if step % _STEPS_BETWEEN_CHECKPOINTS == 0:
                checkpoint.save(step, state | {"usual_norm": np.array(usual_norm)})
    return network


def _orthogonalised(matrix: Floats) -> Floats:
    """Push the singular values of a wide matrix towards 1, by Newton-Schulz steps with Jordan's coefficients."""
    matrix = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.7750 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix
