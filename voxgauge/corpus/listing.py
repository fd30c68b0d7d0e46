"""Corpora listed in a table: a file column, and optionally text, speaker and session."""

import functools
import logging
import os
import unicodedata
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
from voxgauge.corpus.tables import Row, Table, column_key, read_table
from voxgauge.corpus.textfile import composed, is_unicode
from voxgauge.errors import InputError

log = logging.getLogger(__name__)

FILE_HEADINGS = (
    *("filename", "filepath", "path", "audio", "audiofile", "audiopath", "soundfile"),
    *("recording", "wav", "wavfile", "files", "utt"),
)
COLUMNS = {
    "file": FILE_HEADINGS,
    "text": ("target", "targetword", "prompt", "transcript", "transcription", "sentence", "word", "words"),
    "speaker": ("speakerid", "spk", "participant", "participantid", "subject", "child", "student", "clientid"),
    "session": ("sessionid", "visit", "timepoint", "lesson", "week", "date", "day", "month", "term"),
}
# In a table of trials, these could as well be a picture's name or the size of an eye's pupil.
_PEOPLE = ("subject", "patient", "person", "infant", "child", "pupil", "student", "learner", "client")
_SPEAKERS = (
    *COLUMNS["speaker"],
    *(who + end for end in ("", "id", "name") for who in (*_PEOPLE, "speaker", "participant")),
    "name",
)


class _NoMatch(InputError):
    pass


class FileFinder:
    """Resolves paths as people type them: either slash, any letter case, with or without a suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._folders: dict[str, dict[str, list[str]]] = {}
        self._found: set[str] = set()
        self._all_relative = True
        self.renamed: set[str] = set()
        """Folders that paths name, whose files were found in the root although it has another name."""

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
        self._all_relative &= folders[:1] != [""]
        for part in filter(None, folders):
            similar = [] if os.path.isdir(os.path.join(folder, part)) else self._listing(folder).get(loosely(part))
            folder = os.path.normpath(os.path.join(folder, similar[0] if similar else part))
        matches = self._listing(folder).get(loosely(name), [])
        matches = [match for match in matches if not os.path.isdir(os.path.join(folder, match))]
        matches = [name] if name in matches else [m for m in matches if os.path.splitext(m)[0] == name] or matches
        if not matches:
            advice = f"Add the file, or correct the row. Paths start from the folder '{self.root.resolve().name}'."
            raise _NoMatch(f"no recording matches '{typed}'.", advice)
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
                    path = self.find("/".join(parts[first:]))
                    if first == len(parts) - 1 and loosely(parts[-2]) != loosely(self.root.resolve().name):
                        self.renamed.add(parts[-2])
                    return path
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

    def warn_of_unlisted(self, table: Path) -> None:
        """Name the recordings that nothing asked for, in and beside the folders that were looked in."""
        root = Path(os.path.abspath(self.root))
        found = {Path(os.path.abspath(path)) for path in self._found}
        folders = {root, *(path.parent for path in found if self._all_relative or root in path.parents)}
        for parent in {folder.parent for folder in folders if root in folder.parents}:
            folders.update(filter(Path.is_dir, parent.iterdir()))  # a whole speaker's folder may have no row
        present = (path for folder in folders for path in folder.glob("[!.]*") if is_audio_name(path.name))
        if names := sorted(relative_name(path, root) for path in present if path not in found):
            log.warning(
                "%s has no row for %d of the recordings beside it: %s", table, len(names), list_some(names, 3)
            )


def _file_of(row: Row, table: Table, finder: FileFinder) -> str:
    if not (typed := table.text(row, "file")):
        raise InputError("the row names no file.", "Fill in its file cell, or remove the row.")
    path = finder.find(typed)
    after_text = table.positions.get("text", len(table.header)) + 1
    if table.overflows(row) or (table.header[after_text:] == [""] and row.cells[after_text]):
        raise InputError(
            "the row has more cells than the header.", "Put text that holds a comma in quotation marks."
        )
    return path


def _sheets_are_sessions(table: Table) -> bool:
    """They are not if each has its own speakers, as classes do, or if one repeats another's files."""

    def recurs(column: str) -> bool:
        pairs = {(loosely(table.text(row, column)), row.sheet) for row in table.rows}
        return len(pairs) > len({cell for cell, _ in pairs})

    return "session" not in table.positions and recurs("speaker") and not recurs("file")


def load_listing(path: Path, *, transcripts: Transcripts | None) -> Corpus:
    table = read_table(path, COLUMNS | {"speaker": _SPEAKERS}, required=["file"])
    if "speaker" in table.positions and column_key(heading := table.header[table.positions["speaker"]]) == "name":
        log.info("Who spoke is taken from the column %s.", heading)
    by_sheet, is_western = _sheets_are_sessions(table), path.suffix.lower() != ".xlsx" and not is_unicode(path)
    if sum(column_key(name) in ("text", *COLUMNS["text"]) for name in table.header) > 1:
        log.warning("What should be said is taken from the column %s.", table.header[table.positions["text"]])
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
        session, western = rows[0].sheet if by_sheet else session, is_western and not (text or "").isascii()
        utterance = Utterance(name, Recording(name, file), text, speaker, session, read_as_western=western)
        try:
            if said:
                lines = ", ".join(str(row.line) for row in rows)
                raise InputError(f"lines {lines} of {path} disagree about this file.", "Keep one row for it.")
            entries += transcripts.attach(utterance, may_share=True) if transcripts and not text else [utterance]
        except InputError as error:
            entries.append(Failure.of(utterance, error))
    finder.warn_of_unlisted(path)
    return Corpus.of(entries, [path, *(transcripts.used if transcripts else ())])


def label_key(label: str) -> str:
    """Labels that differ only in letter case, or by a full stop, are one."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".") or label


def read_labels(path: Path, column: str, *, required: bool = True) -> dict[str, str]:
    """Return one column's cells by utterance name. Each label is spelled as it first was."""
    table = read_table(path, {column: ()} | COLUMNS, required=["file", *[column] * required])
    finder, labels, spellings = FileFinder(path.parent), {}, dict[str, str]()
    for row in table.rows:
        name, label = composed(table.text(row, "file")).replace("\\", "/"), table.text(row, column)
        with suppress(InputError):  # the table need not lie beside the audio
            name = relative_name(finder.find(name), path.parent)
        labels[os.path.splitext(name)[0] if is_audio_name(name) else name] = spellings.setdefault(
            label_key(label), label
        )
    return labels
