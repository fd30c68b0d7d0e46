"""A lab's own table of trials, such as a PsychoPy or jsPsych export. Every row is kept, in its order."""

import bisect
import logging
import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from voxgauge.corpus.audio import MAX_LONG_SECONDS, read_audio
from voxgauge.corpus.folder import list_some, relative_name
from voxgauge.corpus.listing import FileFinder
from voxgauge.corpus.loader import Source, load_corpus
from voxgauge.corpus.records import Failure, Recording, Utterance
from voxgauge.corpus.tables import TABLE_SUFFIXES, Row, Table, column_key, read_table
from voxgauge.errors import InputError, UsageError
from voxgauge.onset.trial_columns import BASE64, Headings, read_trial_table
from voxgauge.onset.trial_paths import TEMPLATE_EXAMPLE, check_folder, columns_in, filled
from voxgauge.onset.trials import NO_AUDIO, Trial, Trials, Window, trials_of, windowed

log = logging.getLogger(__name__)

LONGEST_TRIAL = 60.0
"""How far past its stimulus a trial of a long recording is searched, when nothing else ends it."""

_ROW_OF_TABLE = re.compile(r"(.+\.(?:csv|tsv|json))#(\d+)", re.IGNORECASE)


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


class _Recordings:
    """Finds the audio that a cell holds or names."""

    def __init__(self, table: Table, audio: Path, heading: str | None) -> None:
        self._table, self._audio = table, audio
        self._template = heading if columns_in(heading) else None
        self.finder = FileFinder(audio if audio.is_dir() else audio.parent)
        self._exports: dict[str, dict[str, str]] = {}
        # jsPsych puts key presses and audio in one column.
        self.is_inline = any(BASE64.match(table.text(row, "file")) for row in table.rows)

    def typed(self, row: Row) -> str:
        return filled(self._template, self._table, row) if self._template else self._table.text(row, "file")

    def of(self, row: Row) -> Recording | None:
        if "file" not in self._table.positions:
            return Recording(self._audio.stem, str(self._audio))
        cell = self.typed(row)
        if BASE64.match(cell):
            name = f"{self._table.path.name}#{row.line}"
            return Recording(name, f"{self._table.path}, row {row.line}", inline=cell)
        if found := _ROW_OF_TABLE.fullmatch(cell):  # a table that we wrote names the audio of an export so
            return Recording(cell, cell, inline=self._inline(*found.groups()))
        if cell.lower() in ("", "none", "null", "na") or self.is_inline:
            return None
        try:
            path = self.finder.find(cell) if self._template else self.finder.find_moved(cell)
        except InputError as error:
            if self._template or re.search(r"[\\/]", cell):
                raise
            raise InputError(
                error.cause, f"{error.advice} Other columns can give it: {TEMPLATE_EXAMPLE}."
            ) from None
        check_folder(cell, path)
        return Recording(os.path.splitext(relative_name(path, self.finder.root))[0], path)

    def _inline(self, name: str, line: str) -> str:
        if name not in self._exports:
            rows = read_table(self.finder.find(name), {}, required=[]).rows
            self._exports[name] = {str(row.line): max(row.cells, key=len) for row in rows}
        if not BASE64.match(cell := self._exports[name].get(line, "")):
            raise InputError(f"row {line} of {name} holds no audio.", "Use the export that the onsets came from.")
        return cell


