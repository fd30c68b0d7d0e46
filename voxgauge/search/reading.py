"""Following a reader who may skip words, say other things, or go back and say something again.

Other speech is a silence unit whose nodes emit the best state of each frame, less a penalty. It must not explain
away a mispronunciation, so a reading in which it seems to do that is searched again without it.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Topology
from voxgauge.arrays import Bools, Floats, Ints
from voxgauge.corpus.language import ExpectedWord, line_bounds
from voxgauge.search.forced import BAND
from voxgauge.search.grammars import OTHER, Liberties, transcript_grammar
from voxgauge.search.graph import compile_grammar
from voxgauge.search.viterbi import viterbi

OTHER_PER_FRAME = 5.0
"""What other speech loses to the best state. A right word loses less, and a wrong one more."""
_POOR_LOSS, _POOR_READER_LOSS = 5.0, 3.0
_SURELY_OTHER_FRAMES = 200
_MAX_INSERTION_FRAMES = 20
"""Speech this short that touches a word is an extra sound in it."""
_MIN_OTHER_FRAMES, _MAX_SUBSTITUTE_FRAMES, _PAUSE_FRAMES, _ALONE_FRAMES = 12, 50, 15, 25
_SQUEEZED_FRAMES, _ABSENT_FRAMES = 4.5, 6.0
"""For each phone: of a word that was pushed aside, and of speech in a word that was not there."""
_SEARCHES = 8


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

    def search(allowed: Liberties | None) -> Reading | None:
        grammar, owners = transcript_grammar(words, allowed)
        graph = compile_grammar(grammar, topology)
        columns = np.where(owners[graph.slots // length] == OTHER, len(graph.states), graph.columns)
        emitted = np.column_stack([log_likelihoods.take(graph.states, axis=1), other])
        graph = graph._replace(states=np.append(graph.states, -1), columns=columns.astype(np.int32))
        if (path := viterbi(graph, emitted, band=BAND)) is None:
            return None
        (units, bounds), chosen = path.segments(length), graph.columns[path.nodes]
        in_word = owners[path.slots // length] >= 0
        others = [
            (start, end)
            for start, end in (stretches(audible & ~in_word) if liberties else [])
            if end - start > _MAX_INSERTION_FRAMES or not in_word[max(start - 3, 0) : end + 3].any()
        ]
        fit, takes = emitted[np.arange(len(emitted)), chosen], _takes(units, owners[units])
        return Reading(grammar.phones[units], bounds, takes, others, graph.states[chosen], fit)

    reading, strict = search(liberties), functools.cache(lambda: search(None))
    for _ in range(_SEARCHES if liberties else 0):
        if not (reading and reading.takes and liberties):
            return strict()
        if [take.word for take in reading.takes] == list(range(len(words))) and reading.states.min() >= 0:
            break
        if (fewer := _doubted(reading, strict, audible, reading.fit - best, words, liberties)) == liberties:
            break
        reading = search(liberties := fewer)
    else:  # the doubts have not ended, so no word is given up
        return search(liberties._replace(skip=np.inf)) if liberties else reading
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
    return [(int(run[0]), int(run[-1]) + 1) for run in runs if len(run) >= _MIN_OTHER_FRAMES]


def _doubted(
    reading: Reading,
    strict: Callable[[], Reading | None],
    audible: Bools,
    losses: Floats,
    words: Sequence[ExpectedWord],
    liberties: Liberties,
) -> Liberties:
    """Take back each departure that may only be a way to avoid a badly said word."""
    bounds, count, speech = reading.bounds.tolist(), len(words), audible & (reading.states < 0)
    needed, no_other, no_repeat = set(liberties.needed), set(liberties.no_other), set(liberties.no_repeat)
    lines = set(line_bounds(words))
    edges = [Take(-1, 0, 0), *reading.takes, Take(count, len(bounds) - 1, len(bounds) - 1)]
    gaps = [(bounds[before.last], bounds[after.first]) for before, after in itertools.pairwise(edges)]
    heard = [int(speech[start:end].sum()) for start, end in gaps]
    added = [n >= _MIN_OTHER_FRAMES or b.word <= a.word for n, (a, b) in zip(heard, itertools.pairwise(edges))]

    def is_poor(first: int, last: int) -> bool:
        return first < last and losses[bounds[first] : bounds[last]].mean() < -_POOR_LOSS

    def is_pushed_aside(take: Take) -> bool:
        _, first, last = take
        return bounds[last] - bounds[first] < _SQUEEZED_FRAMES * (last - first) and is_poor(first, last)

    def could_be_there(skipped: range) -> bool:
        if len(skipped) == 1 and min(len(variant.phones) for variant in words[skipped.start].variants) < 3:
            return True  # such a word is often barely said, and forcing it harms no other
        if (forced := strict()) is None:
            return False
        first, last = forced.takes[skipped.start].first, forced.takes[skipped.stop - 1].last
        frames = audible[forced.bounds[first] : forced.bounds[last]].sum()
        return bool(frames > _ABSENT_FRAMES * np.count_nonzero(forced.phones[first:last]))

    # What a poor reader says between words is mostly a part of them.
    if count > 2 and losses[np.repeat(reading.phones > 0, np.diff(bounds))].mean() < -_POOR_READER_LOSS:
        talk = {after.word for after, frames in zip(edges[1:], heard) if frames > _SURELY_OTHER_FRAMES}
        no_other.update(set(range(count + 1)) - talk - (lines if len(lines) > 2 else set()))
    for k, (before, after) in enumerate(itertools.pairwise(edges)):
        (start, end), skipped = gaps[k], range(before.word + 1, after.word)
        robbed = any(map(is_pushed_aside, edges[max(k - 1, 0) : k + 3]))
        if skipped:
            in_their_place = heard[k] >= 3 * len(skipped) or any(start <= a < end for a, _ in reading.others)
            around, whole_lines = (
                set(range(skipped.start, skipped.stop + 1)),
                {skipped.start, skipped.stop} <= lines,
            )
            if in_their_place:
                no_other.update(around)
                # In a list, it may yet turn out to be the item before, said again.
                needed.update(skipped if not whole_lines or around & liberties.no_other else ())
            elif not whole_lines and (any(added[max(k - 3, 0) : k + 4]) or could_be_there(skipped)):
                needed.update(skipped)
        elif after.word == before.word and not {after.word, after.word + 1} <= lines:
            if robbed or not all(
                b - a >= _ALONE_FRAMES or a == 0 or b == len(speech) for a, b in gaps[k - 1 : k + 2]
            ):
                no_repeat.add(after.word)
        elif after.word <= before.word:
            again = [is_pushed_aside(take) for take in reading.takes if after.word <= take.word <= before.word]
            if len(lines) == 2 and np.mean(again) > 0.2:
                liberties = liberties._replace(repeat=np.inf)
        elif heard[k]:
            sides = (before.last - 1, speech[start:][:4]), (after.first, speech[:end][-4:])
            wrong_edge = any(0 <= s < len(bounds) - 1 and near.any() and is_poor(s, s + 1) for s, near in sides)
            if (
                not any(first < end and start < last for first, last in reading.others)
                or robbed
                or (wrong_edge and heard[k] < _MAX_SUBSTITUTE_FRAMES)
            ):
                no_other.add(before.word + 1)
    return liberties._replace(
        needed=frozenset(needed), no_other=frozenset(no_other), no_repeat=frozenset(no_repeat)
    )
