"""Whole recordings, each with a true or a made-up transcript, for the scoring head on an encoder to learn from."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.augmentation import seeded_by
from voxgauge.corpus.language import Language
from voxgauge.corpus.ratings import GradeMarks, unit_of
from voxgauge.errors import InputError
from voxgauge.model import Band
from voxgauge.pronunciation.evidence import Evidence, Hearing, Listener
from voxgauge.pronunciation.made_up import EVERY_WORD_ONCE, Transcripts, Word, spelled
from voxgauge.pronunciation.mapping import head_inputs
from voxgauge.training.encoder_cache import Cache, Source
from voxgauge.training.excerpts import Excerpt

RECORDED, EXCERPTED, ALTERED, UNRELATED = range(4)
_CHANGED_SHARE = 0.12


class Trial(NamedTuple):
    kind: int
    is_rated: bool
    inputs: np.ndarray
    """(phones, inputs), as float16."""
    targets: Floats
    """(phones, 1 + grades), from 0 to 1, or NaN where unknown."""


class TrialMaker:
    def __init__(
        self, cache: Cache, band: Band, language: Language, texts: Transcripts, grades: GradeMarks, *, alter: bool
    ) -> None:
        self._cache, self._listener, self._language, self._texts = cache, Listener(band), language, texts
        self._grades, self._alter = grades, alter

    def __call__(self, source: Source) -> list[Trial]:
        name, random, trials = source.utterance.name, seeded_by(source.utterance.name, 3), []
        for index, excerpt in enumerate(source.excerpts):
            if not len(frames := self._cache.frames(source, index)):
                continue
            for kind, evidence, words in self._readings(source, excerpt, self._listener.hear(frames), random):
                targets = np.full((len(evidence.phones), 1 + len(self._grades)), np.nan, np.float32)
                targets[:, 0] = [target for word in words for target in word.targets]
                for column, (grade, marks) in enumerate(self._grades.items() if kind == RECORDED else (), 1):
                    units = (unit_of(grade, name, word) for word in evidence.word_indexes.tolist())
                    targets[:, column] = [marks[unit].value if unit in marks else np.nan for unit in units]
                inputs = head_inputs(evidence, excerpt.is_narrow).astype(np.float16)
                trials.append(Trial(kind, name in self._texts.rated, inputs, targets))
        return trials

    def _readings(
        self, source: Source, excerpt: Excerpt, hearing: Hearing, random: np.random.Generator
    ) -> Iterator[tuple[int, Evidence, list[Word]]]:
        listener, texts = self._listener, self._texts

        def weighed(kind: int, words: list[Word]) -> list[tuple[int, Evidence, list[Word]]]:
            with suppress(InputError):  # a made-up transcript may be too long for the audio
                if words:
                    reading = listener.follow(hearing, spelled(words), EVERY_WORD_ONCE)
                    return [(kind, listener.weigh(hearing, reading), words)]
            return []

        if not excerpt.words:
            yield from weighed(UNRELATED, texts.other_sentence(random)[: random.integers(1, 4)])
            return
        if excerpt.seed is None:
            expected = self._language.expected_words(source.utterance)
            evidence = listener.weigh(hearing, listener.follow(hearing, expected, EVERY_WORD_ONCE))
            true = [(RECORDED, evidence, texts.as_rated(source.utterance, evidence))]
        else:
            said = {index: source.speech.words[index] for index in excerpt.words}
            words = {k: texts.word(source.utterance, word.word, word.phones.tolist()) for k, word in said.items()}
            for index, position in excerpt.spliced:
                words[index].targets[position] = 0.0
            true = weighed(ALTERED if excerpt.spliced else EXCERPTED, list(words.values()))
        yield from true
        for _, evidence, right in true if self._alter and not excerpt.spliced else ():
            right = [w._replace(rivals=evidence.rivals[evidence.word_indexes == k]) for k, w in enumerate(right)]
            altered = texts.altered(right, _CHANGED_SHARE * (2.5 if len(right) == 1 else 1), random)
            if len(altered) > 2 and random.random() < 0.3:  # an extra word must not spoil its neighbours
                del altered[random.integers(len(altered))]
            yield from weighed(ALTERED, altered)
            if random.random() < 0.08:
                other, own = texts.other_sentence(random), {phone for word in right for phone in word.phones}
                if len(right) == 1 and other:
                    phones = other[random.integers(len(other))].phones
                    yield from weighed(ALTERED, [Word(phones, [np.nan if p in own else 0.0 for p in phones])])
                elif [word.phones for word in other] != [word.phones for word in right]:
                    yield from weighed(UNRELATED, other)
