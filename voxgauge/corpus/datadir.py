"""Kaldi data directories, in and out. Order does not matter on the way in, and is sorted on the way out."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from voxgauge.corpus.ownership import new_folder
from voxgauge.corpus.records import Corpus, Failure, Recording, Utterance
from voxgauge.corpus.textfile import composed, is_unicode, read_lines
from voxgauge.errors import InputError, UsageError

TABLES = ("wav.scp", "segments", "text", "utt2spk", "utt2session", "text-phone")
_UNLISTABLE = re.compile(r'[\n\r\ud800-\udfff]|[|"\s]\Z')
"""A path that would be read back as another, or as a command."""


class _KeyedFile:
    """Lines of a key and a value. A key that is given two values fails only when it is looked up."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values: dict[str, str] = {}
        self._conflicts: dict[str, int] = {}
        for number, line in read_lines(path) if path.exists() else []:
            key, *rest = line.split(maxsplit=1)
            key, value = composed(key), "".join(rest)
            if self.values.setdefault(key, value) != value:
                self._conflicts[key] = number

    def get(self, key: str) -> str | None:
        if key in self._conflicts:
            raise InputError(f"{self.path}, line {self._conflicts[key]}: {key} is listed twice.", "Keep one line.")
        return self.values.get(key) or None


class _DataDirectory:
    def __init__(self, folder: Path, run_commands: bool) -> None:
        self.run_commands = run_commands
        self.files = {name: _KeyedFile(folder / name) for name in TABLES}
        # Kaldi counts from the working folder, and corpora as they are downloaded from their own top.
        self.bases = [str(folder), "", str(folder.resolve().parent)]
        self.is_western = bool(self.files["text"].values) and not is_unicode(folder / "text")
        self.word_counts: dict[str, int] = defaultdict(int)
        for key in self.files["text-phone"].values:
            self.word_counts[key.rpartition(".")[0]] += 1

    def recording(self, name: str) -> Recording:
        if not (entry := self.files["wav.scp"].get(name)):
            raise InputError(f"wav.scp has no recording for {name}.", "Add its line, or run 'voxgauge data fix'.")
        if entry.endswith("|"):
            if not self.run_commands:
                advice = "If you trust this data directory, pass --run-commands."
                raise InputError(f"its wav.scp entry is a command, which was not run: {entry}", advice)
            return Recording(name, entry[:-1].strip(), is_command=True)
        if not os.path.isabs(entry := entry.strip('"')):
            paths = [os.path.join(base, entry.replace("\\", "/")) for base in self.bases]
            entry = next(filter(os.path.exists, paths), paths[0])
        return Recording(name, entry)

    def span(self, name: str) -> tuple[str, float, float | None]:
        if not self.files["segments"].values:
            return name, 0.0, None
        if not (line := self.files["segments"].get(name)):
            raise InputError(f"segments has no line for {name}.", "Add its line, or run 'voxgauge data fix'.")
        try:
            recording, *times = line.split()
            start, end = (float(time.replace(",", ".")) for time in times[:2])
            if start >= 0 and (end == -1 or start < end < math.inf):
                return composed(recording), start, None if end == -1 else end
        except ValueError:
            pass
        advice = "Write the recording, then the start and the end in seconds; -1 is the end of the file."
        raise InputError(f"its line in segments is '{line}'.", advice)

    def phones(self, name: str, text: str | None) -> tuple[tuple[str, ...], ...] | None:
        if not text or not (count := self.word_counts.get(name)):
            return None
        words = [self.files["text-phone"].get(f"{name}.{index}") or "" for index in range(len(text.split()))]
        if count != len(words) or not all(words):
            cause = f"text has {len(words)} words, and text-phone does not have one line for each."
            raise InputError(cause, f"Number its lines {name}.0 to {name}.{len(words) - 1}.")
        return tuple(tuple(re.sub(r"_[BIES]\b", "", word).split()) for word in words)

    def utterance(self, name: str) -> Utterance:
        recording, start, end = self.span(name)
        text, speaker, session = (self.files[table].get(name) for table in ("text", "utt2spk", "utt2session"))
        speaker = speaker and composed(speaker)
        western = self.is_western and not (text or "").isascii()
        return Utterance(
            name, self.recording(recording), text, speaker, session, start, end, self.phones(name, text), western
        )


def load_data_directory(folder: Path, *, run_commands: bool = False) -> Corpus:
    data = _DataDirectory(folder, run_commands)
    segments, recordings = data.files["segments"].values, data.files["wav.scp"].values
    cut = {composed(line.split()[0]) for line in segments.values() if line}
    entries: list[Utterance | Failure] = []
    for name in sorted({*segments, *(recordings.keys() - cut), *data.files["text"].values}):
        try:
            entries.append(data.utterance(name))
        except InputError as error:
            entries.append(Failure(name, str(folder), error.cause, error.advice))
    return Corpus.of(entries, [folder / name for name in TABLES])


def as_key(name: str) -> str:
    """Return the name as one field of a line."""
    return "_".join(name.split())


def write_data_directory(utterances: Iterable[Utterance], folder: str | Path, *, overwrite: bool = False) -> None:
    """Write sorted Kaldi tables, with absolute paths. Spaces in names become underscores."""
    utterances = sorted(utterances, key=lambda utterance: as_key(utterance.name))
    segmented = any(utterance.is_segment for utterance in utterances)
    tables: dict[str, dict[str, str]] = defaultdict(dict, {"wav.scp": {}})
    spoken: dict[str, list[str]] = defaultdict(list)
    seen = set()
    for utterance in utterances:
        name, source = as_key(utterance.name), utterance.recording.source
        recording = as_key(utterance.recording.name) if segmented else name
        entry = f"{source} |" if utterance.recording.is_command else os.path.abspath(source)
        if name in seen or tables["wav.scp"].setdefault(recording, entry) != entry:
            raise UsageError(f"two inputs would both be called {name}.", "Rename one of them.")
        if "\n" in entry or (_UNLISTABLE.search(entry) and not utterance.recording.is_command):
            raise UsageError(f"wav.scp cannot hold the path {entry!r}.", "Rename the file.")
        seen.add(name)
        if segmented:
            tables["segments"][name] = f"{recording} {utterance.start} {utterance.end or -1}"
        if utterance.text:
            tables["text"][name] = " ".join(utterance.text.split())
        if utterance.speaker:
            tables["utt2spk"][name] = as_key(utterance.speaker)
            spoken[as_key(utterance.speaker)].append(name)
        if utterance.session:
            tables["utt2session"][name] = " ".join(utterance.session.split())
        for index, phones in enumerate(utterance.phones or ()):
            tables["text-phone"][f"{name}.{index}"] = " ".join(phones)
    if spoken:
        tables["spk2utt"] = {speaker: " ".join(names) for speaker, names in spoken.items()}
    with new_folder(Path(folder), overwrite=overwrite) as draft:
        for table, values in tables.items():
            lines = "".join(f"{key} {value}\n" for key, value in sorted(values.items()))
            (draft / table).write_text(lines, encoding="utf-8")
