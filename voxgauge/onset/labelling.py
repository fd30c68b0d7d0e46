"""Model-labelled onsets to learn from: an aligner's times, refined on the clean signal.

An onset is where voicing, frication or a burst begins. Positions are samples at 16 kHz. Besides words that follow
a pause, speech is cut at the start of a phone and faded in, which gives many more kinds of beginning.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfilt

from voxgauge.alignment import Alignment
from voxgauge.arrays import Floats
from voxgauge.corpus.augmentation import Random, seeded_by
from voxgauge.features.levels import RATE

_MS = RATE // 1000
_FRICATIVES = frozenset("F TH S SH HH Z ZH f θ s ʃ h x z ʒ".split())
_VOICELESS_STOPS = frozenset("P T K CH p t k q tʃ".split())
_VOICED_STOPS = frozenset("B D G JH DH V b d g ɡ dʒ ð v".split())
_MIN_SNR = 10 ** (28 / 10)
_PAUSE_MS = 140
_RISE_MS = 3
"""The first glottal pulse begins this long before it passes a threshold."""
_BEFORE_BURST_MS = 5
"""People mark a stop in the silence just before its burst."""
_LEAD_MS, _TAIL_MS = 900, 120


class Clip(NamedTuple):
    """A stretch of speech with no pause in it, after whatever came before it. The speech peaks at 1."""

    samples: np.ndarray
    onset: int
    first_phone_end: int
    offset: int
    voiced: bool


class _Phone(NamedTuple):
    start: int
    end: int
    label: str
    ends_word: bool


@functools.cache
def _filters() -> list[np.ndarray]:
    return [butter(2, band, "bandpass", fs=RATE, output="sos") for band in ((90, 1000), (1200, 7500))]


def _envelopes(samples: np.ndarray) -> np.ndarray:
    """The power of the low and the high band, each millisecond."""
    samples = samples[: len(samples) // _MS * _MS]
    powers = np.array([sosfilt(sections, samples) for sections in _filters()]) ** 2
    return uniform_filter1d(powers.reshape(2, -1, _MS).mean(axis=2), 3, axis=1) + 1e-14


def _run_start(loud: np.ndarray, anchor: int, gap: int) -> int:
    """Walk back from `anchor` while no quiet stretch is longer than `gap`."""
    times = np.append(np.flatnonzero(loud[:anchor]), anchor)
    breaks = np.flatnonzero(np.diff(times) > gap)
    return int(times[breaks[-1] + 1 if len(breaks) else 0])


def refine_onset(envelopes: np.ndarray, floors: np.ndarray, start: int, end: int, phone: str) -> int:
    """Return the millisecond at which the phone that was aligned from `start` to `end` really begins."""
    low, high = envelopes
    peaks = envelopes[:, start : end + 250].max(axis=1)
    voicing = low > max(16 * floors[0], peaks[0] * 10 ** (-32 / 10))
    if phone in _FRICATIVES:
        smooth = uniform_filter1d(high, 7)
        anchor = start + int(smooth[start : max(end - 15, start + 10)].argmax())
        return _run_start((smooth > max(3 * floors[1], smooth[anchor] / 50)) | voicing, anchor, 6)
    if phone in _VOICELESS_STOPS:
        anchor = start + int(high[start:end].argmax())
        return _run_start(high > max(8 * floors[1], high[anchor] / 100), anchor, 12) - _BEFORE_BURST_MS
    anchor = start + int(low[start : end + 30].argmax())
    if phone in _VOICED_STOPS:
        return _run_start(voicing | (high > max(10 * floors[1], peaks[1] / 300)), anchor, 22)
    # Air that flows before the voice starts, and a codec's pre-echo, stay under these.
    return (
        _run_start(
            (voicing & (low > low[anchor] / 250)) | (high > max(16 * floors[1], peaks.sum() / 80)), anchor, 13
        )
        - _RISE_MS
    )


def _stretches(alignment: Alignment) -> Iterator[list[_Phone]]:
    """Yield the phones between one pause and the next, in milliseconds from the start of the utterance."""
    stretch: list[_Phone] = []
    for word in alignment.words:
        for phone in word.phones:
            start, end = (round(1000 * (time - alignment.utterance.start)) for time in phone[:2])
            if stretch and start - stretch[-1].end >= _PAUSE_MS:
                yield stretch
                stretch = []
            stretch.append(_Phone(start, end, phone.label.rstrip("012"), phone is word.phones[-1]))
    yield stretch


def _clip(
    samples: Floats, phones: list[_Phone], lead: int, fade: int, floors: np.ndarray, random: Random
) -> Clip | None:
    """Cut from the millisecond `lead`, fading in over `fade`, to the end of a word."""
    first, wanted = phones[0], phones[0].start + random.integers(100, 900)
    last = next((phone for phone in phones if phone.ends_word and phone.end >= wanted), phones[-1])
    tail = _TAIL_MS if last is phones[-1] else 10
    cut = samples[lead * _MS : (last.end + tail) * _MS].copy()
    if len(cut) < (first.end - lead + 90) * _MS:
        return None
    for edge, length in (cut, fade * _MS), (cut[::-1], 60 * _MS):
        edge[:length] *= np.sin(np.linspace(0, np.pi / 2, length)) ** 2
    envelopes, start, end = _envelopes(cut), first.start - lead, first.end - lead
    onset = max(refine_onset(envelopes, floors, start, end, first.label), 0)
    spoken = envelopes[:, onset:]
    if not start - 50 <= onset <= min(start + 90, end) or (start and onset < 40):
        return None
    if spoken.sum(axis=0).max() < _MIN_SNR * floors.sum():
        return None
    audible = np.flatnonzero((spoken > np.maximum(12 * floors, spoken.max() / 2000)[:, None]).any(axis=0))
    offset = min(onset + audible[-1], last.end - lead + 60)
    peak = np.abs(cut[onset * _MS :]).max()
    voiced = first.label not in _FRICATIVES | _VOICELESS_STOPS
    return Clip((cut / peak).astype(np.float16), onset * _MS, end * _MS, int(offset) * _MS, voiced)


def cut_clips(alignment: Alignment, samples: Floats) -> list[Clip]:
    """Return the clips of one aligned utterance. A noisy utterance gives none."""
    random = seeded_by(alignment.utterance.name, 2)
    envelopes = _envelopes(samples)
    floors = np.quantile(uniform_filter1d(envelopes, 40, axis=1), 0.08, axis=1)
    clips, free = [], 0
    for phones in _stretches(alignment):
        if phones[0].start - free >= 60:
            clips.append(_clip(samples, phones, max(free, phones[0].start - _LEAD_MS), 10, floors, random))
        free = phones[-1].end + 80
        # A closure or the tail of the phone before would hide where these begin.
        starts = [i for i in range(1, len(phones) - 2) if phones[i].label not in _VOICELESS_STOPS | _VOICED_STOPS]
        starts = [i for i in starts if phones[i].end - phones[i].start >= 60]
        for index in random.permutation(starts)[: 1 + len(starts) // 25]:
            first = phones[index]._replace(start=phones[index].start + 10)
            fade = int(np.exp(random.uniform(np.log(6), np.log(70))))
            clips.append(_clip(samples, [first, *phones[index + 1 :]], first.start, fade, floors, random))
    return [clip for clip in clips if clip is not None]
