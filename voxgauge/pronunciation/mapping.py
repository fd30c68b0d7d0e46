"""From evidence to a score between 0 and 1.

A model's scorer is a small network over the inputs built here, so their order and meaning are part of the model
format, and a scorer reads as many of them as it was fitted on. It sees no word and no neighbour's identity, so
spelling can give nothing away. Only the book's mapping, which is there for comparison, is told the word.
"""

import zlib

import numpy as np

from voxgauge.arrays import Doubles, Floats, Ints, logistic
from voxgauge.kernels.cache import kernel
from voxgauge.model import Band
from voxgauge.pronunciation.evidence import Evidence

_PRIOR_ODDS = 200.0
"""Of the expected phone against any one rival, for a model that has no scorer."""
_NEARBY_PHONES = 15
_WORD_BUCKETS = 512
_TELEPHONE_DOUBT = 0.8
"""Log odds in the speaker's favour, where weak sounds may be missing from the recording alone."""
_CAPS = (-7.0, -2.0, 0.0, 0.5), (0.05, 0.42, 0.5, 1.0)
_HEAD_CAPS = (-6.0, 0.0, 0.05), (0.35, 0.5, 1.0)
_OWN_COMPONENTS, _SHARED_COMPONENTS = 128, 64


def scores_and_grades(evidence: Evidence, band: Band, *, is_narrow: bool) -> Doubles:
    """Return (phones, 1 + grades): each phone's score, and its part in each of the band's grades."""
    if band.heads is None:
        return scores_of(evidence, band, is_narrow=is_narrow)[:, None]
    sound, marks = band.heads(head_inputs(evidence, is_narrow))
    if marks is None:
        return logistic(sound)[:, None]
    marks = logistic(marks)
    marks[:, 0] = _capped(marks[:, 0], np.interp(sound, *_HEAD_CAPS), evidence)
    return marks


def scores_of(evidence: Evidence, band: Band, *, is_narrow: bool) -> Doubles:
    if band.scorer is None:
        own = evidence.rivals[np.arange(len(evidence.phones)), evidence.phones]
        return _PRIOR_ODDS * own / (_PRIOR_ODDS * own + 1 - own)
    inputs = (
        book_inputs(evidence) if band.settings.get("mapping") == "book" else scorer_inputs(evidence, is_narrow)
    )
    logits = band.scorer(inputs[:, : len(band.scorer.layers[0]) - 1]).astype(np.float64).T
    if len(logits) == 1:
        return logistic(logits[0])
    return _capped(logistic(logits[1]), np.interp(logits[0] + _TELEPHONE_DOUBT * is_narrow, *_CAPS), evidence)


def _capped(marks: Doubles, caps: Doubles, evidence: Evidence) -> Doubles:
    """Raters forgive one wrong sound in good speech, and a therapist may not.

    So the log odds that the sound is right cap the raters' likely mark. At even odds the cap is the pass mark. A
    sound that beats all its rivals has none, whatever errors surround it.
    """
    beats_rivals = evidence.revised[np.arange(len(evidence.phones)), evidence.phones] > 0.5
    return np.minimum(marks, np.where(beats_rivals, 1.0, caps))


def head_inputs(evidence: Evidence, is_narrow: bool) -> Floats:
    """The scorer's inputs, then the phone's embedding, and the mean of those in the utterance."""
    own = evidence.embeddings[:, :_OWN_COMPONENTS]
    shared = np.tile(own[:, :_SHARED_COMPONENTS].mean(axis=0), (len(own), 1))
    return np.hstack([scorer_inputs(evidence, is_narrow), own, shared])


def embedding_columns(components: int) -> int:
    """How many of the last `head_inputs` come from a front end with so many components."""
    return min(components, _OWN_COMPONENTS) + min(components, _SHARED_COMPONENTS)


def book_inputs(evidence: Evidence) -> Floats:
    """Yin and Rose's: the posterior, the phone, its place in the word, and the word, here hashed by its phones."""
    count, size = evidence.rivals.shape
    words = np.split(evidence.phones, np.flatnonzero(np.diff(evidence.word_indexes)) + 1)
    inputs = np.zeros((count, 3 + size + _WORD_BUCKETS), np.float32)
    inputs[:, 0], inputs[:, 1] = evidence.posteriors, np.log(evidence.posteriors + 1e-3)
    inputs[:, 2] = [place / len(word) for word in words for place in range(len(word))]
    buckets = [zlib.crc32(word.astype("<i4").tobytes()) % _WORD_BUCKETS for word in words for _ in word]
    inputs[np.arange(count), 3 + evidence.phones] = inputs[np.arange(count), 3 + size + np.array(buckets)] = 1
    return inputs


def scorer_inputs(evidence: Evidence, is_narrow: bool) -> Floats:
    words, phones, starts, ends, posteriors, gop, fit, rivals, insertions, sounds, others, revised, margins, _ = (
        evidence
    )
    places, pauses = np.arange(len(phones)), np.minimum(starts - np.append(starts[0], ends[:-1]), 100)
    own, sound, nothing_extra = rivals[places, phones], sounds[places, phones], np.log(insertions[:, 0] + 1e-4)
    first = [np.log((own + 1e-6) / (1 - own + 1e-3)), np.log(rivals[:, 0] + 1e-4), np.log(posteriors + 1e-3)]
    first += [np.maximum(gop, -20.0), np.log(ends - starts), fit, nothing_extra[:-1], np.log1p(pauses)]
    second = [np.log(sound + 1e-3), sound, np.log(np.maximum(1 - own, 0) + 1e-7), nothing_extra[1:], own]
    second.append(np.log1p(others / 5))
    again = revised[places, phones]
    second += [np.log((again + 1e-6) / (1 - again + 1e-3)), np.log(revised[:, 0] + 1e-4), np.log(own + 1e-12) / 2]
    measures, layout = _in_context(np.array(first), words)
    identities = np.eye(rivals.shape[1], dtype=np.float32)[phones]
    parts = measures, layout, identities, np.sqrt(rivals), _in_context(np.array(second), words)[0], np.sqrt(sounds)
    return np.concatenate(
        [*parts, np.minimum(margins, 3)[:, None], np.full((len(phones), 1), is_narrow), is_narrow * identities],
        axis=1,
        dtype=np.float32,
    )


@kernel
def _in_context(measures: Doubles, words: Ints) -> tuple[Floats, Floats]:
    """Return each measure of the phone, its neighbours, its word and the phones nearby; and where it stands."""
    size, count = measures.shape
    inputs, layout = np.zeros((count, 5 * size), np.float32), np.zeros((count, 4), np.float32)
    for i in range(count):
        low, high = max(i - _NEARBY_PHONES, 0), min(i + _NEARBY_PHONES + 1, count)
        in_word = 0
        for j in range(low, high):
            in_word += words[j] == words[i]
        for m in range(size):
            inputs[i, m] = measures[m, i]
            inputs[i, size + m] = measures[m, max(i - 1, 0)]
            inputs[i, 2 * size + m] = measures[m, min(i + 1, count - 1)]
            for j in range(low, high):
                inputs[i, 3 * size + m] += measures[m, j] * (words[j] == words[i]) / in_word
                inputs[i, 4 * size + m] += measures[m, j] / (high - low)
        layout[i, 0] = i == 0 or words[i - 1] != words[i]
        layout[i, 1] = i == count - 1 or words[i + 1] != words[i]
        layout[i, 2], layout[i, 3] = np.log(in_word), np.log(high - low)
    return inputs, layout
