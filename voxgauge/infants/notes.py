"""The notes of a tune, as MIDI numbers."""

import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxgauge.arrays import Doubles, Longs, runs_of
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.records import Recording, Utterance
from voxgauge.errors import InputError, UsageError
from voxgauge.features.pitch import track_pitch

MAX_LENGTH = 50_000
_DRUMS, _MIN_FRAMES = 9, 6
_CUT_COST, _VIBRATO_COST = 1.5, 25.0
"""In squared semitones, and for each of those in the vibrato. A cut at a swing gains less, and at a note more."""
_VIBRATO_FRAMES, _LONGEST_PIECE = 19, 1000
_NAMES = "C C# D D# E F F# G G# A A# B".split()


@dataclass
class _Note:
    number: int
    start: int
    end: int

    def hides(self, later: "_Note") -> bool:
        """A legato note overlaps the next a little, so it must last past that one's middle."""
        return self.start == later.start or (self.number > later.number and 2 * self.end > later.start + later.end)


def read_notes(path: Path) -> Longs:
    """Return MIDI note numbers, from a MIDI file or from a recording's pitch."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder, and melody takes one tune.", "Give a MIDI file or a recording.")
    with path.open("rb") as file:
        is_midi = file.read(4) == b"MThd"
    try:
        notes = (
            _from_midi(path)
            if is_midi
            else sung_notes(read_audio(Utterance(path.stem, Recording(path.stem, str(path)))))
        )
        if not 2 <= len(notes) <= MAX_LENGTH:
            raise InputError(f"it has {len(notes):,} notes.", f"Give a melody of 2 to {MAX_LENGTH:,}.")
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.advice) from None
    return notes


def _from_midi(path: Path) -> Longs:
    """The melody is the highest voice."""
    import mido

    try:
        tracks = mido.MidiFile(path).tracks
    except Exception:  # mido has no one error for bytes that it cannot parse
        raise InputError("the MIDI file is damaged.", "Export it again.") from None
    played: list[_Note] = []
    for track in tracks:
        sounding: dict[tuple[int, int], _Note] = {}
        for tick, message in zip(itertools.accumulate(message.time for message in track), track):
            if message.type in ("note_on", "note_off") and message.channel != _DRUMS:
                if ended := sounding.pop(key := (message.channel, message.note), None):
                    ended.end = tick
                if message.type == "note_on" and message.velocity:
                    played.append(sounding.setdefault(key, _Note(message.note, tick, tick)))
    tune: list[_Note] = []
    for note in sorted(played, key=lambda note: (note.start, -note.number)):
        if not tune or not tune[-1].hides(note):
            tune.append(note)
    return np.array([note.number for note in tune], np.int64)


def _plateaus(semitones: Doubles) -> list[Doubles]:
    """Cut a contour into the level pieces that leave the least squared error, at a cost for each cut."""
    from scipy.ndimage import median_filter

    vibrato = np.median((semitones - median_filter(semitones, _VIBRATO_FRAMES, mode="reflect")) ** 2)
    sums, costs = np.append(0, np.cumsum(semitones)), np.zeros(len(semitones) + 1)
    starts = np.zeros(len(costs), int)
    for end in range(1, len(costs)):
        tried = np.arange(max(end - _LONGEST_PIECE, 0), end)
        totals = (
            costs[tried] + _CUT_COST + _VIBRATO_COST * vibrato - (sums[end] - sums[tried]) ** 2 / (end - tried)
        )
        costs[end], starts[end] = totals.min(), tried[totals.argmin()]
    cuts = [len(semitones)]
    while cuts[-1]:
        cuts.append(starts[cuts[-1]])
    return [semitones[start:end] for start, end in itertools.pairwise(cuts[::-1])]


def sung_notes(audio: Audio) -> Longs:
    """A note is a level of pitch, in the singer's own tuning, that is held for 60 ms. A gap starts it again."""
    f0 = track_pitch(audio).f0.astype(np.float64)
    phrases = [
        np.array(
            [piece.mean() for piece in _plateaus(69 + 12 * np.log2(f0[a:b] / 440)) if len(piece) >= _MIN_FRAMES]
        )
        for a, b in runs_of(f0 > 0)
    ]
    tuning = np.angle(sum(np.exp(2j * np.pi * levels).sum() for levels in phrases)) / (2 * np.pi)
    return np.array([note for x in phrases for note, _ in itertools.groupby(np.round(x - tuning))], np.int64)


def note_name(number: int) -> str:
    """Middle C, which is 60, is C4."""
    return f"{_NAMES[number % 12]}{number // 12 - 1}"
