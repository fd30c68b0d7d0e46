"""Made-up sounds, most of which are not a response. Each is at 16 kHz, with a peak of 1."""

import numpy as np
from scipy.signal import butter, iirpeak, lfilter, sosfilt

from voxgauge.corpus.augmentation import Random
from voxgauge.features.levels import RATE


def log_uniform(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def gain(random: Random, low_db: float, high_db: float) -> float:
    return 10 ** (random.uniform(low_db, high_db) / 20)


def add(sound: np.ndarray, start: int, *, to: np.ndarray) -> None:
    """Add as much of the sound as fits."""
    first, last = max(start, 0), min(start + len(sound), len(to))
    if first < last:
        to[first:last] += sound[first - start : last - start]


def _unit(sound: np.ndarray) -> np.ndarray:
    return (sound / np.abs(sound).max()).astype(np.float32)


def _resonant(sound: np.ndarray, low: float, high: float, random: Random) -> np.ndarray:
    peaks = (iirpeak(log_uniform(random, low, high), random.uniform(1.5, 12), RATE) for _ in range(4))
    return random.uniform(0, 0.2) * sound + sum(random.random() * lfilter(*peak, sound) for peak in peaks)


def _taps(most: int, spread: float, decay: float, random: Random) -> np.ndarray:
    starts = np.append(0, random.uniform(0, spread * RATE, random.integers(most))).astype(int)
    length = int(7 * decay * RATE) + 2
    sound = np.zeros(starts.max() + length + 600)
    for start in starts:
        tap = random.standard_normal(length) * np.exp(-np.arange(length) / (decay * RATE))
        sound[start : start + length] += random.uniform(0.15, 1) * tap
    return sound


def lip_smack(random: Random) -> np.ndarray:
    taps = _taps(5, log_uniform(random, 0.01, 0.12), log_uniform(random, 1e-4, 3e-3), random)
    return _unit(_resonant(taps, 700, 7000, random))


def key_click(random: Random) -> np.ndarray:
    taps = _taps(3, 0.16, log_uniform(random, 1e-4, 0.015), random)
    return _unit(taps if random.random() < 0.3 else _resonant(taps, 120, 6000, random))


def thump(random: Random) -> np.ndarray:
    """A knock on the table, or air on the microphone."""
    taps = _taps(2, 0.2, log_uniform(random, 0.005, 0.06), random)
    return _unit(sosfilt(butter(random.integers(1, 4), log_uniform(random, 40, 500), fs=RATE, output="sos"), taps))


def breath(random: Random) -> np.ndarray:
    size = int(log_uniform(random, 0.12, 0.8) * RATE)
    sound = random.standard_normal(size)
    if random.random() < 0.7:
        sound = _resonant(sound, 450, 5000, random)
    else:
        band = log_uniform(random, 150, 1000), log_uniform(random, 1800, 7000)
        sound = sosfilt(butter(2, band, "bandpass", fs=RATE, output="sos"), sound)
    swell = np.sin(np.pi * np.linspace(0, 1, size) ** log_uniform(random, 0.6, 2.5))
    return _unit(sound * np.abs(swell) ** random.uniform(0.4, 2))


def frication(random: Random) -> tuple[np.ndarray, int]:
    """A consonant such as h or x, and how many samples it takes to rise. It is a breath that runs into a vowel."""
    size = int(log_uniform(random, 0.06, 0.25) * RATE)
    rise = min(int(log_uniform(random, 0.008, 0.08) * RATE), size // 2)
    envelope = np.interp(np.arange(size), [0, rise, size - 300, size], [0, random.uniform(0.4, 1), 1, 0])
    return _unit(
        _resonant(random.standard_normal(size), random.choice([400, 1200]), 6500, random) * envelope
    ), rise


def vowel(random: Random) -> np.ndarray:
    """Pulses through formants, from steady to hoarse."""
    size, knots = int(log_uniform(random, 0.15, 1.6) * RATE), np.linspace(0, 1, random.integers(2, 5))
    glide = np.interp(np.linspace(0, 1, size), knots, random.normal(0, 0.15 * random.random() ** 2, len(knots)))
    phases = (
        np.cumsum(log_uniform(random, 75, 330) * 2**glide * random.normal(1, 0.2 * random.random() ** 2, size))
        / RATE
    )
    sound = (
        np.diff(phases % 1, prepend=1)
        if random.random() < 0.5
        else np.diff(np.cos(np.pi * (phases % 1)), prepend=-1)
    )
    sound = lfilter(
        [1],
        [1, -random.uniform(0.8, 0.99)],
        sound + sound.std() * gain(random, -50, -10) * random.normal(size=size),
    )
    formants = random.uniform([250, 850, 2200, 3300], [950, 2300, 3200, 4400])
    for hertz in formants[: random.choice([0, 2, 3, 3, 4, 4])]:
        pole = np.exp((-np.pi * random.uniform(50, 200) + 2j * np.pi * hertz) / RATE)
        sound = lfilter([1, -0.5 * random.random()], np.poly([pole, pole.conjugate()]).real, sound)
    corners = [0, log_uniform(random, 5, 500), size - log_uniform(random, 50, 1500), size]
    return _unit(sound * np.interp(np.arange(size), corners, [0.1, 1, random.uniform(0.4, 1), 0]))


def trigger(random: Random) -> np.ndarray:
    return np.ones(int(log_uniform(random, 0.001, 0.2) * RATE), np.float32) * random.choice([-1, 1])


def beep(random: Random) -> np.ndarray:
    size, pitch = int(log_uniform(random, 0.03, 0.6) * RATE), log_uniform(random, 250, 3500)
    phases = 2 * np.pi * pitch * np.arange(size) / RATE
    harmonics = np.arange(1, 7900 / pitch, random.integers(1, 3))[
        : 1 if random.random() < 0.6 or pitch < 380 else None
    ]
    sound = np.sin(np.outer(phases, harmonics)) @ harmonics ** -random.uniform(1, 2)
    ramp = np.minimum(np.arange(size), np.arange(size)[::-1]) / log_uniform(random, 1, 500)
    return _unit(sound * np.minimum(ramp, 1) * np.exp(-np.linspace(0, random.choice([0, 0, 0, 5]), size)))


def hum(size: int, random: Random) -> np.ndarray:
    pitch = random.choice([50, 60, 100, 120, random.uniform(25, 250)]) * random.uniform(0.99, 1.01)
    harmonics = np.arange(1, log_uniform(random, 2, 30))
    weights = random.random(len(harmonics)) ** 2 * harmonics ** -random.uniform(0, 1.5)
    phases = np.outer(2 * np.pi * pitch * np.arange(size) / RATE, harmonics) + random.uniform(0, 7, len(harmonics))
    return _unit(np.sin(phases.astype(np.float32)) @ weights)
