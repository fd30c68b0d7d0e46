"""Reading tables as people save them: TSV, CSV with any usual separator, xlsx, or JSON.

Every cell is read as text, so `007` stays `007`. Titles above the header, empty rows and a foot of totals are
passed over. Sheets with the same columns are one table.
"""

import csv
import functools
import io
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from voxgauge.corpus.cells import decimal_mark, doubtful_mark, is_titled_as_total, parse_number, rows_of_data
from voxgauge.corpus.folder import list_some
from voxgauge.corpus.textfile import composed, read_text
from voxgauge.corpus.workbook import Grid, read_sheets
from voxgauge.errors import InputError

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".tsv", ".csv", ".xlsx")
_HEADER_WITHIN = 30
_FORMULA = re.compile(r"'*(?![-+]\d*[.,]?\d+(?:[eE][-+]?\d+)?\Z)(?:[=+\-@].|[\t\r])", re.DOTALL)


def guard_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. `read_table` takes it off again."""
    return "'" + text if _FORMULA.match(text) else text


def _unguard(cell: str) -> str:
    cell = cell.strip() or cell[:1]  # a press of the space bar is a response
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


@dataclass(frozen=True)
class Row:
    line: int | str
    """Its number, and in a table of several sheets, which one it is on."""
    cells: list[str]
    sheet: str | None = None


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]
    positions: dict[str, int]
    """Where each column that was asked for, and found, stands."""

    def text(self, row: Row, column: str) -> str:
        return composed(row.cells[self.positions[column]].strip()) if column in self.positions else ""

    def number(self, row: Row, column: str) -> float | None:
        """Return the cell as a number, with a decimal point or comma, or None if it is empty or NA."""
        cell = self.text(row, column)
        if cell.lower() in ("", "na", "n/a", "nan", "#n/a", "none", "null"):
            return None
        if (mark := doubtful_mark(cell)) and not self._marks_decimals[mark]:
            name = "comma" if mark == "," else "point"
            cause = f"{self.path}, line {row.line}: the {name} in '{cell}' could mark thousands or decimals."
            raise InputError(cause, "Write the table's numbers with a decimal point, and no other mark.")
        if (value := parse_number(cell)) is None:
            cause = f"{self.path}, line {row.line}: {column} is '{cell}', not a number."
            raise InputError(cause, "Correct that cell.")
        return value

    @functools.cached_property
    def _marks_decimals(self) -> dict[str, bool]:
        """The other numbers tell whether `1,250` and `1.250` are fractions. If none does, only the second is."""
        marks: set[str | None] = set()
        for row in self.rows:
            marks.update(decimal_mark(row.cells[place]) for place in self.positions.values())
            if "." in marks:
                return {".": True, ",": False}
        return {".": "," not in marks, ",": "," in marks}

    def overflows(self, row: Row) -> bool:
        """Say whether a separator inside a cell has pushed text past the last column."""
        return any(map(str.strip, row.cells[len(self.header) :]))


def column_key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.lower())


def in_milliseconds(heading: str) -> bool:
    return bool(
        re.search(r"(?i:([\W_]|onset|offset|time|stim|stimulus)(ms|msec|millis\w*))\W*$|[a-z]Ms$", heading)
    )


def _words_in(cells: list[str]) -> int:
    """No row has more cells that start with a letter than the header has."""
    return sum(cell[:1].isalpha() for cell in cells)


class _Reading(NamedTuple):
    """A row that could be the header, and what is under it."""

    header: list[str]
    positions: dict[str, int]
    grid: Grid
    index_: int
    sheet: str | None

    def keys(self, *, wanted_only: bool) -> set[str]:
        places = self.positions.values() if wanted_only else range(len(self.header))
        return {column_key(self.header[place]) for place in places} - {""}


def read_table(path: str | Path, columns: Mapping[str, Sequence[str]], *, required: Sequence[str]) -> Table:
    """Read a table. `columns` gives the headings that each column may have, best first, besides its own name."""
    path = Path(path)
    wanted = {column: [column_key(name) for name in (column, *names)] for column, names in columns.items()}

    def fit(reading: _Reading) -> tuple[bool, int, int]:
        # Where no column is required, a cell such as "target" must not make a row the header.
        found = reading.positions
        return set(required) <= found.keys(), len(found) if required else 0, _words_in(reading.header)

    readings = []
    is_book = path.suffix.lower() == ".xlsx"
    for sheet, grid in read_sheets(path).items() if is_book else ((None, grid) for grid in read_grids(path)):
        own = []
        for index, (_, cells) in enumerate(grid[:_HEADER_WITHIN]):
            keys = [column_key(cell) for cell in cells]
            found = {column: [key for key in names if key in keys] for column, names in wanted.items()}
            positions = {column: keys.index(names[0]) for column, names in found.items() if names}
            own.append(_Reading(cells, positions, grid, index, sheet))
        readings += [max(own, key=fit)] if own else []
    if not readings:
        raise InputError(f"{path} is empty.", "Check that it is the right file.")
    best = max(readings, key=fit)
    if missing := [column for column in required if column not in best.positions]:
        headings = list_some([cell[:40] for cell in best.header if cell.strip()])
        raise InputError(
            f"{path} has no column called {' or '.join(missing)}. Its headings are: {headings}.",
            "Rename a column, or add a row of headings.",
        )
    if not is_book:
        return Table(path, best.header, _rows(path, best), best.positions)
    # Where columns are required, a sheet may have others of its own, such as remarks.
    sheets = [x for x in readings if x.keys(wanted_only=bool(required)) == best.keys(wanted_only=bool(required))]
    if others := [str(x.sheet) for x in readings if required and fit(x)[0] and x not in sheets]:
        _warn_once(path.resolve(), f"these sheets are not read, as their columns differ: {list_some(others)}.")
    return _joined(path, best, sheets)


def _rows(path: Path, reading: _Reading) -> list[Row]:
    header, positions, grid, index, _ = reading
    keys = [column_key(cell) for cell in header]
    for position in positions.values():
        if keys.count(keys[position]) > 1:
            raise InputError(f"{path} has two columns called '{header[position]}'.", "Rename one of them.")
    body = grid[index + 1 :]
    rows = [Row(line, cells + [""] * (len(header) - len(cells))) for line, cells in body if cells != header]
    if 0 not in (positions.get("word"), positions.get("text")):  # there, "total" is something to say
        rows = rows[: rows_of_data([row.cells for row in rows])]
        if rows[1:] and is_titled_as_total(rows[-1].cells):
            _warn_once(path.resolve(), f"line {rows[-1].line} is read as data. If it sums up the rest, remove it.")
    return rows


def _joined(path: Path, best: _Reading, sheets: list[_Reading]) -> Table:
    """Put the sheets end to end, each cell under its own heading."""
    filled = [(sheet, rows) for sheet in sheets if (rows := _rows(path, sheet))]
    if len(filled) < 2:
        only, rows = filled[0] if filled else (best, [])
        return Table(path, only.header, rows, only.positions)
    header = list(best.header)
    for name in (name for sheet, _ in filled for name in sheet.header):
        if column_key(name) not in ("", *map(column_key, header)):
            header.append(name)
    joined = []
    for sheet, rows in filled:
        places = {column_key(name): place for place, name in enumerate(sheet.header) if column_key(name)}
        order = [places.get(column_key(name)) for name in header]
        for row in rows:
            cells = row.cells if sheet.header == header else ["" if k is None else row.cells[k] for k in order]
            joined.append(Row(f"{row.line} of sheet {sheet.sheet}", cells, sheet.sheet))
    return Table(path, header, joined, best.positions)


@functools.cache  # a table is often read twice
def _warn_once(path: Path, doubt: str) -> None:
    log.warning("%s: %s", path, doubt)


def read_grids(path: Path) -> Iterator[Grid]:
    """Yield each way to read the file as rows of cells: one for each sheet, or for each separator."""
    if path.suffix.lower() == ".xlsx":
        yield from read_sheets(path).values()
        return
    text = read_text(path)
    if path.suffix.lower() == ".json":
        yield _records(text, path)
        return
    for separator in [mark for mark in "\t,;|" if mark in text[:20_000]] or ["\t"]:
        try:
            yield _split(text, separator, csv.QUOTE_MINIMAL)
        except csv.Error:  # a typed table, whose quotation marks are just text
            yield _split(text, separator, csv.QUOTE_NONE)


def _split(text: str, separator: str, quoting: Any) -> Grid:
    csv.field_size_limit(1 << 30)
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    rows = ((reader.line_num, [_unguard(cell) for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(map(str.strip, cells)) and not _is_fence(cells)]


def _is_fence(cells: list[str]) -> bool:
    """A table that was copied from a web page may bring its Markdown fence along."""
    return len(cells) == 1 and cells[0].startswith("```")


def _records(text: str, path: Path) -> Grid:
    """A list of objects. Row numbers count the objects from 1."""
    try:
        records = json.loads(text)
        records = records["trials"] if isinstance(records, dict) else records
        header = list({key: None for record in records for key in record.keys()})  # noqa: SIM118
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        where = f" ({error})" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{path} is not a JSON list of objects{where}.", "Export it again, or as CSV.") from None

    def shown(value: Any) -> str:
        return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return list(enumerate([header, *([shown(record.get(key)) for key in header] for record in records)]))
