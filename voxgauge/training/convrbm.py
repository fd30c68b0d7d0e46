"""Learning a filterbank from raw audio with a convolutional restricted Boltzmann machine (Sailor and Patil).

Hidden units are noisy rectifiers, and visible ones are Gaussian. It learns by one step of contrastive divergence,
with Adam, weight decay and a dropout that falls to nothing.
"""

from dataclasses import replace

import numpy as np

from voxgauge.arrays import Floats, logistic
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.errors import InputError
from voxgauge.features.extraction import fit_front_end
from voxgauge.features.framing import emphasised
from voxgauge.features.learned import LearnedCepstra, responses
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.progress import with_progress
from voxgauge.jobs.spread import map_utterances, nothing_to_train_on

MAX_RECORDINGS, _SECONDS_EACH = 1500, 10
_TAPS, _PIECES, _PIECE = 128, 8, 640
_RATE, _DROPOUT, _DECAY = 2e-3, 0.3, 0.5


def train_filterbank(
    corpus: Corpus, *, filters: int = 40, steps: int = 5000, seed: int = 0, jobs: int = 0
) -> tuple[Mfcc, list[Failure]]:
    """Of a large corpus, an even sample is used, and of each recording its middle ten seconds."""

    def standardised(utterance: Utterance) -> np.ndarray:
        samples, size = read_audio(utterance).at(Mfcc.sample_rate), _SECONDS_EACH * Mfcc.sample_rate
        samples = emphasised(samples[max((len(samples) - size) // 2, 0) :][:size])
        if len(samples) < _PIECE or not samples.std():
            raise InputError("the recording is silent or too short.", "Record it again.")
        return ((samples - samples.mean()) / samples.std()).astype(np.float16)

    results, failures = apart(
        map_utterances(standardised, corpus.at_most(MAX_RECORDINGS), jobs=jobs, label="Reading")
    )
    if not results:
        raise nothing_to_train_on(failures)
    weights = fit_filters(np.concatenate(results), filters, steps, seed)
    hertz, gains = responses(weights, Mfcc.sample_rate)
    weights = (weights / np.sqrt(gains.max(axis=1, keepdims=True)))[
        np.argsort(hertz[gains.argmax(axis=1)], kind="stable")
    ]
    settings = LearnedCepstra(bands=filters, taps=tuple(weights.astype(float).round(6).ravel().tolist()))
    return fit_front_end(replace(corpus, failures=()), settings, jobs=jobs), failures


def fit_filters(samples: np.ndarray, count: int, steps: int, seed: int) -> Floats:
    """Return (count, taps)."""
    random = np.random.default_rng(seed)
    # The last row holds the hidden biases.
    weights = np.vstack([random.normal(0, 0.005, (_TAPS, count)), np.zeros(count)]).astype(np.float32)
    means, squares, noise = (
        np.zeros_like(weights),
        np.zeros_like(weights),
        random.standard_normal(1 << 21, np.float32),
    )
    places = _PIECE - _TAPS + 1

    def drawn(*shape: int) -> Floats:
        return noise[random.integers(len(noise) - np.prod(shape)) :][: np.prod(shape)].reshape(shape)

    def heard(visible: Floats) -> tuple[Floats, Floats]:
        windows = np.lib.stride_tricks.sliding_window_view(visible, _TAPS, axis=1).reshape(-1, _TAPS)
        return windows, windows @ weights[:-1] + weights[-1]

    for step in with_progress(range(1, steps + 1), steps, "Training"):
        visible = samples[
            random.integers(len(samples) - _PIECE + 1, size=(_PIECES, 1)) + np.arange(_PIECE)
        ].astype(np.float32)
        kept = random.random((_PIECES, 1, count)) >= _DROPOUT * max(1 - 2 * step / steps, 0)
        masks = np.repeat(kept, places, axis=1).reshape(-1, count).astype(np.float32)
        windows, inputs = heard(visible)
        hidden = masks * np.maximum(inputs + np.sqrt(logistic(inputs)) * drawn(*inputs.shape), 0)
        echoes = (weights[:-1] @ hidden.T).reshape(_TAPS, _PIECES, places)
        dreamed = drawn(_PIECES, _PIECE).copy()
        for tap in range(_TAPS):
            dreamed[:, tap : tap + places] += echoes[tap]
        edges = np.r_[: _TAPS - 1, places:_PIECE]  # too few hidden units reach these to rebuild them
        dreamed[:, edges] = visible[:, edges]
        dream_windows, dream_inputs = heard(dreamed)
        awake, asleep = masks * np.maximum(inputs, 0), masks * np.maximum(dream_inputs, 0)
        slope = np.vstack([windows.T @ awake - dream_windows.T @ asleep, (awake - asleep).sum(axis=0)])
        means += 0.1 * (slope - means)
        squares += 0.001 * (slope**2 - squares)
        size = _RATE * min(1, 2 * (1 - step / steps) + 0.02) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        weights += np.float32(size) * (means / (np.sqrt(squares) + 1e-8) - _DECAY * weights)
    return weights[:-1].T
