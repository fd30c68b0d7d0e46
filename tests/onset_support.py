"""Trials whose onset is known by construction."""

import numpy as np
import scipy.signal
import soundfile

RATE = 16000


def room(seconds, seed=0, level=1e-3):
    return scipy.signal.lfilter(
        [0.5], [1, -0.8], np.random.default_rng(seed).normal(0, level, int(seconds * RATE))
    )


def vowel(seconds=0.35, pitch=130):
    """A gliding pulse train through three formants, which starts on its first sample."""
    time = np.arange(int(seconds * RATE)) / RATE
    cycles = np.floor(np.cumsum(pitch * (1.15 - 0.3 * time / seconds)) / RATE)
    sound = scipy.signal.lfilter([1], [1, -0.95], np.diff(cycles, prepend=-1))
    for hertz, width in (700, 90), (1200, 110), (2600, 160):
        pole = np.exp((-np.pi * width + 2j * np.pi * hertz) / RATE)
        sound = scipy.signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    sound = np.diff(sound, prepend=0) * np.interp(time, [0, 0.03, seconds - 0.1, seconds], [0.5, 1, 0.8, 0])
    return 0.3 * sound / np.abs(sound).max()


def trial(*placed, seconds=1.6, seed=0, level=1e-3):
    """Room noise, with each (start in seconds, sound) added."""
    samples = room(seconds, seed, level)
    for start, sound in placed:
        first = round(start * RATE)
        part = sound[max(-first, 0) : len(samples) - first]
        samples[max(first, 0) :][: len(part)] += part
    return samples


def write(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return path


def hiss(seconds, low, high, level, seed=1):
    sections = scipy.signal.butter(4, (low, high), "bandpass", fs=RATE, output="sos")
    sound = scipy.signal.sosfilt(sections, np.random.default_rng(seed).normal(size=int(seconds * RATE)))
    return level * sound / sound.std()


NOT_SPEECH = {
    "beep": 0.3 * np.sin(2 * np.pi * 1000 * np.arange(3200) / RATE),
    "low beep": 0.3 * np.sin(2 * np.pi * 440 * np.arange(3200) / RATE),
    "click": hiss(0.004, 500, 7000, 0.2),
    "smack": hiss(0.03, 1500, 4000, 0.05) * np.exp(-np.arange(480) / 60),
    "breath": hiss(0.3, 600, 3500, 0.012) * np.hanning(4800),
    "trigger": np.full(800, 0.5),
}
