"""From samples to frames. Frames are float32, shaped (frames, dimensions).

Frame `t` is centred on `(t + 0.5)` frame shifts, so a run of frames from `a` to `b` lasts from `a` to `b` shifts.
"""
