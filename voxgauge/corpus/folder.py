"""Corpora made of audio files, each beside a transcript of the same name."""

import logging
import mimetypes
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from voxgauge.corpus.ownership import written_in
from voxgauge.corpus.records import Corpus, Failure, Recording, Utterance
from voxgauge.corpus.textfile import composed, is_unicode, read_text
from voxgauge.corpus.textgrid import read_segments, spoken
from voxgauge.errors import InputError

log = logging.getLogger(__name__)

AUDIO_SUFFIXES = frozenset(
    ".wav .wave .w64 .rf64 .flac .ogg .oga .opus .mp3 .mp2 .sph .nist .wv1 .wv2 .m4a .m4b .aac .webm .weba .mp4 "
    ".m4v .mov .3gp .3gpp .3ga .mpeg .mpga .mkv .mka .avi "
    ".mts .mpg .aif .aiff .aifc .au .caf .amr .wma .wmv .wv".split()
)
TRANSCRIPT_SUFFIXES = frozenset({".txt", ".lab", ".textgrid"})

_SMALLEST_RECORDING = 4000
_TIMIT_SPAN = re.compile(r"^0 \d{4,6} (?=\D)")


def is_audio_name(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in AUDIO_SUFFIXES


def loosely(name: str) -> str:
    """The form in which file names are matched, as Windows and macOS would match them."""
    return composed(name).lower()


def name_key(typed: str) -> str:
    """The form in which a recording's name in a table is matched to an utterance's."""
    name = typed.replace("\\", "/").removeprefix("./")
    return loosely(os.path.splitext(name)[0] if is_audio_name(name) else name)


def list_some(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def without_suffix(names: Sequence[str]) -> list[str]:
    """Turn relative paths into utterance names. Paths that differ only in their suffix keep it."""
    stems = [os.path.splitext(name)[0] for name in names]
    counts = Counter(stems)
    return [stem if counts[stem] == 1 else name for stem, name in zip(stems, names)]


def relative_name(path: str | Path, root: str | Path) -> str:
    name = os.path.relpath(path, root).replace(os.sep, "/")
    return composed(os.fsencode(name).decode(errors="backslashreplace"))


def walk(root: Path, failures: list[Failure]) -> Iterator[str]:
    """Yield every file under `root` that is not hidden, following links once."""

    def unreadable(error: OSError) -> None:
        cause = f"the folder cannot be read: {error.strerror}."
        failures.append(
            Failure(relative_name(error.filename, root), error.filename, cause, "Check its permissions.")
        )

    seen = set()
    for folder, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        yield from (os.path.join(folder, name) for name in sorted(files) if not name.startswith("."))


@dataclass
class _Neighbours:
    """The files of one folder, by their name without its suffix."""

    audio: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    transcripts: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class Transcripts:
    """Finds the transcript beside each recording, listing each folder once."""

    def __init__(self, tier: str | None) -> None:
        self.tier = tier
        self.used: set[str] = set()
        self._folders: dict[str, _Neighbours] = {}

    def _neighbours(self, folder: str) -> _Neighbours:
        if folder not in self._folders:
            found = self._folders[folder] = _Neighbours()
            # Our own TextGrids hold results. One counts as a transcript only when its tier is asked for.
            ours = {} if self.tier else written_in(Path(folder))
            for name in sorted(os.listdir(folder or ".")):
                stem, suffix = os.path.splitext(loosely(name))
                if suffix in AUDIO_SUFFIXES:
                    found.audio[stem].append(name)
                elif suffix in TRANSCRIPT_SUFFIXES and name not in ours and not name.startswith("."):
                    found.transcripts[stem].append(name)
        return self._folders[folder]

    def unused(self) -> list[str]:
        return [
            os.path.join(folder, name)
            for folder, found in self._folders.items()
            for stem, names in found.transcripts.items()
            for name in names
            if stem not in found.audio and os.path.join(folder, name) not in self.used
        ]

    def attach(self, utterance: Utterance, *, may_share: bool = False) -> list[Utterance]:
        """Return the utterance with its text, or one utterance for each segment of its TextGrid."""
        folder, name = os.path.split(utterance.recording.source)
        stem, found = os.path.splitext(name)[0], self._neighbours(folder)
        # Windows hides suffixes, so a transcript often ends up as ana.wav.txt.
        names = found.transcripts.get(loosely(name))
        if not names:
            names = _exact_first(found.transcripts.get(loosely(stem), []), stem)
            rivals = _exact_first(found.audio.get(loosely(stem), []), stem)
            if names and len(rivals) > 1 and not may_share:
                cause = f"{names[0]} could belong to {' or '.join(rivals)}."
                raise InputError(cause, f"Keep one of the recordings, or name the transcript {name}.txt.")
        paths = [os.path.join(folder, name) for name in names]
        self.used.update(paths)
        grids = [path for path in paths if path.lower().endswith(".textgrid")]
        plain = [path for path in paths if path not in grids]
        if grids and (self.tier or not plain):
            return _segments(utterance, grids[0], self.tier)
        lines = (
            [" ".join(line.split()) for line in read_text(path).splitlines() if line.strip()] for path in plain
        )
        texts = {" ".join(text.split()): text for text in (_TIMIT_SPAN.sub("", "\n".join(own)) for own in lines)}
        if len(texts) > 1:
            raise InputError(f"{' and '.join(plain)} say different things.", "Remove the one that is wrong.")
        if not texts:
            return [utterance]
        text = texts.popitem()[1]
        return [replace(utterance, text=text, read_as_western=not (text.isascii() or all(map(is_unicode, plain))))]


def _exact_first(names: list[str], stem: str) -> list[str]:
    return [name for name in names if os.path.splitext(name)[0] == stem] or names


def _segments(utterance: Utterance, textgrid: str, tier: str | None) -> list[Utterance]:
    if not (intervals := spoken(read_segments(textgrid, tier))):
        raise InputError(f"{textgrid} marks only pauses and noises.", "Type the transcript into an interval.")
    if backwards := [interval for interval in intervals if not 0 <= interval.start < interval.end]:
        fault = "starts before the recording" if backwards[0].start < 0 else "has no length"
        raise InputError(f"{textgrid}: the interval '{backwards[0].label}' {fault}.", "Correct it in Praat.")
    suffixes = [f"-{index:04}" for index in range(len(intervals))] if len(intervals) > 1 else [""]
    return [
        replace(utterance, name=utterance.name + suffix, text=" ".join(label.split()), start=start, end=end)
        for suffix, (start, end, label) in zip(suffixes, intervals)
    ]


def load_files(
    paths: Iterable[str], root: Path, *, transcripts: Transcripts | None, chosen: bool = False
) -> Corpus:
    """Name each file by its path under `root`. `chosen` files were named one by one, not found."""
    paths = list(paths)
    stems = Counter(os.path.splitext(path)[0] for path in paths)
    entries: list[Utterance | Failure] = []
    for path, name in zip(paths, without_suffix([relative_name(path, root) for path in paths])):
        utterance = Utterance(name, Recording(name, path))
        try:
            may_share = chosen and stems[os.path.splitext(path)[0]] == 1
            entries += transcripts.attach(utterance, may_share=may_share) if transcripts else [utterance]
        except InputError as error:
            entries.append(Failure.of(utterance, error))
    return Corpus.of(entries, transcripts.used if transcripts else ())


def _may_be_audio(path: str) -> bool:
    suffix = os.path.splitext(path)[1].lower()
    if suffix in AUDIO_SUFFIXES or suffix in TRANSCRIPT_SUFFIXES or not os.path.isfile(path):
        return False
    kind = mimetypes.guess_type(path)[0]
    return kind.startswith(("audio", "video")) if kind else os.path.getsize(path) > _SMALLEST_RECORDING


def load_folder(folder: Path, root: Path, *, transcripts: Transcripts | None) -> Corpus:
    failures: list[Failure] = []
    paths = list(walk(folder, failures))
    corpus = load_files(filter(is_audio_name, paths), root, transcripts=transcripts)
    if unknown := [relative_name(path, root) for path in paths if _may_be_audio(path)]:
        log.warning("These are left out for their suffix; name any that is a recording: %s", list_some(unknown))
    if transcripts and (unused := transcripts.unused()):
        log.warning("No recording was found for these transcripts: %s", list_some(unused))
    return replace(corpus, failures=(*failures, *corpus.failures))
