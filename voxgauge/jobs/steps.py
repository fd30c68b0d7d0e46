"""Passing over a recipe's command when nothing that it read or wrote has changed since it last ran.

Every argument that names a file or a folder is stamped, with the recordings that it lists. A command's inputs and
outputs need not be told apart: it is up to date while all of them are as it left them.
"""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import voxgauge
from voxgauge.corpus.folder import is_audio_name
from voxgauge.corpus.ownership import LEDGER, checksum, is_ours, new_file
from voxgauge.corpus.tables import TABLE_SUFFIXES, read_table
from voxgauge.errors import VoxgaugeError

log = logging.getLogger(__name__)

_READ_UP_TO_BYTES = 200 << 20


def _stamp(path: Path, *, by_content: bool) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return "missing"
    return (
        checksum(path)
        if by_content and status.st_size < _READ_UP_TO_BYTES
        else f"{status.st_size} {status.st_mtime_ns}"
    )


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _listed(path: Path) -> list[str]:
    """The recordings, and what is said in them, of a data directory or a table of files."""
    from voxgauge.corpus.listing import FILE_HEADINGS
    from voxgauge.corpus.loader import load_corpus

    logging.disable(logging.WARNING)  # the command itself will warn
    try:
        if path.suffix.lower() in TABLE_SUFFIXES:
            read_table(path, {"file": [x for x in FILE_HEADINGS if x != "utt"]}, required=["file"])
        elif path.name != "wav.scp" and not (path / "wav.scp").exists():
            return []
        utterances = load_corpus(path, run_commands=True).utterances  # no audio is read, so none runs
        return [f"{u.name} {u.text} {_stamp(Path(u.recording.source), by_content=False)}" for u in utterances]
    except VoxgaugeError:
        return []
    finally:
        logging.disable(logging.NOTSET)


def _state(argument: str) -> str:
    path = Path(argument)
    if not os.path.exists(argument):
        return ""
    files = list(_files(path)) if path.is_dir() else [path]
    stamps = [(str(file), _stamp(file, by_content=not is_audio_name(file.name))) for file in files]
    return hashlib.sha256(repr((stamps, _listed(path))).encode()).hexdigest()


def _is_output(path: Path) -> bool:
    return any(path.rglob(LEDGER)) if path.is_dir() else is_ours(path)


def run_step(arguments: Sequence[str], run: Callable[[], int], stamps: Path) -> int:
    """Run the command, unless `stamps` shows that it is up to date. One that failed on any input is never so."""
    record = stamps / hashlib.sha256(repr((os.getcwd(), arguments)).encode()).hexdigest()[:24]
    program = [_stamp(file, by_content=False) for file in _files(Path(voxgauge.__file__).parent)]
    version = {"": hashlib.sha256(repr(program).encode()).hexdigest()}
    names = [name for argument in arguments[1:] for name in {argument, argument.partition("=")[2]} if name]
    before = {name: _state(name) for name in names} | version
    with suppress(OSError, ValueError):
        if json.loads(record.read_bytes()) == before:
            log.info("Up to date: voxgauge %s", " ".join(arguments[:2]))
            return 0
    record.unlink(missing_ok=True)
    if status := run():
        return status
    after = {name: _state(name) for name in names} | version
    # An input that was edited while the command ran may have been read before the edit.
    if all(_is_output(Path(name)) for name in names if after[name] != before[name]):
        with new_file(record, record=False) as draft:
            draft.write_text(json.dumps(after), encoding="ascii")
    return 0
