"""Rows in each table format. A value that does not exist is an empty cell, or JSON's null."""

import csv
import functools
import itertools
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TextIO

from voxgauge.corpus.tables import guard_formula
from voxgauge.results import Cell

Rows = Iterable[Sequence[Cell]]
AddRows = Callable[[Rows], None]

WORKBOOK = ".xlsx"
_SHEET_ROWS = 1 << 20
_NOT_XML = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\|*`]|(?<=\])\(")


@functools.lru_cache(maxsize=1 << 12)
def _guarded(text: str) -> str:
    # Early releases of Python 3.11 leave a carriage return unquoted, and it would start a new row.
    return guard_formula(text).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def delimited(stream: TextIO, columns: Sequence[str], separator: str = "\t") -> Iterator[AddRows]:
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_guarded, columns))
    yield lambda rows: writer.writerows(
        [_guarded(cell) if type(cell) is str else cell for cell in row] for row in rows
    )


@contextmanager
def json_records(stream: TextIO, columns: Sequence[str]) -> Iterator[AddRows]:
    separator = "\n"

    def add(rows: Rows) -> None:
        nonlocal separator
        for row in rows:
            stream.write(separator + json.dumps(dict(zip(columns, row)), ensure_ascii=False))
            separator = ",\n"

    stream.write("[")
    yield add
    stream.write("\n]\n")


def _shown(cell: Cell) -> str:
    text = "" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell)
    return "".join(character if character.isprintable() else " " for character in text)


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text
    )


@contextmanager
def aligned(stream: TextIO, columns: Sequence[str], *, markdown: bool = False) -> Iterator[AddRows]:
    """A table for people. Columns with nothing in them are left out."""
    table: list[Sequence[Cell]] = []
    yield table.extend
    used = [index for index in range(len(columns)) if any(row[index] not in (None, "") for row in table)]
    cells = [[_shown(row[index]) for index in used] for row in (columns, *table)] if table else []
    if markdown and cells:
        cells = [[_MARKDOWN.sub(r"\\\g<0>", cell).replace("<", "&lt;") for cell in row] for row in cells]
        cells.insert(1, ["---"] * len(used))
    widths = [max(map(_width, column)) for column in zip(*cells)]
    for row in cells:
        padded = [cell + " " * (width - _width(cell)) for cell, width in zip(row, widths)]
        stream.write(f"| {' | '.join(padded)} |\n" if markdown else "  ".join(padded).rstrip() + "\n")


@contextmanager
def workbook(path: Path, columns: Sequence[str]) -> Iterator[AddRows]:
    """Text stays text. Rows that a sheet cannot hold go on to the next, under the same header."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, counter = Workbook(write_only=True), itertools.count()

    def typed(value: Cell) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(book.worksheets[-1], _NOT_XML.sub(" ", value))
        cell.data_type = "s"
        return cell

    def start_sheet() -> None:
        book.create_sheet().append(list(map(typed, columns)))

    def add(rows: Rows) -> None:
        for row in rows:
            if (written := next(counter)) and written % (_SHEET_ROWS - 1) == 0:
                start_sheet()
            book.worksheets[-1].append(list(map(typed, row)))

    start_sheet()
    try:
        yield add
    finally:
        for sheet in book.worksheets:
            sheet.close()
    book.save(path)


TEXT_FORMATS: dict[str, Callable[[TextIO, Sequence[str]], AbstractContextManager[AddRows]]] = {
    ".tsv": delimited,
    ".csv": functools.partial(delimited, separator=","),
    ".json": json_records,
    ".md": functools.partial(aligned, markdown=True),
}
TABLE_FORMATS = (*TEXT_FORMATS, WORKBOOK)
