"""The `cry` set: the units' durations, pitch and voicing, their Teager energy, and the time in each mode."""

import numpy as np

from voxgauge.features.framing import blocks_of
from voxgauge.features.periodicity import HOP, RATE
from voxgauge.infants.cries import cries_in, pitch_range
from voxgauge.infants.modes import MODES
from voxgauge.measures.sound import Sound, deviation, mean

_PARTS = 5
COLUMNS = (
    *("cry_units", "cry_share", "cry_duration_mean", "cry_duration_sd", "cry_duration_max", "cry_pause_mean"),
    *("cry_voiced_share", "cry_f0_min", "cry_f0_mean", "cry_f0_max", "cry_f0_sd", "cry_teager_sd"),
    *(f"cry_teager_{part}" for part in range(1, _PARTS + 1)),
    *(f"cry_mode_{mode.replace(' ', '_')}" for mode in MODES),
)


def teager_energy(samples: np.ndarray) -> np.ndarray:
    """For a tone it is the square of the amplitude times the sine of its step."""
    return np.pad(samples[1:-1] ** 2 - samples[:-2] * samples[2:], 1, "edge")


def cry_measures(sound: Sound) -> list[float]:
    cries = cries_in(sound.trimmed)
    if not cries.unit_frames:
        return [0, 0] + [np.nan] * (len(COLUMNS) - 2)
    spans, f0, inside = np.array(cries.unit_frames) * HOP / RATE, cries.prosody.f0, cries.frame_modes >= 0
    lengths, pitches = spans[:, 1] - spans[:, 0], np.array([pitch_range(f0[a:b]) for a, b in cries.unit_frames])
    values = [len(spans), 100 * inside.mean(), mean(lengths), deviation(lengths), lengths.max()]
    values += [
        mean(spans[1:, 0] - spans[:-1, 1]),
        100 * np.mean(f0[inside] > 0),
        *map(mean, pitches.T),
        deviation(f0[f0 > 0]),
    ]
    energies = np.abs(teager_energy(sound.samples))
    units = [energies[start * HOP : end * HOP] + 1e-20 for start, end in cries.unit_frames]
    frames = np.concatenate([blocks_of(unit, HOP).mean(axis=1) for unit in units])
    profile = np.mean(
        [np.array([x.mean() for x in np.array_split(unit, _PARTS)]) / unit.mean() for unit in units], axis=0
    )
    shares = np.bincount(cries.frame_modes[inside], minlength=len(MODES)) / inside.sum()
    return [*values, deviation(10 * np.log10(frames)), *(10 * np.log10(profile)), *(100 * shares)]
