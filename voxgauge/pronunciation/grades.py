"""Grades of whole words and utterances. Each is the mean of what a neural model gives their phones."""

from collections.abc import Sequence

import numpy as np

from voxgauge.arrays import Doubles
from voxgauge.pronunciation.records import PhoneScore, words_in


class Grades:
    """Gathers the grades of every saying of a word, until it is known which sayings count."""

    def __init__(self, names: Sequence[str], given: Sequence[str]) -> None:
        """`given` are those of the model's `names` that this band gives."""
        self._names, self._given = names, given
        self._parts: dict[tuple[int, float, float], Doubles] = {}

    def add(self, takes: Sequence[Sequence[PhoneScore]], parts: Doubles) -> None:
        """`parts` has a row for each phone of the takes."""
        if self._given:
            self._parts.update(zip(map(_key, takes), np.split(parts, np.cumsum([len(take) for take in takes]))))

    def of(self, phones: Sequence[PhoneScore], *, is_silent: bool) -> dict[str, dict[int, float | None]]:
        """A word that was not said has no grade, and no part in the utterance's."""
        words = words_in(phones) if self._names else []
        parts = [None if is_silent else self._parts.get(_key(word)) for word in words]
        grades: dict[str, list[float | None]] = {name: [None] * len(parts) for name in self._names}
        if said := [own for own in parts if own is not None]:
            for column, name in enumerate(self._given):
                pools = parts if name.startswith("word_") else [np.concatenate(said).mean(0)[None]] * len(parts)
                grades[name] = [None if own is None else round(float(own[:, column].mean()), 4) for own in pools]
        return {name: dict(enumerate(values)) for name, values in grades.items()}


def _key(word: Sequence[PhoneScore]) -> tuple[int, float, float]:
    return word[0].word_index, word[0].start, word[-1].end
