"""The analysis of a recording of cries. Its modes are model-labelled."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Doubles, Longs
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.features.contours import Prosody, measure_prosody
from voxgauge.features.periodicity import RATE
from voxgauge.features.pitch import FRAME_SHIFT
from voxgauge.infants.modes import MODES, harmonic_breaks, modes_of, units_in
from voxgauge.jobs.spread import map_utterances
from voxgauge.results import IN_MEMORY, Cell, frame_times

COLUMNS = ("utt", "tier", "label", "start", "end", "f0_min", "f0_mean", "f0_max", "note")
UNIT_TIER, MODE_TIER = "cry units", "model-labelled modes"
_MIN_VOICED_FRAMES, _LOW_HZ = 8, 200
_NO_CRY, _LOW_NOTE = "no cry", f"under {_LOW_HZ} Hz: perhaps an adult's voice"


@dataclass(frozen=True, eq=False)
class Cries:
    utterance: Utterance
    seconds: float
    prosody: Prosody
    unit_frames: list[tuple[int, int]]
    frame_modes: Longs

    def _spans(self) -> Iterator[tuple[str, str, int, int]]:
        yield from ((UNIT_TIER, "cry", start, end) for start, end in self.unit_frames)
        for start, end in itertools.pairwise(
            np.flatnonzero(np.diff(self.frame_modes, prepend=-2, append=-2)).tolist()
        ):
            if self.frame_modes[start] >= 0:
                yield MODE_TIER, MODES[self.frame_modes[start]], start, end

    def _times(self, *frames: int) -> list[float]:
        return frame_times(frames, FRAME_SHIFT, self.utterance, self.seconds)

    def tiers(self) -> dict[str, list[Interval]]:
        tiers: dict[str, list[Interval]] = {MODE_TIER: [], UNIT_TIER: []}
        for tier, label, *frames in self._spans():
            start, end = self._times(*frames)
            tiers[tier].append(Interval(start, end, label))
        return tiers

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        for tier, label, start, end in self._spans():
            pitches = (None if x != x else round(x, 1) for x in pitch_range(self.prosody.f0[start:end]))
            note = _LOW_NOTE if tier == UNIT_TIER and self._is_low(start, end) else None
            yield self.utterance.name, tier, label, *self._times(start, end), *pitches, note
        if not self.unit_frames:
            yield self.utterance.name, *[None] * 7, _NO_CRY

    def _is_low(self, start: int, end: int) -> bool:
        return pitch_range(self.prosody.f0[start:end])[1] < _LOW_HZ

    def overview(self) -> dict[str, Cell]:
        """The recording in a few figures, under their headings."""
        modes, mean = self.frame_modes[self.frame_modes >= 0], pitch_range(self.prosody.f0)[1]
        low = sum(self._is_low(*unit) for unit in self.unit_frames)
        return {
            "Cry units": len(self.unit_frames),
            "Mean F0, Hz": None if np.isnan(mean) else round(mean),
            "Commonest mode": MODES[np.bincount(modes).argmax()] if len(modes) else None,
            "Note": f"{low} {_LOW_NOTE}" if low else None if len(modes) else _NO_CRY,
        }


def pitch_range(f0: np.ndarray) -> list[float]:
    """The least, the mean and the most of the voiced frames. One stray frame sets no extreme."""
    if not len(f0 := np.sort(f0[f0 > 0])):
        return [np.nan] * 3
    return [float(f0[int(len(f0) > 4)]), float(f0.mean()), float(f0[-1 - (len(f0) > 4)])]


def cries_in(audio: Audio, utterance: Utterance = IN_MEMORY) -> Cries:
    """Any loud sound is taken for a cry, unless nothing in the recording is voiced."""
    wide = Audio(audio.at(RATE), RATE)
    prosody = measure_prosody(wide)
    levels: Doubles = 10 * np.log10(prosody.powers[1:].sum(axis=0, dtype=np.float64) + 1e-20)
    f0, breaks = harmonic_breaks(
        wide.samples / (np.abs(wide.samples).max() + np.float32(1e-20)), prosody.f0.astype(np.float64)
    )
    units = units_in(levels) if np.count_nonzero(f0) >= _MIN_VOICED_FRAMES else []
    modes = modes_of(units, levels, f0, breaks)
    prosody = prosody._replace(f0=np.where(modes < 0, 0, f0).astype(np.float32))
    return Cries(utterance, audio.seconds, prosody, units, modes)


def find_cries(samples: np.ndarray, rate: int) -> Cries:
    """Analyse samples shaped (samples,) or (samples, channels)."""
    return cries_in(Audio.from_array(samples, rate))


def analyse_cries(corpus: Corpus, *, jobs: int = 0) -> Iterator[Cries | Failure]:
    return map_utterances(lambda u: cries_in(read_audio(u), u), corpus, jobs=jobs, label="Listening")
