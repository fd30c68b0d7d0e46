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
from voxgauge.corpus.language import ExpectedWord
from voxgauge.corpus.ratings import Mark, Place
from voxgauge.corpus.records import Utterance
from voxgauge.errors import InputError
from voxgauge.features.bandwidth import bandwidth
from voxgauge.features.framing import blocks_of
from voxgauge.model import Band, Model
from voxgauge.pronunciation.evidence import Evidence, Hearing, Listener
from voxgauge.pronunciation.made_up import EVERY_WORD_ONCE, Transcripts, Word, spelled
from voxgauge.pronunciation.mapping import book_inputs, scorer_inputs

_CHANGED_SHARE = 0.1
_REAL, _MADE_UP, _UNRELATED = range(3)
_WORDS_CUT = 2


class Examples(NamedTuple):
    inputs: Floats
    targets: Floats
    weights: Floats
    kinds: Ints
    """0 is rated, 1 made up from that, 2 another sentence or noise. In unrated speech, 3 is right and 4 wrong."""


class _Heard(NamedTuple):
    hearing: Hearing
    is_narrow: bool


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
        self._language, self._texts = model.language, Transcripts(band, model.language, others, ratings, top)
        self._hears_telephones = isinstance(band.emissions, NeuralEmissions)

    def __call__(self, utterance: Utterance) -> list[Examples]:
        random = seeded_by(utterance.name, 1)
        audio = read_audio(utterance)
        hearing = self._hear(audio, random, 0.0 if utterance.name in self._texts.rated else 0.15)
        evidence = self._weigh(hearing, self._language.expected_words(utterance))
        words = self._texts.as_rated(utterance, evidence)
        examples = functools.partial(_examples, rated=utterance.name in self._texts.rated, for_book=self._for_book)
        if self._for_book:
            return [examples(evidence, hearing.is_narrow, words, _REAL)]
        other = self._texts.other_sentence(random)
        altered = self._texts.altered(words, _CHANGED_SHARE, random)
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
                found += (
                    [examples(self._weigh(heard, spelled(expected)), heard.is_narrow, expected, origin)]
                    if expected
                    else []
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
        return self._listener.weigh(heard.hearing, self._listener.follow(heard.hearing, words, EVERY_WORD_ONCE))

    def _single_words(
        self, audio: Audio, words: list[Word], other: list[Word], evidence: Evidence, random: np.random.Generator
    ) -> Iterator[tuple[_Heard, list[Word], int]]:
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
            yield hearing, self._texts.altered([words[index]], 3 * _CHANGED_SHARE, random), _MADE_UP
            if other and random.random() < 0.2:
                wrong = other[random.integers(len(other))]
                targets = [np.nan if phone in words[index].phones else 0.0 for phone in wrong.phones]
                yield hearing, [Word(wrong.phones, targets)], _MADE_UP


def _examples(
    evidence: Evidence, is_narrow: bool, words: list[Word], origin: int, *, rated: bool, for_book: bool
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
    powers = blocks_of(audio.samples, size).var(axis=1)
    loud = np.flatnonzero(powers >= powers.max(initial=0) * 10 ** -random.uniform(2, 3.5))
    return Audio(audio.samples[loud[0] * size : (loud[-1] + 1) * size], audio.rate) if len(loud) else audio
