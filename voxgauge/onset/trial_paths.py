"""The paths of a trial table's recordings: built from its columns, and kept to the right participant's folder."""

import os
import re
from pathlib import Path

from voxgauge.corpus.folder import loosely
from voxgauge.corpus.tables import Row, Table
from voxgauge.errors import UsageError

TEMPLATE_EXAMPLE = "--file-column 'P{participant:02}/trial_{trial}.wav'"

_FIELD = re.compile(r"\{([^{}]+?)(?::0(\d))?\}")


def columns_in(template: str | None) -> list[str]:
    """The headings that a template names in braces. A plain heading has none."""
    return [name for name, _ in _FIELD.findall(template or "")]


def filled(template: str, table: Table, row: Row) -> str:
    """`{trial:03}` writes a whole number with three digits. A row with an empty cell has no path."""

    def cell(field: re.Match[str]) -> str:
        text = table.text(row, field_key(field[1]))
        number = re.fullmatch(r"0*(\d+)(\.0+)?", text)  # a column with gaps is often saved as 7.0
        if number and field[2]:
            return number[1].zfill(int(field[2]))
        return text.partition(".")[0] if number else text

    is_whole = all(table.text(row, field_key(name)) for name in columns_in(template))
    return _FIELD.sub(cell, template) if is_whole else ""


def field_key(heading: str) -> str:
    """What a template's column is asked for as, so that one called `file` is not taken for the path."""
    return f"{{{heading}}}"


def check_folder(typed: str, found: str) -> None:
    """Refuse a recording that was found by its last parts, if more of the typed path leads to another."""
    parts = [part for part in re.split(r"[\\/]", typed) if part not in ("", ".", "..")]
    for depth, folder in enumerate(Path(os.path.abspath(found)).parents, 2):
        if depth > len(parts):
            return
        if loosely(name := parts[-depth]) != loosely(folder.name):
            other = folder.parent.joinpath(*parts[-depth:])
            if os.path.isfile(other) and not other.samefile(found):
                raise UsageError(
                    f"the table names recordings in {name}, but the folder given is {folder.name}, beside it.",
                    f"Give {name}, or the folder that holds both. If those in {folder.name} are meant, name them "
                    "without a folder, as in --file-column 'trial_{trial}.wav'.",
                )
            return
