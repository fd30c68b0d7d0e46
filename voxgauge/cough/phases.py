"""A cough's phases, as Zhu names them: a user's own marks, or those that rules find around each cough."""

from collections.abc import Sequence

import numpy as np

from voxgauge.arrays import Floats, runs_of
from voxgauge.corpus.records import Interval
from voxgauge.errors import InputError
from voxgauge.features.levels import FRAME

INHALATION, COMPRESSION, EXPULSION, OTHER = "inhalation", "compression", "expulsion", "other"
_STEMS = {
    "inh": INHALATION,
    "insp": INHALATION,
    "comp": COMPRESSION,
    "exp": EXPULSION,
    "cough": EXPULSION,
    "other": OTHER,
    "noise": "",
    "sil": "",
}
_AUDIBLE_DB, _UNDER_COUGH_DB, _FAINTEST_DB = 6.0, 6.0, 45.0
_MIN_FRAMES, _MAX_INHALATION, _MAX_COMPRESSION, _TAIL = 10, 200, 60, 3
_VOICED_SHARE = 0.4


def as_phases(intervals: Sequence[Interval]) -> list[Interval]:
    """Labels are known by how they begin, in any letter case."""
    phases = []
    for interval in intervals:
        if (stem := next(filter(interval.label.lower().startswith, _STEMS), None)) is None:
            advice = f"Use {INHALATION}, {COMPRESSION}, {EXPULSION} or cough, {OTHER}, noise and silence."
            raise InputError(f"'{interval.label}' is not a phase of a cough.", advice)
        phases += [interval._replace(label=_STEMS[stem])] * bool(_STEMS[stem] and interval.end > interval.start)
    return phases


def find_phases(events: Sequence[tuple[int, int]], powers: Floats, voiced: np.ndarray) -> list[Interval]:
    """An inhalation is the last unvoiced sound shortly before a cough, and compression the gap between them.

    What is left of a cough's echo is no sound of its own. `powers` and `voiced` are those of each frame.
    """
    levels = 10 * np.log10(np.convolve(powers, np.ones(3), "same") + 1e-20)
    floor = np.quantile(levels[powers > 0], 0.1) if powers.any() else 0.0
    audible = levels > max(floor + _AUDIBLE_DB, levels.max() - _FAINTEST_DB)
    phases, after = list[tuple[int, int, str]](), 0
    for start, end in [*events, (len(levels) + _MAX_COMPRESSION + 1, 0)]:
        gap = levels[after:start]
        # The echo lasts while the level keeps falling.
        rises = np.flatnonzero(gap > np.minimum.accumulate(gap) + _AUDIBLE_DB) if after else [0]
        first = after + rises[0] if len(rises) else start
        runs = [(first + a, first + b) for a, b in runs_of(audible[first : max(start - _TAIL, first)])]
        runs = [(a, b) for a, b in runs if b - a >= _MIN_FRAMES]
        if runs and end:
            a, b = runs[-1]
            is_soft = np.median(levels[a:b]) < levels[start:end].max() - _UNDER_COUGH_DB
            if (
                is_soft
                and start - b <= _MAX_COMPRESSION
                and b - a <= _MAX_INHALATION
                and voiced[a:b].mean() < _VOICED_SHARE
            ):
                phases += [(*runs.pop(), INHALATION), (b, start, COMPRESSION)]
        phases += [*((a, b, OTHER) for a, b in runs), *[(start, end, EXPULSION)] * bool(end)]
        after = end
    return [Interval(float(start * FRAME), float(end * FRAME), label) for start, end, label in sorted(phases)]
