"""A study's table of labels and metadata, with a row for each recording or for each speaker."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from voxgauge.corpus.folder import is_audio_name, loosely
from voxgauge.corpus.listing import COLUMNS
from voxgauge.corpus.records import Utterance
from voxgauge.corpus.tables import read_table
from voxgauge.errors import InputError, UsageError

METADATA = {
    "age": ("ageyears",),
    "sex": ("gender",),
    "site": ("source", "centre", "center", "clinic"),
    "device": ("microphone",),
}
"""These are always tried as a baseline, under any of their names."""
MISSING = ("", "na", "n/a", "nan", "#n/a", "?")


class Labels:
    def __init__(self, path: str | Path, label: str, others: Sequence[str] = ()) -> None:
        """`others` are further columns that must be there."""
        wanted = {"file": COLUMNS["file"], "speaker": COLUMNS["speaker"], **METADATA} | {
            name: () for name in (label, *others) if name not in METADATA
        }
        try:
            table = read_table(path, wanted, required=[label, *others])
        except InputError as error:
            raise UsageError(
                error.cause, f"{error.advice} Name the column of labels with --label-column."
            ) from None
        if not {"file", "speaker"} & table.positions.keys():
            raise UsageError(f"{path} has no column file, utt or speaker.", "Add one, to say whose each label is.")
        self.path, self._by_file = path, "file" in table.positions
        self.metadata = [
            name for name in METADATA if table.positions.get(name) not in (None, table.positions[label])
        ]
        self.headings = {name: table.header[place].strip() for name, place in table.positions.items()}
        self._rows = defaultdict[str, list[dict[str, str] | None]](list)
        for row in table.rows:
            cells = {name: table.text(row, name) for name in table.positions}
            self._rows[_key(cells["file" if self._by_file else "speaker"])].append(
                None if table.overflows(row) else cells
            )
        self._by_last_part = defaultdict(list)
        for key in self._rows:
            self._by_last_part[key.rpartition("/")[2]].append(key)

    def of(self, utterance: Utterance) -> dict[str, str]:
        """A name matches if it is the same, or if one is the end of the other's path."""
        names = (
            [utterance.name, utterance.recording.name] if self._by_file else [utterance.speaker or utterance.name]
        )
        for name in map(_key, names):
            near = self._by_last_part.get(name.rpartition("/")[2], [])
            if (
                keys := [name]
                if name in near
                else [x for x in near if x.endswith(f"/{name}") or name.endswith(f"/{x}")]
            ):
                first, *rest = (row for key in keys for row in self._rows[key])
                if first is None or any(
                    row is None or {**row, "file": ""} != {**first, "file": ""} for row in rest
                ):
                    raise InputError(
                        f"its rows in {self.path} disagree, or have too many cells.", "Keep one right row."
                    )
                return first
        raise InputError(f"{self.path} has no row for it.", "Add one, or check the spelling of its name.")


def _key(name: str) -> str:
    name = name.replace("\\", "/").removeprefix("./")
    return loosely(os.path.splitext(name)[0] if is_audio_name(name) else name)