def _load(
    path: Path, audio: Path, headings: Headings, window: Window | None, words: bool, text: str | None
) -> Trials:
    table, unit = read_trial_table(path, audio, headings, words=words)
    recordings = _Recordings(table, audio, headings.file)
    trials, is_marks = [], "onsetms" in map(column_key, table.header)  # marks are expected to be a sample
    for row in table.rows:
        cells, typed = tuple(row.cells[: len(table.header)]), recordings.typed(row)
        try:
            if table.overflows(row):
                raise InputError(
                    "the row has more cells than the header.", "Put text that holds a comma in quotation marks."
                )
            recording, stimulus = recordings.of(row), table.number(row, "stimulus")
            if recording is None or (stimulus is None and "file" not in table.positions):
                trials.append(Trial(NO_AUDIO, "", cells=cells))
                continue
            said, speaker = text or table.text(row, "text"), table.text(row, "speaker") or None
            utterance = Utterance(f"{recording.name}, row {row.line}", recording, said or None, speaker)
            file = recording.name if recording.inline else relative_name(recording.source, recordings.finder.root)
            trials.append(Trial(utterance, file, None if stimulus is None else stimulus * unit, cells))
        except InputError as error:
            failure = Failure(
                typed[:200] or f"row {row.line}", f"{path}, line {row.line}", error.cause, error.advice
            )
            trials.append(Trial(NO_AUDIO, typed[:200], cells=cells, failure=failure))
    _check_clock(table, trials)
    if renamed := sorted(recordings.finder.renamed):
        log.warning(
            "%s names the folder %s, and its files were found in %s instead.", path, list_some(renamed), audio
        )
    if audio.is_dir() and not (is_marks or recordings.is_inline):
        recordings.finder.warn_of_unlisted(path)
    return Trials(
        tuple(_bounded(trials, window)), tuple(table.header), frozenset({str(path)}), "stimulus" in table.positions
    )


def _check_clock(table: Table, trials: Sequence[Trial]) -> None:
    """Refuse times from the session's clock for trials with a file each. The first few would pass for right."""
    timed = [(trial.stimulus, trial.utterance) for trial in trials if trial.stimulus is not None]
    if len(timed) < 2 or len({utterance.recording for _, utterance in timed}) < len(timed):
        return
    later, are_past = sorted(timed, key=lambda pair: pair[0])[(len(timed) - 1) // 2 :], []
    for stimulus, utterance in later[:: 1 + len(later) // 4]:
        with suppress(InputError):  # it fails again, and is listed, when it is marked
            are_past.append(stimulus >= read_audio(utterance, max_seconds=MAX_LONG_SECONDS).seconds)
    if are_past and all(are_past):
        raise InputError(
            f"the times in {table.header[table.positions['stimulus']]} lie after the end of their recordings. "
            "They may count from the start of the session, or be milliseconds.",
            "Where each recording starts with its stimulus, onset_ms is the reaction time: leave out "
            "--stimulus-column, or rename the column. For milliseconds, add --stimulus-unit ms.",
        )


def _bounded(trials: Sequence[Trial], window: Window | None) -> Iterator[Trial]:
    """Give each trial its window. Where trials share a recording, the next stimulus ends each."""
    rows = Counter(trial.file for trial in trials if trial.utterance is not NO_AUDIO)
    stimuli: dict[str, list[float]] = defaultdict(list)
    for trial in trials:
        if trial.stimulus is not None:
            bisect.insort(stimuli[trial.file], trial.stimulus)
    for trial in trials:
        utterance, times, origin = trial.utterance, stimuli[trial.file], trial.stimulus or 0.0
        if utterance is NO_AUDIO or rows[trial.file] == 1:
            yield replace(
                trial, utterance=utterance if utterance is NO_AUDIO else windowed(utterance, window, origin)
            )
        elif not times:
            advice = "Name the column of their stimulus times with --stimulus-column, or correct the names."
            error = InputError(
                f"{rows[trial.file]} rows name this recording, and none has a stimulus time.", advice
            )
            yield replace(trial, utterance=NO_AUDIO, failure=Failure.of(utterance, error))
        elif trial.stimulus is None:  # an instruction screen
            yield replace(trial, utterance=NO_AUDIO)
        else:
            following = times[bisect.bisect_right(times, origin) :][:1]
            longest = window.end if window and window.end < math.inf else LONGEST_TRIAL
            yield replace(
                trial,
                utterance=windowed(replace(utterance, end=min([*following, origin + longest])), window, origin),
            )
