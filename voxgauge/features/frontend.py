"""What every front end offers, and how its settings are stored."""

from dataclasses import asdict, dataclass
from typing import Any, Protocol

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import Audio
from voxgauge.errors import InputError
from voxgauge.features.mfcc import Mfcc


class FrontEnd(Protocol):
    """A frozen dataclass of settings. Two front ends that are equal give the same frames."""

    @property
    def frame_shift(self) -> float: ...

    @property
    def dimension(self) -> int: ...

    @property
    def max_frequency(self) -> float: ...

    def __call__(self, audio: Audio, repetitions: int = 1) -> Floats:
        """A word said ten times tells no more about the microphone than once, so `repetitions` discounts it."""


@dataclass(frozen=True)
class Imported:
    """Features that another program made."""

    dimension: int
    frame_shift: float = 0.01
    max_frequency: float = 0.0

    def __call__(self, audio: Audio, repetitions: int = 1) -> Floats:
        advice = "Make them with the same program, run 'voxgauge features import', and pass --features."
        raise InputError("the model needs imported features, and none were given for this recording.", advice)


_KINDS: dict[str, Any] = {"mfcc": Mfcc, "imported": Imported}


def describe(front_end: Any) -> dict[str, Any]:
    return {"kind": next(name for name, kind in _KINDS.items() if type(front_end) is kind), **asdict(front_end)}


def restore(description: dict[str, Any]) -> FrontEnd:
    settings = {key: tuple(value) if isinstance(value, list) else value for key, value in description.items()}
    return _KINDS[str(settings.pop("kind"))](**settings)
