"""A recording's scores, laid out for the report: words, their phones' rows, and the attempts to choose between."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from voxgauge.corpus.ipa import is_vowel
from voxgauge.corpus.tables import guard_formula
from voxgauge.pronunciation.records import Attempt, PhoneScore, Scores
from voxgauge.pronunciation.summaries import positions_in


class Chip(NamedTuple):
    phone: PhoneScore
    position: str
    is_vowel: bool
    cells: str
    """Its row of the table, as JSON."""


class Item(NamedTuple):
    words: list[list[Chip]]
    attempts: list[tuple[Attempt, list[list[Chip]]]]


def items_of(scores: Scores) -> Iterator[Item]:
    def chip(phone: PhoneScore, position: str) -> Chip:
        cells = [guard_formula(cell) if isinstance(cell, str) else cell for cell in scores.row(phone)]
        return Chip(phone, position, is_vowel(phone.phone), json.dumps(cells, separators=(",", ":")))

    def words(phones: Sequence[PhoneScore]) -> list[list[Chip]]:
        grouped = (list(word) for _, word in itertools.groupby(phones, key=lambda phone: phone.word_index))
        return [list(map(chip, word, positions_in(word))) for word in grouped]

    doubtful = iter(scores.attempts)
    for times, phones in itertools.groupby(scores.phones, key=lambda phone: phone.attempts):
        attempts = [(attempt, words(attempt.phones)) for attempt in next(doubtful, ())] if times else []
        yield Item(words(list(phones)), attempts)
