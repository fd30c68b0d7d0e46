"""Moving aligned boundaries to where the spectrum changes, as a phonetician would place them.

An HMM's boundary is only where one phone's states begin to fit better than another's, which drifts with its
training. Each boundary is set to the mean of a posterior that weighs that fit with the spectrum's rate of change.
"""

from typing import cast

import numpy as np

from voxgauge.acoustic.emissions import Emissions
from voxgauge.acoustic.neural import NeuralEmissions
from voxgauge.arrays import Doubles, Floats, Ints
from voxgauge.features.encoded import Encoded
from voxgauge.features.mfcc import Mfcc
from voxgauge.kernels.cache import kernel
from voxgauge.search.reading import Reading

_FIT_SCALE, _CHANGE_POWER = 0.04, 3.0
_REACH = 6


def can_sharpen(emissions: Emissions) -> bool:
    """The weights suit a network's likelihoods, so other models keep their bounds."""
    return isinstance(emissions, NeuralEmissions)


def sharpened(
    emissions: Emissions, frames: Floats, log_likelihoods: Floats, phones: Ints, bounds: Ints
) -> Doubles:
    """Return the bounds in fractions of frames. Those of a segment whose phone is -1 stay where they are.

    `log_likelihoods` are of all states.
    """
    if not can_sharpen(emissions):
        return bounds.astype(np.float64)
    mfcc = cast(
        Mfcc, emissions.front_end.mfcc if isinstance(emissions.front_end, Encoded) else emissions.front_end
    )
    # With their scale restored, distances between cepstra are those between smoothed log spectra.
    cepstra = frames[:, : mfcc.cepstra] * np.sqrt(mfcc.prior_variance, dtype=np.float32)
    segments = phones.astype(np.int32), bounds.astype(np.int32)
    return _sharpen(cepstra, np.ascontiguousarray(log_likelihoods), emissions.topology.states, *segments)


def sharpened_reading(emissions: Emissions, frames: Floats, log_likelihoods: Floats, reading: Reading) -> Doubles:
    has_other_speech = np.minimum.reduceat(reading.states, reading.bounds[:-1]) < 0
    phones = np.where(has_other_speech, -1, reading.phones)
    return sharpened(emissions, frames, log_likelihoods, phones, reading.bounds)


@kernel
def _sharpen(cepstra: Floats, log_likelihoods: Floats, states: Ints, phones: Ints, bounds: Ints) -> Doubles:
    moved, weights, last = bounds.astype(np.float64), np.empty(2 * _REACH + 1), len(cepstra) - 1
    for k in range(1, len(phones)):
        left, right = phones[k - 1], phones[k]
        first = max(bounds[k - 1] + 2, int(moved[k - 1]) + 2, bounds[k] - _REACH)
        count = min(bounds[k + 1] - 2, bounds[k] + _REACH) + 1 - first
        if left == right or min(left, right) < 0 or count < 1:
            continue
        fit = 0.0
        for t in range(first, first + count):
            change = 0.0
            for c in range(cepstra.shape[1]):
                after = cepstra[t, c] + cepstra[min(t + 1, last), c]
                change += (after - cepstra[t - 1, c] - cepstra[t - 2, c]) ** 2
            weights[t - first] = _FIT_SCALE * fit + _CHANGE_POWER * np.log(1 + np.sqrt(change) / 2)
            mine = theirs = -np.inf
            for position in range(states.shape[1]):
                mine = max(mine, log_likelihoods[t, states[left, position]])
                theirs = max(theirs, log_likelihoods[t, states[right, position]])
            fit += mine - theirs
        top, total, moment = weights[:count].max(), 0.0, 0.0
        for offset in range(count):
            total += np.exp(weights[offset] - top)
            moment += offset * np.exp(weights[offset] - top)
        moved[k] = first + moment / total
    return moved
