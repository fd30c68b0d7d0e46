"""A study's table of labels and metadata, with a row for each recording or for each speaker."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from voxgauge.corpus.folder import name_key
from voxgauge.corpus.listing import COLUMNS
from voxgauge.corpus.records import Failure, Utterance
from voxgauge.corpus.tables import read_table
from voxgauge.errors import InputError, UsageError

METADATA = {
    "age": ("age",),
    "sex": ("sex", "gender"),
    "site": ("site", "source", "centre", "center", "clinic", "hospital"),
    "device": ("device", "microphone"),
}
"""These are always tried as a baseline. Each is the first column whose heading has one of its words."""
MISSING = ("", "na", "n/a", "nan", "#n/a", "?")
_PEOPLE = (
    *COLUMNS["speaker"],
    *(who + end for who in ("subject", "patient", "person", "infant", "child") for end in ("", "id")),
)

Cells = dict[str, str]


class Labels:
    def __init__(self, path: str | Path, label: str, others: Sequence[str] = ()) -> None:
        """`others` are further columns that must be there."""
        wanted = {"file": COLUMNS["file"], "speaker": _PEOPLE} | dict.fromkeys([label, *others], ())
        try:
            table = read_table(path, wanted, required=[label, *others])
        except InputError as error:
            raise UsageError(
                error.cause, f"{error.advice} Name the column of labels with --label-column."
            ) from None
        if not {"file", "speaker"} & table.positions.keys():
            raise UsageError(f"{path} has no column file, utt or speaker.", "Add one, to say whose each label is.")
        for name, words in METADATA.items():
            for place, heading in enumerate(table.header):
                if set(words) & set(re.findall("[a-z]+", heading.lower())) and not heading.startswith("measure_"):
                    table.positions.setdefault(name, place)
        self.path, self._by_file = path, "file" in table.positions
        self.metadata = [
            name for name in METADATA if table.positions.get(name) not in (None, table.positions[label])
        ]
        self.headings = {name: table.header[place].strip() for name, place in table.positions.items()}
        self._rows = defaultdict[str, list[Cells | None]](list)
        for row in table.rows:
            cells = {name: table.text(row, name) for name in table.positions}
            self._rows[name_key(cells["file" if self._by_file else "speaker"])].append(
                None if table.overflows(row) else cells
            )
        self._by_last_part = defaultdict(list)
        for key in self._rows:
            self._by_last_part[key.rpartition("/")[2]].append(key)

    def _keys(self, *names: str) -> list[str]:
        """A name matches if it is the same, or else if one is the end of the other's path."""
        for name in map(name_key, names):
            near = self._by_last_part.get(name.rpartition("/")[2], [])
            if (
                keys := [name]
                if name in near
                else [x for x in near if x.endswith(f"/{name}") or name.endswith(f"/{x}")]
            ):
                return keys
        return []

    def match(
        self, utterances: Sequence[Utterance], failed: Sequence[Failure]
    ) -> tuple[list[Cells | Failure], list[str]]:
        """Return each utterance's row or failure, and the names of the rows that nothing matches."""
        found = [
            self._keys(u.name, u.recording.name, os.path.abspath(u.recording.source))
            if self._by_file
            else self._keys(u.speaker or u.name)
            for u in utterances
        ]
        takers = defaultdict(set)
        for utterance, keys in zip(utterances, found):
            for key in keys:
                takers[key].add(utterance.recording.name)

        def row_of(utterance: Utterance, keys: list[str]) -> Cells | Failure:
            rows = [row for key in keys for row in self._rows[key]]
            if not rows:
                error = InputError(
                    f"{self.path} has no row for it.", "Add one, or check the spelling of its name."
                )
            elif self._by_file and len(takers[keys[0]]) > 1:
                error = InputError(
                    f"the row '{keys[0]}' of {self.path} fits several recordings.", "Write its folder too."
                )
            elif rows[0] is None or any(
                row is None or row | {"file": ""} != rows[0] | {"file": ""} for row in rows
            ):
                error = InputError(
                    f"its rows in {self.path} disagree, or have too many cells.", "Keep one right row."
                )
            else:
                return rows[0]
            return Failure.of(utterance, error)

        used = {*takers, *(key for failure in failed for key in self._keys(failure.name))}
        return list(map(row_of, utterances, found)), [key for key in self._rows if key not in used]
