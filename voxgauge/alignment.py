"""Forced alignment: where each word and phone of a transcript was spoken."""

import bisect
import itertools
import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import MAX_LONG_SECONDS
from voxgauge.corpus.language import ExpectedWord
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.features.archive import FeatureArchive
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Model, load_model
from voxgauge.observation import Observation, observe
from voxgauge.results import Cell, frame_times
from voxgauge.search.forced import force
from voxgauge.search.grammars import Liberties, transcript_grammar
from voxgauge.search.landmarks import can_sharpen, sharpened, sharpened_reading
from voxgauge.search.passages import not_found, passages
from voxgauge.search.reading import follow, speech_in

COLUMNS = ("utt", "tier", "label", "start", "end", "note", "misfit")
GUESSED = "guessed pronunciation"
STRICT_SECONDS = 60.0
"""Up to here a recording is taken to say its transcript, all of it and no more."""
_TALK_GAP_SECONDS, _MIN_TALK_SECONDS = 1.0, 0.3
_MISFIT_SECONDS = 0.3
_LIBERTIES = Liberties(skip=130.0, repeat=math.inf)
"""A word that is said badly still has a place, so skipping costs more than in scoring."""

log = logging.getLogger(__name__)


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
    skipped: tuple[Interval, ...] = ()
    """In a long recording, each run of words that was not found, at the time where it should have been."""
    untranscribed: tuple[Interval, ...] = ()
    misfit: float | None = None
    """The log-likelihood a frame that the path loses to the best state, where it loses most. None if long."""
    misfit_at: float | None = None
    """The middle of that stretch."""

    def tiers(self) -> dict[str, list[Interval]]:
        phones = [phone for word in self.words for phone in word.phones]
        tiers = {"words": [word.interval for word in self.words], "phones": phones}
        return tiers | {name: list(tier) for name, tier in self._departures.items() if tier}

    @property
    def _departures(self) -> dict[str, tuple[Interval, ...]]:
        return {"skipped": self.skipped, "untranscribed": self.untranscribed}

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        name = self.utterance.name
        for word in self.words:
            yield name, "words", word.label, *word.interval[:2], GUESSED if word.guessed else None, self.misfit
        for word in self.words:
            for start, end, label in word.phones:
                yield name, "phones", label, start, end, GUESSED if word.guessed else None, self.misfit
        for tier, intervals in self._departures.items():
            yield from ((name, tier, label, start, end, None, self.misfit) for start, end, label in intervals)


def align_observation(
    utterance: Utterance, words: list[ExpectedWord], seen: Observation, model: Model
) -> Alignment:
    emissions = seen.band.emissions
    if seen.seconds > STRICT_SECONDS:
        return _align_long(utterance, words, seen, model)
    grammar, word_indexes = transcript_grammar(words)
    graph, path, log_likelihoods = force(grammar, emissions, seen.frames, all_states=can_sharpen(emissions))
    columns, shift = graph.columns[path.nodes], emissions.front_end.frame_shift
    misfit, worst = _misfit(log_likelihoods, graph.states[columns] if can_sharpen(emissions) else columns, shift)
    units, bounds = path.segments(emissions.topology.states_per_phone)
    edges = sharpened(emissions, seen.frames, log_likelihoods, grammar.phones[units], bounds)
    times = frame_times(edges.tolist(), shift, utterance, seen.seconds)
    labels = (model.language.phones[phone] for phone in grammar.phones[units].tolist())
    spoken = zip(word_indexes[units].tolist(), map(Interval, times, times[1:], labels))
    aligned = (
        AlignedWord(words[index].label, tuple(phone for _, phone in phones), words[index].guessed)
        for index, phones in itertools.groupby(spoken, key=lambda pair: pair[0])
        if index >= 0
    )
    (misfit_at,) = frame_times([worst], shift, utterance, seen.seconds)
    return Alignment(utterance, seen.seconds, tuple(aligned), misfit=misfit, misfit_at=misfit_at)


