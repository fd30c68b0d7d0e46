"""Tables that give each expected phone a number: raters' marks, or a column of our own scores."""

from pathlib import Path
from typing import NamedTuple

from voxgauge.corpus.tables import Row, Table, read_table
from voxgauge.errors import InputError, UsageError

Place = tuple[str, int, int]
"""An utterance, the index of a word in it, and the index of a phone in that word."""
VERDICTS = ("correct", "substituted", "distorted", "deleted")
_GOOD_ENOUGH = 0.75


class Mark(NamedTuple):
    value: float
    phone: str
    speaker: str
    group: str = ""


def read_marks(path: str | Path, column: str = "rating", *, group: str = "") -> dict[Place, Mark]:
    """Read `utt`, `word_index`, `phone_index` and `column`, with `phone` and `speaker` if they are there."""
    required = ["utt", "word_index", "phone_index", column]
    optional = ["phone", "speaker", "attempts", *[group] * bool(group)]
    table = read_table(path, dict.fromkeys([*required, *optional], ()), required=[*required, *optional[3:]])
    marks: dict[Place, Mark] = {}
    for row in table.rows:
        word, phone = (table.number(row, name) for name in required[1:3])
        value = _is_correct(table, row) if column == "verdict" else table.number(row, column)
        if word is None or phone is None or word % 1 or phone % 1 or table.overflows(row):
            advice = "Give each row whole numbers for word_index and phone_index, and one cell for each column."
            raise InputError(f"{path}, line {row.line}: the row does not say which phone it is about.", advice)
        if value is not None:
            mark = Mark(
                value, table.text(row, "phone").rstrip("012"), table.text(row, "speaker"), table.text(row, group)
            )
            if marks.setdefault((table.text(row, "utt"), int(word), int(phone)), mark) != mark:
                raise InputError(f"{path}, line {row.line}: this phone is listed twice.", "Give the raters' mean.")
    return marks


def verdict_in(table: Table, row: Row) -> str:
    if (verdict := table.text(row, "verdict").lower()) not in VERDICTS:
        cause = f"{table.path}, line {row.line}: '{verdict}' is not a verdict."
        raise InputError(cause, f"Write one of: {', '.join(VERDICTS)}.")
    return verdict


def _is_correct(table: Table, row: Row) -> float:
    return float(verdict_in(table, row) == "correct" and not table.text(row, "attempts"))


def read_ratings(path: str | Path, top: float = 2.0) -> dict[Place, Mark]:
    """Read ratings from 0 to `top`. In a table from `pv-score`, the verdict `correct` counts as `top`."""
    if "rating" not in read_table(path, {"utt": (), "rating": (), "verdict": ()}, required=["utt"]).positions:
        return {
            place: mark._replace(value=top * mark.value) for place, mark in read_marks(path, "verdict").items()
        }
    marks = read_marks(path)
    if any(not 0 <= mark.value <= top for mark in marks.values()):
        raise UsageError(f"{path} has ratings outside 0 to {top:g}.", "Give the best mark with --top-rating.")
    return marks


def read_correct(path: str | Path, top: float = 2.0) -> dict[Place, bool]:
    """Read which phones were said well enough to learn from."""
    return {place: mark.value >= _GOOD_ENOUGH * top for place, mark in read_ratings(path, top).items()}


def read_starts(path: str | Path) -> dict[Place, float]:
    """Read when each phone began, if the table says, which tells the speaker's own attempt from the others."""
    if "start" not in read_table(path, {"utt": (), "start": ()}, required=["utt"]).positions:
        return {}
    return {place: mark.value for place, mark in read_marks(path, "start").items()}
