"""What every task's result offers to the writers."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from voxgauge.corpus.records import Interval, Recording, Utterance

Cell = str | int | float | None

IN_MEMORY = Utterance("samples", Recording("samples", ""))
"""The utterance of a result whose audio came as an array."""


class Result(Protocol):
    @property
    def utterance(self) -> Utterance: ...

    @property
    def seconds(self) -> float:
        """The length of the utterance."""

    def rows(self) -> Iterable[Sequence[Cell]]:
        """Return the rows of the task's table."""

    def tiers(self) -> dict[str, list[Interval]]:
        """Return the tiers of its TextGrid, in seconds from the start of the recording."""


def frame_times(frames: Iterable[float], frame_shift: float, utterance: Utterance, seconds: float) -> list[float]:
    """Turn frame boundaries into times in the recording, to the millisecond and never past the utterance's end."""
    last = int((utterance.start + seconds) * 1000 + 1e-6) / 1000
    return [min(round(utterance.start + frame * frame_shift, 3), last) for frame in frames]
