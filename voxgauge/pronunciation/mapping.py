"""From evidence to a score between 0 and 1.

A model's scorer is a small network over the inputs built here, so their order and meaning are part of the model
format. It sees no word and no neighbour's identity: spelling can give nothing away.
"""

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints, logistic
from voxgauge.kernels.cache import kernel
from voxgauge.model import Band
from voxgauge.pronunciation.evidence import Evidence

_PRIOR_ODDS = 200.0
"""Of the expected phone against any one rival, for a model that has no scorer."""
_NEARBY_PHONES = 15
_MEASURES = 8


def scores_of(evidence: Evidence, band: Band) -> Doubles:
    if (scorer := band.scorer) is None:
        own = evidence.rivals[np.arange(len(evidence.phones)), evidence.phones]
        return _PRIOR_ODDS * own / (_PRIOR_ODDS * own + 1 - own)
    return logistic(scorer(scorer_inputs(evidence))[:, 0].astype(np.float64))


def scorer_inputs(evidence: Evidence) -> Floats:
    return _inputs(*evidence[:-1])


@kernel
def _inputs(
    word_indexes: Ints,
    phones: Ints,
    starts: Ints,
    ends: Ints,
    posteriors: Floats,
    gop: Doubles,
    fit: Doubles,
    rivals: Doubles,
    insertions: Doubles,
) -> Floats:
    count, size = rivals.shape
    measures = np.empty((count, _MEASURES))
    for i in range(count):
        own = rivals[i, phones[i]]
        measures[i, 0] = np.log((own + 1e-6) / (1 - own + 1e-3))
        measures[i, 1] = np.log(rivals[i, 0] + 1e-4)
        measures[i, 2] = np.log(posteriors[i] + 1e-3)
        measures[i, 3] = max(gop[i], -20.0)
        measures[i, 4] = np.log(ends[i] - starts[i])
        measures[i, 5] = fit[i]
        measures[i, 6] = np.log(insertions[i, 0] + 1e-4)
        measures[i, 7] = np.log(1 + min(starts[i] - ends[i - 1], 100)) if i else 0.0
    # Each measure of the phone, its two neighbours, the rest of its word, and the phones nearby.
    inputs = np.zeros((count, 5 * _MEASURES + 4 + 2 * size), np.float32)
    for i in range(count):
        low, high = max(i - _NEARBY_PHONES, 0), min(i + _NEARBY_PHONES + 1, count)
        in_word = 0
        for j in range(low, high):
            in_word += word_indexes[j] == word_indexes[i]
        for m in range(_MEASURES):
            inputs[i, m] = measures[i, m]
            inputs[i, _MEASURES + m] = measures[max(i - 1, 0), m]
            inputs[i, 2 * _MEASURES + m] = measures[min(i + 1, count - 1), m]
            for j in range(low, high):
                inputs[i, 3 * _MEASURES + m] += measures[j, m] * (word_indexes[j] == word_indexes[i]) / in_word
                inputs[i, 4 * _MEASURES + m] += measures[j, m] / (high - low)
        at = 5 * _MEASURES
        inputs[i, at] = i == 0 or word_indexes[i - 1] != word_indexes[i]
        inputs[i, at + 1] = i == count - 1 or word_indexes[i + 1] != word_indexes[i]
        inputs[i, at + 2], inputs[i, at + 3] = np.log(in_word), np.log(high - low)
        inputs[i, at + 4 + phones[i]] = 1
        for phone in range(size):
            inputs[i, at + 4 + size + phone] = np.sqrt(rivals[i, phone])
    return inputs
