"""Exchanging features with Kaldi: `ark` files of matrices, and `scp` files that point into them.

Reading takes binary, compressed and text matrices. It runs no command and unpickles nothing.
"""

import itertools
import os
import re
import struct
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

import numpy as np

from voxgauge.arrays import Floats
from voxgauge.corpus.datadir import as_key
from voxgauge.corpus.ownership import new_file
from voxgauge.corpus.textfile import read_lines
from voxgauge.errors import UsageError
from voxgauge.features.archive import FeatureArchive, Stored, shard_path, write_archive
from voxgauge.features.frontend import Imported

MAX_COLUMNS = 20_000
_ADVICE = "Write a plain copy with Kaldi's copy-feats."


def export_ark(archive: FeatureArchive, ark: Path, *, overwrite: bool = False) -> None:
    """Write `ark`, and its `scp` beside it. Spaces in names become underscores."""
    names: dict[str, str] = {}
    with (
        new_file(ark.with_suffix(".scp"), overwrite=overwrite) as scp_draft,
        new_file(ark, overwrite=overwrite) as ark_draft,
        scp_draft.open("w", encoding="utf-8") as scp,
        ark_draft.open("wb") as file,
    ):
        for name, frames, *_ in archive:
            if (other := names.setdefault(key := as_key(name), name)) != name:
                raise UsageError(f"'{other}' and '{name}' would have the same key.", "Rename one of them.")
            file.write(f"{key} ".encode())
            scp.write(f"{key} {ark.resolve()}:{file.tell()}\n")
            file.write(b"\0BFM " + struct.pack("<bibi", 4, len(frames), 4, frames.shape[1]))
            file.write(frames.astype("<f4").tobytes())


def import_ark(source: Path, folder: Path, *, frame_shift: float = 0.01, overwrite: bool = False) -> None:
    """Store the matrices of an `ark` or `scp` file, to be used as they are."""
    matrices = read_matrices(source)
    if (first := next(matrices, None)) is None:
        raise UsageError(f"{source} holds no matrix.", _ADVICE)

    def checked() -> Iterator[Stored]:
        seen = set()
        for name, frames in itertools.chain([first], matrices):
            if name in seen:
                raise UsageError(f"{source} holds {name} twice.", "Keep one of them.")
            if frames.shape[1] != first[1].shape[1] or not np.isfinite(frames).all():
                raise UsageError(
                    f"{source}: {name} has another width than {first[0]}, or holds NaN.", "Remove it."
                )
            seen.add(name)
            yield Stored(name, frames, len(frames) * frame_shift)

    if not 0 < first[1].shape[1] <= MAX_COLUMNS:
        cause = f"{source}: {first[0]} has {first[1].shape[1]} columns, and features have 1 to {MAX_COLUMNS:,}."
        raise UsageError(cause, "Remove it, or check that this is a file of features.")
    write_archive(
        shard_path(folder, (1, 1)), Imported(first[1].shape[1], frame_shift), checked(), overwrite=overwrite
    )


def read_matrices(source: Path) -> Iterator[tuple[str, Floats]]:
    where = str(source)
    try:
        if source.suffix.lower() == ".scp":
            for number, line in read_lines(source):
                where = f"{source}, line {number}"
                if not (entry := re.fullmatch(r"(\S+)\s+(.+):(\d+)", line)):
                    raise UsageError(f"{where} is not 'name file.ark:offset'.", _ADVICE)
                with open(entry[2] if os.path.exists(entry[2]) else source.parent / entry[2], "rb") as file:
                    file.seek(int(entry[3]))
                    yield entry[1], _matrix(file)
        else:
            with source.open("rb") as file:
                while name := _token(file):
                    yield name, _matrix(file)
    except (ValueError, KeyError, OverflowError, struct.error):
        raise UsageError(f"{where} is damaged, or holds something other than matrices.", _ADVICE) from None
    except OSError as error:
        raise UsageError(
            f"{where}: {error.filename} cannot be read: {error.strerror}.", "Check its path."
        ) from None


def _token(file: BufferedReader) -> str:
    """Return the next word, which is empty only at the end of the file."""
    word = bytearray()
    while (byte := file.read(1)) and not (byte.isspace() and word):
        word += byte.strip()
    return word.decode()


def _array(file: BufferedReader, kind: str, rows: int, columns: int) -> np.ndarray:
    size = rows * columns * np.dtype(kind).itemsize
    if min(rows, columns) < 0 or size > os.fstat(file.fileno()).st_size:
        raise ValueError
    return np.frombuffer(file.read(size), kind).reshape(rows, columns).astype(np.float32)


@np.errstate(all="ignore")  # what overflows is refused as not finite
def _matrix(file: BufferedReader) -> Floats:
    if (start := file.read(2)) != b"\0B":
        lines = [start + file.readline()]
        while b"]" not in lines[-1]:
            if not (line := file.readline()):
                raise ValueError
            lines.append(line)
        return np.array([row for line in lines if (row := line.strip(b"[] \t\r\n").split())], np.float32, ndmin=2)
    if (kind := _token(file)) in ("FM", "DM"):
        _, rows, _, columns = struct.unpack("<bibi", file.read(10))
        return _array(file, "<f4" if kind == "FM" else "<f8", rows, columns)
    low, span, rows, columns = struct.unpack("<ffii", file.read(16))
    if kind != "CM":
        code, top = {"CM2": ("<u2", 65535), "CM3": ("u1", 255)}[kind]
        return low + span / top * _array(file, code, rows, columns)
    # Each column stores four of its percentiles, and one byte a value to place between them.
    percentiles = low + span / 65535 * _array(file, "<u2", columns, 4)
    codes = _array(file, "u1", columns, rows)
    decoded = [np.interp(column, [0, 64, 192, 255], marks) for column, marks in zip(codes, percentiles)]
    return np.column_stack(decoded).astype(np.float32)
