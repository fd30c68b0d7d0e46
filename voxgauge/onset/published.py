"""Chronset's published decision, and its search for thresholds. Times are milliseconds.

Features and thresholds are in the order of `features.multitaper.NAMES`.
"""

from collections.abc import Sequence

import numpy as np

from voxgauge.arrays import Doubles, Floats, Longs
from voxgauge.jobs.local import map_pieces
from voxgauge.jobs.progress import with_progress
from voxgauge.kernels.cache import inlined, kernel

THRESHOLDS = {
    "spanish": (0.0026545, 0.6204125, 0.1, 0.5743586, 0.6844211, 0.6096791),
    "english": (0.0060607, 0.4522702, 0.5256406, 0.0777573, 0.8225, 0.33205),
}
PARTITIONS = 200

_START = (0.1, 0.9, 0.1, 0.1, 0.9, 0.1)
_VOTES, _MIN_FRAMES = 4, 35
_FRAME_TO_ONSET = 5 - 10  # a frame's time is the middle of its window, and the method takes 10 ms off
_ITERATIONS, _PATIENCE = 1000, 50


@inlined
def _is_speech(frames: Floats, t: int, thresholds: Doubles) -> bool:
    votes = 0
    for f in range(6):
        votes += frames[t, f] < thresholds[f] if f in (1, 4) else frames[t, f] > thresholds[f]
    return votes >= _VOTES


@kernel
def _onset(frames: Floats, thresholds: Doubles) -> float:
    # A span that is long enough holds one of these frames, so no other needs a look.
    for probe in range(_MIN_FRAMES - 1, len(frames), _MIN_FRAMES):
        if not _is_speech(frames, probe, thresholds):
            continue
        start, end = probe, probe + 1
        while start > 0 and _is_speech(frames, start - 1, thresholds):
            start -= 1
        while end < min(len(frames), start + _MIN_FRAMES) and _is_speech(frames, end, thresholds):
            end += 1
        if end - start < _MIN_FRAMES:
            continue
        loud = start
        while loud < len(frames) and frames[loud, 0] <= thresholds[0] and _is_speech(frames, loud, thresholds):
            loud += 1
        if loud == len(frames) or not _is_speech(frames, loud, thresholds):
            loud = start  # no run of the amplitude vote touches the span
        elif loud == start:
            while loud > 0 and frames[loud - 1, 0] > thresholds[0]:
                loud -= 1
        return max(loud + _FRAME_TO_ONSET, 0)
    return np.nan


def published_onset(features: Floats, thresholds: Sequence[float]) -> float:
    """Return the onset, or NaN if four of the six features never agree for 35 ms."""
    if not len(features) == len(thresholds) == 6:
        raise ValueError("there are six features, and six thresholds")
    return float(_onset(np.ascontiguousarray(features.T, np.float32), np.array(thresholds, float)))


@kernel
def _errors(frames: Floats, bounds: Longs, marks: Doubles, trials: Longs, thresholds: Doubles) -> Doubles:
    """The differences from the marks. No onset counts as one at the trial's end."""
    errors = np.empty(len(trials))
    for index, trial in enumerate(trials):
        onset = _onset(frames[bounds[trial] : bounds[trial + 1]], thresholds)
        errors[index] = (onset if onset >= 0 else bounds[trial + 1] - bounds[trial]) - marks[trial]
    return errors


def capped_error(errors: Doubles) -> float:
    """The mean size of the errors, in which a gross or missing one counts as 50 ms."""
    return float(np.fmin(np.abs(errors), 50).mean())


def search_thresholds(
    features: Sequence[Floats], marks: Doubles, *, partitions: int = PARTITIONS, jobs: int = 0
) -> tuple[float, ...]:
    """Descend on a random 80% of the trials, many times over, and keep the result that fits all of them best."""
    frames = np.ascontiguousarray(np.concatenate([trial.T for trial in features]), np.float32)
    data = frames, np.cumsum([0, *(trial.shape[1] for trial in features)]), np.asarray(marks, float)

    def descend(partition: int) -> Doubles:
        random = np.random.default_rng([0, partition])
        trials = np.sort(random.permutation(len(marks))[: round(0.8 * len(marks))])
        best, steps, idle = np.array(_START), np.full(6, 0.05), 0
        spread = _errors(*data, trials, best).std()
        for feature in random.integers(6, size=_ITERATIONS):
            tried = [np.clip(best + sign * steps[feature] * np.eye(6)[feature], 0, 1) for sign in (1, -1)]
            spreads = [_errors(*data, trials, thresholds).std() for thresholds in tried]
            better = min(spreads) < spread
            if better:
                best, spread = tried[np.argmin(spreads)], min(spreads)
            steps[feature] *= 1.1 if better else 0.5
            if (idle := 0 if better else idle + 1) == _PATIENCE:
                break
        return best

    found = with_progress(map_pieces(descend, range(partitions), jobs=jobs), partitions, "Searching")
    candidates = [*map(np.array, THRESHOLDS.values()), *found]
    # A few gross errors rule the standard deviation, so the least of it can be worse on most trials.
    errors = (_errors(*data, np.arange(len(marks)), thresholds) for thresholds in candidates)
    return tuple(candidates[np.argmin([capped_error(each - np.median(each)) for each in errors])].tolist())
