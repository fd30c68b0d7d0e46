"""Tied triphones from another model's alignments, optionally with LDA and MLLT, VTLN, and fMLLR by speaker."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.projection import Projection, projected
from voxgauge.acoustic.transforms import ClassSums, TransformSums
from voxgauge.arrays import Doubles, Floats
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.preparation import speakers_of
from voxgauge.corpus.records import Corpus, Utterance
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive
from voxgauge.features.extraction import features_of
from voxgauge.features.frontend import FrontEnd
from voxgauge.features.mfcc import Mfcc, warped
from voxgauge.jobs.spread import spread
from voxgauge.model import Model, mixtures_of
from voxgauge.training.batches import Batch, Example, TrainingSet
from voxgauge.training.checkpoint import Checkpoint
from voxgauge.training.mixtures import Trained, finished, grow_mixtures
from voxgauge.training.speakers import best_warp, fmllr_prior
from voxgauge.training.tree import context_sums, grow_tree

MAX_PHONES, MAX_LEAVES, MAX_GAUSSIANS = 200, 10_000, 300_000
LDA_DIMENSION = 40
_SPLICE = 3
_TRANSFORM_AT = (2, 4, 6, 12)


@dataclass
class _Features:
    """What the Gaussians see of an utterance, as the transforms that are being learned stand now."""

    front_end: FrontEnd
    archive: FeatureArchive | None
    mllt: bool
    sat: bool
    projection: Projection | None = None
    warps: dict[str | None, float] = field(default_factory=dict)
    transforms: dict[str | None, Projection] = field(default_factory=dict)

    def __call__(self, utterance: Utterance) -> Floats:
        front_end, speaker = self.front_end, utterance.speaker
        if speaker in self.warps:
            front_end = warped(cast(Mfcc, front_end), self.warps[speaker])
        frames = features_of(utterance, front_end, self.archive).frames
        return projected(projected(frames, self.projection), self.transforms.get(speaker))

    def improve(self, iteration: int, data: TrainingSet, model: GaussianMixtures) -> GaussianMixtures:
        if self.sat and iteration in _TRANSFORM_AT[2 * self.mllt :]:
            for speaker, affine in _fmllr(data, model).items():
                self.transforms[speaker] = self.transforms.get(speaker, Projection.identity(len(affine) - 1)).then(
                    affine
                )
            data.use(self)
        elif self.mllt and iteration in _TRANSFORM_AT and self.projection:
            affine = data.sum(lambda batch: TransformSums.for_mllt(model, batch.frames, batch.states)).solve()
            self.projection = self.projection.then(affine)
            data.use(self)
            return replace(model, means=(model.means @ affine[:-1]).astype(np.float32))
        return model

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {"transforms": np.array([transform.matrix for transform in self.transforms.values()])}
        return arrays | ({"projection": self.projection.matrix} if self.projection else {})

    def restore(self, arrays: dict[str, np.ndarray], data: TrainingSet) -> None:
        speakers = dict.fromkeys(example.utterance.speaker for example in data.examples)
        self.transforms = dict(zip(speakers, map(Projection, arrays["transforms"])))
        self.projection = self.projection and replace(self.projection, matrix=arrays["projection"])
        data.use(self)


def train_triphones(
    corpus: Corpus,
    model: Model,
    *,
    features: FeatureArchive | None = None,
    leaves: int = 1000,
    gaussians: int = 10_000,
    iterations: int = 35,
    lda: bool = False,
    vtln: bool = False,
    sat: bool = False,
    memory_mb: int = 700,
    checkpoint: Path | None = None,
    jobs: int = 0,
) -> Trained:
    """Train on the features of the model's widest band, or with `lda` on spliced frames."""
    old = model.bands[0].emissions
    if len(model.language.phones) > MAX_PHONES:
        raise UsageError(f"triphones are limited to {MAX_PHONES} phones.", "Keep to monophones, or merge phones.")
    if not 1 <= leaves <= min(gaussians, MAX_LEAVES) or gaussians > MAX_GAUSSIANS or iterations < 4:
        advice = f"Use at most {MAX_LEAVES} leaves, from that many to {MAX_GAUSSIANS} Gaussians, and 4+ passes."
        raise UsageError("the training settings are out of range.", advice)
    if vtln or sat:
        speakers_of(corpus)
    seen = _Features(old.front_end, features, lda, sat)
    data = TrainingSet.aligned_by(old, corpus, model.language, seen, memory_mb=memory_mb, jobs=jobs)
    seen.warps = _warps(data, mixtures_of(model.bands[0])) if vtln else {}
    seen.projection = _lda(data, seen, old.topology) if lda else old.projection
    if vtln or seen.projection:
        data.use(seen)

    topology, frames = grow_tree(context_sums(data, old.topology), old.topology, leaves)
    for example in data.examples:
        states = cast(np.ndarray, topology.contexts)[example.aligned.triphones(old.topology)]
        example.aligned = example.aligned._replace(states=states.astype(np.int32))

    realign_at = {round(iterations * share) for share in (2 / 7, 4 / 7, 6 / 7)}
    shares = frames**0.25 / (frames**0.25).sum()
    sizes = np.clip(np.round(gaussians * shares), 1, 128).astype(np.int64)
    kept = Checkpoint(checkpoint).depending_on(lda, sat, seen.warps, *seen.arrays().values())
    mixtures, statistics = grow_mixtures(data, topology, sizes, iterations, realign_at, kept, seen)
    settings = {"leaves": len(frames), "iterations": iterations, "lda": lda, "vtln": vtln, "sat": sat}
    return finished(data, mixtures, statistics, old.front_end, seen.projection, settings)


