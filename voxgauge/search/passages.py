"""Cutting a long recording into passages of some seconds, each with the words that are said in it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from voxgauge.acoustic.emissions import Emissions, Topology
from voxgauge.arrays import Bools, Floats, Ints, runs_of
from voxgauge.corpus.language import ExpectedWord
from voxgauge.errors import InputError
from voxgauge.search.forced import BAND
from voxgauge.search.grammars import phone_loop
from voxgauge.search.graph import compile_grammar
from voxgauge.search.sketch import sketch
from voxgauge.search.viterbi import viterbi

_WINDOW, _OVERLAP = 4000, 20
_KEPT_BYTES = 300 << 20
_ACOUSTIC_SCALE = 0.3
_SHORTEST, _LONGEST, _PAUSE, _MARGIN = 600, 3000, 15, 300
"""In frames: a passage's length, a pause to cut in, and how much talk or silence is left beside the words."""
_MAX_WORDS, _MAX_MISREAD_PHONES = 100, 100


class Passage(NamedTuple):
    first: int
    frames: Floats
    log_likelihoods: Floats
    """Of all states."""
    words: list[int]
    """Indexes in the transcript, without those that were plainly skipped."""


def not_found() -> InputError:
    return InputError("none of the transcript was found in it.", "Check that it belongs to this recording.")


def fits_one_search(words: Sequence[ExpectedWord], topology: Topology) -> bool:
    units = sum(2 + sum(len(variant.phones) for variant in word.variants) for word in words)
    return (units + 2) * topology.states_per_phone <= BAND


def passages(
    words: Sequence[ExpectedWord], emissions: Emissions, log_bigram: Floats, frames: Floats, *, keep_misread: bool
) -> Iterator[Passage]:
    """With `keep_misread`, a line that was not found stays if there is about as much other speech in its place."""
    topology = emissions.topology

    def evaluate(first: int, last: int) -> Floats:
        start = max(first - _OVERLAP, 0)
        return emissions.log_likelihoods(frames[start : last + _OVERLAP], topology.all_states)[
            first - start : last - start
        ]

    shape = len(frames), len(topology.all_states)
    kept = np.empty(shape, np.float32) if 4 * shape[0] * shape[1] < _KEPT_BYTES else None
    loop = compile_grammar(phone_loop(log_bigram), Topology.untied(len(topology.states)))
    roots, heard = np.searchsorted(topology.roots, np.arange(topology.states.size)), []
    for first, last in _windows(0, len(frames)):
        log_likelihoods = evaluate(first, last)
        if kept is not None:
            kept[first:last] = log_likelihoods
        by_root = (
            log_likelihoods if len(roots) == shape[1] else np.maximum.reduceat(log_likelihoods, roots, axis=1)
        )
        if (path := viterbi(loop, by_root * np.float32(_ACOUSTIC_SCALE))) is None:
            raise not_found()
        phones, bounds = path.segments(3)
        by_phone = np.maximum.reduce([by_root[:, position::3] for position in range(3)])
        means = np.add.reduceat(by_phone, bounds[:-1]) / np.diff(bounds)[:, None]
        losses = (means - means.max(axis=1, keepdims=True)).astype(np.float32)
        heard.append([x[phones > 0] for x in (first + bounds[:-1], first + bounds[1:], losses)])
    starts, ends, losses = map(np.concatenate, zip(*heard))

    spelled = [max(word.variants, key=lambda variant: variant.log_weight).phones for word in words]
    edges = np.cumsum([0, *map(len, spelled)])
    partners, gaps = sketch(losses, np.concatenate(spelled))
    skipped = _skipped(partners, gaps, edges, len(starts), keep_misread)
    for (first, opening), (last, closing) in itertools.pairwise(
        _cuts(partners, edges, skipped, starts, ends, len(frames))
    ):
        said = [index for index in range(opening, closing) if not skipped[index]]
        for start, end in [(first, last)] if said else _windows(first, last):
            yield Passage(
                start, frames[start:end], evaluate(start, end) if kept is None else kept[start:end], said
            )


def _windows(first: int, last: int) -> Iterator[tuple[int, int]]:
    return itertools.pairwise(np.linspace(first, last, 1 + -(-(last - first) // _WINDOW)).astype(int).tolist())


def _skipped(partners: Ints, gaps: Bools, edges: np.ndarray, heard: int, keep_misread: bool) -> Bools:
    """Return the words deep inside the sketch's gaps. Those at the edges are left to the exact search."""
    gaps, before = gaps.copy(), np.append(-1, np.maximum.accumulate(partners))
    after = np.minimum.accumulate(np.append(np.where(partners < 0, heard, partners), heard)[::-1])[::-1]
    for first, last in runs_of(gaps):
        size, instead = last - first, after[last] - before[first] - 1
        if keep_misread and size <= _MAX_MISREAD_PHONES and size / 2 <= instead <= 2 * size:
            gaps[first:last] = False
    whole = np.pad(np.logical_and.reduceat(gaps, edges[:-1]), 1, constant_values=True)
    return whole[1:-1] & whole[:-2] & whole[2:]


def _cuts(
    partners: Ints, edges: np.ndarray, skipped: Bools, starts: Ints, ends: Ints, frames: int
) -> list[tuple[int, int]]:
    """Return the frame and the word at which each passage opens, and those at which the last one closes."""
    firsts = np.minimum.reduceat(np.where(partners < 0, len(starts), partners), edges[:-1]).tolist()
    lasts = np.maximum.reduceat(partners, edges[:-1]).tolist()
    if not (found := [index for index, last in enumerate(lasts) if last >= 0]):
        raise not_found()
    cuts, pauses = [(0, 0)], np.append(starts[1:] - ends[:-1], 0)

    def cut_near(frame: int) -> int:
        near = np.arange(*np.searchsorted(ends, [frame - _MARGIN // 2, frame + _MARGIN // 2]))
        return (
            int(ends[best := near[pauses[near].argmax()]] + min(pauses[best], _PAUSE) // 2) if len(near) else frame
        )

    for word, following in itertools.pairwise([-1, *found, len(lasts)]):
        end = int(ends[lasts[word]]) if word >= 0 else -_MARGIN
        start = int(starts[firsts[following]]) if following < len(lasts) else frames + _MARGIN
        length, crowded = end - cuts[-1][0], following - cuts[-1][1] > _MAX_WORDS
        if start - end > 4 * _MARGIN:  # the words between go with the side that they touch
            middle = next((k for k in range(word + 1, following) if skipped[k]), (word + 1 + following) // 2)
            middle = 0 if word < 0 else len(lasts) if following == len(lasts) else middle
            cuts += [(cut_near(end + _MARGIN), middle)] if word >= 0 else []
            cuts += [(cut_near(start - _MARGIN), middle)] if following < len(lasts) else []
        elif word >= 0 and following == word + 1 < len(lasts):
            sure = (
                firsts[following] == lasts[word] + 1
                and partners[edges[following] - 1 : edges[following] + 1].min() >= 0
            )
            if (sure and start - end >= _PAUSE and length > _SHORTEST) or (
                (sure or length > 2 * _LONGEST) and (length > _LONGEST or crowded)
            ):
                cuts.append(((start + end) // 2, following))
    return [*cuts, (frames, len(lasts))]
