"""What every front end offers, and how its settings are stored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Protocol, cast

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import Audio
from voxgauge.errors import InputError
from voxgauge.features.encoded import Encoded
from voxgauge.features.encoder import Encoder
from voxgauge.features.layers import Layers
from voxgauge.features.learned import LearnedCepstra
from voxgauge.features.mfcc import Mfcc
from voxgauge.features.tensorgram import Tensorgram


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


_KINDS: dict[str, Any] = {"mfcc": Mfcc, "learned": LearnedCepstra, "imported": Imported, "tensorgram": Tensorgram}


def describe(front_end: Any) -> dict[str, Any]:
    if isinstance(front_end, Encoded | Layers):
        encoder = {key: value for key, value in asdict(front_end.encoder).items() if key != "folder"}
        if isinstance(front_end, Layers):
            return {"kind": "layers", **encoder, "width": front_end.width}
        return {"kind": "encoded", **encoder, "mfcc": describe(front_end.mfcc)}
    return {"kind": next(name for name, kind in _KINDS.items() if type(front_end) is kind), **asdict(front_end)}


def learned_arrays(front_end: FrontEnd) -> dict[str, np.ndarray]:
    """What must be stored beside the description."""
    return {"components": front_end.components.astype(np.float16)} if isinstance(front_end, Encoded) else {}


def restore(description: dict[str, Any], arrays: Mapping[str, Any]) -> FrontEnd:
    settings: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in description.items()}
    if (kind := settings.pop("kind")) not in ("encoded", "layers"):
        return _KINDS[kind](**settings)
    encoder = Encoder(settings["name"], settings["layers"], settings["fingerprint"])
    if kind == "layers":
        return Layers(encoder, settings["width"])
    return Encoded(encoder, cast(Mfcc, restore(settings["mfcc"], {})), arrays["components"][()])


def restore_filterbank(description: dict[str, Any] | None) -> Mfcc | None:
    return cast(Mfcc, restore(description, {})) if description else None
