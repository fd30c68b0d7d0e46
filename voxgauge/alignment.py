"""Forced alignment: where each word and phone of a transcript was spoken."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from voxgauge.corpus.language import ExpectedWord
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.features.archive import FeatureArchive
from voxgauge.jobs.local import map_utterances
from voxgauge.model import Model
from voxgauge.observation import Observation, observe
from voxgauge.results import Cell, frame_times
from voxgauge.search.forced import force
from voxgauge.search.grammars import transcript_grammar

COLUMNS = ("utt", "tier", "label", "start", "end", "note")
GUESSED = "guessed pronunciation"


@dataclass(frozen=True)
class AlignedWord:
    label: str
    phones: tuple[Interval, ...]
    guessed: bool

    @property
    def interval(self) -> Interval:
        return Interval(self.phones[0].start, self.phones[-1].end, self.label)


@dataclass(frozen=True)
class Alignment:
    utterance: Utterance
    seconds: float
    words: tuple[AlignedWord, ...]

    def tiers(self) -> dict[str, list[Interval]]:
        phones = [phone for word in self.words for phone in word.phones]
        return {"words": [word.interval for word in self.words], "phones": phones}

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        name = self.utterance.name
        for word in self.words:
            yield name, "words", word.label, *word.interval[:2], GUESSED if word.guessed else None
        for word in self.words:
            for start, end, label in word.phones:
                yield name, "phones", label, start, end, GUESSED if word.guessed else None


def align_observation(
    utterance: Utterance, words: list[ExpectedWord], seen: Observation, model: Model
) -> Alignment:
    emissions = seen.band.emissions
    grammar, word_indexes = transcript_grammar(words)
    _, path = force(grammar, emissions, seen.frames)
    units, bounds = path.segments(emissions.topology.states_per_phone)
    times = frame_times(bounds.tolist(), emissions.front_end.frame_shift, utterance, seen.seconds)
    labels = (model.language.phones[phone] for phone in grammar.phones[units].tolist())
    spoken = zip(word_indexes[units].tolist(), map(Interval, times, times[1:], labels))
    aligned = (
        AlignedWord(words[index].label, tuple(phone for _, phone in phones), words[index].guessed)
        for index, phones in itertools.groupby(spoken, key=lambda pair: pair[0])
        if index >= 0
    )
    return Alignment(utterance, seen.seconds, tuple(aligned))


def align_corpus(
    corpus: Corpus, model: Model, *, features: FeatureArchive | None = None, jobs: int = 0
) -> Iterator[Alignment | Failure]:
    """Yield an alignment or a failure for every input."""

    def align(utterance: Utterance) -> Alignment:
        seen = observe(utterance, model, features, utterance.text)
        return align_observation(utterance, model.language.expected_words(utterance), seen, model)

    return map_utterances(align, corpus, jobs=jobs, label="Aligning")
