"""A recording, with the analyses that several sets of measures share."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Bools, Doubles, Floats
from voxgauge.corpus.audio import Audio
from voxgauge.corpus.records import Interval
from voxgauge.errors import InputError
from voxgauge.features.bandwidth import bandwidth
from voxgauge.features.framing import blocks_of
from voxgauge.features.mfcc import Mfcc, speech_level
from voxgauge.features.periodicity import HOP, RATE
from voxgauge.features.pitch import track_pitch

MFCC = Mfcc()
MIN_SECONDS = 0.1
_SOUNDING_DB = 25.0


@dataclass
class Sound:
    audio: Audio
    phases: Sequence[Interval] | None = None
    """A cough's phases, where the user has marked them."""
    mfcc: Mfcc = MFCC

    def __post_init__(self) -> None:
        heard = self.audio.samples != 0  # recorders pad with zeros
        if not np.ptp(self.audio.samples):
            raise InputError("the recording is digital silence.", "Check that the microphone was on.")
        kept = self.audio.samples[heard.argmax() : len(heard) - heard[::-1].argmax()]
        if len(kept) < MIN_SECONDS * self.audio.rate:
            raise InputError(f"the sound lasts only {len(kept) / self.audio.rate:.3f} s.", "Record it again.")
        kept = kept - kept.mean()
        self.trimmed = Audio(kept / max(np.abs(kept).max(), np.float32(1e-20)), self.audio.rate)

    @functools.cached_property
    def samples(self) -> Floats:
        """At 16 kHz. Frames are 10 ms of these."""
        return self.trimmed.at(RATE)

    @functools.cached_property
    def bandwidth(self) -> float:
        return bandwidth(self.trimmed)

    @functools.cached_property
    def powers(self) -> Floats:
        return blocks_of(self.samples, HOP).var(axis=1) + np.float32(1e-20)

    @functools.cached_property
    def sounding(self) -> Bools:
        """The frames within 25 dB of the usual level of the sound."""
        return self.powers > speech_level(self.powers, 0.0)[0] * 10 ** (-_SOUNDING_DB / 10)

    @functools.cached_property
    def f0(self) -> Doubles:
        f0 = track_pitch(Audio(self.samples, RATE)).f0[: len(self.powers)]
        return np.pad(f0, (0, len(self.powers) - len(f0))).astype(np.float64)


def mean(values: np.ndarray, least: int = 1) -> float:
    """Of the values that are defined, if there are at least so many."""
    values = values[np.isfinite(values)]
    return float(values.mean()) if len(values) >= least else np.nan


def deviation(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def median(values: np.ndarray) -> float:
    values = values[np.isfinite(values)]
    return float(np.median(values)) if len(values) else np.nan
