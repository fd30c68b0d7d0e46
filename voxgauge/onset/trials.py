"""The trials of an experiment: which audio to search, between which times. Times are seconds in the file."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from voxgauge.corpus.records import Corpus, Failure, Recording, Shard, Utterance
from voxgauge.corpus.textfile import composed
from voxgauge.errors import UsageError
from voxgauge.jobs.shards import shard_of

NO_AUDIO = Utterance("", Recording("", ""))


class Window(NamedTuple):
    """Where to look for an onset, from the stimulus if there is one."""

    start: float = 0.0
    end: float = math.inf

    @classmethod
    def of_ms(cls, start: float | None, end: float | None) -> "Window":
        window = cls((start or 0) / 1000, math.inf if end is None else end / 1000)
        if not window.end - window.start >= 0.05 or not math.isfinite(window.start):
            raise UsageError("the window is shorter than 50 ms.", "Give it in milliseconds, as in 200:2500.")
        return window


@dataclass(frozen=True)
class Trial:
    utterance: Utterance
    """Its start and end are the window, and its text is the expected word. `NO_AUDIO` for a row with none."""
    file: str
    stimulus: float | None = None
    cells: tuple[str, ...] = ()
    """Its row of the user's table."""
    failure: Failure | None = None
    place: int | None = None
    """In a shard, where it stands among all the trials."""


@dataclass(frozen=True)
class Trials:
    trials: tuple[Trial, ...]
    header: tuple[str, ...] = ()
    """Of the user's table."""
    files: frozenset[str] = frozenset()
    has_stimuli: bool = False
    part: Shard | None = None

    @property
    def corpus(self) -> Corpus:
        usable = tuple(trial.utterance for trial in self.trials if trial.utterance is not NO_AUDIO)
        return Corpus(
            usable, tuple(trial.failure for trial in self.trials if trial.failure), self.files, self.part
        )

    def shard(self, index: int, count: int, settings: str = "") -> "Trials":
        """Return part `index` of `count`, counting from 1. Rows with no audio go to the first."""
        corpus = shard_of(self.corpus, index, count, settings)
        mine = {utterance.name for utterance in corpus.utterances} | ({NO_AUDIO.name} if index == 1 else set())
        kept = (replace(trial, place=k) for k, trial in enumerate(self.trials) if trial.utterance.name in mine)
        return replace(self, trials=tuple(kept), part=corpus.part)


def windowed(utterance: Utterance, window: Window | None, origin: float) -> Utterance:
    """Put the window at `origin`. It never runs past the utterance's own end."""
    start, end = window or Window()
    end = min(origin + end, utterance.end or math.inf)
    return replace(utterance, start=max(origin + start, 0), end=end if end < math.inf else None)


def _file_name(utterance: Utterance) -> str:
    source = composed(os.path.basename(utterance.recording.source))
    stem, suffix = os.path.splitext(source)
    return utterance.name + suffix if utterance.name.rpartition("/")[2] == stem else utterance.name


def trials_of(corpus: Corpus, window: Window | None = None) -> Trials:
    """Make a trial of each utterance."""
    failed: Sequence[Trial] = [Trial(NO_AUDIO, failure.name, failure=failure) for failure in corpus.failures]
    usable = [Trial(windowed(u, window, u.start), _file_name(u)) for u in corpus.utterances]
    return Trials((*failed, *usable), files=corpus.files)
