"""Utterances, corpora and failures. Times are seconds from the start of the recording."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from voxgauge.errors import VoxgaugeError


@dataclass(frozen=True, slots=True)
class Recording:
    name: str
    source: str
    """A path, or a shell command that prints the audio."""
    is_command: bool = False
    inline: str | None = None
    """The audio file itself in base64, where a table holds it. `source` then says where."""


@dataclass(frozen=True, slots=True)
class Utterance:
    name: str
    recording: Recording
    text: str | None = None
    speaker: str | None = None
    session: str | None = None
    start: float = 0.0
    end: float | None = None
    phones: tuple[tuple[str, ...], ...] | None = None
    """The expected phones of each word of `text`, where the corpus fixes them."""
    read_as_western: bool = False
    """`text` is from a file that is not Unicode, so its accents are right only in a language of Western Europe."""

    @property
    def is_segment(self) -> bool:
        return self.start > 0 or self.end is not None


@dataclass(frozen=True, slots=True)
class Failure:
    """An input that has no result, and why."""

    name: str
    source: str
    cause: str
    advice: str = ""

    @classmethod
    def of(cls, utterance: Utterance, error: VoxgaugeError) -> "Failure":
        return cls(utterance.name, utterance.recording.source, error.cause, error.advice)

    def __str__(self) -> str:
        where = self.source if Path(self.source).stem == Path(self.name).name else f"{self.name} ({self.source})"
        return f"{where}: {self.cause}" + (f"\n  {self.advice}" if self.advice else "")


Outcome = TypeVar("Outcome")


def apart(outcomes: Iterable[Outcome | Failure]) -> tuple[list[Outcome], list[Failure]]:
    """Return the results, and the failures."""
    outcomes = list(outcomes)
    return [x for x in outcomes if not isinstance(x, Failure)], [x for x in outcomes if isinstance(x, Failure)]


class Interval(NamedTuple):
    start: float
    end: float
    label: str


class Shard(NamedTuple):
    index_: int
    count_: int
    run: str
    """The same for all shards of one corpus and command."""
    positions: dict[str, int]
    """Where each of its utterances stands in the whole."""


@dataclass(frozen=True)
class Corpus:
    utterances: tuple[Utterance, ...]
    failures: tuple[Failure, ...] = ()
    files: frozenset[str] = frozenset()
    """The transcripts and tables that were read, which no output may replace."""
    part: Shard | None = None

    @classmethod
    def of(cls, entries: Iterable[Utterance | Failure], files: Iterable[str | Path] = ()) -> "Corpus":
        entries = list(entries)
        return cls(
            tuple(entry for entry in entries if isinstance(entry, Utterance)),
            tuple(entry for entry in entries if isinstance(entry, Failure)),
            frozenset(map(str, files)),
        )

    def at_most(self, count: int) -> "Corpus":
        """Return an even sample of no more than `count` utterances, with all the failures."""
        return replace(self, utterances=self.utterances[:: 1 + len(self.utterances) // count])
