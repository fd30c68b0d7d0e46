"""Alignments in which the phones that were said wrongly are marked, so that no model learns them as right."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Emissions
from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.language import Language
from voxgauge.corpus.ratings import Place
from voxgauge.corpus.records import Utterance
from voxgauge.search.forced import too_short
from voxgauge.search.grammars import Liberties
from voxgauge.search.reading import follow

_SLACK_SECONDS = 0.15


class Said(NamedTuple):
    """One saying of a word."""

    word: int
    phones: Ints
    bounds: Ints
    """The frames where its phones start, and where the last one ends."""


class Marked(NamedTuple):
    states: Ints
    """Each frame's state, or -1 in a wrong phone and in other speech."""
    words: list[Said]

    @property
    def edges(self) -> Ints:
        """(words, 2): the frames where each starts and ends."""
        return np.array([word.bounds[[0, -1]] for word in self.words])


def align_marked(
    utterance: Utterance,
    language: Language,
    emissions: Emissions,
    frames: Floats,
    correct: Mapping[Place, bool],
    starts: Mapping[Place, float] | None = None,
) -> Marked:
    """A phone that `correct` does not list counts as right. A word said twice may not be the speaker's own.

    So it is left out, unless `starts` says when the speaker's own began.
    """
    log_likelihoods = emissions.log_likelihoods(frames, emissions.topology.all_states)
    reading = follow(language.expected_words(utterance), emissions.topology, log_likelihoods, Liberties())
    if reading is None:
        raise too_short(len(frames) * emissions.front_end.frame_shift)
    states, bounds, sayings = reading.states, reading.bounds, Counter(take.word for take in reading.takes)
    for word, first, last in reading.takes:
        start, end = utterance.start + emissions.front_end.frame_shift * bounds[[first, last]]
        began = (starts or {}).get((utterance.name, word, 0))
        is_own = sayings[word] == 1 if began is None else start - _SLACK_SECONDS <= began < end
        for position, segment in enumerate(range(first, last)):
            if not is_own or not correct.get((utterance.name, word, position), True):
                states[bounds[segment] : bounds[segment + 1]] = -1
    return Marked(states, [Said(word, reading.phones[a:b], bounds[a : b + 1]) for word, a, b in reading.takes])
