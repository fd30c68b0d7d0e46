"""Following a reader who may skip words, say other things, or go back and say something again.

Other speech is a silence unit whose nodes emit the best state of each frame, less a penalty. It must not explain
away a mispronunciation, so a reading in which it seems to do that is searched again without it.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Bools, Floats, Ints
from voxgauge.corpus.language import ExpectedWord
from voxgauge.search.forced import BAND
from voxgauge.search.grammars import OTHER, Liberties, transcript_grammar
from voxgauge.search.graph import compile_grammar
from voxgauge.search.viterbi import viterbi

OTHER_PER_FRAME = 5.0
"""What other speech loses to the best state. A right word loses less, and a wrong one more."""
MIN_OTHER_FRAMES = 15
_MAX_SUBSTITUTE_FRAMES = 50
_PAUSE_FRAMES = 15
_SEARCHES = 3


class Take(NamedTuple):
    """One saying of a word. It holds the segments from `first` up to `last`."""

    word: int
    first: int
    last: int


class Reading(NamedTuple):
    phones: Ints
    """Of each segment. Pauses and other speech are 0."""
    bounds: Ints
    takes: list[Take]
    others: list[tuple[int, int]]
    """The frames where each stretch of other speech starts and ends."""
    states: Ints
    """Of each frame, or -1 in other speech."""
    fit: Floats
    """Each frame's log-likelihood."""


def follow(
    words: Sequence[ExpectedWord], topology: Topology, log_likelihoods: Floats, liberties: Liberties | None = None
) -> Reading | None:
    """Return the best reading, or None if the frames are too few. With no `liberties`, it keeps to the words."""
    length = topology.states_per_phone
    if len(log_likelihoods) < length * sum(min(len(v.phones) for v in word.variants) for word in words):
        return None
    best, quiet, audible = _loudness(topology, log_likelihoods)
    other = np.maximum(best - OTHER_PER_FRAME, quiet - 1)
    for search in range(_SEARCHES + 1):
        liberties = liberties if search < _SEARCHES else None
        grammar, owners = transcript_grammar(words, liberties)
        graph = compile_grammar(grammar, topology)
        columns = np.where(owners[graph.slots // length] == OTHER, len(graph.states), graph.columns)
        emitted = np.column_stack([log_likelihoods.take(graph.states, axis=1), other])
        graph = graph._replace(states=np.append(graph.states, -1), columns=columns.astype(np.int32))
        if (path := viterbi(graph, emitted, band=BAND)) is None:
            if liberties is None:
                return None
            liberties = None
            continue
        units, bounds = path.segments(length)
        takes = _takes(units, owners[units])
        speech = (owners[path.slots // length] == OTHER) & audible
        fit = emitted[np.arange(len(emitted)), chosen := graph.columns[path.nodes]]
        reading = Reading(grammar.phones[units], bounds, takes, stretches(speech), graph.states[chosen], fit)
        if (
            liberties is None
            or (taken_back := _doubted(reading, speech, fit - best, len(words), liberties)) == liberties
        ):
            break
        liberties = taken_back if takes else None
    return reading


def _loudness(topology: Topology, log_likelihoods: Floats) -> tuple[Floats, Floats, Bools]:
    best, quiet = log_likelihoods.max(axis=1), log_likelihoods[:, topology.states[0]].max(axis=1)
    return best, quiet, best > quiet + OTHER_PER_FRAME / 2


def speech_in(topology: Topology, log_likelihoods: Floats) -> list[tuple[int, int]]:
    """Return the stretches of speech in frames that hold no word of the transcript."""
    return stretches(_loudness(topology, log_likelihoods)[2])


def _takes(units: Ints, owners: Ints) -> list[Take]:
    opens = np.flatnonzero((np.diff(owners, prepend=-9) != 0) | (np.diff(units, prepend=-9) != 1)).tolist()
    return [Take(int(owners[a]), a, b) for a, b in itertools.pairwise([*opens, len(units)]) if owners[a] >= 0]


def stretches(speech: Bools) -> list[tuple[int, int]]:
    """Return the runs of speech between pauses, without those too short to be a word."""
    frames = np.flatnonzero(speech)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > _PAUSE_FRAMES) + 1) if len(frames) else []
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run) >= MIN_OTHER_FRAMES]


def _doubted(reading: Reading, speech: Bools, losses: Floats, count: int, liberties: Liberties) -> Liberties:
    """Take back other speech that stands where words were skipped, or that is the wrong edge of a word."""
    bounds, needed, no_other = reading.bounds, set(liberties.needed), set(liberties.no_other)
    edges = [Take(-1, 0, 0), *reading.takes, Take(count, len(bounds) - 1, 0)]
    for before, after in itertools.pairwise(edges):
        start, end, skipped = bounds[before.last], bounds[after.first], range(before.word + 1, after.word)
        if not (heard := int(speech[start:end].sum())):
            continue
        if skipped:
            if heard >= 3 * len(skipped):
                needed.update(skipped)
                no_other.update(range(before.word + 1, after.word + 1))
        elif heard < _MAX_SUBSTITUTE_FRAMES:
            touched = [
                losses[bounds[segment] : bounds[segment + 1]].mean()
                for segment, near in ((before.last - 1, speech[start:][:4]), (after.first, speech[:end][-4:]))
                if 0 <= segment < len(bounds) - 1 and near.any()
            ]
            if heard < MIN_OTHER_FRAMES or min(touched, default=0) < -OTHER_PER_FRAME:
                no_other.add(before.word + 1)
    if not reading.takes:
        needed.update(range(count))
    return liberties._replace(needed=frozenset(needed), no_other=frozenset(no_other))
