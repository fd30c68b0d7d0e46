"""Cutting a recording's frames into spans of one length, so that no network can hear how long it was."""

import numpy as np

from voxgauge.arrays import Floats


def at_least(frames: Floats, span: int) -> Floats:
    """Short frames go on backwards and forwards, which leaves no jump."""
    return frames if len(frames) >= span else np.pad(frames, [(0, span - len(frames)), (0, 0)], "symmetric")


def spans_of(frames: Floats, span: int) -> Floats:
    """Return (spans, span, values): the fewest that cover the frames, evenly spaced."""
    frames = at_least(frames, span)
    starts = np.linspace(0, len(frames) - span, -(-len(frames) // span)).round().astype(int)
    return np.stack([frames[start : start + span] for start in starts])
