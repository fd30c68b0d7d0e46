"""The coughs in a recording or a corpus. Everything here is model-labelled."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Doubles
from voxgauge.corpus.audio import MAX_LONG_SECONDS, Audio, read_audio
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.cough.detector import bundled_detector, chances_in, events_in
from voxgauge.cough.phases import find_phases
from voxgauge.features.framing import blocks_of, too_brief
from voxgauge.features.levels import FRAME, HOP, RATE, band_levels
from voxgauge.features.pitch import track_pitch
from voxgauge.jobs.spread import map_utterances
from voxgauge.results import IN_MEMORY, Cell, frame_times

COLUMNS = ("utt", "tier", "label", "start", "end", "confidence", "note")
PHASE_TIER = "model-labelled phases"
_WINDOW, _CONTEXT = 1500, 150
"""In frames. Levels are taken against a window's own noise and peak, as in the clips that were learned from."""


@dataclass(frozen=True, eq=False)
class Coughs:
    utterance: Utterance
    seconds: float
    coughs: tuple[Interval, ...]
    confidences: tuple[float, ...]
    phases: tuple[Interval, ...]
    chances: Doubles
    """That a cough sounds, in each 10 ms."""

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        name = self.utterance.name
        for (start, end, label), confidence in zip(self.coughs, self.confidences):
            yield name, "coughs", label, start, end, confidence, None
        yield from ((name, PHASE_TIER, label, start, end, None, None) for start, end, label in self.phases)
        if not self.coughs:
            yield name, None, None, None, None, None, "no cough"

    def tiers(self) -> dict[str, list[Interval]]:
        return {"coughs": list(self.coughs)} | ({PHASE_TIER: list(self.phases)} if self.phases else {})


def coughs_in(
    audio: Audio, detector: Convolutions, utterance: Utterance = IN_MEMORY, *, phases: bool = True
) -> Coughs:
    samples = audio.at(RATE)
    if (count := len(samples) // HOP) < 10:
        raise too_brief(audio)
    edges, parts = np.linspace(0, count, 2 + count // (_WINDOW + 1)).astype(int), []
    for first, last in zip(edges, edges[1:]):
        start = max(first - _CONTEXT, 0)
        own = samples[start * HOP : (last + _CONTEXT) * HOP]
        parts.append(chances_in(band_levels(own), detector)[:, first - start : last - start] * own.any())
    chances = np.hstack(parts)
    events, found = events_in(chances), []
    if phases and events:
        voiced = track_pitch(Audio(samples, RATE)).f0 > 0
        found = find_phases(events, np.diff(blocks_of(samples, HOP)).var(axis=1), voiced)

    def placed(interval: Interval) -> Interval:
        start, end = frame_times(interval[:2], 1, utterance, audio.seconds)
        return Interval(start, end, interval.label)

    coughs = tuple(placed(Interval(start * FRAME, end * FRAME, "cough")) for start, end in events)
    confidences = tuple(round(float(chances[0, start:end].mean()), 3) for start, end in events)
    return Coughs(utterance, audio.seconds, coughs, confidences, tuple(map(placed, found)), chances[0])


def find_coughs(samples: np.ndarray, rate: int, *, model: Convolutions | None = None) -> Coughs:
    """Find the coughs and their phases in samples shaped (samples,) or (samples, channels)."""
    return coughs_in(Audio.from_array(samples, rate, max_seconds=MAX_LONG_SECONDS), model or bundled_detector())


def detect_coughs(
    corpus: Corpus, model: Convolutions | None = None, *, phases: bool = False, jobs: int = 0
) -> Iterator[Coughs | Failure]:
    """Yield the coughs or a failure for every input."""
    detector = model or bundled_detector()
    return map_utterances(
        lambda u: coughs_in(read_audio(u, max_seconds=MAX_LONG_SECONDS), detector, u, phases=phases),
        corpus,
        jobs=jobs,
        label="Listening",
    )
