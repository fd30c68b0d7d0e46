"""Fitting a model's scorer, to raters' marks where there are any, and to made-up errors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.acoustic.network import Network
from voxgauge.arrays import Floats, logistic
from voxgauge.corpus.preparation import fold_of, speakers_of
from voxgauge.corpus.ratings import Mark, Place, check_ratings
from voxgauge.corpus.records import Corpus, Failure, Utterance, apart
from voxgauge.errors import UsageError
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Band, Model
from voxgauge.pronunciation.examples import ExampleMaker, Examples
from voxgauge.training.descent import Lesson, descend
from voxgauge.training.mixtures import Trained

MAX_UTTERANCES = 10_000
_STEPS, _BATCH, _RATE, _DECAY = 1500, 512, 3e-3, 0.05


class _Head(NamedTuple):
    weights: tuple[float, ...]
    """Of each kind of example: see `Examples.kinds`."""
    jitter: float
    """Noise on the inputs, in deviations."""
    shift: float = 0.0
    members: int = 3
    hidden_units: int = 80


_UNRATED = (_Head((0, 0, 1, 1, 4), 0.2),)
_RATED = (_Head((1, 0.3, 0.3, 0, 0), 0.3),)
_MIXED = (_Head((1, 0.5, 0, 1, 5), 0.2, shift=-0.7), _Head((1, 0.02, 0.05, 0.03, 0.03), 0.45))
_BOOK = (_Head((1, 0, 0, 0, 0), 0.0, members=1, hidden_units=47),)


def train_scorer(
    corpus: Corpus,
    model: Model,
    *,
    ratings: Mapping[Place, Mark] | None = None,
    top_rating: float = 2.0,
    held_out: Sequence[Model] = (),
    mapping: Literal["evidence", "book"] = "evidence",
    jobs: int = 0,
) -> Trained:
    """Give every band of the model a scorer. Ratings run from 0 to `top_rating`.

    An utterance with no rating counts as said correctly. Of a very large corpus, an even sample is used. With
    `held_out`, each speaker is heard by the one of these models that was trained without them.
    """
    ratings, is_book = ratings or {}, mapping == "book"
    check_ratings(ratings, top_rating, {u.name for u in corpus.utterances} if ratings or is_book else None)
    corpus = corpus.at_most(MAX_UTTERANCES)
    bands = []
    failures: dict[Failure, None] = {}
    for band in model.bands:
        hearers = _hearers(corpus, model, band, held_out)
        makers = {
            own: ExampleMaker(own, model, corpus.utterances, ratings, top_rating, is_book)
            for own in set(hearers.values())
        }
        made, failed = apart(map_utterances(lambda u: makers[hearers[u]](u), corpus, jobs=jobs, label="Examples"))  # noqa: B023
        failures |= dict.fromkeys(failed)
        found = [examples for own in made for examples in own]
        if sum(len(examples.targets) for examples in found) < 200:
            advice = (
                f"The first failure: {next(iter(failures))}" if failures else "Give at least a minute of speech."
            )
            raise UsageError("there is too little speech to fit a scorer.", advice)
        examples = Examples(*map(np.concatenate, zip(*found)))
        del found, made
        heads = _UNRATED if not ratings else _MIXED if examples.kinds.max() > 2 else _RATED
        scorer = fit_network(examples, _BOOK if is_book else heads, jobs=jobs)
        settings = {
            "mapping": mapping,
            "scorer_examples": len(examples.targets),
            "scorer_saw_ratings": bool(ratings),
        }
        bands.append(replace(band, scorer=scorer, heads=None, settings=band.settings | settings))
    return Trained(replace(model, bands=tuple(bands)), list(failures))


def _hearers(corpus: Corpus, model: Model, band: Band, held_out: Sequence[Model]) -> dict[Utterance, Band]:
    if not held_out:
        return dict.fromkeys(corpus.utterances, band)
    speakers_of(corpus)
    alike = (other.bands[0] for other in held_out if other.language.phones == model.language.phones)
    folds = [(other, other.settings["held_out"]) for other in alike if other.settings.get("held_out")]
    found = {u: other for u in corpus.utterances for other, (fold, count) in folds if fold_of(u, count) == fold}
    if missed := [utterance.speaker for utterance in corpus.utterances if utterance not in found]:
        advice = "Give --held-out one model from 'train neural --hold-out I/N' for each I."
        raise UsageError(f"none of the models was trained without the speaker {missed[0]}.", advice)
    return found


def fit_network(examples: Examples, heads: Sequence[_Head], *, jobs: int = 0) -> Network:
    """Fit several small networks for each head, and join them into one that gives each head's mean logit."""
    from scipy.linalg import block_diag

    inputs, targets, weights, kinds = examples
    mean, deviation = inputs.mean(axis=0, dtype=np.float64), np.maximum(inputs.std(axis=0, dtype=np.float64), 0.3)
    inputs -= mean.astype(np.float32)
    inputs /= deviation.astype(np.float32)

    def fit(task: tuple[_Head, int]) -> tuple[Floats, ...]:
        head, seed = task
        random, shares = np.random.default_rng(seed), np.cumsum(weights * np.take(head.weights, kinds))

        def lessons() -> Iterator[list[Lesson]]:
            while True:
                rows = np.searchsorted(shares, random.random(_BATCH) * shares[-1])
                shaken = inputs[rows] + head.jitter * random.standard_normal((_BATCH, inputs.shape[1]), np.float32)
                yield [Lesson(shaken, lambda logits: logistic(logits) - targets[rows, None])]  # noqa: B023

        network = Convolutions.untrained(inputs.shape[1], head.hidden_units, (), 1, seed)
        return descend(network, lessons(), steps=_STEPS, rate=_RATE, decay=_DECAY, jobs=1, label=None).layers

    members = list(map_pieces(fit, [(head, seed) for head in heads for seed in range(head.members)], jobs=jobs))
    first = np.hstack([hidden for hidden, _ in members]) / np.append(deviation, 1)[:, None]
    first[-1] -= mean @ first[:-1]
    votes = block_diag(*(np.full((head.members, 1), 1 / head.members) for head in heads))
    second = (
        np.vstack([block_diag(*(last[:-1] for _, last in members)), [last[-1, 0] for _, last in members]]) @ votes
    )
    second[-1] += [head.shift for head in heads]
    return Network((first.astype(np.float32), second.astype(np.float32)))
