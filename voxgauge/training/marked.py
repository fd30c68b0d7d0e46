"""Alignments in which the phones that were said wrongly are marked, so that no model learns them as right."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from voxgauge.acoustic.emissions import Emissions
from voxgauge.arrays import Floats, Ints
from voxgauge.corpus.language import Language
from voxgauge.corpus.ratings import Place
from voxgauge.corpus.records import Utterance
from voxgauge.search.forced import too_short
from voxgauge.search.grammars import Liberties
from voxgauge.search.reading import follow


class Marked(NamedTuple):
    states: Ints
    """Each frame's state, or -1 in a wrong phone and in other speech."""
    words: Ints
    """(words, 2): the frames where each starts and ends."""


def align_marked(
    utterance: Utterance, language: Language, emissions: Emissions, frames: Floats, correct: Mapping[Place, bool]
) -> Marked:
    """A phone that `correct` does not list counts as right. A word said twice may not be the speaker's own."""
    log_likelihoods = emissions.log_likelihoods(frames, emissions.topology.all_states)
    reading = follow(language.expected_words(utterance), emissions.topology, log_likelihoods, Liberties())
    if reading is None:
        raise too_short(len(frames) * emissions.front_end.frame_shift)
    states, bounds, sayings = reading.states, reading.bounds, Counter(take.word for take in reading.takes)
    for word, first, last in reading.takes:
        for position, segment in enumerate(range(first, last)):
            if sayings[word] > 1 or not correct.get((utterance.name, word, position), True):
                states[bounds[segment] : bounds[segment + 1]] = -1
    return Marked(states, bounds[[take[1:] for take in reading.takes]])