def _lda(data: TrainingSet, seen: _Features, topology: Topology) -> Projection:
    front_end = seen.front_end
    width = (2 * _SPLICE + 1) * (front_end.cepstra if isinstance(front_end, Mfcc) else front_end.dimension)
    seen.projection = spliced = Projection.identity(width, _SPLICE)

    def count(batch: Batch) -> ClassSums:
        frames, states = np.concatenate([seen(example.utterance) for example in batch.examples]), batch.states
        speech = topology.is_speech(states)
        return ClassSums.of(frames[speech], states[speech], len(topology.all_states))

    return spliced.then(data.sum(count).lda(LDA_DIMENSION))


def _warps(data: TrainingSet, model: GaussianMixtures) -> dict[str | None, float]:
    spoken: dict[str | None, list[Example]] = defaultdict(list)
    for example in data.examples:
        spoken[example.utterance.speaker].append(example)

    def choose(examples: list[Example]) -> float:
        return best_warp(model, ((read_audio(example.utterance), example.aligned.states) for example in examples))

    return dict(zip(spoken, spread(choose, list(spoken.values()), jobs=data.jobs)))


def _fmllr(data: TrainingSet, model: GaussianMixtures) -> dict[str | None, Doubles]:
    def count(batch: Batch) -> dict[str | None, TransformSums]:
        frames, states = batch.frames, batch.states
        speech = model.topology.is_speech(states)
        speakers = [example.utterance.speaker for example in batch.examples]
        lengths = [len(example.aligned.states) for example in batch.examples]
        masks = {
            name: speech & np.repeat([s == name for s in speakers], lengths) for name in dict.fromkeys(speakers)
        }
        return {name: TransformSums.for_fmllr(model, frames[mask], states[mask]) for name, mask in masks.items()}

    # A speaker's sums take half a megabyte, so they are solved as soon as the last of them is in.
    last = {e.utterance.speaker: index for index, batch in enumerate(data.batches) for e in batch.examples}
    prior, waiting, found = fmllr_prior(model), dict[str | None, TransformSums](), dict[str | None, Doubles]()
    for index, sums in enumerate(data.map(count)):
        for speaker in sums:
            waiting[speaker] = waiting.get(speaker, prior) + sums[speaker]
            if last[speaker] == index:
                found[speaker] = waiting.pop(speaker).solve()
    return {speaker: found[speaker] for speaker in last}
