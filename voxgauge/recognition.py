"""Phone recognition with no transcript: lattices, confusion networks and their best phones."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from voxgauge.corpus.audio import Audio
from voxgauge.corpus.records import Corpus, Failure, Interval, Utterance
from voxgauge.features.archive import FeatureArchive
from voxgauge.jobs.local import sparing
from voxgauge.jobs.spread import map_utterances
from voxgauge.model import Model, load_model
from voxgauge.observation import Observation, observe, observe_audio
from voxgauge.results import IN_MEMORY, Cell, frame_times
from voxgauge.search.confusion import ConfusionNetwork
from voxgauge.search.lattice import Lattice
from voxgauge.search.phone_decoder import PhoneDecoder

View = Literal["best", "network", "lattice"]

COLUMNS: dict[View, tuple[str, ...]] = {
    "best": ("utt", "phone", "start", "end", "posterior"),
    "network": ("utt", "slot", "start", "end", "phone", "posterior"),
    "lattice": ("utt", "phone", "start", "end", "posterior"),
}
NOTHING = "<eps>"


@dataclass(frozen=True)
class Recognition:
    utterance: Utterance
    seconds: float
    phones: tuple[str, ...]
    frame_shift: float
    lattice: Lattice
    network: ConfusionNetwork
    view: View = "best"
    """What `rows` lists."""
    min_posterior: float = 0.01

    def times(self, frames: np.ndarray) -> list[float]:
        return frame_times(frames.tolist(), self.frame_shift, self.utterance, self.seconds)

    def _best(self) -> Iterator[tuple[str, float, float, float]]:
        network, reached = self.network, 0.0
        slots = network.consensus.tolist(), self.times(network.starts), self.times(network.ends)
        for phone, start, end, posterior in zip(*slots, network.posteriors.max(axis=1).tolist()):
            if phone:
                start = max(start, reached)  # slots' mean times can overlap a little
                reached = max(end, round(start + 0.001, 3))
                yield self.phones[phone], start, reached, round(posterior, 4)

    def tiers(self) -> dict[str, list[Interval]]:
        return {"phones": [Interval(start, end, phone) for phone, start, end, _ in self._best()]}

    def rows(self) -> list[tuple[Cell, ...]]:
        name = self.utterance.name
        if self.view == "best":
            # A recording in which nothing was heard keeps a row, so that it does not vanish from the table.
            return [(name, *row) for row in self._best()] or [(name, None, None, None, None)]
        if self.view == "lattice":
            units, starts, ends, posteriors = (
                column[self.lattice.posteriors >= self.min_posterior] for column in self.lattice
            )
            arcs = zip(units.tolist(), self.times(starts), self.times(ends), _rounded(posteriors))
            return [(name, self.phones[unit], *rest) for unit, *rest in arcs]
        starts_at, ends_at, labels = (
            self.times(self.network.starts),
            self.times(self.network.ends),
            (NOTHING, *self.phones[1:]),
        )
        slots, phones = np.nonzero(self.network.posteriors >= self.min_posterior)
        posteriors = self.network.posteriors[slots, phones]
        order = np.lexsort((-posteriors, slots))
        entries = zip(slots[order].tolist(), phones[order].tolist(), _rounded(posteriors[order]))
        rows: list[tuple[Cell, ...]] = [
            (name, slot, starts_at[slot], ends_at[slot], labels[phone], p) for slot, phone, p in entries
        ]
        return rows or [(name, 0, *self.times(np.array([0, np.inf])), NOTHING, 1.0)]


def _rounded(posteriors: np.ndarray) -> list[float]:
    return posteriors.astype(np.float64).round(4).tolist()


class _Recogniser:
    """Threads may share it."""

    def __init__(self, model: Model | None, bigram: bool, view: View, min_posterior: float) -> None:
        self.model, self._view, self._min_posterior = model or load_model(), view, min_posterior
        self._decoders = {
            band: PhoneDecoder(band.emissions.topology, band.log_bigram if bigram else None)
            for band in self.model.bands
        }

    def __call__(self, utterance: Utterance, seen: Observation) -> Recognition:
        emissions, phones = seen.band.emissions, self.model.language.phones
        log_likelihoods = emissions.log_likelihoods(seen.frames, emissions.topology.all_states)
        lattice, network, _ = self._decoders[seen.band](log_likelihoods)
        shift = emissions.front_end.frame_shift
        return Recognition(
            utterance, seen.seconds, phones, shift, lattice, network, self._view, self._min_posterior
        )


_recogniser = functools.lru_cache(maxsize=2)(_Recogniser)


def recognize_phones(
    corpus: Corpus,
    model: Model | None = None,
    *,
    bigram: bool = True,
    view: View = "best",
    min_posterior: float = 0.01,
    features: FeatureArchive | None = None,
    jobs: int = 0,
) -> Iterator[Recognition | Failure]:
    """Yield a recognition or a failure for every input, under the model's phone bigram or a zerogram."""
    recognise = _Recogniser(model, bigram, view, min_posterior)
    return map_utterances(
        lambda u: recognise(u, observe(u, recognise.model, features)), corpus, jobs=jobs, label="Recognising"
    )


@sparing(0)
def find_phones(
    samples: np.ndarray,
    rate: int,
    *,
    model: Model | None = None,
    bigram: bool = True,
    view: View = "best",
    min_posterior: float = 0.01,
) -> Recognition:
    """Recognise the phones in samples shaped (samples,) or (samples, channels)."""
    recognise = _recogniser(model, bigram, view, min_posterior)
    return recognise(IN_MEMORY, observe_audio(Audio.from_array(samples, rate), recognise.model))
