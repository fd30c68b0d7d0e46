"""From the words as they were said, with skips and repeats, to one row for each expected phone.

An item that was said twice may be a therapist's model and a child's attempt. Nothing in the sound tells us who is
who, so the rows show the worse attempt, list the times of all, and are kept out of summaries.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from voxgauge.corpus.language import ExpectedWord, line_bounds
from voxgauge.corpus.records import Interval
from voxgauge.pronunciation.records import OTHER_SPEECH, REPEATED, SKIPPED, Attempt, PhoneScore

Choice = Literal["first", "last"]
Word = list[PhoneScore]
_Pass = dict[int, Word]

_SHORTEST, _LONGEST = 0.45, 3.0
"""How long other speech lasts, beside a line, if it could be another attempt at it."""
_PAUSE_SECONDS = 0.08


class Settled(NamedTuple):
    phones: list[PhoneScore]
    attempts: list[tuple[Attempt, ...]]


def settle(
    takes: Sequence[Word],
    words: Sequence[ExpectedWord],
    labels: Sequence[str],
    others: Sequence[Interval],
    score_as: Callable[[range, Interval], list[PhoneScore] | None],
    choice: Choice | None = None,
) -> Settled:
    """`takes` are in order of time. `score_as` scores a stretch of other speech as if it were some words."""
    passes: list[_Pass] = []
    for take in takes:
        if not passes or take[0].word_index <= next(reversed(passes[-1])):
            passes.append({})
        passes[-1][take[0].word_index] = take

    def attempt(said: _Pass, item: Sequence[int], time: float) -> Attempt:
        spoken = [said[index] for index in item if index in said]
        start, phones = spoken[0][0].start if spoken else time, list[PhoneScore]()
        for index in item:
            phones += said.get(index) or _skipped(index, words[index], labels, phones[-1].end if phones else start)
        return Attempt(start, phones[-1].end, tuple(phones))

    settled, time = Settled([], []), takes[0][0].start
    starts = [*(take[0].start for take in takes), float("inf")]
    for line in itertools.starmap(range, itertools.pairwise(line_bounds(words))):
        for item, said in _items(line, passes):
            sure, possible = [attempt(one, item, time) for one in said or [{}]], list[Attempt]()
            time = sure[-1].end
            if len(said) == 1 and len(item) == len(line):
                for other in _beside(
                    sure[0], others, starts[bisect.bisect_left(starts, time)], is_first=line.start == 0
                ):
                    if rows := score_as(line, other):
                        resembles = 3 * sum(phone.verdict == "correct" for phone in rows) >= len(rows)
                        (sure if resembles else possible).append(Attempt(*other[:2], tuple(rows)))
            shown, attempts = min(sure, key=lambda go: go.mean), sorted(sure + possible)
            note = REPEATED if len(sure) > 1 else OTHER_SPEECH
            if choice:
                shown, attempts = sorted(sure)[0 if choice == "first" else -1], []
                beyond = [go for go in possible if (go.start > shown.start) == (choice == "last")]
                shown = max(beyond, key=lambda go: go.mean) if beyond and len(sure) == 1 else shown
            if len(attempts) > 1:
                times = " ".join(f"{start:.2f}-{end:.2f}" for start, end, _ in attempts)
                settled.phones.extend(phone.noting(note)._replace(attempts=times) for phone in shown.phones)
                settled.attempts.append(tuple(attempts))
            else:
                settled.phones.extend(shown.phones)
    return settled


def _items(line: range, passes: list[_Pass]) -> Iterator[tuple[Sequence[int], list[_Pass]]]:
    """Yield runs of words with the passes that say them. A line that is largely repeated is one item."""
    passes = [said for said in passes if any(index in said for index in line)]
    sayers = {index: [n for n, said in enumerate(passes) if index in said] for index in line}
    if len(passes) < 2 or 2 * sum(len(numbers) > 1 for numbers in sayers.values()) >= len(line):
        yield line, passes
    else:
        for numbers, item in itertools.groupby(line, key=sayers.__getitem__):
            yield list(item), [passes[n] for n in numbers]


def _beside(said: Attempt, others: Sequence[Interval], later: float, *, is_first: bool) -> Iterator[Interval]:
    """An attempt follows its model, so other speech between two lines goes with the one before."""
    before = [other for other in others if is_first and other.end <= said.start - _PAUSE_SECONDS]
    within = [other for other in others if said.start < other.end and other.start < said.end]
    after = [other for other in others if said.end + _PAUSE_SECONDS <= other.start < later]
    length = said.end - said.start - sum(other.end - other.start for other in within)
    for side in before, within, after:
        alike = [other for other in side if _SHORTEST * length <= other.end - other.start <= _LONGEST * length]
        if not alike and _SHORTEST * length <= sum(other.end - other.start for other in side) <= _LONGEST * length:
            alike = [side[0]._replace(end=side[-1].end)]
        yield from alike


def _skipped(index: int, word: ExpectedWord, labels: Sequence[str], time: float) -> Word:
    return [
        PhoneScore(
            index, word.label, k, labels[phone], time, time, 0.0, "deleted", None, None, SKIPPED, 0.0, -20.0
        )
        for k, phone in enumerate(word.variants[0].phones)
    ]
