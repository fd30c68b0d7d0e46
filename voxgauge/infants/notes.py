"""The notes of a tune, as MIDI numbers."""

from pathlib import Path

import numpy as np

from voxgauge.arrays import Longs, runs_of
from voxgauge.corpus.audio import Audio, read_audio
from voxgauge.corpus.records import Recording, Utterance
from voxgauge.errors import InputError
from voxgauge.features.pitch import track_pitch

MAX_LENGTH = 50_000
_DRUMS, _MIN_FRAMES = 9, 6


def read_notes(path: Path) -> Longs:
    """Return MIDI note numbers, from a MIDI file or from a recording's pitch."""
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
    """Of notes that start together, the highest is the melody's."""
    import mido

    try:
        tracks = mido.MidiFile(path).tracks
    except Exception:  # mido has no one error for bytes that it cannot parse
        raise InputError("the MIDI file is damaged.", "Export it again.") from None
    highest: dict[int, int] = {}
    for track in tracks:
        for tick, message in zip(np.cumsum([message.time for message in track]).tolist(), track):
            if message.type == "note_on" and message.velocity and message.channel != _DRUMS:
                highest[tick] = max(message.note, highest.get(tick, 0))
    return np.array([highest[tick] for tick in sorted(highest)], np.int64)


def sung_notes(audio: Audio) -> Longs:
    """A note is a semitone, in the singer's own tuning, that is held for 60 ms. A gap starts it again."""
    from scipy.ndimage import median_filter

    f0 = track_pitch(audio).f0
    semitones = 69 + 12 * np.log2(np.maximum(f0, 1) / 440)
    semitones -= np.angle(np.exp(2j * np.pi * semitones[f0 > 0]).sum()) / (2 * np.pi)
    notes: list[int] = []
    for start, end in runs_of(f0 > 0):
        steps = np.round(median_filter(semitones[start:end], 15, mode="nearest")).astype(int)
        held = [int(x[0]) for x in np.split(steps, np.flatnonzero(np.diff(steps)) + 1) if len(x) >= _MIN_FRAMES]
        notes += [note for note, before in zip(held, [None, *held]) if note != before]
    return np.array(notes, np.int64)
