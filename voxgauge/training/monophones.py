"""Three-state phone models from a flat start, by Viterbi training and mixture splitting."""

import logging
from pathlib import Path

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.language import ExpectedWord, Language
from voxgauge.corpus.records import Corpus
from voxgauge.errors import InputError, UsageError
from voxgauge.features.archive import FeatureArchive
from voxgauge.features.encoded import Encoded
from voxgauge.features.extraction import features_of, fit_front_end
from voxgauge.training.batches import Aligned, TrainingSet
from voxgauge.training.checkpoint import Checkpoint
from voxgauge.training.mixtures import Trained, finished, grow_mixtures

log = logging.getLogger(__name__)

MAX_GAUSSIANS_PER_STATE = 256
_STATES_PER_PHONE = 3
_SILENCE_FACTOR = 4
"""Silence gets more Gaussians: it has far more frames than any phone, and every kind of noise to cover."""


def even_alignment(words: list[ExpectedWord], frames: Floats) -> Aligned:
    """The flat start: quiet ends are silence, and the phones share the loud frames between them evenly."""
    phones = np.array(
        [phone for word in words for phone in min(word.variants, key=lambda v: len(v.phones)).phones]
    )
    states = (phones[:, None] * _STATES_PER_PHONE + np.arange(_STATES_PER_PHONE)).ravel()
    if len(frames) < len(states):
        cause = f"the recording has {len(frames)} frames, too few for its {len(phones)} phones."
        raise InputError(cause, "Check that the transcript belongs to this recording.")
    energy = np.convolve(frames[:, 0], np.ones(min(9, len(frames))), "same")
    speech = np.flatnonzero(energy > np.percentile(energy, [5, 95]) @ [0.6, 0.4])
    if len(speech) < len(states):
        speech = np.arange(len(frames))
    aligned: Ints = (np.arange(len(frames)) // 4 % _STATES_PER_PHONE).astype(np.int32)
    aligned[speech] = states[np.arange(len(speech)) * len(states) // len(speech)]
    return Aligned(aligned, np.diff(aligned, prepend=-1) != 0)


def train_monophones(
    corpus: Corpus,
    language: Language,
    *,
    features: FeatureArchive | None = None,
    gaussians_per_state: int = 16,
    iterations: int = 40,
    memory_mb: int = 700,
    checkpoint: Path | None = None,
    jobs: int = 0,
) -> Trained:
    """Train on the stored `features`, or else on default MFCCs. Frames past `memory_mb` are streamed."""
    if not 1 <= gaussians_per_state <= MAX_GAUSSIANS_PER_STATE or iterations < 4:
        advice = f"Use 1 to {MAX_GAUSSIANS_PER_STATE} Gaussians a state, and at least 4 iterations."
        raise UsageError("the training settings are out of range.", advice)
    front_end = features.front_end if features else fit_front_end(corpus, jobs=jobs)
    if isinstance(front_end, Encoded):
        raise UsageError("mixtures cannot be trained on an encoder's frames.", "Use 'voxgauge train heads'.")
    data = TrainingSet.of(
        corpus,
        language,
        lambda utterance: features_of(utterance, front_end, features).frames,
        even_alignment,
        memory_mb=memory_mb,
        jobs=jobs,
    )
    topology = Topology.untied(len(language.phones), _STATES_PER_PHONE)
    # Boundaries move most at first, when realigning is also cheapest.
    realign_at = {n for n in range(1, iterations) if n <= iterations // 4 or n % 2 == 0}
    sizes = np.full(topology.states.size, gaussians_per_state)
    sizes[topology.states[0]] *= _SILENCE_FACTOR
    mixtures, statistics = grow_mixtures(data, topology, sizes, iterations, realign_at, Checkpoint(checkpoint))
    frames = statistics.state_frames[topology.states].sum(axis=1)
    if unseen := [phone for phone, count in zip(language.phones[1:], frames[1:]) if count < 30]:
        log.warning(
            "These phones were hardly or never said, so their scores will mean little: %s", list_some(unseen)
        )
    settings = {"gaussians_per_state": gaussians_per_state, "iterations": iterations}
    return finished(data, mixtures, statistics, front_end, None, settings)
