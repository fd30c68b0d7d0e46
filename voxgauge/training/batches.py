"""Training utterances in fixed batches, whose frames stay in memory as far as they fit."""

import functools
import operator
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar, cast

import numpy as np

from voxgauge.acoustic.emissions import Emissions, Topology
from voxgauge.acoustic.gmm import GaussianMixtures
from voxgauge.arrays import Bools, Floats, Ints
from voxgauge.corpus.language import ExpectedWord, Language
from voxgauge.corpus.records import Corpus, Failure, Utterance
from voxgauge.errors import InputError
from voxgauge.jobs.spread import map_utterances, nothing_to_train_on, on_cluster, spread, task_count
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
        graph, path, _ = force(grammar, model, frames)
        return cls(graph.states.take(graph.columns).take(path.nodes), path.moved)

    @classmethod
    def to_words(cls, model: Emissions, words: list[ExpectedWord], frames: Floats) -> "Aligned":
        return cls.by(model, transcript_grammar(words).grammar, frames)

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

    def realigned(self, model: Emissions, frames: Floats) -> list[Aligned]:
        found, ends = [], np.cumsum([len(example.aligned.states) for example in self.examples])
        for example, own in zip(self.examples, np.split(frames, ends[:-1])):
            try:
                found.append(Aligned.by(model, example.grammar, own))
            except InputError:  # a long transcript can lose its band under an early model
                found.append(example.aligned)
        return found

    def take(self, alignments: list[Aligned]) -> None:
        for example, aligned in zip(self.examples, alignments):
            example.aligned = aligned


def _accumulated(
    model: GaussianMixtures, realign: bool, batches: list[Batch]
) -> tuple[Statistics, list[list[Aligned]]]:
    entries, realigned = np.zeros(len(model.weights)), []

    def aligned(batch: Batch) -> tuple[Floats, Ints]:
        frames = batch.frames
        found = batch.realigned(model, frames) if realign else [example.aligned for example in batch.examples]
        realigned.append(found if realign else [])
        states, entered = map(np.concatenate, zip(*found))
        entries[:] += np.bincount(states[entered], minlength=len(entries))
        return frames, states

    sums, log_likelihood = model.accumulate_batches(map(aligned, batches))
    return Statistics(sums, entries, log_likelihood), realigned


@dataclass(frozen=True)
class TrainingSet:
    """The usable utterances of a corpus, with their current features and alignments."""

    language: Language
    batches: list[Batch]
    failures: list[Failure]
    jobs: int
    checksums: list[int]
    """Of each utterance's first frames, grammar and alignment."""

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        language: Language,
        load: Loader,
        align: Callable[[list[ExpectedWord], Floats], Aligned],
        *,
        memory_mb: int = 700,
        jobs: int = 0,
    ) -> "TrainingSet":
        room = 0 if on_cluster() else memory_mb << 20

        def start(utterance: Utterance) -> tuple[Example, int, Floats | None]:
            words, frames = language.expected_words(utterance), load(utterance)
            example, value = Example(utterance, transcript_grammar(words).grammar, align(words, frames)), 0
            for array in frames, *example.grammar, example.aligned.states:
                value = zlib.crc32(np.ascontiguousarray(array).data, value)
            return example, zlib.crc32(str(utterance.speaker).encode(), value), frames if room > 0 else None

        data = cls(language, [], [], jobs, [])
        waiting: list[tuple[Example, Floats | None]] = []

        def close_batch() -> None:
            nonlocal room
            frames = np.concatenate([own for _, own in waiting if own is not None]) if room > 0 else None
            room -= 0 if frames is None else frames.nbytes
            data.batches.append(Batch([example for example, _ in waiting], load, frames is not None, frames))
            waiting.clear()

        for outcome in map_utterances(start, corpus, jobs=jobs, label="Loading"):
            if isinstance(outcome, Failure):
                data.failures.append(outcome)
                continue
            data.checksums.append(outcome[1])
            waiting.append(outcome[::2])
            if sum(len(example.aligned.states) for example, _ in waiting) >= FRAMES_PER_BATCH:
                close_batch()
        if waiting:
            close_batch()
        if not data.batches:
            raise nothing_to_train_on(data.failures)
        return data

    @classmethod
    def aligned_by(
        cls, model: Emissions, corpus: Corpus, language: Language, load: Loader, *, memory_mb: int, jobs: int
    ) -> "TrainingSet":
        align = functools.partial(Aligned.to_words, model)
        return cls.of(corpus, language, load, align, memory_mb=memory_mb, jobs=jobs)

    @property
    def examples(self) -> list[Example]:
        return [example for batch in self.batches for example in batch.examples]

    def use(self, load: Loader) -> None:
        """Change the features. The alignments stay."""
        for batch in self.batches:
            batch.load, batch.kept = load, None

    def map(self, function: Callable[[Batch], Result]) -> Iterator[Result]:
        return spread(function, self.batches, jobs=self.jobs)

    def sum(self, function: Callable[[Batch], Result]) -> Result:
        return functools.reduce(operator.add, self.map(function))

    def realign(self, model: Emissions) -> None:
        for batch, found in zip(
            self.batches, self.map(lambda batch: batch.realigned(model, batch.frames)), strict=True
        ):
            batch.take(found)

    def accumulate(self, model: GaussianMixtures, *, realign: bool) -> Statistics:
        """Each job sums its own batches, so that only one set of sums comes back from it."""
        count = min(task_count(self.jobs), len(self.batches))
        groups, total = [self.batches[k::count] for k in range(count)], None
        outcomes = spread(functools.partial(_accumulated, model, realign), groups, jobs=count)
        for (statistics, realigned), batches in zip(outcomes, groups):
            total = statistics if total is None else total + statistics
            for batch, found in zip(batches, realigned):
                batch.take(found)
        return cast(Statistics, total)

    def alignments(self) -> dict[str, np.ndarray]:
        states, entered = map(np.concatenate, zip(*(example.aligned for example in self.examples)))
        return {"aligned_states": states.astype(np.uint16), "aligned_entered": entered}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        """Take up what `alignments` gave."""
        ends = np.cumsum([len(example.aligned.states) for example in self.examples])[:-1]
        states, entered = arrays["aligned_states"].astype(np.int32), arrays["aligned_entered"]
        for example, *aligned in zip(self.examples, np.split(states, ends), np.split(entered, ends)):
            example.aligned = Aligned(*aligned)
