"""Signals whose fundamental frequency is known: voiced stretches between silences and hisses."""

import numpy as np
import scipy.signal

from voxgauge import Interval

RATE = 16000
KINDS = ("vowel", "sawtooth", "tone", "no fundamental", "strong second harmonic")


def voiced(kind, contour, random):
    harmonics = np.arange(1, min(7000 / contour.max(), 60))
    hertz = harmonics * contour.mean()
    if kind == "vowel":
        scale = np.interp(contour.mean(), [100, 250, 500], [1, 1.2, 1.7])
        formants = scale * random.uniform([280, 900, 2300], [800, 2100, 3000])
        resonances = 1 / (
            1 - (hertz[:, None] / formants) ** 2 + 1j * hertz[:, None] * (60 + 0.04 * formants) / formants**2
        )
        gains = resonances.prod(axis=1) * harmonics ** -random.uniform(0.8, 1.6)
    else:
        gains = {
            "sawtooth": 1 / harmonics,
            "tone": 1.0 * (harmonics == 1),
            "no fundamental": (harmonics > 1) / harmonics,
            "strong second harmonic": np.where(harmonics == 2, 8, 1) / harmonics,
        }[kind]
    phases = 2 * np.pi * np.cumsum(contour) / RATE
    sound = np.sin(np.outer(phases, harmonics) + np.angle(gains)) @ np.abs(gains)
    cycles = np.arange(phases[-1] // (2 * np.pi) + 2)
    return sound / sound.std() * np.interp(phases / (2 * np.pi), cycles, random.normal(1, 0.03, len(cycles)))


def known_pitch(kind, hertz, seed, snr_db=None):
    """Return three seconds around `hertz`, and the true F0 of each 10 ms frame, 0 where unvoiced."""
    random = np.random.default_rng(seed)
    samples, truth, at = np.zeros(3 * RATE), np.zeros(3 * RATE), RATE // 5
    while at + (size := int(random.uniform(0.25, 0.7) * RATE)) < len(samples):
        time = np.arange(size) / RATE
        octaves = random.uniform(-0.15, 0.15) + random.uniform(-0.7, 0.7) * (time - time.mean())
        octaves += 0.02 * np.sin(2 * np.pi * 5.5 * time) + np.interp(
            time, np.arange(150) / 200, random.normal(0, 0.006, 150)
        )
        truth[at : at + size] = np.clip(hertz * 2**octaves, 60, 1500)
        envelope = random.uniform(0.5, 1) * scipy.signal.windows.tukey(size, 0.02 * RATE / size)
        samples[at : at + size] = envelope * voiced(kind, truth[at : at + size], random)
        at, gap = at + size, int(random.uniform(0.1, 0.3) * RATE)
        hiss = samples[at : at + gap]
        hiss += random.choice([0, 0.15]) * np.diff(random.normal(size=len(hiss) + 1))
        at += gap
    noise = random.normal(size=len(samples))
    if seed % 2:
        noise = scipy.signal.lfilter([1, -0.6], [1, -0.95], noise)
    samples += noise / noise.std() * samples[truth > 0].std() * 10 ** (-(snr_db or 70) / 20)
    return 0.5 * samples / np.abs(samples).max(), truth[80::160]


def pitch_errors(found, truth):
    """Return the share of frames that both call voiced and that are over 20% off, and of wrong voicing."""
    both = (found > 0) & (truth > 0)
    return np.mean(np.abs(found[both] / truth[both] - 1) > 0.2), np.mean((found > 0) != (truth > 0))


SHAPES = {"fall": (4, -3), "rise": (-3, 4), "floating": (0, 0)}


def speak(shapes, random, stress_db=8):
    """Each word has two or three syllables, a loud first one, and a contour in semitones."""
    semitones, levels, words, at = [np.zeros(3200)], [np.zeros(3200)], [], 3200
    for shape in shapes:
        sizes = random.integers(2400, 3200, random.integers(2, 4))
        levels += [np.hanning(size) ** 0.5 * 10 ** (stress_db / 20 * (k == 0)) for k, size in enumerate(sizes)]
        semitones.append(np.linspace(*SHAPES[shape], sizes.sum()))
        words.append(Interval(at / RATE, (at := at + sizes.sum()) / RATE, shape))
    phases = 2 * np.pi * np.cumsum(random.uniform(100, 220) * 2 ** (np.concatenate(semitones) / 12)) / RATE
    sound = np.pad(np.concatenate(levels) * sum(np.sin(n * phases) / n for n in range(1, 9)), (0, 3200))
    return 0.1 * sound + random.normal(0, 5e-4, len(sound)), words
