"""Reading back the tables that `pv-score` wrote, with any verdicts that a listener has corrected."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from voxgauge.corpus.ratings import grade_columns, verdict_in
from voxgauge.corpus.records import Recording, Utterance
from voxgauge.corpus.tables import Row, Table, read_table
from voxgauge.errors import InputError
from voxgauge.pronunciation.records import COLUMNS, PhoneScore, Scores

_REQUIRED = ("utt", "word_index", "word", "phone_index", "phone", "start", "end", "score", "verdict")


def _phone(table: Table, row: Row) -> PhoneScore:
    cells: dict[str, Any] = {name: table.text(row, name) or None for name in PhoneScore._fields}
    cells |= {name: table.number(row, name) for name in ("word_index", "phone_index", "start", "end", "score")}
    cells["verdict"] = cells["verdict"] or ""
    if any(cells[name] is None for name in _REQUIRED[1:]) or table.overflows(row):
        raise InputError(
            f"{table.path}, line {row.line}: a cell is missing, or one is too many.", "Correct the row."
        )
    cells["verdict"] = verdict_in(table, row)
    cells |= {name: int(cells[name]) for name in ("word_index", "phone_index")}
    cells.update(posterior=0.0, gop=0.0)
    return PhoneScore(**cells)


def read_scores(paths: Sequence[Path], *, speaker: str | None = None) -> list[Scores]:
    """`speaker` is for rows that name none. With several tables, each is a session unless its rows name one."""
    found = []
    distinct = len({path.stem for path in paths}) == len(paths)
    for path in paths:
        title = path.stem if distinct else str(path.with_suffix(""))
        table = read_table(path, dict.fromkeys(COLUMNS, ()), required=_REQUIRED)
        table.positions.update(graded := grade_columns(table))
        rows = sorted(table.rows, key=lambda row: table.text(row, "utt"))
        for name, group in itertools.groupby(rows, key=lambda row: table.text(row, "utt")):
            mine = list(group)
            phones = sorted((_phone(table, row) for row in mine), key=lambda p: (p.word_index, p.phone_index))
            if len({(p.word_index, p.phone_index) for p in phones}) < len(phones):
                raise InputError(f"{path} lists a phone of {name} twice.", "Keep each session in its own table.")
            session = table.text(mine[0], "session") or (title if len(paths) > 1 else None)
            utterance = Utterance(name, Recording(name, str(path)), session=session)
            utterance = replace(utterance, speaker=table.text(mine[0], "speaker") or speaker)
            words = {int(table.number(row, "word_index") or 0): row for row in mine} if graded else {}
            grades = {grade: {index: table.number(row, grade) for index, row in words.items()} for grade in graded}
            found.append(Scores(utterance, phones[-1].end - phones[0].start, tuple(phones), (), grades=grades))
    if not found:
        raise InputError(f"{paths[0]} holds no scores.", "Give a table from pv-score.")
    return found
