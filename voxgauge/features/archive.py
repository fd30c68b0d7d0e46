"""Stored features: a folder with one HDF5 file for each shard.

A file holds `frames`, all utterances end to end, and `index`, JSON that gives each utterance's rows and a stamp
of its audio. Frames whose audio has changed since are never handed out. `checksums`, which early files lack, has
the CRC-32 of each utterance's frames, in the order of the index.
"""

import json
import logging
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.hdf5 import new_hdf5
from voxgauge.corpus.ownership import new_file
from voxgauge.corpus.records import Utterance
from voxgauge.errors import UsageError
from voxgauge.features.encoded import Encoded
from voxgauge.features.frontend import FrontEnd, describe, learned_arrays, restore
from voxgauge.features.layers import Layers

log = logging.getLogger(__name__)

FORMAT_VERSION = 3
_ROWS_PER_CHUNK, _VALUES_AT_ONCE = 1024, 1 << 22
_REMAKE = "Make them again with 'voxgauge features compute'."


class Stored(NamedTuple):
    name: str
    frames: Floats
    seconds: float
    stamp: str = ""
    """Empty for imported features, whose audio is unknown."""


def audio_stamp(utterance: Utterance) -> str:
    recording = utterance.recording
    try:
        status = os.stat(recording.source)
        version = f"{status.st_size} {status.st_mtime_ns}"
    except (OSError, ValueError):
        version = recording.source if recording.is_command else "missing"
    return f"{version} {utterance.start} {utterance.end}"


def shard_path(folder: Path, shard: tuple[int, int]) -> Path:
    return folder / f"features.{shard[0]}of{shard[1]}.h5"


def _type_of(front_end: FrontEnd) -> str:
    return "f2" if isinstance(front_end, Encoded | Layers) else "f4"


def write_archive(path: Path, front_end: FrontEnd, entries: Iterable[Stored], *, overwrite: bool = False) -> None:
    index, checksums, rows = {}, {}, 0
    waiting: list[Floats] = []
    with new_file(path, overwrite=overwrite) as draft, new_hdf5(draft) as (file, check):
        width, kind = front_end.dimension, _type_of(front_end)
        frames = file.create_dataset(
            "frames", (0, width), kind, maxshape=(None, width), chunks=(_ROWS_PER_CHUNK, width)
        )

        def flush() -> None:
            first = len(frames)
            frames.resize(rows, axis=0)
            frames[first:] = np.concatenate([np.empty((0, width), kind), *waiting])
            waiting.clear()
            check()

        for entry in entries:
            index[entry.name] = [rows, rows + len(entry.frames), entry.seconds, entry.stamp]
            rows += len(entry.frames)
            waiting.append(np.ascontiguousarray(entry.frames, kind))
            checksums[entry.name] = zlib.crc32(waiting[-1].data)
            if sum(x.size for x in waiting) >= _VALUES_AT_ONCE or len(waiting) == 32:
                flush()
        flush()
        file["index"] = np.frombuffer(json.dumps(index).encode(), np.uint8)
        file["checksums"] = np.array(list(checksums.values()), np.uint32)
        file.update(learned_arrays(front_end))
        file.attrs.update(format_version=FORMAT_VERSION, front_end=json.dumps(describe(front_end)))


class FeatureArchive:
    """Reads a folder of stored features."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._index: dict[str, tuple[Any, ...]] = {}
        self._stamps: dict[Path, dict[str, str]] = {}
        self._checksums: dict[str, int | None] = {}
        front_ends = set()
        for path in sorted(self.folder.glob("features.*of*.h5"), key=os.path.getmtime):
            try:
                file = h5py.File(path, "r", rdcc_nbytes=0, locking=False)
                if file.attrs["format_version"] > FORMAT_VERSION:
                    raise UsageError(f"{path} was written by a newer voxgauge.", "Upgrade voxgauge.")
                front_end, frames = restore(json.loads(file.attrs["front_end"]), file), file["frames"]
                if frames.shape[1:] != (front_end.dimension,) or frames.dtype != _type_of(front_end):
                    raise ValueError
                front_ends.add(front_end)
                entries, rows = json.loads(bytes(file["index"][:])), len(frames)
                for first, last, seconds, _ in entries.values():
                    if not (type(first) is type(last) is int and 0 <= first <= last <= rows and seconds >= 0):
                        raise ValueError
                self._index |= {name: (frames, *entry) for name, entry in entries.items()}
                checksums = file["checksums"][:].tolist() if "checksums" in file else [None] * len(entries)
                self._checksums.update(zip(entries, checksums, strict=True))
                self._stamps[path] = {name: entry[-1] for name, entry in entries.items()}
            except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError):
                raise UsageError(f"{path} is damaged.", _REMAKE) from None
        if not front_ends:
            raise UsageError(f"{folder} holds no features.", "Make them with 'voxgauge features compute'.")
        if len(front_ends) > 1:
            raise UsageError(f"the files in {folder} were made with different settings.", "Empty it. " + _REMAKE)
        self.front_end = front_ends.pop()

    def __reduce__(self) -> tuple[Any, ...]:
        return FeatureArchive, (self.folder,)

    def holds(self, path: Path, stamps: dict[str, str]) -> bool:
        """Say whether this file of the folder has frames of these names and stamps, and no others."""
        return self._stamps.get(path) == stamps

    def stamp_of(self, name: str) -> str | None:
        return self._index[name][-1] if name in self._index else None

    def length_of(self, name: str) -> int:
        return int(self._index[name][2] - self._index[name][1])

    def read(self, name: str, start: int = 0, count: int | None = None) -> Stored:
        frames, first, last, seconds, stamp = self._index[name]
        try:
            rows = frames[first + start : last if count is None else first + start + count]
            if len(rows) == last - first and self._checksums[name] not in (None, zlib.crc32(rows.data)):
                raise OSError
        except OSError:
            cause = f"{frames.file.filename} is damaged where it holds {name}."
            raise UsageError(cause, "Remove the file. " + _REMAKE) from None
        return Stored(name, rows, seconds, stamp)

    def __iter__(self) -> Iterator[Stored]:
        return map(self.read, sorted(self._index))

    def get(self, utterance: Utterance) -> Stored | None:
        """Return the utterance's features, unless they are missing, damaged or older than its audio."""
        entry = self._index.get(utterance.name)
        try:
            return self.read(utterance.name) if entry and entry[-1] in ("", audio_stamp(utterance)) else None
        except UsageError as damage:
            log.warning("%s", damage)
            return None
