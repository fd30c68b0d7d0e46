"""Transcripts with a target for each phone: as raters marked them, or altered to make known errors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.corpus.language import ExpectedWord, Language, Variant
from voxgauge.corpus.ratings import Mark, Place
from voxgauge.corpus.records import Utterance
from voxgauge.errors import InputError
from voxgauge.model import Band
from voxgauge.pronunciation.evidence import Evidence
from voxgauge.search.grammars import Liberties

EVERY_WORD_ONCE = Liberties(skip=np.inf, repeat=np.inf)
_ADDED_SHARE = 0.25
_NEARNESS = 0.2
"""How strongly a made-up substitute is drawn from the phones that sound alike."""


class Word(NamedTuple):
    phones: list[int]
    targets: list[float]
    """From 0 to 1, or NaN where unknown."""
    rivals: np.ndarray | None = None
    """(phones, all phones): what each could be taken for."""


def spelled(words: Sequence[Word]) -> list[ExpectedWord]:
    return [ExpectedWord("", (Variant(tuple(word.phones)),)) for word in words]


class Transcripts:
    def __init__(
        self,
        band: Band,
        language: Language,
        others: Sequence[Utterance],
        ratings: Mapping[Place, Mark],
        top: float,
    ) -> None:
        self._language, self._others, self._ratings, self._top = language, others, ratings, top
        self.rated = {name for name, _, _ in ratings}
        # Common phones are drawn more often, so that a phone's identity says little about its being wrong.
        frequencies = np.linalg.matrix_power(np.exp(band.log_bigram.astype(np.float64)), 64)[0]
        self._frequencies = np.append(0, frequencies[1:] ** 0.75)

    def as_rated(self, utterance: Utterance, evidence: Evidence) -> list[Word]:
        words = []
        for index in range(evidence.word_indexes[-1] + 1):
            own = evidence.word_indexes == index
            words.append(
                self.word(utterance, index, evidence.phones[own].tolist())._replace(rivals=evidence.rivals[own])
            )
        return words

    def word(self, utterance: Utterance, index: int, phones: list[int]) -> Word:
        """An utterance with no rating at all counts as said correctly."""
        marks = [self._ratings.get((utterance.name, index, position)) for position in range(len(phones))]
        if any(m and m.phone and m.phone != self._language.phones[p].rstrip("012") for m, p in zip(marks, phones)):
            return Word(phones, [np.nan] * len(phones))  # the raters judged another variant
        unrated = np.nan if utterance.name in self.rated else 1.0
        return Word(phones, [unrated if mark is None else mark.value / self._top for mark in marks])

    def other_sentence(self, random: np.random.Generator) -> list[Word]:
        try:
            words = self._language.expected_words(self._others[int(random.integers(len(self._others)))])
        except InputError:
            return []
        return [Word(list(word.variants[0].phones), [0.0] * len(word.variants[0].phones)) for word in words]

    def _draw(self, weights: np.ndarray, avoided: Sequence[int], random: np.random.Generator) -> int:
        weights = weights + 1e-9
        weights[[0, *avoided]] = 0
        return (
            int(np.searchsorted(np.cumsum(weights), random.random() * weights.sum(), "right"))
            if weights.any()
            else 1
        )

    def altered(self, words: list[Word], share: float, random: np.random.Generator) -> list[Word]:
        altered = []
        for word in words:
            phones: list[int] = []
            targets: list[float] = []
            for k, (phone, target) in enumerate(zip(word.phones, word.targets)):
                chance = random.random() / share
                if chance < _ADDED_SHARE:
                    phones.append(self._draw(self._frequencies, [phone, *phones[-1:]], random))
                    targets.append(0.0)
                elif chance < 1 and target > 0.75:
                    nearness = 1.0 if word.rivals is None else word.rivals[k] ** _NEARNESS
                    phone, target = self._draw(self._frequencies * nearness, [phone], random), 0.0
                phones.append(phone)
                targets.append(target)
            altered.append(Word(phones, targets))
        return altered
