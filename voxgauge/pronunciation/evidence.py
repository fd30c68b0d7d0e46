"""The evidence about each expected phone, from the transcript's alignment and from a free phone loop."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.corpus.language import ExpectedWord
from voxgauge.model import Band
from voxgauge.pronunciation.slots import SlotContest
from voxgauge.search.forced import force
from voxgauge.search.forward_backward import relative_likelihoods
from voxgauge.search.grammars import transcript_grammar
from voxgauge.search.phone_decoder import Decoding, PhoneDecoder

SLOT_ACOUSTIC_SCALE = 0.12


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

    def split(self, *, words_each: int) -> list["Evidence"]:
        columns: tuple[np.ndarray, ...] = self
        firsts = np.searchsorted(self.word_indexes, range(0, self.word_indexes[-1] + 1, words_each)).tolist()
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

    def hear(self, frames: Floats) -> Hearing:
        log_likelihoods = self._emissions.log_likelihoods(frames, self._emissions.topology.all_states)
        likelihoods = relative_likelihoods(log_likelihoods, SLOT_ACOUSTIC_SCALE)
        return Hearing(frames, log_likelihoods, likelihoods, self._decoder(log_likelihoods))

    def weigh(self, hearing: Hearing, words: Sequence[ExpectedWord]) -> Evidence:
        grammar, word_indexes = transcript_grammar(words)
        graph, path = force(grammar, self._emissions, hearing.frames, hearing.log_likelihoods)
        units, bounds = path.segments(self._emissions.topology.states_per_phone)
        segment_phones = grammar.phones[units]
        spoken = np.flatnonzero(segment_phones).astype(np.int32)
        phones, starts, ends = segment_phones[spoken], bounds[spoken], bounds[spoken + 1]

        forced = hearing.log_likelihoods[np.arange(len(path.nodes)), graph.states[graph.columns[path.nodes]]]
        free = hearing.decoding.frame_log_likelihoods
        gop, fit = np.add.reduceat([forced - free, free], bounds[:-1], axis=1, dtype=np.float64)[:, spoken] / (
            ends - starts
        )

        lefts = np.concatenate([spoken - 1, spoken - 1, spoken[-1:]])
        rights = np.concatenate([spoken + 1, spoken, spoken[-1:] + 1])
        contests = self._contest(hearing.likelihoods, segment_phones, bounds, lefts, rights)
        posteriors = hearing.decoding.network.posteriors_of(phones, starts, ends)
        rivals, insertions = contests[: len(spoken)], contests[len(spoken) :]
        return Evidence(
            word_indexes[units[spoken]], phones, starts, ends, posteriors, gop, fit, rivals, insertions
        )
