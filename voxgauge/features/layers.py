"""A front end that keeps whole layers of a pretrained encoder, side by side, every 20 ms, as float16."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import Audio
from voxgauge.features.encoder import DEFAULT_ENCODER, FOLDER_VARIABLE, HOP, RATE, Encoder

_DEPTHS = tuple(k / 6 for k in range(1, 7))
"""Neighbouring layers are much alike, and each costs 276 MB an hour."""


@dataclass(frozen=True)
class Layers:
    encoder: Encoder
    width: int

    frame_shift = HOP / RATE
    max_frequency = RATE / 2

    @classmethod
    def of(cls, source: str | Path | None = None, layers: Sequence[int] = ()) -> "Layers":
        """`source` is a hub name or a folder. By default, six layers spread over the whole stack are read."""
        encoder = Encoder.of(str(source or os.environ.get(FOLDER_VARIABLE) or DEFAULT_ENCODER), layers, _DEPTHS)
        return cls(encoder, encoder.open().config["width"])

    def found_in(self, folder: str | Path | None) -> "Layers":
        """Open the encoder, from this folder or that of VOXGAUGE_ENCODER if there is one, and else by its name."""
        folder = folder or os.environ.get(FOLDER_VARIABLE)
        encoder = replace(self.encoder, folder=os.path.abspath(folder)) if folder else self.encoder
        encoder.open()
        return replace(self, encoder=encoder)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.encoder.layers), self.width

    @property
    def dimension(self) -> int:
        return len(self.encoder.layers) * self.width

    def __call__(self, audio: Audio, repetitions: int = 1) -> Floats:
        return np.concatenate([rows.astype(np.float16) for rows in self.encoder.rows(audio.at(RATE))])
