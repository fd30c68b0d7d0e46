"""Examples for a scorer to learn from.

Raters' marks are few, and rarely low. So errors with a known truth are made as well: the transcript is altered
and the audio left alone, or another sentence is expected, or the audio is only noise. Single words are cut out
and treated the same way, because therapy is mostly single words.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.augmentation import no_speech, perturb, seeded_by
from voxgauge.corpus.language import ExpectedWord, Variant
from voxgauge.corpus.ratings import Mark, Place
from voxgauge.corpus.records import Utterance
from voxgauge.errors import InputError
from voxgauge.features.bandwidth import bandwidth
from voxgauge.model import Band, Model
from voxgauge.pronunciation.evidence import Evidence, Hearing, Listener
from voxgauge.pronunciation.mapping import book_inputs, scorer_inputs
from voxgauge.search.grammars import Liberties

_CHANGED_SHARE = 0.1
_REAL, _MADE_UP, _UNRELATED = range(3)
_ADDED_SHARE = 0.25
_NEARNESS = 0.2
"""How strongly a made-up substitute is drawn from the phones that sound alike."""
_WORDS_CUT = 2
_EVERY_WORD_ONCE = Liberties(skip=np.inf, repeat=np.inf)


class Examples(NamedTuple):
    inputs: Floats
    targets: Floats
    weights: Floats
    kinds: Ints
    """0 is rated, 1 made up from that, 2 another sentence or noise. In unrated speech, 3 is right and 4 wrong."""


class _Heard(NamedTuple):
    hearing: Hearing
    is_narrow: bool


class _Word(NamedTuple):
    phones: list[int]
    targets: list[float]
    """From 0 to 1, or NaN where unknown."""
    rivals: np.ndarray | None = None
    """(phones, all phones): what each could be taken for."""


class ExampleMaker:
    def __init__(
        self,
        band: Band,
        model: Model,
        others: Sequence[Utterance],
        ratings: Mapping[Place, Mark],
        top: float,
        for_book: bool = False,
    ) -> None:
        self._for_book, self._widest = for_book, model.bands[0].emissions.front_end.max_frequency
        self._front_end, self._listener = band.emissions.front_end, Listener(band)
        self._language, self._others, self._ratings, self._top = model.language, others, ratings, top
        self._rated = {name for name, _, _ in ratings}
        # Common phones are drawn more often, so that a phone's identity says little about its being wrong.
        frequencies = np.linalg.matrix_power(np.exp(band.log_bigram.astype(np.float64)), 64)[0]
        self._frequencies = np.append(0, frequencies[1:] ** 0.75)
        self._hears_telephones = isinstance(band.emissions, NeuralEmissions)

    def __call__(self, utterance: Utterance) -> list[Examples]:
        random = seeded_by(utterance.name, 1)
        audio = read_audio(utterance)
        hearing = self._hear(audio, random, 0.0 if utterance.name in self._rated else 0.15)
        evidence = self._weigh(hearing, self._language.expected_words(utterance))
        words = self._words(utterance, evidence)
        examples = functools.partial(_examples, rated=utterance.name in self._rated, for_book=self._for_book)
        if self._for_book:
            return [examples(evidence, hearing.is_narrow, words, _REAL)]
        other = self._other_sentence(random)
        altered = self._altered(words, _CHANGED_SHARE, random)
        if len(altered) > 2 and random.random() < 0.4:  # an extra word must not spoil its neighbours
            del altered[random.integers(len(altered))]
        trials = [(hearing, altered, _MADE_UP)]
        if random.random() < 0.15 and [word.phones for word in other] != [word.phones for word in words]:
            trials.append((hearing, other, _UNRELATED))
        if random.random() < 0.1:
            noise = self._hear(no_speech(audio.rate, random), random, 0.25)
            trials.append((noise, other[: random.integers(1, 4)], _UNRELATED))
        with suppress(InputError):  # a cut may be too short, or silent
            trials += self._single_words(audio, words, other, evidence, random)
        found = [examples(evidence, hearing.is_narrow, words, _REAL)]
        for heard, expected, origin in trials:
            with suppress(InputError):  # a made-up transcript may be too long for the audio
                spelled = [ExpectedWord("", (Variant(tuple(word.phones)),)) for word in expected]
                found += (
                    [examples(self._weigh(heard, spelled), heard.is_narrow, expected, origin)] if expected else []
                )
        return found

    def _hear(
        self, audio: Audio, random: np.random.Generator, telephone_share: float, trimmed_share: float = 0.0
    ) -> _Heard:
        if self._hears_telephones and random.random() < telephone_share:
            audio = Audio(audio.at(8000), 8000)
        audio = _trimmed(audio, random) if random.random() < trimmed_share else audio
        return _Heard(self._listener.hear(self._front_end(audio)), bandwidth(audio) < self._widest)

    def _weigh(self, heard: _Heard, words: Sequence[ExpectedWord]) -> Evidence:
        return self._listener.weigh(heard.hearing, self._listener.follow(heard.hearing, words, _EVERY_WORD_ONCE))

    def _words(self, utterance: Utterance, evidence: Evidence) -> list[_Word]:
        """An utterance with no rating at all counts as said correctly."""
        words = []
        for index in range(evidence.word_indexes[-1] + 1):
            phones = evidence.phones[evidence.word_indexes == index].tolist()
            marks = [self._ratings.get((utterance.name, index, position)) for position in range(len(phones))]
            unrated = np.nan if utterance.name in self._rated else 1.0
            targets = [unrated if mark is None else mark.value / self._top for mark in marks]
            if any(
                m and m.phone and m.phone != self._language.phones[p].rstrip("012") for m, p in zip(marks, phones)
            ):
                targets = [np.nan] * len(phones)  # the raters judged another variant
            words.append(_Word(phones, targets, evidence.rivals[evidence.word_indexes == index]))
        return words

    def _other_sentence(self, random: np.random.Generator) -> list[_Word]:
        try:
            words = self._language.expected_words(self._others[int(random.integers(len(self._others)))])
        except InputError:
            return []
        return [_Word(list(word.variants[0].phones), [0.0] * len(word.variants[0].phones)) for word in words]

    def _draw(self, weights: np.ndarray, avoided: Sequence[int], random: np.random.Generator) -> int:
        weights = weights + 1e-9
        weights[[0, *avoided]] = 0
        return (
            int(np.searchsorted(np.cumsum(weights), random.random() * weights.sum(), "right"))
            if weights.any()
            else 1
        )

    def _altered(self, words: list[_Word], share: float, random: np.random.Generator) -> list[_Word]:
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
            altered.append(_Word(phones, targets))
        return altered

    def _single_words(
        self, audio: Audio, words: list[_Word], other: list[_Word], evidence: Evidence, random: np.random.Generator
    ) -> Iterator[tuple[_Heard, list[_Word], int]]:
        lengths = np.array([len(word.phones) for word in words]) ** 2
        for index in random.choice(
            len(words), min(_WORDS_CUT, len(words)), replace=False, p=lengths / lengths.sum()
        ):
            first, last = np.flatnonzero(evidence.word_indexes == index)[[0, -1]]
            # The cut keeps some of any pause on either side.
            start = max(evidence.ends[first - 1] if first else 0, evidence.starts[first] - random.integers(50))
            end = evidence.ends[last] + random.integers(50)
            end = min(end, evidence.starts[last + 1]) if last + 1 < len(evidence.starts) else end
            hop = self._front_end.frame_shift * audio.rate
            cut = Audio(audio.samples[int(start * hop) : int(end * hop)], audio.rate)
            cut = perturb(cut, random) if random.random() < 0.25 else cut
            hearing = self._hear(cut, random, 0.3, 0.2)
            yield hearing, [words[index]], _REAL
            yield hearing, self._altered([words[index]], 3 * _CHANGED_SHARE, random), _MADE_UP
            if other and random.random() < 0.2:
                wrong = other[random.integers(len(other))]
                targets = [np.nan if phone in words[index].phones else 0.0 for phone in wrong.phones]
                yield hearing, [_Word(wrong.phones, targets)], _MADE_UP


def _examples(
    evidence: Evidence, is_narrow: bool, words: list[_Word], origin: int, *, rated: bool, for_book: bool
) -> Examples:
    targets = np.array([target for word in words for target in word.targets], np.float32)
    inputs = book_inputs(evidence) if for_book else scorer_inputs(evidence, is_narrow)
    inputs, targets = inputs[~np.isnan(targets)], targets[~np.isnan(targets)]
    kinds = np.full(len(targets), origin) if rated or origin == _UNRELATED else 3 + (targets == 0)
    weights = np.full(len(targets), 1.0 if origin == _REAL else 0.5, np.float32)
    return Examples(inputs, targets, weights, kinds.astype(np.int32))


def _trimmed(audio: Audio, random: np.random.Generator) -> Audio:
    """Cut as a trimmer of silence does, which can take a weak sound with it."""
    size = audio.rate // 100
    powers = audio.samples[: len(audio.samples) // size * size].reshape(-1, size).var(axis=1)
    loud = np.flatnonzero(powers >= powers.max(initial=0) * 10 ** -random.uniform(2, 3.5))
    return Audio(audio.samples[loud[0] * size : (loud[-1] + 1) * size], audio.rate) if len(loud) else audio
