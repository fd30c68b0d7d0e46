"""Writing files whole, and never over someone's work.

Each folder that we write to has a ledger, `.voxgauge-written`, with the checksum of each file that we put
there. A file is ours to replace only while it still matches its entry.
"""

import filecmp
import json
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voxgauge.errors import UsageError

LEDGER = ".voxgauge-written"
_ADVICE = "Choose another name, or pass --overwrite to replace it."


def checksum(path: Path) -> str:
    value = size = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value, size = zlib.crc32(block, value), size + len(block)
    return f"{size}:{value:08x}"


def written_in(folder: Path) -> dict[str, set[str]]:
    """Return the names that we wrote in `folder`, with the checksums that they have had."""
    entries: dict[str, set[str]] = {}
    with suppress(OSError):
        for line in filter(None, (folder / LEDGER).read_bytes().splitlines()):
            with suppress(ValueError, TypeError):  # a killed run may have left half a line
                name, value = json.loads(line)
                entries.setdefault(name, set()).add(value)
    return entries


def is_ours(path: Path, ledger: dict[str, set[str]] | None = None) -> bool:
    ledger = written_in(path.parent) if ledger is None else ledger
    return path.name in ledger and path.is_file() and checksum(path) in ledger[path.name]


def check_replaceable(paths: Iterable[Path], *, inputs: Iterable[str] = ()) -> None:
    """Raise unless each path is free, or is an untouched output that is not also one of the `inputs`."""
    existing = [path for path in paths if path.exists()]
    names = {path.name for path in existing}
    sources = {os.path.realpath(source) for source in inputs if os.path.basename(source) in names}
    ledgers = {folder: written_in(folder) for folder in {path.parent for path in existing}}
    for path in existing:
        if os.path.realpath(path) in sources:
            raise UsageError(f"{path} is one of the inputs.", _ADVICE)
        if path.name not in ledgers[path.parent]:
            raise UsageError(f"{path} exists, and voxgauge did not write it.", _ADVICE)
        if not is_ours(path, ledgers[path.parent]):
            raise UsageError(f"{path} has been edited since voxgauge wrote it.", _ADVICE)


def lock(descriptor: int, *, wait: bool) -> bool:
    """Lock a file until it is closed, or return False if another has. Where locks do not exist, go on without."""
    try:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    except (ImportError, OSError):
        pass
    return True


def remove_drafts(folder: Path) -> None:
    """Remove what killed runs left. No other run may be writing in the folder."""
    for path in list(folder.rglob(".voxgauge-*.part")):
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)


def _record(folder: Path, name: str, content: Path) -> None:
    # Shards can share a folder. On NFS, appending is safe only under a lock.
    line = json.dumps([name, checksum(content)])
    with (folder / LEDGER).open("a", encoding="ascii") as ledger:
        lock(ledger.fileno(), wait=True)
        ledger.write(f"\n{line}\n")  # a full disk may have left half a line before it


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".voxgauge-{uuid.uuid4().hex[:12]}.part")


@contextmanager
def new_file(path: Path, *, overwrite: bool = True, record: bool = True) -> Iterator[Path]:
    """Yield a draft that takes the name `path` once it is complete. Without `record`, it is not listed as ours."""
    if not overwrite:
        check_replaceable([path])
    draft = _draft_beside(path)
    try:
        yield draft
        if path.exists():
            if not overwrite:  # it may have been edited while we worked
                check_replaceable([path])
            shutil.copymode(path, draft)
        if record:
            _record(path.parent, path.name, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_folder_replaceable(folder: Path, *, overwrite: bool, inputs: Iterable[str] = ()) -> None:
    """Raise unless `folder` may be replaced whole. Even `overwrite` takes only a folder that we made."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise UsageError(f"{folder} is a file, and a folder is needed.", "Choose another name.")
    entries = [path for path in folder.iterdir() if not path.name.startswith((".voxgauge-", ".DS_Store"))]
    ledger = written_in(folder)
    if foreign := sorted(path.name for path in entries if path.name not in ledger):
        raise UsageError(
            f"{folder} holds {foreign[0]}, which voxgauge did not write.",
            "Choose a new or empty folder: this command replaces the whole folder.",
        )
    if not overwrite:
        check_replaceable(entries, inputs=inputs)


@contextmanager
def new_folder(folder: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a draft folder that replaces `folder` once it is complete."""
    folder = folder.resolve()
    check_folder_replaceable(folder, overwrite=overwrite)
    draft, previous = _draft_beside(folder), _draft_beside(folder)
    draft.mkdir()
    try:
        yield draft
        for path in sorted(filter(Path.is_file, draft.iterdir())):
            _record(draft, path.name, path)
            if (old := folder / path.name).is_file() and filecmp.cmp(old, path, shallow=False):
                shutil.copystat(old, path)  # so that what was made from it stays current
        if folder.exists():
            check_folder_replaceable(folder, overwrite=overwrite)
            folder.rename(previous)
        draft.rename(folder)
        shutil.rmtree(previous, ignore_errors=True)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
