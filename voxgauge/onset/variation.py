"""Speech that read English has too little of: weak, prevoiced, guttural, creaky or sustained."""

import numpy as np
import soxr
from scipy.signal import lfilter

from voxgauge.corpus.augmentation import Random
from voxgauge.features.levels import RATE
from voxgauge.onset import sounds
from voxgauge.onset.labelling import Clip
from voxgauge.onset.sounds import add, gain, log_uniform


def _prevoiced(clip: Clip, random: Random) -> Clip:
    samples, onset = clip.samples, clip.onset
    release = min(onset + int(random.uniform(0.03, 0.16) * RATE), clip.offset - RATE // 10)
    if release > onset + 200:
        pole = np.exp(-2 * np.pi * log_uniform(random, 80, 300) / RATE)
        murmur = lfilter([1], np.poly([pole] * random.integers(2, 4)), samples[:release])[onset:]
        murmur *= np.linspace(1, random.uniform(0.3, 1), len(murmur)) / (np.abs(murmur).max() + 1e-9)
        samples[onset:release] = murmur * gain(random, -26, -6)
        samples[release : release + 160] += random.normal(0, gain(random, -45, -15), 160)
    return clip


def _after_a_fricative(clip: Clip, random: Random) -> Clip:
    sound, rise = sounds.frication(random)
    length = len(sound) - int(random.uniform(0, 0.04) * RATE)
    samples, onset = np.pad(clip.samples, (length, 0)), clip.onset + rise // 4
    add(sound * gain(random, -32, -8), clip.onset, to=samples)
    return clip._replace(samples=samples, onset=onset, offset=clip.offset + length)


def _roughened(clip: Clip, random: Random) -> Clip:
    """Add creak, or a long closure after the first sounds."""
    samples, times = clip.samples, np.arange(len(clip.samples))
    if random.random() < 0.4:
        phases = np.maximum(times - clip.onset, 0) * random.uniform(40, 90) / RATE % 1
        samples *= np.exp(-random.uniform(1, 4) * phases)
        return clip
    closure = min(
        max(clip.first_phone_end, clip.onset + RATE // 12) + int(random.integers(RATE // 8)), clip.offset - 1
    )
    length = int(random.uniform(0.04, 0.2) * RATE)
    samples *= np.interp(times, [closure - 300, closure, closure + 30], [gain(random, -10, 0), 0, 1])
    return clip._replace(samples=np.insert(samples, closure, np.zeros(length)), offset=clip.offset + length)


def _sustained(clip: Clip, random: Random) -> Clip:
    """Hold the loudest sound by looping a few of its periods, and stop there or go on with the word."""
    samples, size = clip.samples, RATE // 40
    middle = clip.onset + int(np.abs(samples[clip.onset :]).argmax())
    if middle + 4 * size > len(samples):
        return clip
    matches = np.correlate(
        samples[middle + size // 2 : middle + 3 * size], samples[middle : middle + size], "valid"
    )
    loop = samples[middle : middle + size // 2 + int(matches.argmax())]
    length = int(log_uniform(random, 0.2, 1.5) * RATE)
    drift = np.interp(np.arange(length), np.linspace(0, length, 30), random.normal(1, 0.015 * random.random(), 30))
    held = np.interp(np.cumsum(drift) % len(loop), np.arange(len(loop)), loop).astype(np.float32)
    held += held.std() * gain(random, -45, -15) * random.standard_normal(length, np.float32)
    if random.random() < 0.4:
        return clip._replace(samples=np.insert(samples, middle, held), offset=clip.offset + length)
    held *= np.minimum(np.arange(length)[::-1] / log_uniform(random, 100, 2000), 1)
    return clip._replace(samples=np.append(samples[:middle], held), offset=middle + length)


def varied(clip: Clip, random: Random) -> Clip:
    """Change the speed, and at times the kind of sound."""
    if random.random() < 0.06:
        vowel = sounds.vowel(random)
        clip = Clip(vowel, 0, RATE // 20, len(vowel), voiced=True)
    speed = log_uniform(random, 0.72, 1.2) if random.random() < 0.7 else 1.0
    samples = soxr.resample(clip.samples.astype(np.float32), RATE * speed, RATE, "QQ" if speed == 1 else "LQ")
    onset, first_end, offset = (int(position / speed) for position in clip[1:4])
    clip, kind = (
        clip._replace(samples=samples, onset=onset, first_phone_end=first_end, offset=offset),
        random.random(),
    )
    if (change := random.random()) < 0.4:
        clip = (_roughened if change < 0.28 else _sustained)(clip, random)
    if clip.voiced and kind < 0.22:
        return _prevoiced(clip, random)
    if clip.voiced and kind < 0.5 and onset < RATE // 20:
        return _after_a_fricative(clip._replace(voiced=False), random)
    if kind > 0.7:
        corners = [first_end - 400, first_end + 100]
        clip.samples[:] *= np.interp(np.arange(len(clip.samples)), corners, [gain(random, -16, 0), 1])
    return clip
