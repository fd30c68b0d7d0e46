"""Corpora listed in a table: a file column, and optionally text, speaker and session."""

import functools
import logging
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from voxgauge.corpus.folder import (
    Transcripts,
    is_audio_name,
    list_some,
    loosely,
    relative_name,
    walk,
    without_suffix,
)
from voxgauge.corpus.records import Corpus, Failure, Recording, Utterance
from voxgauge.corpus.tables import Row, Table, read_table
from voxgauge.errors import InputError

log = logging.getLogger(__name__)

FILE_HEADINGS = (
    *("filename", "filepath", "path", "audio", "audiofile", "audiopath", "soundfile"),
    *("recording", "wav", "wavfile", "files", "utt"),
)
COLUMNS = {
    "file": FILE_HEADINGS,
    "text": ("transcript", "transcription", "sentence", "prompt", "target", "targetword", "word", "words"),
    "speaker": ("speakerid", "spk", "participant", "participantid", "subject", "child", "student", "clientid"),
    "session": ("sessionid", "visit"),
}


class _NoMatch(InputError):
    pass


class FileFinder:
    """Resolves paths as people type them: either slash, any letter case, with or without a suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders: dict[str, dict[str, list[str]]] = {}
        self._found: set[str] = set()

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            listing = self._folders[folder] = defaultdict(list)
            for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else []:
                listing[loosely(name)].append(name)
                if is_audio_name(name):
                    listing[loosely(os.path.splitext(name)[0])].append(name)
        return self._folders[folder]

    def find(self, typed: str) -> str:
        *folders, name = typed.replace("\\", "/").split("/")
        folder = "/" if folders[:1] == [""] else str(self.root)
        for part in filter(None, folders):
            similar = [] if os.path.isdir(os.path.join(folder, part)) else self._listing(folder).get(loosely(part))
            folder = os.path.normpath(os.path.join(folder, similar[0] if similar else part))
        matches = self._listing(folder).get(loosely(name), [])
        matches = [match for match in matches if not os.path.isdir(os.path.join(folder, match))]
        matches = [name] if name in matches else [m for m in matches if os.path.splitext(m)[0] == name] or matches
        if not matches:
            raise _NoMatch(f"no recording matches '{typed}'.", f"Give its path from {self.root.resolve()}.")
        self._found.update(os.path.join(folder, match) for match in matches)
        if len(matches) > 1:
            raise InputError(
                f"'{typed}' could be {' or '.join(matches)}.", "Write the whole name, with its suffix."
            )
        return os.path.join(folder, matches[0])

    def find_moved(self, typed: str) -> str:
        """Also follow a path from another computer by its last parts, and a bare name into a sub-folder."""
        try:
            return self.find(typed)
        except _NoMatch as missing:
            parts = typed.replace("\\", "/").split("/")
            for first in range(1, len(parts)):
                with suppress(_NoMatch):
                    return self.find("/".join(parts[first:]))
            if len(matches := self._everything.get(loosely(typed), [])) > 1:
                cause = f"'{typed}' could be {' or '.join(matches[:3])}."
                raise InputError(cause, "Write its folder too.") from None
            if not matches:
                raise missing
            return self.find(matches[0])

    @functools.cached_property
    def _everything(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in filter(is_audio_name, walk(self.root, [])):
            name = loosely(os.path.basename(path))
            for key in name, os.path.splitext(name)[0]:
                paths[key].append(os.path.relpath(path, self.root))
        return paths

    def unmatched(self) -> list[str]:
        """The recordings that lie beside those that were looked for, and that nothing asked for."""
        self._listing(str(self.root))
        present = {
            os.path.join(folder, name)
            for folder, listing in self._folders.items()
            for names in listing.values()
            for name in names
            if is_audio_name(name) and not name.startswith(".")
        }
        return sorted(relative_name(path, self.root) for path in present - self._found)


def _file_of(row: Row, table: Table, finder: FileFinder) -> str:
    if not (typed := table.text(row, "file")):
        raise InputError("the row names no file.", "Fill in its file cell, or remove the row.")
    path = finder.find(typed)
    if table.overflows(row):
        raise InputError(
            "the row has more cells than the header.", "Put text that holds a comma in quotation marks."
        )
    return path


def load_listing(path: Path, *, transcripts: Transcripts | None) -> Corpus:
    table = read_table(path, COLUMNS, required=["file"])
    finder = FileFinder(path.parent)
    entries: list[Utterance | Failure] = []
    rows_of: dict[str, list[Row]] = defaultdict(list)
    for row in table.rows:
        try:
            rows_of[_file_of(row, table, finder)].append(row)
        except InputError as error:
            name = table.text(row, "file") or f"line {row.line}"
            entries.append(Failure(name, f"{path}, line {row.line}", error.cause, error.advice))
    names = without_suffix([relative_name(file, path.parent) for file in rows_of])
    for name, (file, rows) in zip(names, rows_of.items()):
        said = {
            tuple(table.text(row, column) or None for column in ("text", "speaker", "session")) for row in rows
        }
        text, speaker, session = said.pop()
        utterance = Utterance(name, Recording(name, file), text, speaker, session)
        try:
            if said:
                lines = ", ".join(str(row.line) for row in rows)
                raise InputError(f"lines {lines} of {path} disagree about this file.", "Keep one row for it.")
            entries += transcripts.attach(utterance, may_share=True) if transcripts and not text else [utterance]
        except InputError as error:
            entries.append(Failure.of(utterance, error))
    if unmatched := finder.unmatched():
        log.warning("%s has no row for these recordings, so they are left out: %s", path, list_some(unmatched))
    return Corpus.of(entries, [path, *(transcripts.used if transcripts else ())])
