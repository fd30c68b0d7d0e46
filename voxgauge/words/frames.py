"""A word's frames, between its endpoints, and the views of them that are compared.

A frame lasts 10 ms. It holds 13 MFCCs, their deltas, and then the fourth roots of a network's phone posteriors.
Those describe the sounds of any language by their likeness to the network's own, and change little with the voice.
This layout and the views are part of the format of a model of words.
"""

from typing import Literal, NamedTuple, cast

import numpy as np

from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.arrays import Floats
from voxgauge.corpus.audio import Audio
from voxgauge.errors import InputError
from voxgauge.features.framing import cut
from voxgauge.features.mfcc import Mfcc
from voxgauge.features.steadiness import is_steady

View = Literal["cepstra", "sounds", "voice"]

MAX_SECONDS = 30.0
CEPSTRA = 13
_WEIGHTS = {"sounds": (0.05, 0.1), "voice": (0.15, 0.25)}
"""Of the cepstra and their deltas beside the posteriors. They tell most where the speaker stays the same."""
_QUIETEST_DB, _SURELY_SPEECH_DB = 42.0, 12.0
_MARGIN, _ROOM, _BLOCK, _LONGEST_GAP = 2, 6, 5, 35
"""In frames: what is kept around the speech, and around the sound; a step in finding noise; a pause in a word."""
_OVER_NOISE, _MOST_PARTS = 3.0, 6
_LONGEST_STEADY_WORD = 0.6
"""Seconds. A word that is trimmed tightly can be as level as hiss."""


class Word(NamedTuple):
    frames: Floats
    start: float
    end: float


class Listener(NamedTuple):
    network: NeuralEmissions
    filterbank: Mfcc | None = None
    """Its cepstra stand in for the MFCCs."""


def sounds_in(audio: Audio, listener: Listener) -> list[tuple[float, float]]:
    """Return the seconds around all that stands above the noise, and then around each part that lies alone.

    Hiss can pass for a fricative, and would move the cepstra's mean, so long pauses are cut first.
    """
    front_end = cast(Mfcc, listener.network.front_end)
    if audio.seconds < 2 * front_end.frame_length or not audio.samples.any():
        return []
    if audio.seconds > _LONGEST_STEADY_WORD and is_steady(audio):
        return []
    powers = front_end.powers(audio).astype(np.float64)
    powers += 1e-7 * powers.max() + 1e-30
    size = powers.shape[1] // _BLOCK * _BLOCK
    if not size:
        return [(0.0, audio.seconds)]
    blocks = powers[:, :size].reshape(len(powers), -1, _BLOCK).mean(axis=2)
    quiet = np.argsort(np.log(blocks).mean(axis=0))[: max(blocks.shape[1] // 5, 1)]
    over = np.convolve(
        (powers / blocks[:, quiet].mean(axis=1, keepdims=True)).mean(axis=0), np.ones(3) / 3, "same"
    )
    if not len(loud := np.flatnonzero(over > _OVER_NOISE)) or len(over) - len(loud) < _LONGEST_GAP:
        return [(0.0, audio.seconds)]
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_GAP) + 1)
    sizes = np.array([np.sum(powers[:, run].sum(axis=0) ** 0.25) for run in runs])
    runs = [run for run, own in zip(runs, sizes) if own > 0.25 * sizes.max()]
    spans = [(runs[0][0], runs[-1][-1]), *((run[0], run[-1]) for run in runs if 1 < len(runs) <= _MOST_PARTS)]
    return [(max(a - _ROOM, 0) * front_end.frame_shift, (b + 1 + _ROOM) * front_end.frame_shift) for a, b in spans]


def hear_word(audio: Audio, span: tuple[float, float], listener: Listener) -> Word | None:
    """Return None if there is no speech in these seconds."""
    network, front_end, audio = listener.network, cast(Mfcc, listener.network.front_end), cut(audio, *span)
    try:
        powers = front_end.powers(audio)
        levels, frames = 10 * np.log10(powers.sum(axis=0) + 1e-20), front_end.from_powers(powers)
    except InputError:  # too faint for anything to be made of it
        return None
    phones = network.posteriors(frames).reshape(len(frames), len(network.topology.states), -1).sum(axis=2)
    speech = (phones[:, 0] < 0.5) & (levels > levels.max() - _QUIETEST_DB)
    if np.count_nonzero(speech) < 3:
        return None
    first, last = np.flatnonzero(speech | (levels > levels[speech].max() - _SURELY_SPEECH_DB))[[0, -1]].tolist()
    first, last = max(first - _MARGIN, 0), min(last + 1 + _MARGIN, len(levels))
    sounds = phones**0.25 / np.sqrt(np.sqrt(phones).sum(axis=1, keepdims=True))
    frames = listener.filterbank(audio) if listener.filterbank else frames
    whole = np.hstack([frames[:, :CEPSTRA], frames[:, frames.shape[1] // 3 :][:, :CEPSTRA], sounds])
    return Word(
        whole[first:last].astype(np.float16), *(span[0] + x * front_end.frame_shift for x in (first, last))
    )


def viewed(frames: Floats, view: View) -> Floats:
    """`cepstra` is the MFCCs alone. The others weigh all the columns, and take frames in pairs."""
    if view == "cepstra":
        return frames[:, :CEPSTRA].astype(np.float32)
    pairs = frames[::2].astype(np.float32) + frames.take(np.arange(1, len(frames) + 1, 2), axis=0, mode="clip")
    pairs[:, : 2 * CEPSTRA] *= np.repeat(_WEIGHTS[view], CEPSTRA).astype(np.float32)
    return pairs / 2
