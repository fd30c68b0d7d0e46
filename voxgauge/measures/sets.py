"""The sets by name, and measuring a recording or a corpus with them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.intervals import Annotations
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.cough.phases import as_phases
from voxgauge.errors import UsageError
from voxgauge.features.layers import Layers
from voxgauge.features.mfcc import Mfcc
from voxgauge.jobs.spread import map_utterances
from voxgauge.measures import bispectrum, channel, cough, cry, modulation, spectral, voice, wavelet
from voxgauge.measures.sound import MFCC, Sound
from voxgauge.measures.wavrx import WAVRX, WavRxSet
from voxgauge.results import Cell


class MeasureSet(NamedTuple):
    columns: Sequence[str]
    measure: Callable[[Sound], Sequence[float] | Doubles]


AnySet = MeasureSet | WavRxSet
SETS: dict[str, AnySet] = {
    "voice": MeasureSet(voice.COLUMNS, voice.voice_measures),
    "modulation": MeasureSet(modulation.COLUMNS, modulation.modulation_measures),
    "lp": MeasureSet(spectral.LP_COLUMNS, spectral.lp_measures),
    "cough": MeasureSet(cough.COLUMNS, cough.cough_measures),
    "mfcc": MeasureSet(spectral.MFCC_COLUMNS, spectral.mfcc_measures),
    "cry": MeasureSet(cry.COLUMNS, cry.cry_measures),
    "bispectrum": MeasureSet(bispectrum.COLUMNS, bispectrum.bispectrum_measures),
    "wavelet": MeasureSet(wavelet.COLUMNS, wavelet.wavelet_measures),
    "channel": MeasureSet(channel.COLUMNS, channel.channel_measures),
}
_DIGITS = 6


def set_names(given: str | Sequence[str]) -> tuple[str, ...]:
    """Names may be joined by commas, as in `voice,mfcc`."""
    text = given if isinstance(given, str) else ",".join(given)
    return tuple(dict.fromkeys(text.lower().replace(",", " ").split()))


def sets_named(sets: str | Sequence[str], made: Mapping[str, AnySet | None]) -> dict[str, AnySet]:
    """`made` holds the sets that come from a model. If `wavrx` is not there, it is untrained."""
    known = SETS | {name: own for name, own in made.items() if own}
    if not (names := set_names(sets)) or any(name not in (*known, WAVRX) for name in names):
        wrong = next((name for name in names if name not in (*known, WAVRX)), "")
        raise UsageError(f"'{wrong}' is not a set of measures.", f"Choose from: {', '.join([*SETS, WAVRX])}.")
    return {name: known.get(name) or WavRxSet.untrained(Layers.of()) for name in names}


def columns_of(sets: Mapping[str, AnySet]) -> list[str]:
    return [column for own in sets.values() for column in own.columns]


def measure_sound(sound: Sound, sets: Mapping[str, AnySet]) -> Doubles:
    """Values keep six digits, so that a table of them gives the same results as the audio."""
    values = np.concatenate([own.measure(sound) for own in sets.values()])
    values[~np.isfinite(values)] = np.nan
    scales = 10.0 ** np.clip(_DIGITS - 1 - np.floor(np.log10(np.abs(values) + 1e-300)), 0, 20)
    return np.round(values * scales) / scales


def _cells(values: Doubles) -> list[float | None]:
    return [None if value != value else value for value in values.tolist()]


@dataclass(frozen=True, eq=False)
class Measures:
    utterance: Utterance
    seconds: float
    columns: Sequence[str]
    array: Doubles

    @property
    def values(self) -> dict[str, float | None]:
        return dict(zip(self.columns, _cells(self.array)))

    def rows(self) -> list[tuple[Cell, ...]]:
        return [(self.utterance.name, self.utterance.speaker, *_cells(self.array))]

    def tiers(self) -> dict[str, list[Interval]]:
        return {}


def measure_corpus(
    corpus: Corpus,
    sets: str | Sequence[str] = "voice",
    *,
    phase_tier: str | None = None,
    marks: Annotations | None = None,
    filterbank: Mfcc | None = None,
    wavrx: WavRxSet | None = None,
    jobs: int = 0,
) -> Iterator[Measures | Failure]:
    """Yield measures or a failure for every input. `phase_tier` names the user's own marks of a cough's phases."""
    columns, marked = columns_of(chosen := sets_named(sets, {WAVRX: wavrx})), marks or Annotations()

    def measure(utterance: Utterance) -> Measures:
        audio = read_audio(utterance)
        phases = as_phases(marked.get(utterance, phase_tier, audio.seconds)) if phase_tier else None
        return Measures(
            utterance, audio.seconds, columns, measure_sound(Sound(audio, phases, filterbank or MFCC), chosen)
        )

    return map_utterances(measure, corpus, jobs=jobs, label="Measuring")


def measure_samples(
    samples: np.ndarray,
    rate: int,
    sets: str | Sequence[str] = "voice",
    *,
    filterbank: Mfcc | None = None,
    wavrx: WavRxSet | None = None,
) -> dict[str, float | None]:
    """Measure samples shaped (samples,) or (samples, channels). An undefined measure is None."""
    chosen, sound = (
        sets_named(sets, {WAVRX: wavrx}),
        Sound(Audio.from_array(samples, rate), mfcc=filterbank or MFCC),
    )
    return dict(zip(columns_of(chosen), _cells(measure_sound(sound, chosen))))
