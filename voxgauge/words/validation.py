"""Cross-validation on a model's own examples, which chooses its method and calibrates its confidence."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints, logistic
from voxgauge.jobs.local import map_pieces
from voxgauge.words.chains import train_chains
from voxgauge.words.confidence import HeldOut, signs_of
from voxgauge.words.frames import View
from voxgauge.words.matching import CONFIDENCE_VIEW, NEIGHBOURS, Examples, Method, costs_of, word_distances

_FOLDS, _MIN_SPEAKERS = 5, 3
_MOST_PAIRS, _MIN_QUERIES = 1_500_000, 200
_OWN_VOICE_SHARE = 0.25


class Answer(NamedTuple):
    example: int
    word: int
    lead: float
    """By how much the true word's cost beats the best other's."""
    trial: HeldOut
    has_company: bool
    """Whether it is close to others of its word, in any fold."""


def folds_of(labels: Ints, voices: Ints) -> tuple[Ints, bool]:
    """Return each example's fold, and whether the folds share no speaker."""
    names, ranks = np.unique(voices, return_inverse=True)
    if len(names) >= _MIN_SPEAKERS and names[0] >= 0:
        return (ranks % _FOLDS).astype(np.int32), True
    return (np.argsort(np.argsort(labels, kind="stable")) % _FOLDS).astype(np.int32), False


def cross_validate(
    frames: Sequence[Floats], labels: Ints, voices: Ints, methods: Sequence[Method], jobs: int = 0
) -> dict[Method, list[Answer]]:
    """Answer each example from the other folds. Of very many, an even sample is answered."""
    words, (folds, by_speaker) = int(labels.max()) + 1, folds_of(labels, voices)
    held = np.array([np.bincount(labels[folds != fold], minlength=words) for fold in range(_FOLDS)])
    queries = np.flatnonzero(held[folds, labels] > 0)
    queries = queries[:: 1 + len(queries) // max(_MOST_PAIRS // len(labels), _MIN_QUERIES)]
    views = {view: Examples(frames, labels, words, view) for view in {CONFIDENCE_VIEW, *(m.view for m in methods)}}
    needed = np.unique(folds[queries]).tolist() if any(method.hmm_weight for method in methods) else []
    kept = [(list(itertools.compress(frames, folds != fold)), labels[folds != fold]) for fold in needed]
    chains = dict(zip(needed, map_pieces(lambda own: train_chains(*own, words), kept, jobs=jobs)))

    def answers(query: int) -> list[Answer]:
        fold, truth = folds[query], labels[query]
        hmm_costs = chains[fold].costs(frames[query]) if chains else None
        others, counts = folds != fold, held[fold]
        apart = {view: examples.distances(frames[query]) for view, examples in views.items()}
        tables = {view: _ranked(row[others], labels[others], counts) for view, row in apart.items()}
        has_company = bool(np.mean(labels[np.argsort(apart[CONFIDENCE_VIEW])[1:4]] == truth) > 0.5)
        # Where speakers are not held apart, the nearest examples may be this speaker's, which a new one lacks.
        spared = np.zeros_like(counts) if by_speaker else (_OWN_VOICE_SHARE * counts).astype(int)
        columns, without = np.arange(NEIGHBOURS), np.where(np.arange(words) == truth, 0, counts)

        def nearest(view: View, skipped: Ints, counts: Ints) -> tuple[Floats, Doubles]:
            ranks = np.take_along_axis(tables[view], skipped[:, None] + columns, axis=1)
            ranks[counts == 0] = np.inf
            return ranks, word_distances(ranks, np.maximum(counts - skipped, 0))

        found, distances = [], nearest(CONFIDENCE_VIEW, spared, counts)[1]
        theirs = nearest(CONFIDENCE_VIEW, spared, without)[1] if without.any() else None
        for method in methods:
            costs = costs_of(method, *nearest(method.view, spared, counts), hmm_costs)
            word, rivals = int(costs.argmin()), np.where(without > 0, costs, np.inf)
            untaught = None if theirs is None else signs_of(theirs, int(rivals.argmin()))
            trial = HeldOut(signs_of(distances, word), word == truth, untaught)
            found.append(Answer(query, word, float(rivals.min() - costs[truth]), trial, has_company))
        return found

    rows = list(map_pieces(answers, queries.tolist(), jobs=jobs))
    return {method: [row[k] for row in rows] for k, method in enumerate(methods)}


def _ranked(distances: Floats, labels: Ints, counts: Ints) -> Floats:
    """Return each word's distances in order, with infinity after them."""
    order = np.lexsort([distances, labels])
    table = np.full((len(counts), counts.max() + NEIGHBOURS), np.inf, np.float32)
    table[labels[order], np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)] = distances[order]
    return table


def best_of(results: dict[Method, list[Answer]]) -> Method:
    """The first stays, unless another beats it by twice the standard error. Near misses count in part."""

    def credits(method: Method) -> np.ndarray:
        leads = np.clip([answer.lead for answer in results[method]], -9, 9)
        spread = 0.2 * max(float(np.median(np.abs(leads))), 1e-6)
        return 1.0 * (leads > 0) if method.votes else logistic(np.clip(leads / spread, -30, 30))

    def sure_gain(method: Method) -> float:
        gains = credits(method) - credits(first)
        return float(gains.mean() - 2 * gains.std() / len(gains) ** 0.5)

    first = next(iter(results))
    return first if all(answer.trial.is_right for answer in results[first]) else max(results, key=sure_gain)
