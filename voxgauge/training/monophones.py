"""Three-state phone models from a flat start, by Viterbi training and mixture splitting."""

import functools
import logging
import operator
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Floats
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.language import Language
from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive
from voxgauge.features.extraction import features_of, fit_front_end
from voxgauge.features.frontend import FrontEnd
from voxgauge.jobs.local import map_pieces, map_utterances, with_progress
from voxgauge.model import Band, Model
from voxgauge.search.grammars import estimate_bigram, transcript_grammar
from voxgauge.training.batches import FRAMES_PER_BATCH, Batch, Example, even_alignment
from voxgauge.training.update import Statistics, split, update

log = logging.getLogger(__name__)

MAX_GAUSSIANS_PER_STATE = 256
_STATES_PER_PHONE = 3
_SILENCE_FACTOR = 4
"""Silence gets more Gaussians: it has far more frames than any phone, and every kind of noise to cover."""


class Trained(NamedTuple):
    model: Model
    failures: list[Failure]
    """The utterances that it could not learn from."""


def train_monophones(
    corpus: Corpus,
    language: Language,
    *,
    features: FeatureArchive | None = None,
    gaussians_per_state: int = 16,
    iterations: int = 40,
    memory_mb: int = 1000,
    jobs: int = 0,
) -> Trained:
    """Train on the stored `features`, or else on default MFCCs. Frames past `memory_mb` are streamed."""
    if not 1 <= gaussians_per_state <= MAX_GAUSSIANS_PER_STATE or iterations < 4:
        advice = f"Use 1 to {MAX_GAUSSIANS_PER_STATE} Gaussians a state, and at least 4 iterations."
        raise UsageError("the training settings are out of range.", advice)
    front_end = features.front_end if features else fit_front_end(corpus, jobs=jobs)
    batches, failures = _prepare(corpus, language, front_end, features, memory_mb << 20, jobs)
    topology = Topology.untied(len(language.phones), _STATES_PER_PHONE)
    ones = np.ones((topology.states.size, 1, front_end.dimension), np.float32)
    model = GaussianMixtures(front_end, topology, ones[:, :, 0], 0 * ones, ones)
    sizes = np.full(topology.states.size, gaussians_per_state)
    sizes[topology.states[0]] *= _SILENCE_FACTOR
    for iteration in with_progress(range(iterations), iterations, "Training"):
        # Boundaries move most at first, when realigning is also cheapest.
        realign = iteration > 0 and (iteration <= iterations // 4 or iteration % 2 == 0)
        accumulate = functools.partial(Batch.accumulate, model=model, realign=realign)
        statistics: Statistics = functools.reduce(operator.add, map_pieces(accumulate, batches, jobs=jobs))
        model = update(model, statistics)
        grown = min((iteration + 1) / (0.75 * iterations), 1.0)
        if iteration < iterations - 1:
            model = split(model, statistics.state_frames, np.round(sizes**grown).astype(np.int64))

    frames = statistics.state_frames[topology.states].sum(axis=1)
    if unseen := [phone for phone, count in zip(language.phones[1:], frames[1:]) if count < 30]:
        log.warning(
            "These phones were hardly or never said, so their scores will mean little: %s", list_some(unseen)
        )
    examples = [example for batch in batches for example in batch.examples]
    bigram = estimate_bigram((example.phones(_STATES_PER_PHONE) for example in examples), len(language.phones))
    settings = {
        "gaussians_per_state": gaussians_per_state,
        "gaussians": int((model.weights > 0).sum()),
        "iterations": iterations,
        "utterances": len(examples),
        "hours": round(float(frames.sum()) * front_end.frame_shift / 3600, 3),
        "log_likelihood_per_frame": round(statistics.log_likelihood / float(frames.sum()), 3),
    }
    return Trained(Model(language, (Band(model, bigram, settings=settings),)), failures)


def _prepare(
    corpus: Corpus, language: Language, front_end: FrontEnd, archive: FeatureArchive | None, room: int, jobs: int
) -> tuple[list[Batch], list[Failure]]:
    def load(utterance: Utterance) -> Floats:
        return features_of(utterance, front_end, archive).frames

    def start(utterance: Utterance) -> tuple[Example, Floats]:
        words, frames = language.expected_words(utterance), load(utterance)
        alignment = even_alignment(words, frames, _STATES_PER_PHONE)
        return Example(utterance, transcript_grammar(words).grammar, *alignment), frames

    batches: list[Batch] = []
    failures: list[Failure] = []
    waiting: list[tuple[Example, Floats]] = []

    def close_batch() -> None:
        nonlocal room
        frames = np.concatenate([frames for _, frames in waiting])
        room -= frames.nbytes
        batches.append(Batch([example for example, _ in waiting], frames if room >= 0 else None, load))
        waiting.clear()

    for outcome in map_utterances(start, corpus, jobs=jobs, label="Loading"):
        if isinstance(outcome, Failure):
            failures.append(outcome)
            continue
        waiting.append(outcome)
        if sum(len(frames) for _, frames in waiting) >= FRAMES_PER_BATCH:
            close_batch()
    if waiting:
        close_batch()
    if not batches:
        raise UsageError("no utterance can be trained on.", f"The first: {[*failures, 'none'][0]}")
    return batches, failures
