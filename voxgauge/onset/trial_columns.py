"""Which columns of a lab's table hold the audio, the stimulus times and the expected words."""

import itertools
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from voxgauge.corpus.folder import is_audio_name, list_some, loosely
from voxgauge.corpus.listing import COLUMNS
from voxgauge.corpus.tables import Table, column_key, in_milliseconds, read_table
from voxgauge.errors import InputError
from voxgauge.onset.trial_paths import TEMPLATE_EXAMPLE, columns_in, field_key

log = logging.getLogger(__name__)

BASE64 = re.compile(r"(data:[^,]{0,100},)?[A-Za-z0-9+/]{200}")

_JSPSYCH_ONSET = "estimatedstimulusonset"
_STIMULUS_KEYS = {
    *map("".join, itertools.product(("stimulus", "stim"), ("onset", "offset", "time"), ("ms", "s", ""))),
    *("stimulusms", "stimms", _JSPSYCH_ONSET),
}


@dataclass(frozen=True)
class Headings:
    """The names of the table's columns, where they are not the usual ones."""

    file: str | None = None
    """A heading, or a path with headings in braces, such as `P{participant:02}/trial_{trial}.wav`."""
    stimulus: str | None = None
    word: str | None = None
    stimulus_unit: str | None = None
    """`ms` or `s`. By default seconds, unless the heading says milliseconds."""


def read_trial_table(path: Path, audio: Path, headings: Headings, *, words: bool) -> tuple[Table, float]:
    """Return the table with `file`, `stimulus`, `text` and `speaker` found, and the stimulus unit in seconds."""
    fields = columns_in(headings.file)
    named = {"file": fields[0] if fields else headings.file, "stimulus": headings.stimulus, "text": headings.word}
    named |= {field_key(name): name for name in fields}
    usual = {column: COLUMNS[column] for column in ("file", "text", "speaker")}
    table = read_table(path, {name: () for name in named.values() if name} | usual, required=[])
    if not table.rows:
        raise InputError(f"{path} has no trials.", "Check that it is the right file.")
    positions = {column: table.positions.get(column) for column in usual}
    positions["file"] = None if headings.file else _audio_column(table, audio)
    positions["stimulus"] = None if headings.stimulus else _stimulus_column(table)
    for column, name in named.items():
        if name and name not in table.positions:
            raise InputError(f"{path} has no column '{name}'.", f"Its columns are: {list_some(table.header)}.")
        positions[column] = table.positions[name] if name else positions[column]
    table = replace(table, positions={column: at for column, at in positions.items() if at is not None})
    if words and "text" not in table.positions:
        raise InputError(f"{path} has no column of expected words.", "Name it with --word-column.")
    if "stimulus" not in table.positions:
        if "file" not in table.positions:
            raise InputError(f"{path} has no column of stimulus times.", "Name it with --stimulus-column.")
        return table, 1.0
    heading = table.header[table.positions["stimulus"]]
    unit = headings.stimulus_unit or (
        "ms" if in_milliseconds(heading) or column_key(heading) == _JSPSYCH_ONSET else "s"
    )
    log.info(
        "Stimulus times are from the column %s, in %s.", heading, "milliseconds" if unit == "ms" else "seconds"
    )
    return table, 0.001 if unit == "ms" else 1.0


def _only(table: Table, found: list[int], what: str, option: str) -> int | None:
    if len(found) > 1:
        cause = f"{table.path} has several columns of {what}: {', '.join(table.header[i] for i in found)}."
        raise InputError(cause, f"Name the right one with {option}.")
    return found[0] if found else None


def _stimulus_column(table: Table) -> int | None:
    keys = [column_key(name) for name in table.header]
    usual = {"stimulusms"} if "stimulusms" in keys else _STIMULUS_KEYS
    return _only(table, [i for i, key in enumerate(keys) if key in usual], "stimulus times", "--stimulus-column")


def _audio_column(table: Table, audio: Path) -> int | None:
    """Inline audio and PsychoPy's clips are surely responses. Another column of sound files may be stimuli."""

    def holding(test: Callable[[str], object]) -> list[int]:
        return [i for i in range(len(table.header)) if any(test(row.cells[i]) for row in table.rows)]

    if not audio.is_dir():  # every row is about this recording, unless a column names it among others
        names = {loosely(audio.name), loosely(audio.stem)}
        found = holding(lambda cell: len(cell) < 999 and loosely(PureWindowsPath(cell).name) in names)
        return next((i for i in found if i == table.positions.get("file") or i in holding(is_audio_name)), None)
    sounds = holding(is_audio_name)
    found = [i for i in holding(BASE64.match) if not any("data:image" in row.cells[i][:10] for row in table.rows)]
    found = found or [i for i in sounds if table.header[i].endswith(".clip")]
    if not (found := found or ([table.positions["file"]] if "file" in table.positions else sounds)):
        advice = (
            f"Name the column with --file-column, or build each path from columns: {TEMPLATE_EXAMPLE}. "
            "If all trials are in one recording, give that file as INPUT, and the table with --trials."
        )
        raise InputError(f"{table.path} names no recording.", advice)
    return _only(table, found, "audio", "--file-column")
