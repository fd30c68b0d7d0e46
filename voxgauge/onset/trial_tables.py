"""A lab's own table of trials, such as a PsychoPy or jsPsych export. Every row is kept, in its order."""

import bisect
import itertools
import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from voxgauge.corpus.folder import is_audio_name, list_some, relative_name
from voxgauge.corpus.listing import COLUMNS, FileFinder
from voxgauge.corpus.loader import Source, load_corpus
from voxgauge.corpus.records import Failure, Recording, Utterance
from voxgauge.corpus.tables import TABLE_SUFFIXES, Row, Table, column_key, read_table
from voxgauge.errors import InputError, UsageError
from voxgauge.onset.trials import NO_AUDIO, Trial, Trials, Window, trials_of, windowed

log = logging.getLogger(__name__)

LONGEST_TRIAL = 60.0
"""How far past its stimulus a trial of a long recording is searched, when nothing else ends it."""

_STIMULUS_HEADINGS = (
    *map("".join, itertools.product(("stimulus", "stim"), ("onset", "offset", "time"), ("ms", "s", ""))),
    *("stimms", "estimatedstimulusonset"),
)
_BASE64 = re.compile(r"(data:[^,]{0,100},)?[A-Za-z0-9+/]{200}")
_ROW_OF_TABLE = re.compile(r"(.+\.(?:csv|tsv|json))#(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Headings:
    """The names of the table's columns, where they are not the usual ones."""

    file: str | None = None
    stimulus: str | None = None
    word: str | None = None
    stimulus_unit: str | None = None
    """`ms` or `s`. By default seconds, unless the heading says milliseconds."""


def load_trials(
    source: Source,
    *,
    table: str | Path | None = None,
    headings: Headings | None = None,
    window_ms: tuple[float | None, float | None] | None = None,
    words: bool = False,
    text: str | None = None,
    pattern: str | None = None,
    run_commands: bool = False,
) -> Trials:
    """Load any INPUT, or the rows of `table` with their audio at `source`. `words` looks for expected words."""
    paths = [Path(path) for path in ([source] if isinstance(source, str | Path) else source)]
    window, headings = Window.of_ms(*window_ms) if window_ms else None, headings or Headings()
    if table is None and len(paths) == 1 and paths[0].suffix.lower() in (*TABLE_SUFFIXES, ".json", ".txt"):
        table, paths = paths[0], [paths[0].parent]
    if table is None:
        if headings != Headings():
            raise UsageError("a column is named, and there is no table.", "Give the table with --trials.")
        corpus = load_corpus(paths, text=text, pattern=pattern, run_commands=run_commands, transcripts=words)
        return trials_of(corpus, window)
    if len(paths) > 1 or not paths[0].exists() or pattern:
        advice = "Give one recording or one folder that exists, and no --pattern."
        raise UsageError("the audio of the table's trials is not clear.", advice)
    try:
        return _load(Path(table), paths[0], headings, window, words and text is None, text)
    except InputError as error:
        raise UsageError(error.cause, error.advice) from None


def _read(path: Path, headings: Headings, words: bool) -> Table:
    chosen = {"file": headings.file, "stimulus": headings.stimulus, "text": headings.word}
    usual = {
        "file": COLUMNS["file"],
        "stimulusms": _STIMULUS_HEADINGS,
        "text": COLUMNS["text"],
        "speaker": COLUMNS["speaker"],
    }
    table = read_table(path, {name: () for name in chosen.values() if name} | usual, required=[])
    positions = table.positions | (
        {"stimulus": table.positions["stimulusms"]} if "stimulusms" in table.positions else {}
    )
    for column, name in chosen.items():
        if name and name not in table.positions:
            raise InputError(f"{path} has no column '{name}'.", f"Its columns are: {list_some(table.header)}.")
        positions |= {column: table.positions[name]} if name else {}
    if words and "text" not in positions:
        raise InputError(f"{path} has no column of expected words.", "Name it with --word-column.")
    if not table.rows:
        raise InputError(f"{path} has no trials.", "Check that it is the right file.")
    return replace(table, positions=positions)


def _audio_column(table: Table) -> int | None:
    """Inline audio and PsychoPy's clips are surely responses. Another column of sound files may be stimuli."""

    def holding(test: Callable[[str], object]) -> list[int]:
        return [i for i in range(len(table.header)) if any(test(row.cells[i]) for row in table.rows)]

    names = holding(is_audio_name)
    found = [i for i in holding(_BASE64.match) if not any("data:image" in row.cells[i][:10] for row in table.rows)]
    found = found or [i for i in names if table.header[i].endswith(".clip")]
    found = found or ([table.positions["file"]] if "file" in table.positions else names)
    if len(found) > 1:
        cause = f"{table.path} has several columns of audio: {', '.join(table.header[i] for i in found)}."
        raise InputError(cause, "Name the one that holds the responses with --file-column.")
    return found[0] if found else None


class _Recordings:
    """Finds the audio that a cell holds or names."""

    def __init__(self, table: Table, audio: Path) -> None:
        self._table, self._audio = table, audio
        self.finder = FileFinder(audio if audio.is_dir() else audio.parent)
        self._exports: dict[str, dict[str, str]] = {}
        # jsPsych puts key presses and audio in one column.
        self._mixed = any(_BASE64.match(table.text(row, "file")) for row in table.rows)

    def of(self, row: Row) -> Recording | None:
        if "file" not in self._table.positions:
            return Recording(self._audio.stem, str(self._audio))
        cell = self._table.text(row, "file")
        if _BASE64.match(cell):
            name = f"{self._table.path.name}#{row.line}"
            return Recording(name, f"{self._table.path}, row {row.line}", inline=cell)
        if found := _ROW_OF_TABLE.fullmatch(cell):  # a table that we wrote names the audio of an export so
            return Recording(cell, cell, inline=self._inline(*found.groups()))
        if cell.lower() in ("", "none", "null", "na") or self._mixed:
            return None
        path = self.finder.find_moved(cell)
        return Recording(os.path.splitext(relative_name(path, self.finder.root))[0], path)

    def _inline(self, name: str, line: str) -> str:
        if name not in self._exports:
            rows = read_table(self.finder.find(name), {}, required=[]).rows
            self._exports[name] = {str(row.line): max(row.cells, key=len) for row in rows}
        if not _BASE64.match(cell := self._exports[name].get(line, "")):
            raise InputError(f"row {line} of {name} holds no audio.", "Use the export that the onsets came from.")
        return cell


def _seconds_per_unit(table: Table, unit: str | None) -> float:
    heading = table.header[table.positions["stimulus"]] if "stimulus" in table.positions else ""
    in_ms = (
        re.search(r"([\W_]ms\W*|Ms)$", heading.replace("MS", "ms"))
        or column_key(heading) == "estimatedstimulusonset"
    )
    if unit not in (None, "s", "ms"):
        raise UsageError(f"'{unit}' is not a unit of time.", "Give s or ms.")
    return 0.001 if unit == "ms" or (unit is None and in_ms) else 1.0


def _load(
    path: Path, audio: Path, headings: Headings, window: Window | None, words: bool, text: str | None
) -> Trials:
    table = _read(path, headings, words)
    if headings.file is None and (audio.is_dir() or "file" in table.positions):
        if (position := _audio_column(table)) is None:
            advice = "Name the column with --file-column, or for one recording: chronset AUDIO --trials TABLE."
            raise InputError(f"{path} names no recording.", advice)
        table = replace(table, positions=table.positions | {"file": position})
    if not {"file", "stimulus"} & table.positions.keys():
        raise InputError(f"{path} has no column of stimulus times.", "Name it with --stimulus-column.")
    recordings, unit = _Recordings(table, audio), _seconds_per_unit(table, headings.stimulus_unit)
    trials, is_marks = [], "onsetms" in map(column_key, table.header)  # marks are expected to be a sample
    for row in table.rows:
        cells, typed = tuple(row.cells[: len(table.header)]), table.text(row, "file")
        try:
            if table.overflows(row):
                raise InputError(
                    "the row has more cells than the header.", "Put text that holds a comma in quotation marks."
                )
            recording, stimulus = recordings.of(row), table.number(row, "stimulus")
            if recording is None or (stimulus is None and "file" not in table.positions):
                trials.append(Trial(NO_AUDIO, "", cells=cells))
                continue
            said, speaker = table.text(row, "text") if words else text, table.text(row, "speaker") or None
            utterance = Utterance(f"{recording.name}, row {row.line}", recording, said or None, speaker)
            file = recording.name if recording.inline else relative_name(recording.source, recordings.finder.root)
            trials.append(Trial(utterance, file, None if stimulus is None else stimulus * unit, cells))
        except InputError as error:
            failure = Failure(
                typed[:200] or f"row {row.line}", f"{path}, line {row.line}", error.cause, error.advice
            )
            trials.append(Trial(NO_AUDIO, typed[:200], cells=cells, failure=failure))
    if audio.is_dir() and not is_marks and (unmatched := recordings.finder.unmatched()):
        log.warning("%s has no row for these recordings, so they are left out: %s", path, list_some(unmatched))
    return Trials(
        tuple(_bounded(trials, window)), tuple(table.header), frozenset({str(path)}), "stimulus" in table.positions
    )


def _bounded(trials: Sequence[Trial], window: Window | None) -> list[Trial]:
    """Give each trial its window. Where trials share a recording, the next stimulus ends each."""
    stimuli: dict[str, list[float]] = defaultdict(list)
    for trial in trials:
        if trial.stimulus is not None:
            bisect.insort(stimuli[trial.file], trial.stimulus)
    bounded = []
    for trial in trials:
        utterance, times = trial.utterance, stimuli[trial.file]
        if len(times) > 1 and trial.stimulus is None:  # a row of instructions, in a table of one long recording
            utterance = NO_AUDIO
        elif utterance is not NO_AUDIO:
            origin = trial.stimulus or 0.0
            if len(times) > 1:
                following = times[bisect.bisect_right(times, origin) :][:1]
                utterance = replace(utterance, end=min([*following, origin + LONGEST_TRIAL]))
            utterance = windowed(utterance, window, origin)
        bounded.append(replace(trial, utterance=utterance))
    return bounded
