"""The evidence about each expected phone, from the transcript's alignment and from a free phone loop."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.corpus.language import ExpectedWord
from voxgauge.features.encoded import Encoded
from voxgauge.kernels.cache import kernel
from voxgauge.model import Band
from voxgauge.pronunciation.slots import SlotContest
from voxgauge.search.forced import too_short
from voxgauge.search.forward_backward import relative_likelihoods
from voxgauge.search.grammars import Liberties
from voxgauge.search.phone_decoder import Decoding, PhoneDecoder
from voxgauge.search.reading import Reading, follow

SLOT_ACOUSTIC_SCALE = 0.12
_PLAINLY_WRONG = 0.01


class Hearing(NamedTuple):
    """What a recording holds, whatever it should say."""

    frames: Floats
    log_likelihoods: Floats
    likelihoods: Floats
    decoding: Decoding


class Evidence(NamedTuple):
    """One entry for each expected phone. Times are frames."""

    word_indexes: Ints
    phones: Ints
    starts: Ints
    ends: Ints
    posteriors: Floats
    """In the confusion network."""
    gop: Doubles
    """Goodness of pronunciation: the aligned path's log-likelihood less the free loop's, a frame."""
    fit: Doubles
    """The free loop's own log-likelihood a frame, which is low for sounds that are not speech."""
    rivals: Doubles
    """(expected phones, phones): who else could stand here, under equal priors. Column 0 is nothing."""
    insertions: Doubles
    """The same for the place before each phone, and in a last row for the place after the last."""
    sounds: Doubles
    """(expected phones, phones): each phone's mean posterior over the aligned frames."""
    others: Ints
    """The frames of other speech since the phone before; the last phone also has those after it."""
    revised: Doubles
    """`rivals` again, with each neighbour that is more plainly wrong taken as what was heard instead."""
    margins: Ints
    """The frames to the nearer end of the recording."""
    embeddings: Floats
    """(expected phones, components): the mean of an encoder's frames. Without an encoder there are no columns."""

    def split(self, word_indexes: Sequence[int]) -> list["Evidence"]:
        """Cut before each of these words, of which the first is 0."""
        columns: tuple[np.ndarray, ...] = self
        firsts = np.searchsorted(self.word_indexes, word_indexes).tolist()
        return [
            Evidence(*(column[first : last + (column is self.insertions)] for column in columns))
            for first, last in zip(firsts, [*firsts[1:], len(self.phones)])
        ]


class Listener:
    """Gathers evidence with one band of a model. Threads may share it."""

    def __init__(self, band: Band) -> None:
        self._emissions = band.emissions
        self._decoder = PhoneDecoder(band.emissions.topology, band.log_bigram)
        self._contest = SlotContest(band.emissions.topology)

    def hear(self, frames: Floats, log_likelihoods: Floats | None = None) -> Hearing:
        if log_likelihoods is None:
            log_likelihoods = self._emissions.log_likelihoods(frames, self._emissions.topology.all_states)
        likelihoods = relative_likelihoods(log_likelihoods, SLOT_ACOUSTIC_SCALE)
        return Hearing(frames, log_likelihoods, likelihoods, self._decoder(log_likelihoods))

    def follow(
        self, hearing: Hearing, words: Sequence[ExpectedWord], liberties: Liberties | None = None
    ) -> Reading:
        if (reading := follow(words, self._emissions.topology, hearing.log_likelihoods, liberties)) is None:
            raise too_short(len(hearing.frames) * self._emissions.front_end.frame_shift)
        return reading

    def weigh(self, hearing: Hearing, reading: Reading) -> Evidence:
        """The evidence's words are the reading's takes."""
        topology, bounds = self._emissions.topology, reading.bounds
        spoken = np.flatnonzero(reading.phones).astype(np.int32)
        phones, starts, ends = reading.phones[spoken], bounds[spoken], bounds[spoken + 1]
        takes = np.searchsorted([take.last for take in reading.takes], spoken, "right").astype(np.int32)

        free = hearing.decoding.frame_log_likelihoods
        sums = np.add.reduceat([reading.fit - free, free], bounds[:-1], axis=1, dtype=np.float64)
        gop, fit = sums[:, spoken] / (ends - starts)

        likelihoods = hearing.likelihoods.copy() if reading.others else hearing.likelihoods
        for start, end in reading.others:  # to the words beside it, other speech is as good as a pause
            likelihoods[start:end, topology.states[0]] = 1
        lefts = np.concatenate([spoken - 1, spoken - 1, spoken[-1:]])
        rights = np.concatenate([spoken + 1, spoken, spoken[-1:] + 1])
        contests = self._contest(likelihoods, reading.phones, bounds, lefts, rights)
        posteriors = hearing.decoding.network.posteriors_of(phones, starts, ends)
        rivals, insertions = contests[: len(spoken)], contests[len(spoken) :]
        revised = self._revised(likelihoods, reading, spoken, rivals)
        owners = topology.roots // topology.states_per_phone
        sounds = _mean_posteriors(hearing.likelihoods, owners, starts, ends, len(topology.states))
        others = np.zeros(len(spoken), np.int32)
        for start, end in reading.others:
            others[np.searchsorted(starts[:-1], start)] += end - start
        margins = np.minimum(starts, bounds[-1] - ends)
        embeddings: np.ndarray = np.empty((len(spoken), 0), np.float32)
        if isinstance(front_end := self._emissions.front_end, Encoded):
            embeddings = np.add.reduceat(front_end.components_in(hearing.frames), bounds[:-1], dtype=np.float32)
            embeddings = embeddings[spoken] / (ends - starts)[:, None].astype(np.float32)
        measures = posteriors, gop, fit, rivals, insertions, sounds, others, revised, margins, embeddings
        return Evidence(takes, phones, starts, ends, *measures)

    def _revised(self, likelihoods: Floats, reading: Reading, spoken: Ints, rivals: Doubles) -> Doubles:
        """A wrong phone hands its frames to its neighbours, which would then look wrong too."""
        own = np.ones(len(reading.phones) + 2)
        own[spoken + 1] = rivals[np.arange(len(spoken)), reading.phones[spoken]]
        worst = (own[1:-1] < _PLAINLY_WRONG) & (own[1:-1] < own[:-2]) & (own[1:-1] <= own[2:])
        beside = np.flatnonzero((np.append(False, worst[:-1]) | np.append(worst[1:], False))[spoken])
        if not len(beside):
            return rivals
        heard = reading.phones.copy()
        heard[worst] = rivals[worst[spoken]].argmax(axis=1)
        gone, revised, places = np.pad(worst & (heard == 0), 1), rivals.copy(), spoken[beside]
        lefts, rights = places - 1 - gone[places], places + 1 + gone[places + 2]
        revised[beside] = self._contest(likelihoods, heard, reading.bounds, lefts, rights)
        return revised


@kernel
def _mean_posteriors(likelihoods: Floats, owners: Ints, starts: Ints, ends: Ints, phones: int) -> Doubles:
    means, shares = np.zeros((len(starts), phones)), np.empty(phones, np.float32)
    for k in range(len(starts)):
        for t in range(starts[k], ends[k]):
            shares[:] = 0
            for state in range(len(owners)):
                shares[owners[state]] = max(shares[owners[state]], likelihoods[t, state] ** 3)
            scale = 1 / (shares.sum() * (ends[k] - starts[k]))
            for phone in range(phones):
                means[k, phone] += shares[phone] * scale
    return means
