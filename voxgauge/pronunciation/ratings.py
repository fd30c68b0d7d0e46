"""Tables that give each expected phone a number: raters' marks, or a column of our own scores."""

from pathlib import Path
from typing import NamedTuple

from voxgauge.corpus.tables import read_table
from voxgauge.errors import InputError

Place = tuple[str, int, int]
"""An utterance, the index of a word in it, and the index of a phone in that word."""


class Mark(NamedTuple):
    value: float
    phone: str
    speaker: str


def read_marks(path: str | Path, column: str = "rating") -> dict[Place, Mark]:
    """Read `utt`, `word_index`, `phone_index` and `column`, with `phone` and `speaker` if they are there."""
    required = ["utt", "word_index", "phone_index", column]
    table = read_table(path, dict.fromkeys([*required, "phone", "speaker"], ()), required=required)
    marks: dict[Place, Mark] = {}
    for row in table.rows:
        word, phone, value = (table.number(row, name) for name in required[1:])
        if word is None or phone is None or word % 1 or phone % 1 or table.overflows(row):
            advice = "Give each row whole numbers for word_index and phone_index, and one cell for each column."
            raise InputError(f"{path}, line {row.line}: the row does not say which phone it is about.", advice)
        if value is not None:
            mark = Mark(value, table.text(row, "phone").rstrip("012"), table.text(row, "speaker"))
            if marks.setdefault((table.text(row, "utt"), int(word), int(phone)), mark) != mark:
                raise InputError(f"{path}, line {row.line}: this phone is listed twice.", "Give the raters' mean.")
    return marks
