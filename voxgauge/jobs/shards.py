"""Splitting a corpus into shards of about equal duration.

A recording's segments stay together, and so does each speaker, unless there are fewer speakers than shards.
"""

import hashlib
import heapq
import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import soundfile

from voxgauge.corpus.records import Corpus, Shard, Utterance
from voxgauge.errors import UsageError

MAX_SHARDS = 100_000
_HEADERS_READ = 2000
_BYTES_PER_SECOND = 16_000


def durations(utterances: Sequence[Utterance]) -> list[float]:
    """Of each kind of file, up to 2,000 headers are read. The other files are judged by their size."""
    kinds: dict[str, dict[str, int]] = defaultdict(dict)
    for source in {utterance.recording.source: None for utterance in utterances if utterance.end is None}:
        with suppress(OSError, ValueError):
            kinds[os.path.splitext(source)[1].lower()][source] = os.path.getsize(source)
    seconds: dict[str, float] = {}
    for sizes in kinds.values():
        read = {}
        for source in list(sizes)[:: 1 + len(sizes) // _HEADERS_READ]:
            with suppress(soundfile.SoundFileError), soundfile.SoundFile(source) as sound:
                if sound.frames < 1 << 40:
                    read[source] = sound.frames / sound.samplerate
        rate = sum(map(sizes.__getitem__, read)) / sum(read.values()) if any(read.values()) else _BYTES_PER_SECOND
        seconds |= {source: size / rate for source, size in sizes.items()} | read
    return [
        max((seconds.get(u.recording.source, 5.0) if u.end is None else u.end) - u.start, 0.1) for u in utterances
    ]


def balance(groups: Sequence[Sequence[int]], costs: Sequence[float], count: int) -> list[list[int]]:
    """Give each group of indexes, dearest first, to the shard that has least."""
    shards: list[list[int]] = [[] for _ in range(count)]
    loads = [(0.0, number) for number in range(count)]
    for cost, group in sorted(((sum(costs[k] for k in group), group) for group in groups), key=lambda x: -x[0]):
        load, number = loads[0]
        shards[number] += group
        heapq.heapreplace(loads, (load + cost, number))
    return [sorted(shard) for shard in shards]


def split(utterances: Sequence[Utterance], count: int) -> list[list[int]]:
    """Return the indexes of each shard's utterances."""
    owners: dict[str, tuple[str, ...]] = {}
    for utterance in utterances:
        name = utterance.recording.name
        owners.setdefault(name, (utterance.speaker,) if utterance.speaker else ("", name))
    groups, by_speaker = defaultdict(list), len(set(owners.values())) >= count
    for index, utterance in enumerate(utterances):
        groups[owners[utterance.recording.name] if by_speaker else utterance.recording.name].append(index)
    return balance(list(groups.values()), durations(utterances), count)


def shards_of(corpus: Corpus, count: int, settings: str = "") -> list[Corpus]:
    """Shards can be merged only if their corpus and `settings` agree."""
    if count == 1:
        return [corpus]
    everyone, shards = corpus.utterances, split(corpus.utterances, count)
    described = repr((settings, shards, [(u.name, u.text, u.start, u.end) for u in everyone]))
    run = hashlib.sha256(described.encode()).hexdigest()[:16]
    return [
        replace(
            corpus,
            utterances=tuple(everyone[k] for k in own),
            failures=corpus.failures[number::count],
            part=Shard(number + 1, count, run, {everyone[k].name: k for k in own}),
        )
        for number, own in enumerate(shards)
    ]


def shard_of(corpus: Corpus, index: int, count: int, settings: str = "") -> Corpus:
    """Return part `index` of `count`, counting from 1."""
    if not 1 <= index <= count <= MAX_SHARDS:
        advice = f"Write --shard I/N, with I from 1 to N, and N at most {MAX_SHARDS:,}."
        raise UsageError(f"there is no shard {index}/{count}.", advice)
    return shards_of(corpus, count, settings)[index - 1]
