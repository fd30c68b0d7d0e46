"""Yin and Rose's state-projection scores: where a speaker's phones lie in a subspace GMM, beside good speakers'.

Each state of each phone gets a vector from all its frames in a session, or in one utterance. A phone is scored by
the cosine to the reference speakers' mean: of its middle state, of its states joined into a supervector, and of
that after LDA. Each cosine is scaled to run from 0 to 1.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from voxgauge.acoustic.projection import projected
from voxgauge.acoustic.sgmm import SubspaceMixtures
from voxgauge.acoustic.transforms import ClassSums
from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.corpus.audio import read_audio
from voxgauge.corpus.preparation import speakers_of
from voxgauge.corpus.ratings import Place
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.errors import UsageError
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Model
from voxgauge.pronunciation.evidence import Listener
from voxgauge.results import Cell, frame_times
from voxgauge.training.marked import align_marked

COLUMNS = (
    *("utt", "word_index", "word", "phone_index", "phone", "start", "end"),
    *("posterior", "state", "supervector", "lda", "fused", "speaker", "session"),
)
MAX_REFERENCE_UTTERANCES = 1000
_PRIOR_FRAMES = 5.0


@dataclass(frozen=True)
class Comparison:
    utterance: Utterance
    seconds: float
    table: list[tuple[Any, ...]]

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return ((self.utterance.name, *row, self.utterance.speaker, self.utterance.session) for row in self.table)

    def tiers(self) -> dict[str, list[Interval]]:
        return {"phones": [Interval(row[4], row[5], row[3]) for row in self.table]}


class _Heard(NamedTuple):
    comparison: Comparison
    sums: Doubles
    """(phones * 3, Gaussians + size): each state's counts, and how its frames pull on a vector."""


class _Space:
    def __init__(self, model: SubspaceMixtures) -> None:
        self._model, usual = model, model.curvatures[:, :-1, :-1].mean(axis=0)
        self._prior, self._whitening = _PRIOR_FRAMES * usual, np.linalg.cholesky(usual)
        self._pulls = model.pulls[:, :, :-1].astype(np.float32)

    def sums(self, frames: Floats, states: Ints) -> Doubles:
        model, count = self._model, len(self._pulls)
        features, sums = (
            projected(frames, model.projection)[states >= 0],
            np.zeros((model.topology.states.size, count + len(self._prior))),
        )
        shares = model.posteriors(features, states[states >= 0])[0]
        roots = model.topology.roots[model.owners[shares.substates]]
        pulls = (features[shares.frames, None] @ self._pulls[shares.gaussians])[:, 0] - model.curvatures[
            shares.gaussians, -1, :-1
        ]
        np.add.at(sums, (roots, shares.gaussians), shares.values)
        np.add.at(sums[:, count:], roots, shares.values[:, None] * pulls)
        return sums

    def supervectors(self, sums: Doubles) -> tuple[Ints, Doubles]:
        """Return the phones that were said, and their supervectors."""
        count, by_phone = len(self._pulls), sums.reshape(*self._model.topology.states.shape, -1)
        phones = np.flatnonzero(by_phone[1:, :, :count].sum(axis=2).all(axis=1)) + 1
        curvatures = (
            np.tensordot(by_phone[phones, :, :count], self._model.curvatures, 1)[..., :-1, :-1] + self._prior
        )
        vectors = np.linalg.solve(curvatures, by_phone[phones, :, count:, None])[..., 0] @ self._whitening
        return phones.astype(np.int32), vectors.reshape(len(phones), by_phone.shape[1] * len(self._prior))


