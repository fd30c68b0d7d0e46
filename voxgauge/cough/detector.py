"""The cough detector: a small network on band levels that says, every 10 ms, whether a cough sounds or begins."""

import functools
from pathlib import Path

import numpy as np

from voxgauge.acoustic.convolution import Convolutions
from voxgauge.arrays import Doubles, Floats, logistic, runs_of
from voxgauge.model_folder import arrays_of, opened_model, write_model

FORMAT_VERSION = 1
_MIN_FRAMES, _SUREST, _ONSET = 13, 0.9, 0.15


def load_cough_model(name: str | Path = "coughs") -> Convolutions:
    with opened_model(name, "coughs", FORMAT_VERSION) as (_, file):
        return Convolutions.from_arrays(arrays_of(file["detector"]))


bundled_detector = functools.cache(load_cough_model)


def save_cough_model(detector: Convolutions, folder: str | Path, *, overwrite: bool = False) -> None:
    write_model(folder, "coughs", FORMAT_VERSION, {}, {"detector": detector.arrays()}, overwrite=overwrite)


def chances_in(levels: Floats, detector: Convolutions) -> Doubles:
    """Return (2, frames): that a cough sounds, and that one begins."""
    return logistic(detector(levels).astype(np.float64)).T


def events_in(chances: Doubles) -> list[tuple[int, int]]:
    """Return the frames where each cough starts and ends. Coughs that run together are parted at their onsets."""
    sounds, begins = chances
    events: list[tuple[int, int]] = []
    for start, end in runs_of(sounds > 0.5):
        cuts = [start]
        for first, last in runs_of(begins[start:end] > _ONSET):
            peak = start + first + int(begins[start + first : start + last].argmax())
            if cuts[-1] + 1.5 * _MIN_FRAMES <= peak <= end - _MIN_FRAMES:
                cuts.append(peak)
        events += zip(cuts, [*cuts[1:], end])
    return [
        (start, end) for start, end in events if end - start >= _MIN_FRAMES and sounds[start:end].max() > _SUREST
    ]
