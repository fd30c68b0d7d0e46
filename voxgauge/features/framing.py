"""Cutting samples into spans, blocks and frames. Frames for spectra are cut inside `spectra.Filterbank`."""

import numpy as np

from voxgauge.arrays import Bools, Doubles, Floats
from voxgauge.corpus.audio import Audio
from voxgauge.errors import InputError


def too_brief(audio: Audio) -> InputError:
    return InputError(f"the recording lasts only {audio.seconds:.3f} s.", "Record it again.")


def cut(audio: Audio, start: float, end: float) -> Audio:
    """Return what lies between two times, in seconds."""
    return Audio(audio.samples[round(start * audio.rate) : round(end * audio.rate)], audio.rate)


def emphasised(samples: Floats, coefficient: float = 0.97) -> Floats:
    return samples - np.float32(coefficient) * np.append(samples[:1], samples[:-1])


def blocks_of(samples: np.ndarray, size: int) -> np.ndarray:
    """Return a (blocks, size) view, without what is left over."""
    return samples[: len(samples) // size * size].reshape(-1, size)


def frames_at(samples: np.ndarray, centres: np.ndarray, length: int) -> np.ndarray:
    """Return (len(centres), length) copies, with zeros past the ends. `centres` count samples."""
    padded = np.pad(samples, (length // 2, length + 1))
    starts = np.clip(np.round(centres).astype(np.int64), 0, len(samples))
    return np.lib.stride_tricks.sliding_window_view(padded, length)[starts]


def frame_centres(count: int, shift: float) -> Doubles:
    return (np.arange(count) + 0.5) * shift


def frames_inside(spans: Doubles, count: int, shift: float) -> Bools:
    """Whether the centre of each frame lies in one of these (start, end) spans."""
    times = frame_centres(count, shift)
    return np.searchsorted(np.sort(spans[:, 0]), times) > np.searchsorted(np.sort(spans[:, 1]), times)
