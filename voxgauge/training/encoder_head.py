"""The head that turns an encoder's frames into the likelihoods of phone states."""

from collections.abc import Sequence

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.neural import FRAMES_PER_ROW, NeuralEmissions
from voxgauge.arrays import Floats, Ints
from voxgauge.jobs.local import map_pieces
from voxgauge.model import Band
from voxgauge.training.checkpoint import NO_CHECKPOINT, Checkpoint
from voxgauge.training.descent import Lesson, descend
from voxgauge.training.encoder_cache import Cache, Source
from voxgauge.training.neural import FRAMES_PER_LESSON, lesson_of, log_priors_of

_WIDTH, _DILATIONS = 192, (1, 1, 1)
_RATE, _DECAY = 4e-3, 0.1
_SPAN, _MARGIN = 128, 20
"""In frames: the longest piece of a lesson, and how much of a recording's opening and closing silence is used."""
_JITTER = 0.8
_FRAMES_FOR_PRIORS = 100_000


class _Pieces:
    def __init__(self, cache: Cache, sources: Sequence[Source]) -> None:
        self._cache, self._entries = cache, list[tuple[str, int, Ints]]()
        for source in sources:
            for index, excerpt in enumerate(source.excerpts):
                labels = excerpt.labels(source.speech, cache.archive.length_of(source.key(index)))
                edges = source.speech.edges
                first, last = (
                    (0, len(labels)) if index else (max(edges[0, 0] - _MARGIN, 0), edges[-1, 1] + _MARGIN)
                )
                self._entries.append((source.key(index), first, labels[first:last]))
        self._ends = np.cumsum([len(labels) for _, _, labels in self._entries])
        self._noise = np.random.default_rng(0).standard_normal(1 << 22, np.float32) * np.float32(_JITTER)

    def draw(self, count: int, random: np.random.Generator) -> tuple[Floats, Ints]:
        """Return `count` frames of short pieces end to end, shaken by noise, with their labels."""
        frames = np.empty((count, self._cache.archive.front_end.dimension), np.float32)
        labels, done = np.empty(count, np.int32), 0
        while done < count:
            key, first, own = self._entries[np.searchsorted(self._ends, random.integers(self._ends[-1]), "right")]
            start = int(np.clip(random.integers(-_SPAN // 2, len(own)), 0, max(len(own) - _SPAN, 0)))
            size = min(_SPAN, len(own) - start, count - done)
            frames[done : done + size] = self._cache.archive.read(key, first + start, size).frames
            labels[done : done + size], done = own[start : start + size], done + size
        for part in np.array_split(frames.reshape(-1), 1 + frames.size // (1 << 19)):
            part += self._noise[random.integers(len(self._noise) - len(part)) :][: len(part)]
        return frames, labels


def train_state_head(
    cache: Cache,
    sources: Sequence[Source],
    like: Band,
    *,
    steps: int,
    seed: int = 0,
    checkpoint: Checkpoint = NO_CHECKPOINT,
    jobs: int = 0,
) -> Band:
    """Learn the labels of these sources. The phones' durations and order are taken from `like`."""
    pieces, front_end = _Pieces(cache, sources), cache.archive.front_end
    stay = like.emissions.topology.stay_probabilities
    topology = Topology.of_chains(stay)

    def lessons(step: int) -> list[Lesson]:
        return [lesson_of(*pieces.draw(FRAMES_PER_LESSON, np.random.default_rng([seed, step, k]))) for k in (0, 1)]

    sizes = FRAMES_PER_ROW * front_end.dimension, _WIDTH, _DILATIONS, FRAMES_PER_ROW * stay.size
    learned = (x for source in sources for x in (source.stamps(), source.speech.states))
    network = descend(
        Convolutions.untrained(*sizes, seed),
        map_pieces(lessons, range(steps), jobs=jobs),
        steps=steps,
        rate=_RATE,
        decay=_DECAY,
        orthogonal=True,
        checkpoint=checkpoint.depending_on(front_end, steps, seed, *learned),
        jobs=jobs,
    )
    log_priors = log_priors_of(pieces.draw(_FRAMES_FOR_PRIORS, np.random.default_rng(0))[1], stay.size)
    return Band(NeuralEmissions(front_end, topology, network, log_priors), like.log_bigram)
