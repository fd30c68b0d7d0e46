"""Guessing a pronunciation from spelling, for any language that has a lexicon.

A graphone is one letter with the zero, one or two phones that it stands for. Training aligns the lexicon into
graphones by expectation-maximisation. The model stores just that text, and builds an interpolated Kneser-Ney
n-gram over it when the first word is guessed. Graphone 0 marks the edges of a word.
"""

import functools
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from voxgauge.arrays import Doubles, Ints, Longs
from voxgauge.corpus.lexicon import Pronunciation
from voxgauge.kernels.cache import kernel

MAX_LETTERS = 60
_MAX_ORDER = 7
_BEAM = 24
_DISCOUNT = 0.85


@dataclass(frozen=True)
class LetterToSound:
    graphones: tuple[str, ...]
    """Each is a letter followed by its phones, with spaces between."""
    text: Ints

    def guess(self, word: str) -> tuple[str, ...] | None:
        """Return the likeliest phones, or None if the lexicon never used one of the word's letters."""
        choices = self._graphones_of_letter
        # An accent that the lexicon does not use is dropped, as in "naïve".
        plain = "".join(letter if letter in choices else unicodedata.normalize("NFKD", letter) for letter in word)
        letters = [c for c in plain if c in choices or not (unicodedata.combining(c) or c == "'")]
        if not 0 < len(letters) <= MAX_LETTERS or not all(letter in choices for letter in letters):
            return None
        histories, scores = np.zeros(1, np.int64), np.zeros(1)
        paths = np.zeros((1, 0), np.int64)
        for options in [*(choices[letter] for letter in letters), np.zeros(1, np.int64)]:
            parents, nexts = np.repeat(np.arange(len(scores)), len(options)), np.tile(options, len(scores))
            extended = scores[parents] + self._ngram.log_probabilities(histories[parents], nexts)
            best = np.argsort(-extended, kind="stable")[:_BEAM]
            histories, scores = self._ngram.extend(histories[parents[best]], nexts[best]), extended[best]
            paths = np.column_stack([paths[parents[best]], nexts[best]])
        guesses = (tuple(phone for index in path for phone in self.graphones[index].split()[1:]) for path in paths)
        return next(filter(None, guesses), None)

    @functools.cached_property
    def _graphones_of_letter(self) -> dict[str, Longs]:
        found: dict[str, list[int]] = {}
        for index, graphone in enumerate(self.graphones[1:], 1):
            found.setdefault(graphone[0], []).append(index)
        return {letter: np.array(indexes) for letter, indexes in found.items()}

    @functools.cached_property
    def _ngram(self) -> "_KneserNey":
        return _KneserNey(self.text.astype(np.int64), len(self.graphones))