def compare_corpus(
    corpus: Corpus,
    reference: Corpus,
    model: Model,
    *,
    by_session: bool = True,
    correct: Mapping[Place, bool] | None = None,
    weight: float = 0.5,
    jobs: int = 0,
) -> Iterator[Comparison | Failure]:
    """`correct` marks the reference's phones. `fused` gives the posterior this `weight`, and `lda` the rest."""
    band, language = model.bands[0], model.language
    if not isinstance(sgmm := band.emissions, SubspaceMixtures):
        raise UsageError(
            "state projections need a subspace model.", "Give --model one from 'voxgauge train sgmm'."
        )
    if by_session:
        speakers_of(corpus), speakers_of(reference)
    space, listener = _Space(sgmm), Listener(band)

    def good(utterance: Utterance) -> _Heard:
        frames = sgmm.front_end(read_audio(utterance))
        states = align_marked(utterance, language, sgmm, frames, correct or {}).states
        return _Heard(Comparison(utterance, 0, []), space.sums(frames, states))

    def tested(utterance: Utterance) -> _Heard:
        audio, words = read_audio(utterance), language.expected_words(utterance)
        hearing = listener.hear(sgmm.front_end(audio))
        evidence = listener.weigh(hearing, reading := listener.follow(hearing, words))
        times = frame_times(reading.bounds.tolist(), sgmm.front_end.frame_shift, utterance, audio.seconds)
        places = [(word, k - first, k) for word, first, last in reading.takes for k in range(first, last)]
        table = [
            (word, words[word].label, place, language.phones[reading.phones[k]], times[k], times[k + 1], posterior)
            for (word, place, k), posterior in zip(places, evidence.posteriors.tolist())
        ]
        return _Heard(Comparison(utterance, audio.seconds, table), space.sums(hearing.frames, reading.states))

    def pooled(
        work: Callable[[Utterance], _Heard], part: Corpus
    ) -> Iterator[Failure | tuple[list[Comparison], Doubles]]:
        def group(utterance: Utterance) -> Hashable:
            return (utterance.speaker, utterance.session) if by_session else utterance.name

        remaining, waiting = Counter(map(group, part.utterances)), defaultdict[Hashable, list[_Heard]](list)
        for outcome in map_utterances(work, part, jobs=jobs, label="Projecting"):
            if isinstance(outcome, Failure):
                yield outcome
                continue
            waiting[key := group(outcome.comparison.utterance)].append(outcome)
            if len(waiting[key]) == remaining[key]:
                yield _joined(waiting.pop(key))
        yield from map(_joined, waiting.values())

    found = []
    for outcome in pooled(good, reference.at_most(MAX_REFERENCE_UTTERANCES)):
        if isinstance(outcome, Failure):
            yield outcome
        else:
            found.append(space.supervectors(outcome[1]))
    if len(found) < 2:
        raise UsageError("the reference is too small.", "Give it several sessions of good speakers.")
    phones, vectors = map(np.concatenate, zip(*found))
    classes = ClassSums.of(vectors, phones, len(language.phones))
    means, size = classes.firsts[:, :-1] / np.maximum(classes.firsts[:, -1:], 1), vectors.shape[1] // 3
    lda = classes.lda(max(len(set(phones.tolist())) - 1, 2))
    views = (lambda x: x[:, size : 2 * size], lambda x: x, lambda x: x @ lda[:-1] + lda[-1])
    for outcome in pooled(tested, corpus):
        if isinstance(outcome, Failure):
            yield outcome
            continue
        phones, vectors = space.supervectors(outcome[1])
        cosines = np.column_stack([_cosines(view(vectors), view(means[phones])) for view in views])
        scores = dict(zip((language.phones[phone] for phone in phones), (0.5 + 0.5 * cosines).tolist()))
        for comparison in outcome[0]:
            figures = ((row[-1], *scores[row[3]]) for row in comparison.table)
            rounded = np.round([(*x, weight * x[0] + (1 - weight) * x[-1]) for x in figures], 4).tolist()
            yield replace(comparison, table=[(*row[:-1], *x) for row, x in zip(comparison.table, rounded)])


def _joined(heard: list[_Heard]) -> tuple[list[Comparison], Doubles]:
    return [one.comparison for one in heard], np.sum([one.sums for one in heard], axis=0)


def _cosines(a: Doubles, b: Doubles) -> Doubles:
    return (a * b).sum(axis=1) / np.maximum(np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1), 1e-9)
