"""Recognising the word in each recording."""

import functools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from voxgauge.arrays import Doubles, Floats
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.errors import UsageError
from voxgauge.features.framing import cut
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Model, load_model
from voxgauge.model_folder import kind_of
from voxgauge.observation import observe_audio
from voxgauge.results import IN_MEMORY, Cell, frame_times
from voxgauge.words.confidence import FOR_PHONES, Calibration, signs_of
from voxgauge.words.frames import MAX_SECONDS, hear_word, sounds_in
from voxgauge.words.matching import CONFIDENCE_VIEW, Examples, costs_of, word_distances
from voxgauge.words.model import UNKNOWN, WordModel, load_word_model
from voxgauge.words.phones import Vocabulary, pronounced
from voxgauge.words.training import MAX_WORDS, bundled_listener

log = logging.getLogger(__name__)

COLUMNS = ("utt", "word", "confidence", "closest", "start", "end", "note")
NO_SPEECH = "no speech"
_SURE = 0.9


@dataclass(frozen=True)
class RecognizedWord:
    utterance: Utterance
    seconds: float
    word: str = UNKNOWN
    confidence: float = 0.0
    """The chance that `closest` is what was said."""
    closest: str | None = None
    start: float | None = None
    end: float | None = None

    def rows(self) -> list[tuple[Cell, ...]]:
        cells = self.word, self.confidence, self.closest, self.start, self.end
        return [(self.utterance.name, *cells, None if self.closest else NO_SPEECH)]

    def tiers(self) -> dict[str, list[Interval]]:
        return {
            "words": [] if self.start is None or self.end is None else [Interval(self.start, self.end, self.word)]
        }


def load_recogniser(name: str | Path, *, lexicon: str | Path | None = None) -> WordModel | Model:
    """Load a model of words, or one of phones."""
    if kind_of(name) != "words":
        return load_model(name, lexicon=lexicon)
    if lexicon is not None:
        raise UsageError("a model from 'words train' has no pronunciations.", "Leave --lexicon out.")
    return load_word_model(name)


class Recogniser:
    """Threads may share it. `words` are what a phone model chooses from, by default those it was adapted to."""

    def __init__(
        self, model: WordModel | Model, words: Sequence[str] = (), threshold: float | None = None
    ) -> None:
        self._model, self._threshold = model, threshold
        if isinstance(model, WordModel):
            if words:
                raise UsageError("a model from 'words train' knows its own words.", "Leave --list out.")
            self._words, self._listener = model.words, model.listener
            views = {model.method.view, CONFIDENCE_VIEW}
            self._examples = {view: Examples(model.frames, model.labels, len(model.words), view) for view in views}
            self._counts = np.bincount(model.labels).astype(np.int32)
            return
        self._words = tuple(
            dict.fromkeys(words or (x for band in model.bands for x in band.settings.get("words", ())))
        )
        if not 0 < len(self._words) <= MAX_WORDS:
            advice = f"Give up to {MAX_WORDS:,} with --list words.csv, or a model from 'voxgauge words train'."
            raise UsageError("a phone model needs a list of the words to choose from.", advice)
        items, self._listener = pronounced(self._words, model.language), bundled_listener()
        if guessed := [word.label for item in items for word in item if word.guessed]:
            log.warning("The pronunciations of these words are guessed: %s", list_some(guessed))
        self._vocabularies = {band: Vocabulary(items, band.emissions.topology) for band in model.bands}

    def __call__(self, utterance: Utterance, audio: Audio | None = None) -> RecognizedWord:
        audio = audio or read_audio(utterance, max_seconds=MAX_SECONDS)
        best = RecognizedWord(utterance, audio.seconds)
        # If the whole is no sure word, a part may be: the rest is then a cough, or a second try.
        for number, span in enumerate(sounds_in(audio, self._listener)):
            if (heard := hear_word(audio, span, self._listener)) is None:
                continue
            answer = (
                self.match(heard.frames) if isinstance(self._model, WordModel) else self._spell(cut(audio, *span))
            )
            if answer and (best.closest is None or answer[1] > best.confidence):
                best = RecognizedWord(
                    utterance, audio.seconds, *answer, *frame_times(heard[1:], 1, utterance, audio.seconds)
                )
            if number == 0 and best.confidence > _SURE:
                break
        return best

    def _spell(self, audio: Audio) -> tuple[str, float, str] | None:
        band, frames, _ = observe_audio(audio, cast(Model, self._model))
        if (distances := self._vocabularies[band].distances(band.emissions, frames)) is None:
            return None
        calibration = Calibration(*band.settings["calibration"]) if "calibration" in band.settings else FOR_PHONES
        return self._answer(distances, distances, calibration)

    def match(self, frames: Floats) -> tuple[str, float, str]:
        """With a model of words, return the word, the confidence and the closest word."""
        model = cast(WordModel, self._model)
        nearest = {view: examples.nearest(frames) for view, examples in self._examples.items()}
        distances = {view: word_distances(ranks, self._counts) for view, ranks in nearest.items()}
        view, hmm_costs = model.method.view, model.chains.costs(frames) if model.chains else None
        costs = costs_of(model.method, nearest[view], distances[view], hmm_costs)
        return self._answer(costs, distances[CONFIDENCE_VIEW], model.calibration)

    def _answer(self, costs: Doubles, distances: Doubles, calibration: Calibration) -> tuple[str, float, str]:
        confidence = calibration(signs_of(distances, best := int(costs.argmin())))
        is_known = confidence >= (calibration.threshold if self._threshold is None else self._threshold)
        return self._words[best] if is_known else UNKNOWN, confidence, self._words[best]


def recognize_words(
    corpus: Corpus,
    model: WordModel | Model,
    *,
    words: Sequence[str] = (),
    threshold: float | None = None,
    jobs: int = 0,
) -> Iterator[RecognizedWord | Failure]:
    """Yield a word or a failure for every input. Under `threshold`, by default the model's, it is `unknown`."""
    return map_utterances(Recogniser(model, words, threshold), corpus, jobs=jobs, label="Recognising")


_recogniser = functools.lru_cache(maxsize=2)(Recogniser)


def recognize_samples(
    samples: np.ndarray,
    rate: int,
    model: WordModel | Model,
    *,
    words: Sequence[str] = (),
    threshold: float | None = None,
) -> RecognizedWord:
    """Recognise the word in samples shaped (samples,) or (samples, channels)."""
    audio = Audio.from_array(samples, rate, max_seconds=MAX_SECONDS)
    return _recogniser(model, tuple(words), threshold)(IN_MEMORY, audio)
