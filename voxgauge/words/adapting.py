"""Adapting a phone model to recognise one speaker, whose way of saying each word is taken as it is.

These are Sharma and Hasegawa-Johnson's three starts for MAP: the speaker-independent model (SI), a background
model of this speaker that knows no phones (SDB), and an interpolation of the two (BI).
"""

import itertools
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.adaptation import interpolated, map_means
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.acoustic.projection import projected
from voxgauge.arrays import Doubles, Floats, Ints, logistic
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.language import ExpectedWord
from voxgauge.corpus.listing import label_key
from voxgauge.corpus.records import Corpus, Utterance, apart
from voxgauge.errors import InputError, UsageError
from voxgauge.features.framing import cut
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.spread import map_utterances, nothing_to_train_on
from voxgauge.model import Band, Model, mixtures_of
from voxgauge.observation import observe_audio
from voxgauge.training.adaptation import MAX_UTTERANCES
from voxgauge.training.background import train_background
from voxgauge.training.batches import Aligned
from voxgauge.training.mixtures import Trained
from voxgauge.words.confidence import FOR_PHONES, HeldOut, calibrate, signs_of
from voxgauge.words.examples import with_words
from voxgauge.words.frames import sounds_in
from voxgauge.words.phones import Vocabulary
from voxgauge.words.training import bundled_listener

log = logging.getLogger(__name__)

WEIGHTS = {"si-map": (0.0,), "sdb-map": (1.0,), "bi-map": (0.2, 0.0, 0.1, 0.35, 0.5)}
"""Of the background model. The first is taken where cross-validation cannot tell."""
_PRIOR_FRAMES = (4.0, 1.0, 16.0)
_PASSES, _FOLDS, _MOST_TRIALS, _MOST_RIVALS = 3, 3, 150, 40
_CLEARLY_BETTER = 0.01


class _Said(NamedTuple):
    text: str
    words: list[ExpectedWord]
    frames: Floats
    states: Ints


def adapt_to_speaker(corpus: Corpus, model: Model, *, method: str = "bi-map", jobs: int = 0) -> Trained:
    """The interpolation weight and the strength of the prior are chosen by cross-validation on the corpus."""
    if method not in WEIGHTS:
        raise UsageError(f"'{method}' is not a method.", f"Choose from: {', '.join(WEIGHTS)}.")
    if len(speakers := {u.speaker for u in corpus.utterances if u.speaker}) > 1:
        raise UsageError(f"{method} adapts to one speaker, and there are {len(speakers)}.", "Run it for each.")
    mixtures, listener = {band: mixtures_of(band) for band in model.bands}, bundled_listener()

    def hear(utterance: Utterance) -> tuple[int, _Said]:
        if not (spans := sounds_in(audio := read_audio(utterance), listener)):
            raise InputError("no speech was found in it.", "Listen to it, and record it again.")
        (band, frames, _), words = (
            observe_audio(cut(audio, *spans[0]), model),
            model.language.expected_words(utterance),
        )
        return model.bands.index(band), _Said(
            str(utterance.text), words, frames, Aligned.to_words(mixtures[band], words, frames).states
        )

    sample, speech = with_words(corpus).at_most(MAX_UTTERANCES), defaultdict[Band, list[_Said]](list)
    aligned, failures = apart(map_utterances(hear, sample, jobs=jobs, label="Aligning"))
    for index, said in aligned:
        speech[model.bands[index]].append(said)
    if not speech:
        raise nothing_to_train_on(failures)

    def adapted(band: Band) -> Band:
        choices = list(itertools.product(WEIGHTS[method], _PRIOR_FRAMES))
        results = _cross_validated(mixtures[band], speech[band], choices, jobs)
        merits = [
            np.mean([logistic(30 * t.taught[1] * (1 if t.is_right else -1)) for t in x] or 0) for x in results
        ]
        best = int(np.argmax(np.array(merits) + _CLEARLY_BETTER * (np.arange(len(merits)) == 0)))
        weight, prior_frames = choices[best]
        log.info("%s with a background weight of %g and a prior of %g frames.", method, weight, prior_frames)
        step = {"method": method, "weight": weight, "prior_frames": prior_frames}
        known = [*band.settings.get("words", ()), *(said.text for said in speech[band])]
        settings = {
            "adapted": [*band.settings.get("adapted", []), step],
            "words": sorted({label_key(text): text for text in reversed(known)}.values()),
            "calibration": list(calibrate(results[best], FOR_PHONES)),
        }
        background = _background(mixtures[band], speech[band])
        emissions = _adapted(mixtures[band], speech[band], background, weight, prior_frames)
        return replace(band, emissions=emissions, settings=band.settings | settings)

    return Trained(replace(model, bands=tuple(adapted(b) if b in speech else b for b in model.bands)), failures)


def _features(model: GaussianMixtures, speech: Sequence[_Said]) -> Floats:
    return np.concatenate([projected(said.frames, model.projection) for said in speech])


def _background(model: GaussianMixtures, speech: Sequence[_Said]) -> GaussianMixtures:
    spoken = model.topology.is_speech(np.concatenate([said.states for said in speech]))
    size = np.count_nonzero(model.weights[model.topology.is_speech(model.topology.all_states)], axis=1).max()
    return train_background(_features(model, speech)[spoken], int(size))


def _adapted(
    model: GaussianMixtures,
    speech: Sequence[_Said],
    background: GaussianMixtures,
    weight: float,
    prior_frames: float,
) -> GaussianMixtures:
    """The first alignments are the speaker-independent model's, as a background model cannot align."""
    model = prior = interpolated(model, background, weight)
    features = _features(model, speech)
    for number in range(_PASSES):
        states = np.concatenate(
            [(Aligned.to_words(model, x.words, x.frames) if number else x).states for x in speech]
        )
        model = map_means(prior, model.accumulate(features, states)[0], prior_frames)
    return model


def _cross_validated(
    model: GaussianMixtures, speech: Sequence[_Said], choices: Sequence[tuple[float, float]], jobs: int
) -> list[list[HeldOut]]:
    """Each held-out recording's transcript competes with the others'."""
    items = {label_key(said.text): said.words for said in speech}
    keys = sorted(items)[:: 1 + len(items) // _MOST_RIVALS]
    speech = sorted(speech, key=lambda said: label_key(said.text))
    if len(keys) < 2 or len(speech) < _FOLDS:
        return [[] for _ in choices]
    vocabulary = Vocabulary([items[key] for key in keys], model.topology)
    kept = [[said for k, said in enumerate(speech) if k % _FOLDS != fold] for fold in range(_FOLDS)]
    backgrounds = [_background(model, own) for own in kept]

    def trial(distances: Doubles, truth: int) -> HeldOut:
        without = np.where(np.arange(len(keys)) == truth, np.inf, distances)
        untaught = signs_of(without, int(without.argmin())) if np.isfinite(without).any() else None
        return HeldOut(signs_of(distances, int(distances.argmin())), distances.argmin() == truth, untaught)

    def trials(choice: tuple[float, float]) -> list[HeldOut]:
        found = []
        for fold in range(_FOLDS):
            own = _adapted(model, kept[fold], backgrounds[fold], *choice)
            held = [said for said in speech[fold::_FOLDS] if label_key(said.text) in keys]
            for said in held[:: 1 + _FOLDS * len(held) // _MOST_TRIALS]:
                if (distances := vocabulary.distances(own, said.frames)) is not None:
                    found.append(trial(distances, keys.index(label_key(said.text))))
        return found

    return list(map_pieces(trials, choices, jobs=jobs))