def _misfit(log_likelihoods: Floats, columns: np.ndarray, frame_shift: float) -> tuple[float, float]:
    """Return the worst stretch's mean loss, and its middle in frames. `columns` are the path's."""
    losses = log_likelihoods.max(axis=1) - log_likelihoods[np.arange(len(columns)), columns]
    width = min(round(_MISFIT_SECONDS / frame_shift), len(losses))
    means = np.convolve(losses, np.full(width, 1 / width), "valid")
    return round(float(means.max()), 1), int(means.argmax()) + width / 2


def _align_long(utterance: Utterance, words: list[ExpectedWord], seen: Observation, model: Model) -> Alignment:
    emissions, found, talk = seen.band.emissions, dict[int, AlignedWord](), list[Interval]()
    for passage in passages(words, emissions, seen.band.log_bigram, seen.frames, keep_misread=False):

        def times(frames: Iterable[float], first: int = passage.first) -> list[float]:
            return frame_times(
                (first + x for x in frames), emissions.front_end.frame_shift, utterance, seen.seconds
            )

        expected = [words[index] for index in passage.words]
        reading = follow(expected, emissions.topology, passage.log_likelihoods, _LIBERTIES) if expected else None
        for start, end in map(
            times, reading.others if reading else speech_in(emissions.topology, passage.log_likelihoods)
        ):
            talk.append(Interval(start, end, "speech"))
        if reading:
            edges, labels = (
                times(sharpened_reading(emissions, passage.frames, passage.log_likelihoods, reading).tolist()),
                [model.language.phones[p] for p in reading.phones.tolist()],
            )
            phones = list(map(Interval, edges, edges[1:], labels))
            for word, first, last in reading.takes:
                found[passage.words[word]] = AlignedWord(
                    expected[word].label, tuple(phones[first:last]), expected[word].guessed
                )
    if not found:
        raise not_found()
    skipped, time = [], utterance.start
    for is_found, run in itertools.groupby(range(len(words)), key=found.__contains__):
        if is_found:
            time = found[max(run)].interval.end
        else:  # a TextGrid cannot hold an interval of no length
            start = round(min(time, utterance.start + seen.seconds - 0.01), 3)
            skipped.append(Interval(start, round(start + 0.01, 3), " ".join(words[index].label for index in run)))
    return Alignment(utterance, seen.seconds, tuple(found.values()), tuple(skipped), _joined(talk, found.values()))


def _joined(talk: list[Interval], words: Iterable[AlignedWord]) -> tuple[Interval, ...]:
    """Join stretches that only a short pause parts."""
    joined, starts = list[Interval](), [word.phones[0].start for word in words]
    for stretch in talk:
        near = joined and stretch.start - joined[-1].end < _TALK_GAP_SECONDS
        joins = near and bisect.bisect(starts, joined[-1].start) == bisect.bisect(starts, stretch.start)
        joined.append(stretch._replace(start=joined.pop().start) if joins else stretch)
    return tuple(stretch for stretch in joined if stretch.end - stretch.start >= _MIN_TALK_SECONDS)


def align_corpus(
    corpus: Corpus, model: Model | None = None, *, features: FeatureArchive | None = None, jobs: int = 0
) -> Iterator[Alignment | Failure]:
    """Yield an alignment or a failure for every input, by default with the bundled English model."""
    model = model or load_model()

    def align(utterance: Utterance) -> Alignment:
        seen = observe(utterance, model, features, utterance.text, MAX_LONG_SECONDS)
        return align_observation(utterance, model.language.expected_words(utterance), seen, model)

    for outcome in map_utterances(align, corpus, jobs=jobs, label="Aligning"):
        if isinstance(outcome, Alignment) and (outcome.skipped or outcome.untranscribed):
            missing = sum(len(run.label.split()) for run in outcome.skipped)
            seconds = sum(end - start for start, end, _ in outcome.untranscribed)
            message = (
                "%s: %d words were not found, and %.1f s of speech is not in the transcript. See the tiers %s."
            )
            log.warning(message, outcome.utterance.name, missing, seconds, "skipped and untranscribed")
        yield outcome
