"""Fitting a model's scorer, to raters' marks where there are any, and to made-up errors."""

import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from voxgauge.acoustic.network import Network
from voxgauge.corpus.records import Corpus, Failure
from voxgauge.errors import UsageError
from voxgauge.jobs.local import map_pieces, map_utterances
from voxgauge.model import Model
from voxgauge.pronunciation.examples import ExampleMaker, Examples
from voxgauge.corpus.ratings import Mark, Place
from voxgauge.training.mixtures import Trained

MAX_UTTERANCES = 20_000
_MEMBERS = 4
_HIDDEN_UNITS = 48
_EPOCHS = 12
_MIN_UPDATES = 1500
_BATCH = 512
_DECAY = 0.1


def train_scorer(
    corpus: Corpus,
    model: Model,
    *,
    ratings: Mapping[Place, Mark] | None = None,
    top_rating: float = 2.0,
    jobs: int = 0,
) -> Trained:
    """Give every band of the model a scorer. Ratings run from 0 to `top_rating`.

    An utterance with no rating counts as said correctly. Of a very large corpus, an even sample is used.
    """
    ratings = ratings or {}
    if ratings and not {name for name, _, _ in ratings} & {utterance.name for utterance in corpus.utterances}:
        raise UsageError("no rating names an utterance of this corpus.", "Use the utt names that pv-score prints.")
    if any(not 0 <= mark.value <= top_rating for mark in ratings.values()) or top_rating <= 0:
        raise UsageError(
            f"some ratings are not between 0 and {top_rating:g}.", "Give the best mark with --top-rating."
        )
    corpus = corpus.at_most(MAX_UTTERANCES)
    bands = []
    failures: dict[Failure, None] = {}
    for band in model.bands:
        maker = ExampleMaker(band, model.language, corpus.utterances, ratings, top_rating)
        outcomes = list(map_utterances(maker, corpus, jobs=jobs, label="Examples"))
        failures |= {outcome: None for outcome in outcomes if isinstance(outcome, Failure)}
        found = [examples for outcome in outcomes if not isinstance(outcome, Failure) for examples in outcome]
        if sum(len(examples.targets) for examples in found) < 200:
            advice = (
                f"The first failure: {next(iter(failures))}" if failures else "Give at least a minute of speech."
            )
            raise UsageError("there is too little speech to fit a scorer.", advice)
        examples = Examples(*map(np.concatenate, zip(*found)))
        del found, outcomes
        settings = band.settings | {"scorer_examples": len(examples.targets), "scorer_saw_ratings": bool(ratings)}
        bands.append(replace(band, scorer=fit_network(examples, jobs=jobs), settings=settings))
    return Trained(replace(model, bands=tuple(bands)), list(failures))


def fit_network(examples: Examples, *, jobs: int = 0) -> Network:
    """Fit several small networks by cross-entropy, and join them into one that gives their mean logit."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    inputs, targets, weights = examples
    mean, deviation = inputs.mean(axis=0, dtype=np.float64), np.maximum(inputs.std(axis=0, dtype=np.float64), 0.3)
    # A mark between right and wrong becomes two examples that share its weight.
    right, wrong = np.flatnonzero(targets > 0), np.flatnonzero(targets < 1)
    rows = inputs[np.concatenate([right, wrong])]
    rows -= mean.astype(np.float32)
    rows /= deviation.astype(np.float32)
    labels = np.arange(len(rows)) < len(right)
    shares = np.concatenate([weights[right] * targets[right], weights[wrong] * (1 - targets[wrong])])
    epochs = max(_EPOCHS, _MIN_UPDATES * _BATCH // max(len(rows), 10_000))

    def fit(seed: int) -> MLPClassifier:
        member = MLPClassifier(
            (_HIDDEN_UNITS,), alpha=_DECAY, batch_size=min(_BATCH, len(rows)), random_state=seed
        )
        return member.set_params(max_iter=epochs, n_iter_no_change=epochs).fit(rows, labels, sample_weight=shares)

    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        members = list(map_pieces(fit, range(_MEMBERS), jobs=jobs))
    hidden = np.hstack([member.coefs_[0] for member in members]) / deviation[:, None]
    first = np.vstack([hidden, np.hstack([member.intercepts_[0] for member in members]) - mean @ hidden])
    second = np.vstack(
        [*(member.coefs_[1] for member in members), sum(member.intercepts_[1] for member in members)]
    )
    return Network((first.astype(np.float32), (second / _MEMBERS).astype(np.float32)))
