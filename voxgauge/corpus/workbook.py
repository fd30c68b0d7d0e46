"""The sheets of an xlsx workbook, as the text that a spreadsheet shows."""

import re
import warnings
from bisect import bisect_right
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import iterparse

from voxgauge.errors import InputError

Grid = list[tuple[int, list[str]]]
"""The rows that hold something, each with its number."""


def read_sheets(path: Path) -> dict[str, Grid]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return {sheet.title: _grid(sheet) for sheet in book.worksheets}
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{path} cannot be read as a workbook: {error}.", "Save it again as xlsx or CSV."
        ) from None


def _grid(sheet: Any) -> Grid:
    """A merged cell counts for each row that it spans, but for one column, so that a title is not a header."""
    sheet.reset_dimensions()  # some programs state a wrong size
    numbered = enumerate(([_as_shown(cell) for cell in cells] for cells in sheet.iter_rows()), 1)
    rows = {line: cells for line, cells in numbered if any(cells)}
    lines = list(rows)
    for column, top, _, bottom in _merged_ranges(sheet):
        if len(first := rows.get(top, [])) >= column:
            for line in lines[bisect_right(lines, top) : bisect_right(lines, bottom)]:
                rows[line] += [""] * (column - len(rows[line]))
                rows[line][column - 1] = first[column - 1]
    return list(rows.items())


def _merged_ranges(sheet: Any) -> list[tuple[int, int, int, int]]:
    """openpyxl lists them only in its editing mode, which makes an object of every empty cell."""
    from openpyxl.utils import range_boundaries

    ranges = []
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                ranges.append(range_boundaries(element.attrib["ref"]))
            element.clear()
    return ranges


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return "" if value is None else str(value).strip().removesuffix(" 00:00:00")
