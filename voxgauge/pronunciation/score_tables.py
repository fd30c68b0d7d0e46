"""Reading back the tables that `pv-score` wrote, with any verdicts that a listener has corrected."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from voxgauge.corpus.ratings import grade_columns, verdict_in
from voxgauge.corpus.records import Recording, Utterance
from voxgauge.corpus.tables import Row, Table, read_table
from voxgauge.errors import InputError
from voxgauge.pronunciation.records import COLUMNS, PhoneScore, Scores
from voxgauge.pronunciation.sessions import Spellings, said_by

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


def _scores_in(path: Path, session: str | None) -> Iterator[Scores]:
    table = read_table(path, dict.fromkeys(COLUMNS, ()), required=_REQUIRED)
    table.positions.update(graded := grade_columns(table))
    rows_of = defaultdict(list)
    for row in table.rows:
        rows_of[table.text(row, "utt")].append(row)
    for name, mine in rows_of.items():
        phones = sorted((_phone(table, row) for row in mine), key=lambda p: (p.word_index, p.phone_index))
        if len({(p.word_index, p.phone_index) for p in phones}) < len(phones):
            raise InputError(f"{path} lists a phone of {name} twice.", "Keep each session in its own table.")
        who, when = table.text(mine[0], "speaker") or None, table.text(mine[0], "session") or session
        utterance = Utterance(name, Recording(name, str(path)), speaker=who, session=when)
        words = {int(table.number(row, "word_index") or 0): row for row in mine} if graded else {}
        grades = {grade: {index: table.number(row, grade) for index, row in words.items()} for grade in graded}
        yield Scores(utterance, phones[-1].end - phones[0].start, tuple(phones), (), grades=grades)


def read_scores(paths: Sequence[Path], *, speaker: str | None = None) -> list[Scores]:
    """Return the recordings in the tables' order. With several, each is a session unless its rows name one.

    `speaker` keeps that speaker's alone, and is the speaker of a table that names none.
    """
    distinct = len({path.stem for path in paths}) == len(paths)
    titles = [path.stem if distinct else str(path.with_suffix("")) for path in paths]
    tables = [list(_scores_in(path, title if len(paths) > 1 else None)) for path, title in zip(paths, titles)]
    if not (found := [scores for table in tables for scores in table]):
        raise InputError(f"{paths[0]} holds no scores.", "Give a table from pv-score.")
    kept: Sequence[Utterance | None] = [scores.utterance for scores in found]
    if speaker is not None:
        kept = said_by(speaker, ([scores.utterance for scores in table] for table in tables))
    spelled = Spellings()
    return [replace(scores, utterance=spelled(utterance)) for scores, utterance in zip(found, kept) if utterance]
