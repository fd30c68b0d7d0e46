"""How high a recording's sound really reaches, whatever rate its file has."""

import functools

import numpy as np

from voxgauge.corpus.audio import Audio
from voxgauge.features.spectra import Filterbank

_TELEPHONE_HZ = 4000.0
_CLIFF = 10 ** (-30 / 10)


@functools.cache
def _either_side_of_telephone_band(rate: int) -> Filterbank:
    size = 1 << (rate // 64).bit_length()
    frequencies = np.fft.rfftfreq(size, 1 / rate)
    bands = [(low < frequencies) & (frequencies < high) for low, high in ((2400, 3400), (4800, 7000))]
    return Filterbank(np.hanning(size), np.array(bands) / np.sum(bands, axis=1, keepdims=True), hop=size)


def bandwidth(audio: Audio) -> float:
    """Return half the sample rate, or 4 kHz for telephone audio that was saved at a higher rate."""
    if audio.rate < 14_000:
        return audio.rate / 2
    below, above = _either_side_of_telephone_band(audio.rate)(audio.samples).sum(axis=1)
    return _TELEPHONE_HZ if above < _CLIFF * below else audio.rate / 2
