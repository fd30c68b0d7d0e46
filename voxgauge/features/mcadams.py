"""The McAdams transform, which moves formants by raising each pole's angle to a power.

It changes how a voice sounds. It does not make it anonymous: whoever knows of it can undo most of it.
"""

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.corpus.audio import Audio
from voxgauge.errors import UsageError
from voxgauge.features.framing import frames_at
from voxgauge.features.prediction import burg, poles, residuals
from voxgauge.kernels.cache import kernel

_MAX_RATE, _FRAMES_AT_ONCE = 16000, 2000


def check_alpha(alpha: float) -> None:
    if not 0.5 <= alpha <= 2:
        raise UsageError(f"{alpha:g} cannot be a McAdams coefficient.", "Choose from 0.5 to 2; 0.8 is usual.")


def mcadams(audio: Audio, alpha: float = 0.8) -> Audio:
    """The result has the same length and peak, at 16 kHz or less. With `alpha` 1 nothing changes."""
    check_alpha(alpha)
    rate = min(audio.rate, _MAX_RATE)
    samples, hop = audio.at(rate).astype(np.float64), rate // 100
    window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop))
    padded = np.pad(samples, (0, hop + -len(samples) % hop))
    blocks = np.zeros((len(padded) // hop + 1, hop))
    for first in range(0, len(blocks) - 1, _FRAMES_AT_ONCE):
        numbers = np.arange(first, min(first + _FRAMES_AT_ONCE, len(blocks) - 1))
        frames = frames_at(padded, numbers * hop, 2 * hop) * window
        polynomials = burg(frames, 4 + rate // 1000)
        roots = poles(polynomials)
        angles = np.sign(roots.imag) * np.minimum(np.abs(np.angle(roots)) ** alpha, np.pi)
        moved = np.where(roots.imag == 0, roots, np.abs(roots) * np.exp(1j * angles))
        changed = _through_poles(residuals(frames, polynomials), moved)
        # Poles that crowd together would make one frame far louder than the rest.
        changed *= window * np.sqrt((frames**2).sum(axis=1) / ((changed**2).sum(axis=1) + 1e-300))[:, None]
        blocks[numbers] += changed[:, :hop]
        blocks[numbers + 1] += changed[:, hop:]
    result = blocks.ravel()[hop : hop + len(samples)]
    return Audio((result * (np.abs(samples).max() / (np.abs(result).max() + 1e-300))).astype(np.float32), rate)


def mcadams_samples(samples: np.ndarray, rate: int, alpha: float = 0.8) -> tuple[np.ndarray, int]:
    """Return the transformed samples and their rate."""
    changed = mcadams(Audio.from_array(samples, rate), alpha)
    return changed.samples, changed.rate


@kernel
def _through_poles(excitations: Doubles, roots: np.ndarray) -> Doubles:
    """One pole at a time, as a polynomial of crowded poles would lose its precision."""
    result, states = np.empty_like(excitations), np.empty(roots.shape[1], np.complex128)
    for frame in range(len(roots)):
        states[:] = 0
        for n in range(excitations.shape[1]):
            value = complex(excitations[frame, n])
            for k in range(len(states)):
                states[k] = value = value + roots[frame, k] * states[k]
            result[frame, n] = value.real
    return result
