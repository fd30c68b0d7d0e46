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
from voxgauge.features.mfcc import Mfcc
from voxgauge.pronunciation.doubts import is_steady

View = Literal["cepstra", "sounds", "voice"]

MAX_SECONDS = 30.0
CEPSTRA = 13
_WEIGHTS = {"sounds": (0.05, 0.1), "voice": (0.15, 0.25)}
"""Of the cepstra and their deltas beside the posteriors. They tell most where the speaker stays the same."""
_QUIETEST_DB, _SURELY_SPEECH_DB = 42.0, 12.0
_MARGIN, _LONGEST_GAP = 2, 35


class Word(NamedTuple):
    frames: Floats
    start: float
    end: float


def hear_word(audio: Audio, listener: NeuralEmissions) -> Word | None:
    """Return None if the recording holds no speech."""
    front_end = cast(Mfcc, listener.front_end)
    try:
        powers = front_end.powers(audio)
        levels, frames = 10 * np.log10(powers.sum(axis=0) + 1e-20), front_end.from_powers(powers)
    except InputError:  # digital silence, or a few milliseconds
        return None
    phones = listener.posteriors(frames).reshape(len(frames), len(listener.topology.states), -1).sum(axis=2)
    speech = (phones[:, 0] < 0.5) & (levels > levels.max() - _QUIETEST_DB)
    if np.count_nonzero(speech) < 3 or (is_steady(audio) and speech.mean() < 0.5):
        return None
    first, last = endpoints(levels, speech)
    sounds = phones**0.25 / np.sqrt(np.sqrt(phones).sum(axis=1, keepdims=True))
    whole = np.hstack([frames[:, :CEPSTRA], frames[:, front_end.cepstra :][:, :CEPSTRA], sounds])
    return Word(whole[first:last].astype(np.float16), first * front_end.frame_shift, last * front_end.frame_shift)


def endpoints(levels: Floats, speech: np.ndarray) -> tuple[int, int]:
    """Take the speech with the loud frames that touch it. A faint or brief sound past a long gap is left out."""
    peak = levels[speech].max()
    frames = np.flatnonzero(speech | (levels > peak - _SURELY_SPEECH_DB))
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > _LONGEST_GAP) + 1)
    sizes = np.array([np.sum(speech[run] * 10 ** ((levels[run] - peak) / 40)) for run in runs])
    kept = np.flatnonzero(sizes > 0.25 * sizes.max())
    return max(runs[kept[0]][0] - _MARGIN, 0), min(runs[kept[-1]][-1] + 1 + _MARGIN, len(levels))


def viewed(frames: Floats, view: View) -> Floats:
    """`cepstra` is the MFCCs alone. The others weigh all the columns, and take frames in pairs."""
    if view == "cepstra":
        return frames[:, :CEPSTRA].astype(np.float32)
    pairs = frames[::2].astype(np.float32) + frames.take(np.arange(1, len(frames) + 1, 2), axis=0, mode="clip")
    pairs[:, : 2 * CEPSTRA] *= np.repeat(_WEIGHTS[view], CEPSTRA).astype(np.float32)
    return pairs / 2
