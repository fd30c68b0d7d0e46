"""Training utterances in fixed batches, whose frames stay in memory as far as they fit."""

import functools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from voxgauge.acoustic.emissions import Emissions, Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Bools, Floats, Ints
from voxgauge.corpus.language import ExpectedWord, Language
from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import InputError, UsageError
from voxgauge.jobs.local import map_pieces, map_utterances
from voxgauge.search.forced import force
from voxgauge.search.grammars import transcript_grammar
from voxgauge.search.graph import Grammar
from voxgauge.training.update import Statistics

FRAMES_PER_BATCH = 30_000

Loader = Callable[[Utterance], Floats]
Result = TypeVar("Result")


class Aligned(NamedTuple):
    states: Ints
    """Each frame's state."""
    entered: Bools

    @classmethod
    def by(cls, model: Emissions, grammar: Grammar, frames: Floats) -> "Aligned":
        graph, path = force(grammar, model, frames)
        return cls(graph.states.take(graph.columns).take(path.nodes), path.moved)

    def phones(self, topology: Topology) -> tuple[Ints, Bools]:
        """Return the phones, silence among them, and the frames in which they start."""
        phones, positions = np.divmod(topology.roots[self.states], topology.states_per_phone)
        starts = self.entered & (positions == 0)
        return phones[starts], starts

    def triphones(self, topology: Topology) -> tuple[Ints, Ints, Ints, Ints]:
        """Return each frame's left neighbour, phone, right neighbour and position."""
        phones, starts = self.phones(topology)
        padded, at = np.pad(phones, 1), np.cumsum(starts)
        return padded[at - 1], padded[at], padded[at + 1], topology.roots[self.states] % topology.states_per_phone


@dataclass(slots=True)
class Example:
    utterance: Utterance
    grammar: Grammar
    aligned: Aligned


@dataclass
class Batch:
    examples: list[Example]
    load: Loader
    keep: bool
    """Otherwise the frames are loaded again in every pass."""
    kept: Floats | None = None

    @property
    def frames(self) -> Floats:
        if (frames := self.kept) is None:
            frames = np.concatenate([self.load(example.utterance) for example in self.examples])
            self.kept = frames if self.keep else None
        return frames

    @property
    def states(self) -> Ints:
        return np.concatenate([example.aligned.states for example in self.examples])

    def each(self, frames: Floats) -> Iterator[tuple[Example, Floats]]:
        ends = np.cumsum([len(example.aligned.states) for example in self.examples])
        return zip(self.examples, np.split(frames, ends[:-1]))

    def realign(self, model: Emissions) -> Floats:
        frames = self.frames
        for example, own in self.each(frames):
            try:  # noqa: SIM105
                example.aligned = Aligned.by(model, example.grammar, own)
            except InputError:  # a long transcript can lose its band under an early model
                pass
        return frames

    def accumulate(self, model: GaussianMixtures, *, realign: bool) -> Statistics:
        frames = self.realign(model) if realign else self.frames
        states, entered = self.states, np.concatenate([example.aligned.entered for example in self.examples])
        sums, log_likelihood = model.accumulate(frames, states)
        return Statistics(sums, np.bincount(states, entered, len(sums)).astype(np.float64), log_likelihood)


@dataclass(frozen=True)
class TrainingSet:
    """The usable utterances of a corpus, with their current features and alignments."""

    language: Language
    batches: list[Batch]
    failures: list[Failure]
    jobs: int = 0

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        language: Language,
        load: Loader,
        align: Callable[[list[ExpectedWord], Floats], Aligned],
        *,
        memory_mb: int = 1000,
        jobs: int = 0,
    ) -> "TrainingSet":
        def start(utterance: Utterance) -> tuple[Example, Floats]:
            words, frames = language.expected_words(utterance), load(utterance)
            return Example(utterance, transcript_grammar(words).grammar, align(words, frames)), frames

        data = cls(language, [], [], jobs)
        waiting: list[tuple[Example, Floats]] = []
        room = memory_mb << 20

        def close_batch() -> None:
            nonlocal room
            frames = np.concatenate([frames for _, frames in waiting])
            room -= frames.nbytes
            data.batches.append(Batch([e for e, _ in waiting], load, room >= 0, frames if room >= 0 else None))
            waiting.clear()

        for outcome in map_utterances(start, corpus, jobs=jobs, label="Loading"):
            if isinstance(outcome, Failure):
                data.failures.append(outcome)
                continue
            waiting.append(outcome)
            if sum(len(frames) for _, frames in waiting) >= FRAMES_PER_BATCH:
                close_batch()
        if waiting:
            close_batch()
        if not data.batches:
            raise UsageError("no utterance can be trained on.", f"The first: {[*data.failures, 'none'][0]}")
        return data

    @classmethod
    def aligned_by(
        cls, model: Emissions, corpus: Corpus, language: Language, load: Loader, *, memory_mb: int, jobs: int
    ) -> "TrainingSet":
        def align(words: list[ExpectedWord], frames: Floats) -> Aligned:
            return Aligned.by(model, transcript_grammar(words).grammar, frames)

        return cls.of(corpus, language, load, align, memory_mb=memory_mb, jobs=jobs)

    @property
    def examples(self) -> list[Example]:
        return [example for batch in self.batches for example in batch.examples]

    def use(self, load: Loader) -> None:
        """Change the features. The alignments stay."""
        for batch in self.batches:
            batch.load, batch.kept = load, None

    def map(self, function: Callable[[Batch], Result]) -> Iterator[Result]:
        return map_pieces(function, self.batches, jobs=self.jobs)

    def sum(self, function: Callable[[Batch], Result]) -> Result:
        return functools.reduce(operator.add, self.map(function))