class _KneserNey:
    """N-grams are packed into integers, newest symbol lowest, so that a context is a range of a sorted array."""

    def __init__(self, text: Longs, symbols: int) -> None:
        self.symbols, self.bits = symbols, symbols.bit_length()
        self.order = min(_MAX_ORDER, 62 // self.bits)
        keys, inside = text.copy(), np.ones(len(text), bool)
        for back in range(1, self.order):
            earlier = np.roll(text, back)
            inside &= earlier != 0
            keys |= (earlier * inside) << (back * self.bits)
        self.tables: list[tuple[Longs, Longs]] = []
        for order in range(self.order, 0, -1):
            keys, counts = np.unique(keys & self._mask(order), return_counts=True)
            self.tables.insert(0, (keys, np.concatenate([[0], np.cumsum(counts)])))

    def _mask(self, order: int) -> int:
        return (1 << (order * self.bits)) - 1

    def extend(self, histories: Longs, nexts: Longs) -> Longs:
        return ((histories << self.bits) | nexts) & self._mask(self.order - 1)

    def log_probabilities(self, histories: Longs, nexts: Longs) -> Doubles:
        probabilities = np.full(len(nexts), 1 / self.symbols)
        for length, (keys, cumulative) in enumerate(self.tables):
            context = (histories & self._mask(length)) << self.bits
            bounds = np.searchsorted(
                keys, [context, context + (1 << self.bits), context + nexts, context + nexts + 1]
            )
            total, count = cumulative[bounds[1::2]] - cumulative[bounds[::2]]
            mass = np.maximum(count - _DISCOUNT, 0) + _DISCOUNT * (bounds[1] - bounds[0]) * probabilities
            probabilities = np.where(total > 0, mass / np.maximum(total, 1), probabilities)
        return np.log(probabilities)


def train_letter_to_sound(entries: Mapping[str, Sequence[Pronunciation]]) -> LetterToSound:
    pairs = [
        (word, phones)
        for word, variants in entries.items()
        for phones, _ in variants
        if len(phones) <= 2 * len(word) <= 2 * MAX_LETTERS and word[0].isalpha() and "." not in word
    ]
    if not pairs:
        return LetterToSound(("",), np.zeros(1, np.int32))
    letters, spelling = np.unique(list("".join(word for word, _ in pairs)), return_inverse=True)
    phones, sounds = np.unique([phone for _, said in pairs for phone in said], return_inverse=True)
    letter_starts, sound_starts = (np.cumsum([0, *(len(pair[side]) for pair in pairs)]) for side in (0, 1))
    # What a letter may stand for: nothing (0), one phone, or two phones that follow each other somewhere.
    doubles, double_index = np.unique(sounds * len(phones) + np.roll(sounds, -1), return_inverse=True)
    outputs = ["", *phones, *(f"{phones[code // len(phones)]} {phones[code % len(phones)]}" for code in doubles)]
    output_at = np.column_stack([0 * sounds, 1 + sounds, 1 + len(phones) + double_index])
    # Pairs start unlikely, or they would swallow their neighbours.
    weights = np.ones((len(letters), len(outputs)))
    weights[:, 1 + len(phones) :] = 0.05
    for _ in range(10):
        counts, chosen = _align(spelling, letter_starts, output_at, sound_starts, weights)
        weights = (counts + 1e-6) / (counts + 1e-6).sum(axis=1, keepdims=True)
    codes = spelling * len(outputs) + chosen
    # In a large lexicon, a graphone that only a few words use comes from an abbreviation or a typing error.
    rare = np.bincount(codes)[codes] < np.minimum(np.bincount(spelling)[spelling] / 1000, 6)
    word_of_letter = np.repeat(np.arange(len(pairs)), np.diff(letter_starts))
    kept = ~np.isin(word_of_letter, word_of_letter[rare])
    used, symbols = np.unique(codes[kept], return_inverse=True)
    ends = np.flatnonzero(np.diff(word_of_letter[kept], append=-1)) + 1
    graphones = (f"{letters[code // len(outputs)]} {outputs[code % len(outputs)]}".strip() for code in used)
    return LetterToSound(("", *graphones), np.insert(symbols + 1, ends, 0).astype(np.int32))


@kernel
def _align(
    spelling: Longs, letter_starts: Longs, output_at: Longs, sound_starts: Longs, weights: Doubles
) -> tuple[Doubles, Longs]:
    """Return the expected count of each letter's outputs, and each letter's output on the likeliest walk."""
    counts, chosen = np.zeros(weights.shape), np.zeros(len(spelling), np.int64)
    for word in range(len(letter_starts) - 1):
        letters = spelling[letter_starts[word] : letter_starts[word + 1]]
        outputs = output_at[sound_starts[word] : sound_starts[word + 1]]
        n, m = len(letters), len(outputs)
        forward, backward = np.zeros((n + 1, m + 1)), np.zeros((n + 1, m + 1))
        forward[0, 0] = backward[n, m] = 1.0
        for i in range(n):
            for j in range(m + 1):
                for k in range(min(3, m + 1 - j)):
                    forward[i + 1, j + k] += forward[i, j] * weights[letters[i], outputs[j, k] if k else 0]
        steps = np.zeros((n, m + 1), np.int64)
        for i in range(n - 1, -1, -1):
            for j in range(m + 1):
                best = 0.0
                for k in range(min(3, m + 1 - j)):
                    output = outputs[j, k] if k else 0
                    onward = weights[letters[i], output] * backward[i + 1, j + k]
                    backward[i, j] += onward
                    counts[letters[i], output] += forward[i, j] * onward / max(forward[n, m], 1e-300)
                    if onward > best * 1.001:  # of a double letter's two equal walks, always the same one
                        best, steps[i, j] = onward, k
        j = 0
        for i in range(n):
            chosen[letter_starts[word] + i] = outputs[j, steps[i, j]] if steps[i, j] else 0
            j += steps[i, j]
    return counts, chosen
