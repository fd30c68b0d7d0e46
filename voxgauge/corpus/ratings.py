"""Tables that give each expected phone a number: raters' marks, or a column of our own scores."""

import itertools
import re
from collections.abc import Mapping, Set
from pathlib import Path
from typing import NamedTuple

from voxgauge.corpus.tables import Row, Table, read_table
from voxgauge.errors import InputError, UsageError

Place = tuple[str, int, int]
"""An utterance, the index of a word in it, and the index of a phone in that word."""
VERDICTS = ("correct", "substituted", "distorted", "deleted")
_GOOD_ENOUGH = 0.75
_GRADE = re.compile(r"(word|utterance)_(?!(index|id|number|start|end|text)$)\w+")


class Mark(NamedTuple):
    value: float
    phone: str
    speaker: str
    group: str = ""


Unit = tuple[str, int | None]
"""An utterance, and the index of a word in it or None for the whole."""
GradeMarks = Mapping[str, Mapping[Unit, Mark]]


def unit_of(grade: str, name: str, word_index: int) -> Unit:
    return name, word_index if grade.startswith("word_") else None


def grade_columns(table: Table) -> dict[str, int]:
    """Find the columns that grade whole words or utterances, such as `word_stress` and `Utterance fluency`."""
    names = ("_".join(re.findall(r"[^\W_]+", heading.lower())) for heading in table.header)
    return {name: position for position, name in enumerate(names) if _GRADE.fullmatch(name)}


def read_grades(path: str | Path, top: float = 1.0) -> GradeMarks:
    """Read each such column, as shares of `top`. A mark stands in one or all rows of its word or utterance."""
    table = read_table(path, dict.fromkeys(["utt", "word_index", "speaker"], ()), required=["utt", "word_index"])
    grades: dict[str, dict[Unit, Mark]] = {name: {} for name in grade_columns(table)}
    table.positions.update(grade_columns(table))
    for row, (name, marks) in itertools.product(table.rows, grades.items()):
        if (value := table.number(row, name)) is None:
            continue
        if not 0 <= value <= top:
            cause = f"{path}, line {row.line}: {name} is {value:g}, outside 0 to {top:g}."
            raise InputError(cause, "Give the best mark for words and utterances with --top-grade.")
        unit = unit_of(name, table.text(row, "utt"), int(table.number(row, "word_index") or 0))
        if marks.setdefault(unit, Mark(value / top, "", table.text(row, "speaker"))).value != value / top:
            cause = (
                f"{path}, line {row.line}: {name} differs from an earlier row's of the same {name.split('_')[0]}."
            )
            raise InputError(cause, "Give the raters' mean.")
    return {name: marks for name, marks in grades.items() if marks}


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
    check_ratings(marks, top, source=str(path))
    return marks


def check_ratings(
    marks: Mapping[Place, Mark], top: float, names: Set[str] | None = None, *, source: str = "the table"
) -> None:
    """Raise unless they run from 0 to `top`, and some are of an utterance with one of these `names`."""
    if names is not None and names.isdisjoint(name for name, _, _ in marks):
        raise UsageError("no rating names an utterance of this corpus.", "Use the utt names that pv-score prints.")
    if top <= 0 or any(not 0 <= mark.value <= top for mark in marks.values()):
        raise UsageError(f"{source} has ratings outside 0 to {top:g}.", "Give the best mark with --top-rating.")


def correct_in(ratings: Mapping[Place, Mark], top: float) -> dict[Place, bool]:
    return {place: mark.value >= _GOOD_ENOUGH * top for place, mark in ratings.items()}


def read_correct(path: str | Path, top: float = 2.0) -> dict[Place, bool]:
    """Read which phones were said well enough to learn from."""
    return correct_in(read_ratings(path, top), top)


def read_starts(path: str | Path) -> dict[Place, float]:
    """Read when each phone began, if the table says, which tells the speaker's own attempt from the others."""
    if "start" not in read_table(path, {"utt": (), "start": ()}, required=["utt"]).positions:
        return {}
    return {place: mark.value for place, mark in read_marks(path, "start").items()}
