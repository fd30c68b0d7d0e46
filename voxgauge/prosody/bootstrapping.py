"""Model-labelled phonological phrases, for a corpus that has only word times.

A word too short to carry a stress leans on the next. The shape of the pitch contour then gives the class.
"""

from collections.abc import Sequence

import numpy as np

from voxgauge.corpus.records import Interval
from voxgauge.features.contours import Prosody, smoothed
from voxgauge.features.pitch import FRAME_SHIFT

_UNSTRESSED_SECONDS = 0.13
_PAUSE_SECONDS = 0.1
_MOVE_SEMITONES, _FALL_SEMITONES = 1.2, 4.0


def shape_of(semitones: np.ndarray) -> str:
    start, middle, end = (float(part.mean()) for part in np.array_split(np.repeat(semitones, 3), 3))
    if middle - max(start, end) > _MOVE_SEMITONES / 2:
        return "rise-fall"
    if end - start > _MOVE_SEMITONES:
        return "rise"
    return (
        "fall" if start - end > _FALL_SEMITONES else "descending" if start - end > _MOVE_SEMITONES else "floating"
    )


def bootstrap_phrases(prosody: Prosody, words: Sequence[Interval]) -> list[Interval]:
    spans: list[tuple[float, float]] = []
    for start, end, _ in words:
        leans = (
            spans and spans[-1][1] - spans[-1][0] < _UNSTRESSED_SECONDS and start - spans[-1][1] < _PAUSE_SECONDS
        )
        spans.append((spans.pop()[0] if leans else start, end))
    contour = smoothed(prosody.semitones, 7)
    pieces = (contour[round(start / FRAME_SHIFT) : round(end / FRAME_SHIFT)] for start, end in spans)
    return [Interval(*span, shape_of(piece)) for span, piece in zip(spans, pieces) if len(piece)]
