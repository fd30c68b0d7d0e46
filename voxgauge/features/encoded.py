"""A front end on a pretrained encoder.

A frame lasts 10 ms. It holds MFCCs, which place boundaries finely, and then the principal components of the
encoder's layers, interpolated from its 20 ms rows. Frames are float16, since an hour of them is 400 MB even so.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.audio import Audio
from voxgauge.features.encoder import RATE, Encoder
from voxgauge.features.mfcc import Mfcc


@dataclass(frozen=True)
class Encoded:
    encoder: Encoder
    mfcc: Mfcc
    components: Floats = field(compare=False, repr=False)
    """(the layers' width + 1, components), with the bias last."""
    checksum: int = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "components", self.components.astype(np.float16).astype(np.float32))
        object.__setattr__(self, "checksum", zlib.crc32(self.components.tobytes()))

    @classmethod
    def fitted(cls, encoder: Encoder, mfcc: Mfcc, rows: Iterable[Floats], count: int) -> "Encoded":
        """Find up to `count` components of these rows. They are half whitened, with a mean variance of 1."""
        sample = np.concatenate(list(rows))
        mean, deviation = sample.mean(axis=0), sample.std(axis=0) + 1e-4
        sample = (sample - mean) / deviation
        variances, axes = np.linalg.eigh((sample.T @ sample / len(sample)).astype(np.float64))
        variances, axes = np.maximum(variances[::-1][:count], 1e-3), axes[:, ::-1][:, :count]
        matrix = axes / deviation[:, None] / np.sqrt(np.sqrt(variances) * np.sqrt(variances).mean())
        return cls(encoder, mfcc, np.vstack([matrix, -mean @ matrix]))

    @property
    def frame_shift(self) -> float:
        return self.mfcc.frame_shift

    @property
    def max_frequency(self) -> float:
        return self.mfcc.max_frequency

    @property
    def dimension(self) -> int:
        return self.mfcc.dimension + self.components.shape[1]

    def components_in(self, frames: Floats) -> Floats:
        return frames[:, self.mfcc.dimension :]

    def __call__(self, audio: Audio, repetitions: int = 1) -> Floats:
        audio = Audio(audio.at(RATE), RATE)
        cepstra = self.mfcc(audio, repetitions)
        frames, done = np.empty((len(cepstra), self.dimension), np.float16), 0
        frames[:, : cepstra.shape[1]] = cepstra
        for rows in self.encoder.rows(audio.samples):
            rows = rows @ self.components[:-1] + self.components[-1]
            around = np.pad(rows, [(1, 1), (0, 0)], "edge")
            halves = 0.75 * rows[:, None] + 0.25 * np.stack([around[:-2], around[2:]], axis=1)
            own = frames[done : done + 2 * len(rows), cepstra.shape[1] :]
            own[:], done = halves.reshape(-1, rows.shape[1])[: len(own)], done + 2 * len(rows)
        return frames  # type: ignore[return-value]
