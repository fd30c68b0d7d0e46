"""Synthetic cries, each with one stretch of a known mode."""

import numpy as np
from scipy.signal import butter, lfilter

RATE = 16000


def _voice(f0, random, amplitude=1.0, between=0.0):
    phase = (
        2
        * np.pi
        * np.cumsum(f0 * (1 + 0.002 * random.standard_normal(len(f0) // 40 + 1).repeat(40)[: len(f0)]))
        / RATE
    )
    orders = np.arange(1, int(2 * 7000 / f0.max())) / 2
    gains = 1 + 3 * np.exp(-(((orders * f0.mean() - random.uniform(900, 1500)) / 400) ** 2))
    gains *= np.where(orders % 1, between, 1) / np.maximum(orders, 1) ** random.uniform(0.7, 1.4)
    samples = gains @ np.sin(orders[:, None] * phase + random.uniform(0, 7, (len(orders), 1)))
    return amplitude * samples / samples.std()


def cry(mode, seed):
    """Return the samples, and the seconds between which the mode holds."""
    random = np.random.default_rng(seed)
    size, base = int(RATE * random.uniform(0.4, 0.8)), random.uniform(330, 600)
    times, flat = np.arange(size) / RATE, np.full(size, base)
    wobbling = base * 2 ** (random.uniform(0.8, 2) / 12 * np.sin(2 * np.pi * random.uniform(8, 15) * times))
    slope, plain, nothing = 2 ** (random.uniform(5, 14) * times / 12), _voice(flat, random), np.zeros(0)
    noise = lfilter(*butter(2, [500, 3500], "bandpass", fs=RATE), random.standard_normal(size))
    breath = _voice(flat[: int(RATE * random.uniform(0.1, 0.2))] * 1.4, random, 0.4)
    before, own, after = {
        "flat": (nothing, plain, nothing),
        "rising": (nothing, _voice(base * slope, random), nothing),
        "falling": (nothing, _voice(base * slope[::-1], random), nothing),
        "double harmonic break": (plain, _voice(flat, random, between=random.uniform(0.15, 0.5)), plain),
        "glottal roll": (plain, _voice(wobbling, random, np.geomspace(0.6, 0.08, size)), nothing),
        "weak vibration": (plain, _voice(wobbling, random, random.uniform(0.1, 0.2)), plain),
        "vibration": (plain, _voice(wobbling, random), plain),
        "hyperphonation": (plain, _voice(np.full(size, random.uniform(1050, 1600)), random), nothing),
        "inspiratory phonation": (
            nothing,
            breath,
            np.append(np.zeros(int(RATE * random.uniform(0.1, 0.25))), plain),
        ),
        "dysphonation": (plain, noise / noise.std(), plain),
    }[mode]
    samples = np.pad(np.concatenate([before, own, after]), RATE // 2)
    samples += 10 ** (-random.uniform(30, 45) / 20) * random.standard_normal(len(samples))
    return 0.1 * samples, 0.5 + len(before) / RATE, 0.5 + (len(before) + len(own)) / RATE


def labelled_as(mode, seed):
    """The mode that fills most of the known stretch."""
    import voxgauge

    samples, start, end = cry(mode, seed)
    shares = {}
    for interval in voxgauge.find_cries(samples, RATE).tiers()["model-labelled modes"]:
        shares[interval.label] = shares.get(interval.label, 0) + max(
            min(end, interval.end) - max(start, interval.start), 0
        )
    return max(shares, key=shares.get, default=None)
