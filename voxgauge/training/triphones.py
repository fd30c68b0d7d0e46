"""Tied triphones from another model's alignments, optionally with LDA and MLLT, VTLN, and fMLLR by speaker."""

from collections import defaultdict
from dataclasses import replace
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
from voxgauge.jobs.local import map_pieces
from voxgauge.model import Model, mixtures_of
from voxgauge.training.batches import Batch, Example, TrainingSet
from voxgauge.training.mixtures import Trained, finished, grow_mixtures
from voxgauge.training.speakers import best_warp, fmllr_prior
from voxgauge.training.tree import context_sums, grow_tree

MAX_PHONES, MAX_LEAVES, MAX_GAUSSIANS = 200, 10_000, 300_000
LDA_DIMENSION = 40
_SPLICE = 3
_TRANSFORM_AT = (2, 4, 6, 12)


class _Features:
    """What the Gaussians see of an utterance, as the transforms that are being learned stand now."""

    def __init__(self, front_end: FrontEnd, projection: Projection | None, archive: FeatureArchive | None) -> None:
        self.front_end, self.projection, self.archive = front_end, projection, archive
        self.warps: dict[str | None, float] = {}
        self.transforms: dict[str | None, Projection] = {}

    def __call__(self, utterance: Utterance) -> Floats:
        front_end, speaker = self.front_end, utterance.speaker
        if speaker in self.warps:
            front_end = warped(cast(Mfcc, front_end), self.warps[speaker])
        frames = features_of(utterance, front_end, self.archive).frames
        return projected(projected(frames, self.projection), self.transforms.get(speaker))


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
    memory_mb: int = 1000,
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
    seen = _Features(old.front_end, None, features)
    data = TrainingSet.aligned_by(old, corpus, model.language, seen, memory_mb=memory_mb, jobs=jobs)
    seen.warps = _warps(data, mixtures_of(model.bands[0])) if vtln else {}
    seen.projection = _lda(data, seen, old.topology) if lda else old.projection
    if vtln or seen.projection:
        data.use(seen)

    topology, frames = grow_tree(context_sums(data, old.topology), old.topology, leaves)
    for example in data.examples:
        states = cast(np.ndarray, topology.contexts)[example.aligned.triphones(old.topology)]
        example.aligned = example.aligned._replace(states=states.astype(np.int32))

    def transform(iteration: int, mixtures: GaussianMixtures) -> GaussianMixtures:
        if lda and iteration in _TRANSFORM_AT and seen.projection and not seen.transforms:
            affine = data.sum(lambda batch: TransformSums.for_mllt(mixtures, batch.frames, batch.states)).solve()
            seen.projection = seen.projection.then(affine)
            mixtures = replace(mixtures, means=(mixtures.means @ affine[:-1]).astype(np.float32))
            data.use(seen)
        if sat and iteration in _TRANSFORM_AT[2 * lda :]:
            for speaker, affine in _fmllr(data, mixtures).items():
                seen.transforms[speaker] = seen.transforms.get(speaker, Projection.identity(affine.shape[1])).then(
                    affine
                )
            data.use(seen)
        return mixtures

    realign_at = {round(iterations * share) for share in (2 / 7, 4 / 7, 6 / 7)}
    shares = frames**0.25 / (frames**0.25).sum()
    sizes = np.clip(np.round(gaussians * shares), 1, 64).astype(np.int64)
    mixtures, statistics = grow_mixtures(data, topology, sizes, iterations, realign_at, transform)
    settings = {"leaves": len(frames), "iterations": iterations, "lda": lda, "vtln": vtln, "sat": sat}
    return finished(data, mixtures, statistics, old.front_end, seen.projection, settings)


def _lda(data: TrainingSet, seen: _Features, topology: Topology) -> Projection:
    front_end = seen.front_end
    width = (2 * _SPLICE + 1) * (front_end.cepstra if isinstance(front_end, Mfcc) else front_end.dimension)
    seen.projection = spliced = Projection.identity(width, _SPLICE)

    def count(batch: Batch) -> ClassSums:
        frames, states = np.concatenate([seen(example.utterance) for example in batch.examples]), batch.states
        speech = topology.roots[states] >= topology.states_per_phone
        return ClassSums.of(frames[speech], states[speech], len(topology.all_states))

    return spliced.then(data.sum(count).lda(LDA_DIMENSION))


def _warps(data: TrainingSet, model: GaussianMixtures) -> dict[str | None, float]:
    spoken: dict[str | None, list[Example]] = defaultdict(list)
    for example in data.examples:
        spoken[example.utterance.speaker].append(example)

    def choose(examples: list[Example]) -> float:
        return best_warp(model, ((read_audio(example.utterance), example.aligned.states) for example in examples))

    return dict(zip(spoken, map_pieces(choose, list(spoken.values()), jobs=data.jobs)))


def _fmllr(data: TrainingSet, model: GaussianMixtures) -> dict[str | None, Doubles]:
    def count(batch: Batch) -> dict[str | None, TransformSums]:
        frames, states = batch.frames, batch.states
        speech = model.topology.roots[states] >= model.topology.states_per_phone
        speakers = [example.utterance.speaker for example in batch.examples]
        lengths = [len(example.aligned.states) for example in batch.examples]
        masks = {
            name: speech & np.repeat([s == name for s in speakers], lengths) for name in dict.fromkeys(speakers)
        }
        return {name: TransformSums.for_fmllr(model, frames[mask], states[mask]) for name, mask in masks.items()}

    # A speaker's sums take half a megabyte, so they are solved as soon as the last of them is in.
    last = {e.utterance.speaker: index for index, batch in enumerate(data.batches) for e in batch.examples}
    prior, waiting, found = fmllr_prior(model), dict[str | None, TransformSums](), {}
    for index, sums in enumerate(data.map(count)):
        for speaker in sums:
            waiting[speaker] = waiting.get(speaker, prior) + sums[speaker]
            if last[speaker] == index:
                found[speaker] = waiting.pop(speaker).solve()
    return found
