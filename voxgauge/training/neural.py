"""A small convolutional network that learns another model's alignments, from endlessly distorted speech."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.acoustic.emissions import Topology
from voxgauge.acoustic.neural import FRAMES_PER_ROW, NeuralEmissions
from voxgauge.arrays import Floats, Ints, log_softmax
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.preparation import fold_of, speakers_of
from voxgauge.corpus.ratings import Place
from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import UsageError
from voxgauge.features.extraction import fit_front_end
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.spread import map_utterances, nothing_to_train_on
from voxgauge.model import Band, Model
from voxgauge.training.checkpoint import Checkpoint
from voxgauge.training.descent import Lesson, descend
from voxgauge.training.distortions import IGNORED, Clip, Distorter
from voxgauge.training.marked import Marked, align_marked
from voxgauge.training.mixtures import Trained

MAX_HOURS = 12.0
"""The samples stay in memory, at 115 MB an hour. Of a longer corpus, a random part is used."""
CEPSTRA = 20
_DILATIONS = (1, 1, 1, 1, 1, 1, 2)
FRAMES_PER_LESSON, _LESSONS_PER_STEP, _ROWS = 2048, 2, 256
_FRAMES_FOR_PRIORS = 200_000
_RATE, _DECAY = 4e-3, 0.05


def train_neural(
    corpus: Corpus,
    model: Model,
    *,
    correct: Mapping[Place, bool] | None = None,
    hold_out: tuple[int, int] | None = None,
    steps: int = 4000,
    width: int = 192,
    seed: int = 0,
    checkpoint: Path | None = None,
    jobs: int = 0,
) -> Trained:
    """Phones that are not `correct` are not learned from. `hold_out` (I, N) leaves out fold I of the speakers."""
    if hold_out is not None:
        speakers_of(corpus)
        corpus = replace(
            corpus, utterances=tuple(u for u in corpus.utterances if fold_of(u, hold_out[1]) != hold_out[0])
        )
        if not 1 <= hold_out[0] <= hold_out[1] or not corpus.utterances:
            raise UsageError(f"fold {hold_out[0]}/{hold_out[1]} cannot be held out.", "It needs more speakers.")
    front_end = fit_front_end(corpus, Mfcc(cepstra=CEPSTRA), jobs=jobs)
    clips, failures = aligned_clips(corpus, model, front_end, correct or {}, jobs)
    distorter, band = Distorter(clips, front_end), model.bands[0]
    topology = Topology.of_chains(band.emissions.topology.stay_probabilities)
    classes = topology.states.size

    def lessons(step: int) -> list[Lesson]:
        randoms = (np.random.default_rng([seed, step, k]) for k in range(_LESSONS_PER_STEP))
        return [lesson_of(*distorter.frames(FRAMES_PER_LESSON, random)) for random in randoms]

    network = Convolutions.untrained(
        FRAMES_PER_ROW * front_end.dimension, width, _DILATIONS, FRAMES_PER_ROW * classes, seed
    )
    kept = Checkpoint(checkpoint).depending_on(front_end, steps, width, seed, *(x for clip in clips for x in clip))
    groups = map_pieces(lessons, range(steps), jobs=jobs)
    network = descend(
        network, groups, steps=steps, rate=_RATE, decay=_DECAY, orthogonal=True, checkpoint=kept, jobs=jobs
    )
    log_priors = log_priors_of(distorter.frames(_FRAMES_FOR_PRIORS, np.random.default_rng(0))[1], classes)
    emissions = NeuralEmissions(front_end, topology, network, log_priors)
    hours = sum(len(clip.labels) for clip in clips) * front_end.frame_shift / 3600
    settings = {
        "steps": steps,
        "seed": seed,
        "utterances": len(clips),
        "hours": round(hours, 3),
        "held_out": hold_out,
    }
    return Trained(Model(model.language, (Band(emissions, band.log_bigram, settings=settings),)), failures)


def log_priors_of(labels: Ints, classes: int) -> Floats:
    """Of the states as the network meets them, which is not as the corpus has them."""
    counts = np.bincount(labels[labels != IGNORED], minlength=classes) + 20.0
    log_priors = np.log(counts / counts.sum()).astype(np.float32)
    # Silence is so common that its own prior would push the edges of words into the pauses.
    log_priors[:3] = np.average(log_priors[3:], weights=counts[3:])
    return log_priors


def labelled(utterance: Utterance, audio: Audio, model: Model, correct: Mapping[Place, bool]) -> Marked:
    """Its states are `phone * 3 + position`, or `IGNORED`."""
    emissions = model.band_for(audio).emissions
    if emissions.front_end.frame_shift != Mfcc.frame_shift:
        raise UsageError("the model's frames are not 10 ms apart.", "Give a model from 'voxgauge train mono'.")
    marked = align_marked(utterance, model.language, emissions, emissions.front_end(audio), correct)
    return marked._replace(states=np.where(marked.states < 0, IGNORED, emissions.topology.roots[marked.states]))


def aligned_clips(
    corpus: Corpus, model: Model, front_end: Mfcc, correct: Mapping[Place, bool], jobs: int
) -> tuple[list[Clip], list[Failure]]:
    def clip(utterance: Utterance) -> Clip:
        audio = read_audio(utterance)
        marked, samples = labelled(utterance, audio, model, correct), audio.at(front_end.sample_rate)
        return Clip((samples / np.abs(samples).max()).astype(np.float16), marked.states, marked.edges)

    order = np.random.default_rng(0).permutation(len(corpus.utterances))
    shuffled = replace(corpus, utterances=tuple(corpus.utterances[index] for index in order))
    clips, failures, room = [], [], MAX_HOURS * 3600 * front_end.sample_rate
    for outcome in map_utterances(clip, shuffled, jobs=jobs, label="Aligning"):
        if isinstance(outcome, Failure):
            failures.append(outcome)
            continue
        clips.append(outcome)
        if (room := room - len(outcome.samples)) < 0:
            break
    if not clips:
        raise nothing_to_train_on(failures)
    return clips, failures


def lesson_of(frames: Floats, labels: Ints, anchor: Convolutions | None = None, trust: float = 1.0) -> Lesson:
    """Cross-entropy. With `anchor`, a label has `trust` of the target, and that network's opinion the rest."""
    rows = np.ascontiguousarray(frames.reshape(-1, _ROWS, FRAMES_PER_ROW * frames.shape[1]).swapaxes(0, 1))
    targets = labels.reshape(-1, _ROWS, FRAMES_PER_ROW).swapaxes(0, 1).ravel()

    def gradient(outputs: Floats) -> Floats:
        shares = np.exp(log_softmax(outputs.reshape(len(targets), -1)))
        wanted = np.exp(log_softmax(anchor(rows).reshape(len(targets), -1))) if anchor else shares.copy()
        known = np.flatnonzero(targets != IGNORED)
        wanted[known] *= 1 - trust
        wanted[known, targets[known]] += trust
        return (shares - wanted).reshape(outputs.shape)

    return Lesson(rows, gradient)
