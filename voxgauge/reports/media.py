"""A recording's sound and spectrogram, small enough to put inside a page."""

import base64
import functools
import io

import numpy as np
import soundfile
from PIL import Image

from voxgauge.arrays import Floats
from voxgauge.features.contours import Prosody
from voxgauge.features.spectra import Filterbank

RATE = 16000
_RANGE_DB = 60
_MAX_COLUMNS = 16_000


def _encoded(buffer: io.BytesIO) -> str:
    return base64.b64encode(buffer.getvalue()).decode()


def flac_base64(samples: Floats) -> str:
    """FLAC keeps every sample's time, and every browser decodes it. Twelve bits halve its size."""
    buffer = io.BytesIO()
    coarse = np.round(samples * (1800 / max(np.abs(samples).max(), 1e-9))).astype(np.int16) * 16
    soundfile.write(buffer, coarse, RATE, format="FLAC")
    return _encoded(buffer)


@functools.cache
def _spectrum(hop: int, is_narrow: bool) -> Filterbank:
    if is_narrow:
        return Filterbank(np.hanning(480), np.eye(513)[1:257], hop=hop, preemphasis=0.97)
    return Filterbank(np.hanning(112), np.eye(129)[1:], hop=hop, preemphasis=0.97)


def spectrogram_base64(samples: Floats, *, is_narrow: bool = False) -> str:
    """A JPEG, dark where the sound is strong: wide-band up to 8 kHz, or narrow-band up to 4."""
    decibels = 10 * np.log10(_spectrum(48 * (1 + len(samples) // (48 * _MAX_COLUMNS)), is_narrow)(samples) + 1e-20)
    shades = np.clip((decibels.max() - 3 - decibels[::-1]) / _RANGE_DB, 0, 1)
    buffer = io.BytesIO()
    Image.fromarray((255 * shades).astype(np.uint8)).save(buffer, "JPEG", quality=55)
    return _encoded(buffer)


def contour_paths(prosody: Prosody) -> dict[str, object]:
    """SVG paths of pitch, on a log scale, and energy, in a box that is one unit a frame wide and 100 high."""
    voiced = prosody.f0 > 0
    low, high = (prosody.f0[voiced].min() / 1.15, prosody.f0.max() * 1.15) if voiced.any() else (100, 200)
    heights = 100 - 100 * np.log(np.maximum(prosody.f0, low) / low) / np.log(high / low)
    pitch = (f"{'L' if t and voiced[t - 1] else 'M'}{t + 0.5} {heights[t]:.1f}" for t in np.flatnonzero(voiced))
    energy = (f"L{t + 0.5} {y:.0f}" for t, y in enumerate(np.clip(25 - 1.5 * prosody.energy, 0, 100).tolist()))
    outline = f"M0 100{''.join(energy)}V100"
    return {
        "frames": len(voiced),
        "pitch": "".join(pitch),
        "energy": outline,
        "low": round(low),
        "high": round(high),
    }
