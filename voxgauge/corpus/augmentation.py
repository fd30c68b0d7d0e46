"""Making studio recordings sound like everyone else's: other voices, microphones, rooms and noise."""

import zlib

import numpy as np
import soxr

from voxgauge.corpus.audio import Audio

Random = np.random.Generator


def seeded_by(name: str, seed: int = 0) -> Random:
    """A generator that depends on an utterance's name, and not on the order of the work."""
    return np.random.default_rng([zlib.crc32(name.encode()), seed])


def _filtered(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    return np.fft.irfft(np.fft.rfft(samples, 2 * len(response) - 2) * response)[: len(samples)]


def _frequencies(size: int, rate: int) -> np.ndarray:
    return np.fft.rfftfreq(1 << size.bit_length(), 1 / rate)


def _bumps(frequencies: np.ndarray, decibels: float, random: Random) -> np.ndarray:
    octaves = np.log2(100 + frequencies)
    knots = np.linspace(octaves[0], octaves[-1], 9)
    return 10 ** (np.interp(octaves, knots, random.normal(0, decibels, len(knots))) / 20)


def coloured_noise(size: int, rate: int, random: Random) -> np.ndarray:
    """Steady noise of unit power, from a little brighter than white to a little darker than brown."""
    frequencies = _frequencies(size, rate)
    shape = (60 + frequencies) ** -random.uniform(-0.2, 1.2) * _bumps(frequencies, 3, random)
    noise = _filtered(random.standard_normal(2 * len(frequencies) - 2), shape)[:size]
    return noise / noise.std()


def no_speech(rate: int, random: np.random.Generator) -> Audio:
    """Coloured noise or a tone, steady or in bursts, over a quieter hiss."""
    size = int(random.uniform(0.8, 3) * rate)
    sound = coloured_noise(size, rate, random)
    if random.random() < 0.3:
        phase = 2 * np.pi * np.exp(random.uniform(np.log(50), np.log(2000))) * np.arange(size) / rate
        sound = np.tanh(random.uniform(0.1, 5) * np.sin(phase))
    knots = random.random(random.integers(2, 40)) ** random.uniform(0, 8)
    sound *= np.interp(np.linspace(0, len(knots) - 1, size), np.arange(len(knots)), knots) / sound.std()
    return Audio(
        (0.1 * sound + 10 ** random.uniform(-4, -2) * random.standard_normal(size)).astype(np.float32), rate
    )


def in_a_room(samples: np.ndarray, rate: int, random: Random) -> np.ndarray:
    """Add a decaying echo that leaves the direct sound where it was."""
    length = int(random.uniform(0.15, 0.7) * rate)
    response = random.standard_normal(length) * 10 ** (-3 * np.arange(length) / length)
    response[: int(random.uniform(0.002, 0.012) * rate)] = 0
    response *= 10 ** (-random.uniform(0, 18) / 20) / np.linalg.norm(response)
    response[0] = 1
    return _filtered(samples, np.fft.rfft(response, 1 << (len(samples) + length).bit_length()))


def through_a_microphone(samples: np.ndarray, rate: int, random: Random) -> np.ndarray:
    """Colour the sound and cut its bass, with minimum phase, so that nothing is heard before its time."""
    frequencies = _frequencies(len(samples) + rate // 10, rate)
    gains = _bumps(frequencies, 4, random) * (frequencies + 5) / np.hypot(frequencies, random.uniform(20, 350))
    cepstrum = np.fft.irfft(np.log(gains))
    cepstrum[1 : len(frequencies) - 1] *= 2
    cepstrum[len(frequencies) :] = 0
    return _filtered(samples, np.exp(np.fft.rfft(cepstrum)))


def perturb(audio: Audio, random: Random) -> Audio:
    samples, rate = audio.samples.astype(np.float64), audio.rate
    if random.random() < 0.5:
        samples = soxr.resample(samples, rate * random.uniform(0.9, 1.12), rate)
    return distort(np.pad(samples, random.integers(rate // 3, size=2)), rate, random)


def distort(samples: np.ndarray, rate: int, random: Random) -> Audio:
    """Another room, microphone and noise, with every sound where it was. `samples` may be overwritten."""
    if random.random() < 0.4:
        samples = in_a_room(samples, rate, random)
    if random.random() < 0.6:
        samples = through_a_microphone(samples, rate, random)
    if random.random() < 0.9:
        samples += (
            samples.std() * 10 ** (-random.uniform(10, 55) / 20) * coloured_noise(len(samples), rate, random)
        )
    return Audio((0.9 * samples / max(np.abs(samples).max(), 1e-9)).astype(np.float32), rate)
